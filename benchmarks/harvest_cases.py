"""The harvest benchmark's crawls: a site, what the user gives, and the right answers."""

import json
import random
import re
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from urllib.parse import urljoin

import lxml.html

from benchmarks import shop
from benchmarks.data import CACHE, unpack
from wiescrapy.relevance import STRATEGIES
from wiescrapy.relevance.documents import read_document
from wiescrapy.relevance.training import train

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")
HANDBOOK = Path("/usr/share/doc/debian-handbook/html")
HANDBOOK_LANGUAGES = ("de-DE", "fr-FR", "zh-CN")
CHAPTERS = 6
DRAWS = 5
WORK = CACHE / "links"
# Weights are fitted once without each fold. A manual, in all its languages, is in a single fold,
# and so is each of WebKB's universities and each of Wikipedia's subjects.
FOLDS = 4
PYTHON_FOLD, HANDBOOK_FOLD, SHOP_FOLD = 2, 3, 0
UNIVERSITIES = ("cornell", "utexas", "washington", "wisc")


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    site: Path
    seeds: list[str]
    relevant: frozenset[str]
    """Paths under `site`. The budget is their number, and the crawl is never shown them."""
    arguments: dict[str, str] = field(default_factory=dict)
    fold: int = 0

    @property
    def family(self):
        return self.group.partition(",")[0]

    def fold_of(self, path):
        return university_fold(path) if self.family == "webkb" else self.fold

    @property
    def strategies(self):
        """The others need a topic's words."""
        return STRATEGIES if "topic" in self.arguments else ("adaptive", "breadth-first")


def every(shared, work):
    return [
        *with_topics(shared),
        *webkb_from_drawn_seeds(shared),
        *webkb_with_classifier(shared, work, with_topic=True),
        *webkb_with_classifier(shared, work, with_topic=False),
        *shops(work),
    ]


def with_topics(shared):
    return [
        *labelled_site(shared, "schools-wikipedia"),
        *labelled_site(shared, "webkb"),
        *python_docs(python_chapters()[:CHAPTERS]),
        *(case for language in HANDBOOK_LANGUAGES for case in handbook(language)),
    ]


def installed(folder, package):
    if not folder.is_dir():
        raise SystemExit(f"{folder} is missing. Install Debian's {package}.")
    return folder


def labelled_site(shared, name):
    folder = unpack(shared, name)
    return [
        Case(
            f"{name}, {distance} seeds",
            topic["name"],
            folder / "site",
            topic[seeds],
            frozenset(topic["relevant"]),
            {"topic": topic["query"]},
            number % FOLDS,
        )
        for distance, seeds in (("near", "seeds"), ("far", "far_seeds"))
        for number, topic in enumerate(json.loads((folder / "topics.json").read_text()))
    ]


def webkb_from_drawn_seeds(shared):
    """Near seeds decide much, so here are more: a wanted page of each university, at random."""
    cases = []
    for case, number in product(labelled_site(shared, "webkb")[:2], range(DRAWS)):
        draw, wanted = random.Random(number), sorted(case.relevant)
        seeds = [draw.choice([p for p in wanted if _university(p) == u]) for u in UNIVERSITIES]
        name = f"{case.name}-{number}"
        cases.append(replace(case, group="webkb, drawn near seeds", name=name, seeds=seeds))
    return cases


def webkb_with_classifier(shared, work, with_topic):
    """Each university's pages in turn train a classifier, for a crawl of the other three."""
    folder = unpack(shared, "webkb")
    given = "topic and classifier" if with_topic else "classifier alone"
    cases = []
    for distance, seeds in (("near", "seeds"), ("far", "far_seeds")):
        for topic in json.loads((folder / "topics.json").read_text()):
            for university in UNIVERSITIES:
                name = f"{topic['name']}-{university}"
                path = work / "classifiers" / f"{name}.topic"
                if not path.exists():
                    _train(folder / "site", university, set(topic["relevant"]), path)
                cases.append(
                    Case(
                        f"webkb, {given}, {distance} seeds",
                        name,
                        folder / "site",
                        [seed for seed in topic[seeds] if _university(seed) != university],
                        frozenset(p for p in topic["relevant"] if _university(p) != university),
                        {"classifier": str(path), "deny": _host_pattern(university)}
                        | ({"topic": topic["query"]} if with_topic else {}),
                    )
                )
    return cases


def _host_pattern(university):
    return rf"^http://[^/]+/[^/]*{university}"


def _university(path):
    """The first folder is the page's original host."""
    return next((name for name in UNIVERSITIES if name in path.partition("/")[0]), None)


def university_fold(path):
    """The few pages of other hosts count as the first university's."""
    return UNIVERSITIES.index(_university(path) or UNIVERSITIES[0])


def _train(site, university, relevant, output):
    paths = sorted(file.relative_to(site).as_posix() for file in site.rglob("*") if file.is_file())
    own = [read_document(site / path, path) for path in paths if _university(path) == university]
    classifier, _ = train(
        [document for document in own if document and document.name in relevant],
        [document for document in own if document and document.name not in relevant],
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    classifier.save(output)


def python_chapters():
    """The library reference's chapters as (page, title, all its pages), largest first."""
    installed(PYTHON_DOCS, "python3.11-doc")
    chapters = [
        (path, title, frozenset(sphinx_descendants(PYTHON_DOCS, path)))
        for path, title in _contents(PYTHON_DOCS, "library/index.html")
    ]
    return sorted(chapters, key=lambda chapter: -len(chapter[2]))


def python_docs(chapters, deep_page="c-api/tuple.html"):
    return [
        Case(
            f"python3.11-doc, {start}",
            Path(path).stem,
            PYTHON_DOCS,
            [seed],
            pages,
            {"topic": title},
            PYTHON_FOLD,
        )
        for start, seed in (("front page", "index.html"), ("deep page", deep_page))
        for path, title, pages in chapters
    ]


def handbook(language, deep_page="sect.kali.html"):
    """The largest chapters, asked for by their titles in that language."""
    site = installed(HANDBOOK / language, "debian-handbook")
    return [
        Case(
            f"debian-handbook, {language}, {start}",
            Path(path).stem,
            site,
            [seed],
            pages,
            {"topic": title},
            HANDBOOK_FOLD,
        )
        for chapters in [docbook_chapters(site)[:CHAPTERS]]
        for start, seed in (("front page", "index.html"), ("deep page", deep_page))
        for path, title, pages in chapters
    ]


def docbook_chapters(site):
    """A DocBook manual's chapters as (page, title, all its pages), largest first."""
    chapters = []
    for file in sorted(site.glob("*.html")):
        if b'class="chapter"' in (data := file.read_bytes()):
            tree = lxml.html.fromstring(data)
            if links := tree.cssselect("div.chapter > div.toc a"):
                title = re.sub(r"^\D{0,12}\d+\s*章?\.?\s*", "", tree.findtext(".//title"))
                pages = {file.name, *(link.get("href").partition("#")[0] for link in links)}
                chapters.append((file.name, title, frozenset(pages)))
    return sorted(chapters, key=lambda chapter: -len(chapter[2]))


def _contents(site, path):
    tree = lxml.html.fromstring((site / path).read_bytes())
    links = tree.cssselect(".toctree-wrapper li.toctree-l1 > a")
    return [
        (urljoin(path, link.get("href")), link.text_content())
        for link in links
        if "#" not in link.get("href") and "://" not in link.get("href")
    ]


def sphinx_descendants(site, path):
    yield path
    for child, _ in _contents(site, path):
        yield from sphinx_descendants(site, child)


def shops(work):
    """The wrapper is learned from three product pages."""
    from wiescrapy import Wrapper

    cases = []
    for name, opaque in (("readable URLs", False), ("opaque URLs", True)):
        generated = shop.generate(opaque=opaque)
        folder = work / "shop" / name.split()[0]
        wrapper = folder.with_suffix(".wrapper")
        if not folder.exists():
            generated.write(folder)
        examples = list(generated.records.items())[:3]
        Wrapper.learn([(generated.pages[path], [r]) for path, r in examples]).save(wrapper)
        products = frozenset(generated.records)
        arguments = {"wrapper": str(wrapper)}
        cases.append(
            Case(
                f"shop, {name}", "products", folder, ["index.html"], products, arguments, SHOP_FOLD
            )
        )
    return cases
