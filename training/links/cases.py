"""The crawls to learn from: the benchmark's, and more topics, manuals and start pages."""

import random
import re
from dataclasses import replace
from pathlib import Path

import lxml.html

from benchmarks import harvest_cases, shop
from benchmarks.harvest_cases import FOLDS, Case, docbook_chapters, installed
from examples import shop as demo
from training.links.generated import GeneratedSite
from training.links.sites import Site

_DOCS = Path("/usr/share/doc")
# Debian's packages, each with its fold. The first is in DocBook, and the others in Sphinx.
_MANUALS = {
    "postgresql-doc-15": 0,
    "python-django-doc": 1,
    "python-sqlalchemy-doc": 0,
    "python-celery-doc": 3,
    "sphinx-doc": 1,
}
_DEMO_FOLD = 2
_PEOPLE = {"faculty": "faculty professors", "student": "graduate students"}
_PERSON = re.compile(r"[A-Z][a-z]+,?(?: [A-Z][\w.-]*){1,2}")
_FEWEST_PEOPLE = 12
_FEWEST_PAGES, _MOST_PAGES = 6, 40
_GENERATED_TOPICS = ("solar panels", "violin", "mountain hiking routes", "tax law")
_DEMO_TOPICS = {
    "birds": "bird species",
    "cooking": "cooking",
    "sailing": "sailing boats",
    "railways": "steam trains and railways",
    "gardening": "garden plants",
}


def further_cases(shared, work):
    """Those that are only learned from. A case with no topic looks for records."""
    chapters = [c for c in harvest_cases.python_chapters()[6:] if len(c[2]) >= _FEWEST_PAGES]
    return [
        *harvest_cases.python_docs(chapters),
        *harvest_cases.handbook("en-US"),
        *(case for package in _MANUALS for case in _manual(package)),
        *_people(shared, work),
        *_generated(work),
    ]


def varied(case, work, draw):
    """The case from other start pages: wanted ones, or any that lead somewhere."""
    site = Site.of(case.site, work)
    pool = case.relevant if draw.random() < 0.4 else site.paths
    pool = sorted(path for path in pool if site.out_degree(path) > 1)
    return replace(case, seeds=draw.sample(pool, len(case.seeds))) if len(pool) > 4 else case


def for_records(case):
    """Its wanted pages give records, and no topic is given."""
    return replace(case, arguments={})


def _people(shared, work):
    """WebKB has labels for two kinds of page only. Two more are labelled by a rule: the pages that
    a list of faculty, or of students, links to under a person's name. No fold leaves them out."""
    model = harvest_cases.labelled_site(shared, "webkb")[-1]
    site = Site.of(model.site, work)
    lists = [site.page(path) for path in site.paths if site.out_degree(path) >= _FEWEST_PEOPLE]
    for kind, topic in _PEOPLE.items():
        wanted = frozenset(
            path
            for page in lists
            if kind in page.title.lower()
            for link in page.links
            if _PERSON.fullmatch(link.anchor) and (path := site.path_of(link.url)) in site.numbers
        )
        yield replace(model, name=kind, relevant=wanted, arguments={"topic": topic}, fold=-1)


def _manual(package):
    site = installed(_DOCS / package / "html", package)
    return [
        Case(package, path, site, ["index.html"], pages, {"topic": title}, _MANUALS[package])
        for path, title, pages in docbook_chapters(site) or _sphinx_chapters(site)
        if _FEWEST_PAGES <= len(pages) <= _MOST_PAGES
    ]


def _sphinx_chapters(site):
    """Each page below the top that has a table of contents."""
    for file in sorted(site.glob("[!_]*/**/*.html")):
        if b"toctree-wrapper" in (data := file.read_bytes()):
            path = file.relative_to(site).as_posix()
            title = lxml.html.fromstring(data).findtext(".//title").rpartition("—")[0].strip()
            yield path, title, frozenset(harvest_cases.sphinx_descendants(site, path))


def _generated(work):
    for seed in range(24):
        topic = random.Random(seed).choice(_GENERATED_TOPICS)
        site, name = GeneratedSite(seed, topic, scattered=seed % 3 == 0), f"lists-{seed}"
        folder = Site.generated(name, site.pages, work)
        case = Case(
            "generated lists",
            name,
            folder,
            ["index.html"],
            site.wanted,
            {"topic": topic},
            seed % FOLDS,
        )
        yield from (case, for_records(case)) if seed % 3 else [case]
    for seed in (1, 2, 3):
        site = shop.generate(seed, opaque=seed > 1)
        folder = Site.generated(f"shop-{seed}", site.pages, work)
        yield Case(
            "generated shops",
            str(seed),
            folder,
            ["index.html"],
            frozenset(site.records),
            {},
            harvest_cases.SHOP_FOLD,
        )
    pages = {
        path.removeprefix("/") or "index.html": html for path, html in demo.make_pages().items()
    }
    folder, books = Site.generated("demo", pages, work), demo.make_books()
    for shelf, topic in _DEMO_TOPICS.items():
        wanted = frozenset(book.path[1:] for book in books if book.shelf == shelf)
        yield Case("demo shop", shelf, folder, ["index.html"], wanted, {"topic": topic}, _DEMO_FOLD)
    wanted = frozenset(book.path[1:] for book in books)
    yield Case("demo shop", "books", folder, ["index.html"], wanted, {}, _DEMO_FOLD)
