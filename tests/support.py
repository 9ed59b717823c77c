"""A site on loopback, and the real command run against it."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.forking import Forked

ROOT = Path(__file__).parent.parent
FAST = ["-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0"]


def require(found, reason):
    """Skip a test that lacks a program, unless CI has promised to install them all."""
    if not found:
        (pytest.fail if os.environ.get("WIE_TEST_NO_SKIPS") else pytest.skip)(reason)
    return found


@dataclass
class Hit:
    path: str
    time: float
    method: str
    headers: dict
    body: bytes


class Site(ThreadingHTTPServer):
    """A page is text, bytes, `(status, headers, body)`, or a function of the handler."""

    request_queue_size = 128

    def __init__(self, pages, host="127.0.0.1", latency=0.0, tls=None):
        require(host == "127.0.0.1" or sys.platform == "linux", "needs Linux's loopback range")
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages, self.latency, self.hits = pages, latency, []
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        self.closing = threading.Event()

    @property
    def fetched(self):
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.hits.append(Hit(self.path, time.time(), self.command, dict(self.headers), self.body))
        time.sleep(site.latency)
        page = site.pages.get(self.path, (404, {}, "gone"))
        page = page(self) if callable(page) else page
        if page is None:
            self.close_connection = True
            return
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {
            "Content-Type": "text/html",
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_POST = do_HEAD = do_GET

    def log_message(self, *_):
        pass


def page(title, *links, text=""):
    anchors = " ".join(f'<a href="{link}">{link}</a>' for link in links)
    return f"<html><title>{title}</title><body><h1>{title}</h1><p>{text}</p>{anchors}</body></html>"


def tree(size, fan_out=4):
    """Return a site whose pages `/0`, `/1`, … all hang from `/0`."""
    children = [range(n * fan_out + 1, min(size, (n + 1) * fan_out + 1)) for n in range(size)]
    return {f"/{n}": page(f"Page {n}", *(f"/{c}" for c in children[n])) for n in range(size)}


def command(*words):
    return [sys.executable, "-m", "wiescrapy", *map(str, words)]


def forks():
    """Benchmarks time the command from its start, so only tests take the short way."""
    return "PYTEST_CURRENT_TEST" in os.environ and sys.platform == "linux"


def run(*words, cwd=None, timeout_seconds=150, **options):
    if forks() and not options:
        process = Forked(words, cwd)
        outputs = process.communicate(timeout_seconds)
        return subprocess.CompletedProcess(words, process.returncode, *outputs)
    return subprocess.run(
        command(*words), cwd=cwd, capture_output=True, text=True, timeout=timeout_seconds, **options
    )


def crawl_words(spider="focused", settings=None, feed=None, mode="-O", **arguments):
    words = ["crawl", spider, *FAST]
    for name, value in (settings or {}).items():
        words += ["-s", f"{name}={value}"]
    for name, value in arguments.items():
        words += ["-a", f"{name}={value}"]
    return words + ([mode, feed] if feed else [])


def crawl(spider="focused", status=0, **options):
    """Run a crawl to its end, check its exit status, and return what it said."""
    done = run(*crawl_words(spider, **options))
    assert (done.returncode == 0) == (status == 0), done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


def start_crawl(spider="focused", **options):
    words = crawl_words(spider, **options)
    if forks():
        return Forked(words)
    return subprocess.Popen(command(*words), stderr=subprocess.PIPE, text=True)


def children(process):
    """Return the ids of a process's children, from Linux's /proc."""
    tasks = Path(f"/proc/{process}/task").glob("*/children")
    return [int(child) for task in tasks for child in task.read_text().split()]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return result


def finish(process, seconds=150):
    try:
        return process.communicate(timeout=seconds)[1]
    finally:
        with suppress(ProcessLookupError):
            process.kill()


def stop_after(site, pages, how, pause=0.0, **job):
    """Run a crawl until the site has served `pages` more, then send it a signal."""
    goal, process = len(site.fetched) + pages, start_crawl(**job)
    wait_for(lambda: len(site.fetched) >= goal or process.poll() is not None)
    time.sleep(pause)
    process.send_signal(how)
    return finish(process), process.returncode


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def exported(state, *flags):
    return [json.loads(line) for line in run("export", state, *flags).stdout.splitlines()]


def titles(path):
    return sorted(record["title"] for record in read_lines(path))


def summary_of(feed):
    return json.loads(Path(f"{feed}.summary.json").read_text())


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
