"""Builds real Vite and Next.js apps with npm, and crawls them on loopback."""

import json
import mimetypes
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support import FAST, Site, free_port, read_lines, run, wait_for

TEAS = [{"name": f"Blend number {n}", "price": f"£{n + 3}.50"} for n in range(36)]
QUIET = {**os.environ, "NEXT_TELEMETRY_DISABLED": "1", "DO_NOT_TRACK": "1"}


def build(name: str, work: Path) -> Path:
    folder = shutil.copytree(Path(__file__).parent / name, work / name)
    install = ["npm", "install", "--no-audit", "--no-fund", "--no-update-notifier"]
    for words in (install, [f"node_modules/.bin/{name}", "build"]):
        subprocess.run(words, cwd=folder, env=QUIET, check=True, stdout=subprocess.DEVNULL)
    return folder


def check(name: str, work: Path, *words: str) -> None:
    done = run("scrape", *words, "-a", "render=auto", "-O", work / "out.jsonl", *FAST)
    assert done.returncode == 0, done.stderr
    rows = read_lines(work / "out.jsonl")
    right = sum(
        any(set(tea.values()) <= set(map(str, row.values())) for row in rows) for tea in TEAS
    )
    joined = sum("Week" in str(row) for row in rows)
    named = "needs no browser" in done.stderr
    print(f"{name}: {len(rows)} rows, {right} of 36 right, {joined} joined; JSON named: {named}")
    assert len(rows) == right == 36, done.stderr


def vite(work: Path) -> None:
    built = build("vite", work) / "dist"
    pages = {
        f"/{file.relative_to(built)}": (
            200,
            {"Content-Type": mimetypes.guess_type(file)[0]},
            file.read_bytes(),
        )
        for file in built.rglob("*.*")
    }
    pages |= {f"/teas-{n}.json": json.dumps(TEAS[12 * n : 12 * n + 12]) for n in range(3)}
    with Site({**pages, "/": pages["/index.html"]}) as site:
        check("Vite, from its route", work, f"{site.url}/#/teas")
        check("Vite, from its home page", work, site.url, "-a", "links=all", "-a", "extract=list")


def next_js(work: Path) -> None:
    folder, port = build("next", work), free_port()

    def is_up() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    words = ["node_modules/.bin/next", "start", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(words, cwd=folder, env=QUIET, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(is_up)
            check("Next.js", work, f"http://127.0.0.1:{port}/", "--follow")
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        vite(Path(name))
        next_js(Path(name))
