"""Runs each example of the manual that uses the demo, and compares what it prints.

In a `console` block, `…` stands for any text, and `cat` of a file that is not there writes it.
"""

import re
import shlex
import shutil
import subprocess
import sys
import threading

import pytest

from examples.shop import make_server
from tests.project.readme import EXAMPLE_SITE
from tests.support import FAST, ROOT, run


def blocks_of(page):
    blocks = re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL)
    return [block for block in blocks if EXAMPLE_SITE in block or "examples/" in block]


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if blocks_of(page)]


@pytest.fixture
def shop():
    with make_server() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def output_of(line, shown, folder):
    program, *words = shlex.split(line)
    if program == "wiescrapy":
        done = run(*words, *FAST * (words[0] in {"crawl", "scrape", "learn"}), cwd=folder)
        assert done.returncode == 0, done.stderr
        return done.stderr + done.stdout
    if program in {"python", "scrapy"}:
        module = words[1:] if program == "python" else [program, *words]
        words = [sys.executable, "-m", *module, *FAST]
        return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=True).stderr
    if program == "cat" and not (folder / words[0]).exists():
        (folder / words[0]).write_text(shown)
    lines = (folder / words[-1]).read_text().splitlines(keepends=True)
    return "".join(lines[: -int(words[0])] if program == "head" else lines)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_an_example_prints_what_the_manual_shows(page, shop, tmp_path, request):
    if page.name == "browser.md":
        request.getfixturevalue("chromium")
    books = shutil.copytree(ROOT / "examples", tmp_path / "examples") / "books.jsonl"
    books.write_text(books.read_text().replace(EXAMPLE_SITE, shop))
    session = "".join(blocks_of(page)).replace(EXAMPLE_SITE, shop)
    for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        printed = " ".join(output_of(line, shown, tmp_path).split())
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("…"))
        assert re.fullmatch(pattern, printed), f"$ {line}\n{printed}"
