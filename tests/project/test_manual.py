import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import fields

import pytest

from benchmarks import headlines
from examples import shop
from tests.archives import warc
from tests.project import readme
from tests.support import ROOT, command, crawl, crawl_words, read_lines, run, tree
from wiescrapy.feeds import read_feed
from wiescrapy.options import Options


def test_the_demo_exports_the_books_on_birds(tmp_path):
    words = [sys.executable, "-m", "examples.demo", tmp_path]
    said = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert said.endswith(f"The feed is {tmp_path / 'books.csv'}\n")
    birds = {book.record["title"] for book in shop.make_books() if book.shelf == "birds"}
    found = {record["title"] for record in read_feed(tmp_path / "books.csv")}
    assert (found <= birds, len(found) >= 20) == (True, True)
    assert {record["title"] for record in read_feed(tmp_path / "birds.csv")} == birds
    header = r"title +publisher +price +currency +link +description +shelf +formats\n"
    assert re.search(header + r" +Owls of the North +[\w &]+ 24.0 +£ ", said)


def test_the_readme_has_the_benchmarks_figures():
    assert headlines.table() in (ROOT / "README.md").read_text(), "python -m benchmarks.headlines"


def test_the_readmes_commands_run(tmp_path):
    readme.try_it(command(), tmp_path)


def test_the_readmes_shared_crawl_runs(tmp_path, postgres):
    readme.share_a_crawl(command(), tmp_path, postgres.new_database())


@pytest.mark.parametrize("kind", ["book", "shelf"])
def test_the_recipe_for_dask_reads_each_archive_once(tmp_path, book_wrapper, kind):
    pages = [(path, html.encode()) for path, html in shop.make_pages().items() if kind in path]
    for number in range(3):
        (tmp_path / f"{number}.warc.gz").write_bytes(warc(*pages[number::3], compressed=True))
    (tmp_path / "cut.warc.gz").write_bytes(warc(pages[0], compressed=True)[:-99])
    words = [sys.executable, "-m", "examples.many_warcs", tmp_path / "out", *tmp_path.glob("*.gz")]
    words += ["--wrapper", book_wrapper] * (kind == "book")
    said = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    titles = [record["title"] for feed in tmp_path.glob("out/*") for record in read_lines(feed)]
    assert sorted(titles) == sorted(book.record["title"] for book in shop.make_books())
    assert "cut.warc.gz: damaged WARC file" in said


COMMANDS = sorted(path.stem for path in (ROOT / "wiescrapy" / "commands").glob("[a-z]*.py"))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_a_line_in_the_reference(name):
    assert re.search(rf"examples?:\n  wiescrapy {name}\b", run(name, "--help").stdout)
    assert f"`{name}" in (ROOT / "docs" / "reference.md").read_text()


def test_the_help_begins_with_scrape_and_its_own_options():
    listed = re.findall(r"^  ([a-z-]+)  ", run("--help").stdout, re.MULTILINE)
    assert (listed[0], sorted(listed)) == ("scrape", COMMANDS)
    options = re.findall(r"^  (-[\w-]+)", run("scrape", "--help").stdout, re.MULTILINE)
    assert options[:5] == ["--follow", "--site", "--form", "--fields", "-O"]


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
    assert shown.count(b"\n") == 3
