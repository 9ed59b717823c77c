"""Runs the README's jobs as they are written, with a given `wiescrapy` command."""

import re
import shlex
import shutil
import subprocess
import urllib.request

from examples import shop
from tests.support import FAST, ROOT, Site
from wiescrapy.feeds import read_feed

TRY_IT, SHARED = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
EXAMPLE_SITE = "http://127.0.0.1:8000"


def follow(block, program, folder, replacements):
    for old, new in replacements.items():
        block = block.replace(old, new)
    for line in re.findall(r"^wiescrapy (.*)", block, re.MULTILINE):
        name, *words = shlex.split(line)
        command = [*program, name, *words, *FAST * (name in {"crawl", "scrape"})]
        if name == "label":
            _open_labelling_page([*command, "--no-open"], folder)
        else:
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
            assert done.returncode == 0, done.stderr


def _open_labelling_page(command, folder):
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(line.split()[-1] for line in process.stdout if line.startswith("Label at"))
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert opener.open(url).status == 200
        finally:
            process.terminate()


def try_it(program, folder):
    demo = [*program, "demo", "--port", "0"]
    with subprocess.Popen(demo, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            site = process.stdout.readline().split()[-1].rstrip("/")
            follow(TRY_IT, program, folder, {EXAMPLE_SITE: site})
        finally:
            process.terminate()
    birds = read_feed(folder / "birds.csv")
    assert (len(birds), any("_unjoined" in bird for bird in birds)) == (24, False)
    assert len(read_feed(folder / "pages.jsonl")) >= 15
    assert len(read_feed(folder / "books.csv")) == len(read_feed(folder / "all.csv")) == 120
    assert "Soups of the" in (folder / "books.html").read_text()
    places = [(place["name"], place["address"]) for place in read_feed(folder / "places.csv")]
    assert len(places) == 4
    assert ("松鹤客栈", "苏州市姑苏区平江路112号") in places


def share_a_crawl(program, folder, state):
    with Site(shop.make_pages()) as site:
        follow(SHARED, program, folder, {EXAMPLE_SITE: site.url, "postgresql:///crawl": state})
    assert len(read_feed(folder / "mine.jsonl")) == len(site.pages)


def copy_checkout(folder):
    """Make a repository of the files that a build reads, so that building leaves ours alone."""
    for name in ("wiescrapy", "models", "examples"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", folder]
    for words in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    return folder
