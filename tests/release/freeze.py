"""Writes a release's stored files, and what that release made of them, into a new folder here.

Run it with the release's own Python, in a checkout of the release, as root (its crawls get a host
name of their own): `unshare --uts python PATH/freeze.py PATH/COMMIT`. Never run it again for a
release that is frozen.
"""

import argparse
import inspect
import json
import lzma
import os
import pkgutil
import shutil
import socket
import sqlite3
import subprocess
import sys
import tarfile
from dataclasses import fields
from importlib import import_module
from pathlib import Path

sys.path.insert(0, os.getcwd())

import wiescrapy
from examples import shop
from tests.places import hotel_site
from tests.postgres import Postgres
from tests.support import Site, crawl, finish, read_lines, run, start_crawl, wait_for
from tests.tagger import tiny
from wiescrapy.options import Options

WORK = Path("/srv/crawls")
BOOKS = shop.make_books()[::4]
SHOP, HOTELS, STORE = "http://shop.test", "http://hotels.test", "http://store.test"
TEXTS = ["我们去北京。", "他在红星公司，喜欢哈尔滨。"]


def make_pages():
    books, (hotels, _) = shop.make_pages(), hotel_site(60)
    pages = {SHOP + book.path: books[book.path] for book in BOOKS}
    links = "".join(f'<li><a href="{book.path}">{book.record["title"]}</a>' for book in BOOKS)
    pages[f"{SHOP}/"] = f"<title>Books</title><ul>{links}</ul>"
    pages |= {f"{SHOP}/shelf/{n}": books[f"/shelf/birds/{n}"] for n in (1, 2)}
    return pages | {HOTELS + path: html for path, html in hotels.items()} | make_store()


def make_store():
    """A list and its products, with much that a later release may read otherwise."""
    pages, books = {}, shop.make_books()[:24]
    for number, book in enumerate(books):
        title, price = book.record["title"], book.record["price"]
        stock = "Unavailable" if number % 5 == 1 else "In stock"
        pages[f"{STORE}/p/{number}"] = (
            f"<title>{title}</title><h1>{title}</h1><p class=price>{price}</p>"
            f"<p class=stock>{stock}</p><p>{book.blurb}</p><table><tr><th>UPC<td>{4401 + number}77"
            f"<tr><th>Pages<td>{120 + 7 * number}</table>"
        )
        card = (
            f'<li class=card><h3><a href="/p/{number}">{title}</a></h3><p class=price>'
            f"{price[:-3]}<sup>{price[-2:]}</sup></p><p class=stock>{stock}</p><p class=meta>"
            f"{number + 1} May 2026 | {3 * number + 2} reviews</p></li>"
        )
        url = f"{STORE}/list/{number // 8 + 1}"
        onward = f'<a rel=next href="/list/{number // 8 + 2}">Next</a>' * (number < 16)
        pages[url] = pages.get(url, f"<title>Store</title><h1>Store</h1>{onward}<ul>") + card
    return pages


def freeze_wrappers(pages):
    details = [(pages[SHOP + book.path], [book.record]) for book in BOOKS[::10]]
    birds = [book.record for book in shop.make_books() if book.shelf == "birds"][:10]
    cards = [{name: record[name] for name in ("title", "price")} for record in birds]
    jobs = {
        "books": (details, {}),
        "typed": (details, {"types": {"price": "price"}}),
        "shelf": ([(pages[f"{SHOP}/shelf/1"], cards)], {}),
    }
    for network in ("logistic", "mlp", "rbf", "perceptron"):
        for method in ("best-path", "published"):
            jobs[f"{method}-{network}"] = (details, {"network": network, "method": method})
    results = {}
    for name, (examples, options) in jobs.items():
        wrapper = wiescrapy.Wrapper.learn(examples, **options)
        wrapper.save(WORK / f"{name}.wrapper")
        urls = [url for url in pages if url.startswith(SHOP)]
        results[name] = {url: wrapper.extract(pages[url]) for url in urls}
    return results


def freeze_classifier(pages):
    from wiescrapy.relevance import Guide

    for book in shop.make_books():
        folder = WORK / "documents" / ("birds" if book.shelf == "birds" else "others")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{book.record['title']}.txt").write_text(book.blurb + book.record["title"])
    words = ["--relevant", "documents/birds", "--irrelevant", "documents/others"]
    assert run("train-topic", *words, "-o", "birds.topic", cwd=WORK).returncode == 0
    shutil.rmtree(WORK / "documents")
    guide = Guide(classifier=str(WORK / "birds.topic"))
    urls = [SHOP + book.path for book in BOOKS]
    return {url: guide.judge(wiescrapy.Page(pages[url], url)).relevance for url in urls}


def freeze_taggers():
    from transformers import BertModel

    encoder = tiny.save(BertModel(tiny.config()), WORK / "encoder")
    (WORK / "corpus.txt").write_text(tiny.conll(tiny.sentences(200)))
    from wiescrapy.tagger.training import train_tagger

    train_tagger(tiny.sentences(200), WORK / "tagger-torch", tiny.options(encoder))
    assert tiny.run("export-tagger", WORK / "tagger-torch", "-o", WORK / "tagger-onnx") == 0
    shutil.rmtree(encoder)
    (WORK / "corpus.txt").unlink()
    return {
        name: {
            text: [[s.start, s.end, s.label] for s in spans]
            for text, spans in zip(
                TEXTS, wiescrapy.Tagger.load(str(WORK / name)).tag(TEXTS), strict=True
            )
        }
        for name in ("tagger-torch", "tagger-onnx")
    }


def freeze_states(pages):
    books = {"start": f"{SHOP}/", "wrapper": WORK / "books.wrapper", "deny": "shelf"}
    hotels = {"start": f"{HOTELS}/", "tagger": "places-zh"}
    store = {"start": f"{STORE}/list/1", "extract": "auto", "links": "next"}
    jobs = {
        "list": ({**store, "changes": "true", "key": "link"}, None),
        "joined": ({**store, "follow": "true", "changes": "true"}, None),
        "joining": ({**store, "follow": "true"}, 20),
        "finished": ({**books, "changes": "true", "key": "title"}, None),
        "wrapper": ({**books, "topic": "harbour books", "threshold": 0}, 18),
        "held": (hotels, 12),
        "taught": (hotels, 50),
    }
    results = {}
    with Site(pages, latency=0.3) as site, Postgres() as server:
        os.environ["http_proxy"] = site.url
        for name, (job, kill_at) in jobs.items():
            database = server.new_database()
            for state in (WORK / name, database):
                site.hits.clear()
                settings = {"CONCURRENT_REQUESTS": 1 if kill_at else 8}
                process = start_crawl(**job, state=state, settings=settings, feed="/tmp/f.jsonl")
                if kill_at:
                    wait_for(lambda: len(site.fetched) >= kill_at)  # noqa: B023
                    process.kill()
                finish(process)
            (WORK / f"{name}.sql").write_text(dump(server, database))
            with sqlite3.connect(WORK / name / "crawl.sqlite") as file:
                file.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            crawl(
                **{k: v for k, v in job.items() if k not in {"changes", "key"}}, feed="/tmp/f.jsonl"
            )
            results[name] = {"job": {k: str(v) for k, v in job.items()}}
            results[name]["records"] = read_lines("/tmp/f.jsonl")
    return results


def dump(server, database):
    words = [server.programs / "pg_dump", "--inserts", "--no-owner", "-n", "wiescrapy", database]
    text = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    return "".join(line for line in text.splitlines(True) if not line.startswith(("\\", "--")))


def parameters(function):
    return [name for name in inspect.signature(function).parameters if not name.startswith("_")]


def describe(thing):
    if inspect.isclass(thing):
        members = {n: m for n, m in vars(thing).items() if n == "__init__" or n[0] != "_"}
        return {
            name: parameters(getattr(thing, name))
            if inspect.isfunction(getattr(member, "__func__", member))
            else None
            for name, member in members.items()
        }
    return parameters(thing) if inspect.isfunction(thing) else None


def freeze_interface():
    names, flags = {}, {}
    for found in [None, *pkgutil.walk_packages(wiescrapy.__path__, "wiescrapy.")]:
        path = found.name if found else "wiescrapy"
        if path.endswith("__main__"):
            continue
        module = import_module(path)
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", None) == path]
        public = getattr(module, "__all__", [name for name in own if name[0] != "_"])
        names[path] = {name: describe(getattr(module, name)) for name in public}
        if path.startswith("wiescrapy.commands.") and not path.endswith((".crawl", ".scrape")):
            module.Command().add_options(parser := argparse.ArgumentParser())
            flags[path.rpartition(".")[2]] = sorted(parser._option_string_actions)
    return {"names": names, "flags": flags, "arguments": [f.name for f in fields(Options)]}


def anonymous(member):
    member.uname, member.gname, member.mtime = "", "", 0
    return member


if __name__ == "__main__":
    socket.sethostname("worker")
    os.environ["WIE_WORDNET"] = "off"
    target, pages = Path(sys.argv[1]), make_pages()
    target.mkdir(exist_ok=True)
    WORK.mkdir(parents=True)
    expected = {
        "pages": pages,
        "wrappers": freeze_wrappers(pages),
        "classifier": freeze_classifier(pages),
        "taggers": freeze_taggers(),
        "states": freeze_states(pages),
    }
    (WORK / "expected.json").write_text(json.dumps(expected))
    with tarfile.open(target / "files.tar.xz", "w:xz") as archive:
        archive.add(WORK, ".", filter=anonymous)
    interface = json.dumps(freeze_interface()).encode()
    (target / "interface.json.xz").write_bytes(lzma.compress(interface))
    shutil.rmtree(WORK)
