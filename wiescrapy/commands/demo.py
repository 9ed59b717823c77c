from __future__ import annotations

import argparse
import shutil
from contextlib import suppress
from importlib import import_module, resources
from pathlib import Path

from wiescrapy.commands import Tool
from wiescrapy.errors import InputError

_EXAMPLES = "wiescrapy.examples"


class Command(Tool):
    """Serve a small shop on this machine, to try the manual's examples on.

    It also writes their files into the folder `examples`, unless that is there already.
    """

    example = "wiescrapy demo &"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--port", type=int, default=8000, help="the shop's port (default: 8000)"
        )

    def execute(self, options: argparse.Namespace) -> None:
        try:
            server = import_module(f"{_EXAMPLES}.shop").make_server(options.port)
        except (OSError, OverflowError) as error:
            raise InputError(
                f"cannot serve on port {options.port}: {error}. Give --port."
            ) from None
        site, folder = f"http://127.0.0.1:{server.server_port}", Path("examples")
        if not folder.exists():
            files = resources.files(_EXAMPLES)
            shutil.copytree(str(files / "hotels"), folder / "hotels")
            books = (files / "books.jsonl").read_text("utf-8")
            (folder / "books.jsonl").write_text(
                books.replace("http://127.0.0.1:8000", site), "utf-8"
            )
        print(f"Harbour Books is at {site}/", flush=True)
        with server, suppress(KeyboardInterrupt):
            server.serve_forever()
