import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
from contextlib import suppress
from dataclasses import fields

import pytest

from examples import shop
from tests.support import FAST, ROOT, command, crawl, crawl_words, read_lines, run, tree
from tests.ui.labeller import serving
from wiescrapy.feeds import read_feed
from wiescrapy.options import Options

README = (ROOT / "README.md").read_text()
TRY_IT, SHARED = re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
EXAMPLE_SITE = "http://127.0.0.1:8000"


def follow(block, folder, replacements):
    for old, new in replacements.items():
        block = block.replace(old, new)
    for line in re.findall(r"^wiescrapy (.*)", block, re.MULTILINE):
        name, *words = shlex.split(line)
        if name == "label":
            with serving(folder, *words) as url:
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                assert opener.open(url).status == 200
        else:
            done = run(name, *words, *FAST * (name == "crawl"), cwd=folder)
            assert done.returncode == 0, done.stderr


def test_the_demo_exports_the_books_on_birds(tmp_path):
    words = [sys.executable, "-m", "examples.demo", tmp_path]
    said = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert said.endswith(f"The feed is {tmp_path / 'books.csv'}\n")
    birds = {book.record["title"] for book in shop.make_books() if book.shelf == "birds"}
    found = {record["title"] for record in read_feed(tmp_path / "books.csv")}
    assert (found <= birds, len(found) >= 20) == (True, True)


def test_the_readmes_commands_run(serve, tmp_path):
    site = serve(shop.make_pages())
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples") / "books.jsonl"
    examples.write_text(examples.read_text().replace(EXAMPLE_SITE, site.url))
    follow(TRY_IT, tmp_path, {EXAMPLE_SITE: site.url})
    assert len(read_feed(tmp_path / "pages.jsonl")) >= 15
    assert len(read_feed(tmp_path / "books.csv")) == 120
    assert "Harvest rate" in (tmp_path / "books.html").read_text()
    places = [(place["name"], place["address"]) for place in read_feed(tmp_path / "places.csv")]
    assert len(places) == 4
    assert ("松鹤客栈", "苏州市姑苏区平江路112号") in places


def test_the_readmes_shared_crawl_runs(serve, tmp_path, postgres):
    site, state = serve(shop.make_pages()), postgres.new_database()
    follow(SHARED, tmp_path, {EXAMPLE_SITE: site.url, "postgresql:///crawl": state})
    assert len(read_lines(tmp_path / "mine.jsonl")) == len(site.pages)


COMMANDS = sorted(path.stem for path in (ROOT / "wiescrapy" / "commands").glob("[a-z]*.py"))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_a_line_in_the_reference(name):
    assert re.search(rf"examples?:\n  wiescrapy {name}\b", run(name, "--help").stdout)
    assert f"`{name}" in (ROOT / "docs" / "reference.md").read_text()


def test_each_argument_is_in_the_reference_and_the_help():
    reference, helped = (ROOT / "docs" / "reference.md").read_text(), run("crawl", "-h").stdout
    for option in fields(Options):
        assert (f"`{option.name}`" in reference, option.name in helped) == (True, True)


def test_the_manuals_links_lead_somewhere():
    for document in [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", document.read_text()):
            target = document.parent / path if path else document
            assert target.exists(), (document, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_progress_is_one_live_line_on_a_terminal_and_plain_lines_elsewhere(serve, feed):
    site = serve(tree(60), latency=0.3)
    job = {"start": f"{site.url}/0", "budget": 20, "feed": feed}
    piped = crawl(**job, settings={"LOGSTATS_INTERVAL": 0.4})
    line = r"\d+/20 pages, \d+ relevant, \d+ records, [\d.]+ pages/s, \d+ s left"
    assert re.search(f"^{line}$", piped, re.MULTILINE)
    assert "\x1b" not in piped

    screen, terminal = pty.openpty()
    with subprocess.Popen(command(*crawl_words(**job)), stderr=terminal), suppress(OSError):
        os.close(terminal)
        shown = b""
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert re.search(rf"\r\x1b\[K{line}\r\x1b\[K", shown.decode())
    assert shown.count(b"\n") == 2
