"""Serves the labelling page on loopback, to the holder of its token alone."""

from __future__ import annotations

import json
import mimetypes
import secrets
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wiescrapy.errors import InputError
from wiescrapy.files import read_limited
from wiescrapy.ui.label.api import Api
from wiescrapy.ui.label.labelling import Labelling
from wiescrapy.ui.label.sheets import Sheet
from wiescrapy.ui.label.view import frame_html

_LARGEST_REQUEST = 32 * 2**20
_OWN_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_OWN_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
_FRAME_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; form-action 'none'; frame-ancestors 'self';"
    " style-src 'unsafe-inline' {0}; img-src data: {0}; font-src data: {0}"
)


class LabelServer(ThreadingHTTPServer):
    def __init__(
        self, labelling: Labelling, port: int = 0, fetch_words: Sequence[str] = ()
    ) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise InputError(f"cannot listen on port {port}: {error}. Give another.") from error
        self.labelling, self.api = labelling, Api(labelling, fetch_words)
        self.token = secrets.token_urlsafe(18)
        # A page's styles can read the frame's URLs, so those carry a token that changes nothing.
        self.frame_token = secrets.token_urlsafe(18)
        self.hosts = {f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")}
        self.url = f"http://127.0.0.1:{self.server_port}/{self.token}/"
        threading.Thread(target=self._catch_up, daemon=True).start()

    def _catch_up(self) -> None:
        """An earlier run may have been killed before it had learned its last change."""
        with suppress(InputError), self.api.lock:  # the next change reports it
            self.labelling.write_files()


class _Handler(BaseHTTPRequestHandler):
    server: LabelServer
    timeout = 30

    def do_GET(self) -> None:
        with suppress(LookupError, ValueError, OSError):
            if (rest := self._behind(self.server.token)) is not None:
                return self._send_own(rest or "index.html")
            if (rest := self._behind(self.server.frame_token)) is not None:
                number, _, name = rest.partition("/")
                sheet = self.server.labelling.sheets[int(number)]
                if name.startswith("files/"):
                    return self._send_beside(sheet, unquote(name.removeprefix("files/")))
                return self._send_frame(sheet, int(number), outside=name == "outside")
            return self._send(HTTPStatus.FORBIDDEN, "Open the address that the command printed.")
        return self._send(HTTPStatus.NOT_FOUND, "Not found.")

    def do_POST(self) -> None:
        name = self._behind(self.server.token)
        if name is None:
            return self._send(HTTPStatus.FORBIDDEN, "Open the address that the command printed.")
        try:
            length = int(self.headers.get("Content-Length", ""))
            if not 0 <= length <= _LARGEST_REQUEST:
                raise InputError("the request is too large.")
            answer = self.server.api.answer(name, json.loads(self.rfile.read(length)))
        except InputError as error:
            return self._send(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))
        except Exception as error:
            traceback.print_exc()
            message = f"that failed ({type(error).__name__}). Your labels are saved."
            return self._send(HTTPStatus.INTERNAL_SERVER_ERROR, message)
        answer["frames"] = f"/{self.server.frame_token}/"
        return self._send(HTTPStatus.OK, json.dumps(answer), "application/json")

    def _behind(self, token: str) -> str | None:
        """Return the rest of the path, if the request has the token and is from our own page."""
        host = self.headers.get("Host")
        own = f"http://{host}"
        if host not in self.server.hosts or self.headers.get("Origin", own) != own:
            return None
        given, slash, rest = urlsplit(self.path).path.removeprefix("/").partition("/")
        return rest if slash and secrets.compare_digest(given.encode(), token.encode()) else None

    def _send_own(self, name: str) -> None:
        found = {file.name: file for file in (files(__package__) / "static").iterdir()}[name]
        self._send(HTTPStatus.OK, found.read_bytes(), _OWN_TYPES[Path(name).suffix], _OWN_POLICY)

    def _send_frame(self, sheet: Sheet, number: int, *, outside: bool) -> None:
        own = f"http://{self.headers['Host']}/{self.server.frame_token}/{number}/files/"
        with self.server.api.lock:
            page = sheet.page
            base = page.base_url if outside and page.base_url.startswith("http") else own
            html = frame_html(page, base)
        policy = _FRAME_POLICY.format(f"{own} http: https:" if outside else own)
        self._send(HTTPStatus.OK, html, "text/html", policy)

    def _send_beside(self, sheet: Sheet, name: str) -> None:
        """Send a style sheet, image or font that was saved in the page's folder."""
        kind = mimetypes.guess_type(name)[0] or ""
        if sheet.path is None or not kind.startswith(("text/css", "image/", "font/")):
            raise LookupError(name)
        folder = sheet.path.parent.resolve()
        path = (folder / name).resolve()
        if not path.is_relative_to(folder):
            raise LookupError(name)
        self._send(HTTPStatus.OK, read_limited(path, "file"), kind)

    def _send(
        self,
        status: HTTPStatus,
        body: str | bytes,
        kind: str = "text/plain",
        policy: str = "sandbox; default-src 'none'",
    ) -> None:
        data = body.encode(errors="replace") if isinstance(body, str) else body
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {
                "Content-Type": f"{kind}; charset=utf-8",
                "Content-Length": str(len(data)),
                "Content-Security-Policy": policy,
                "Cache-Control": "no-store",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
                "X-DNS-Prefetch-Control": "off",
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        """Requests carry the token, and are of no interest."""
