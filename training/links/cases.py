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
# Users word one wish in many ways. These are model-written.
_PAGE_TYPES = {
    "course": ("courses", "class syllabus instructor", "course home pages"),
    "project": ("research projects", "research groups and laboratories", "project overview"),
    "faculty": ("faculty professors", "professor research teaching", "faculty members"),
    "student": ("graduate students", "student home page", "PhD student advisor interests"),
}
_TEACHER = re.compile(r"\b(?:Professor|Lecturer)\b(?!:| [A-Z][a-z]+ [A-Z])")
_NOT_A_TEACHER = re.compile(r"student|syllabus|advis[oe]r|director(?:y|ies)", re.IGNORECASE)
_DEPARTMENT = re.compile(r"www_cs_[a-z]+_edu/index\.html")
_OPENING, _FEWEST_STUDENTS = 300, 50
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


def of_universities(case, work, draw):
    """A WebKB case for some of the universities, perhaps in other words or from other pages."""
    site, folds = Site.of(case.site, work), draw.sample(range(FOLDS), draw.choice([1, 2, 4]))
    homes = sorted(path for path in site.paths if _DEPARTMENT.fullmatch(path))
    pool = draw.choice([homes, homes, case.relevant, case.relevant, case.relevant, site.paths])
    pool = sorted(path for path in pool if site.out_degree(path))
    seeds = [draw.choice([path for path in pool if case.fold_of(path) == fold]) for fold in folds]
    topic = draw.choice([case.arguments["topic"], *_PAGE_TYPES[case.name]])
    size = sum(case.fold_of(path) in folds for path in case.relevant)
    return replace(case, seeds=seeds, arguments={"topic": topic}), size


def for_records(case):
    """Its wanted pages give records, and no topic is given."""
    return replace(case, arguments={})


def _people(shared, work):
    """WebKB has labels for two kinds of page only, so two more are labelled by rules.

    A teacher's page opens with their title, and a student's is in a long list of students.
    """
    *_, course, project = harvest_cases.labelled_site(shared, "webkb")
    site = Site.of(course.site, work)
    known = {*course.relevant, *project.relevant, *course.seeds}
    pages = {path: site.page(path) for path in site.paths if path not in known}
    openings = {path: page.text[:_OPENING] for path, page in pages.items()}
    faculty = {
        path
        for path, opening in openings.items()
        if _TEACHER.search(opening) and not _NOT_A_TEACHER.search(opening)
    }
    students = {
        site.path_of(link.url)
        for path, page in pages.items()
        if "student" in page.title.lower() and site.out_degree(path) >= _FEWEST_STUDENTS
        for link in page.links
    }
    for kind, wanted in (("faculty", faculty), ("student", students & pages.keys())):
        topic = {"topic": _PAGE_TYPES[kind][0]}
        yield replace(course, name=kind, relevant=frozenset(wanted), arguments=topic)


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
