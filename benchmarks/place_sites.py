"""The sites that the place vote is fitted and scored on, and which fold leaves each out."""

import json
import unicodedata
import zlib
from typing import NamedTuple

from benchmarks import layouts
from benchmarks.data import unpack
from benchmarks.layouts import values
from benchmarks.layouts.composed import compose

FOLDS = 4
RESTAURANTS = ("restaurant-fodors", "restaurant-michelin", "restaurant-urbanspoon")
COMPOSED_SITES = 320
"""In each language."""
ARTICLES = 50

_LAYOUT_PAGES = 5
_SITES_WITH_PLACES = ("house-", "job-", "wien-")
_PLACELESS_SITES = 120


class Site(NamedTuple):
    name: str
    group: str
    pages: list
    """The html and the true records of each."""
    fold: int


def read_site(folder):
    lines = map(json.loads, (folder / "truth.jsonl").read_text("utf-8").splitlines())
    return [((folder / line["page"]).read_bytes(), line["records"]) for line in lines]


def comparable(value, group):
    """One restaurant site's truth lists an address's parts, without the commas between them."""
    text = " ".join(value) if isinstance(value, list) else value or ""
    text = text.replace(",", " ") if group == "restaurants" else text
    return " ".join(unicodedata.normalize("NFKC", text).split()) or None


def real_sites(shared):
    """Sites take the folds in turn. Two templates of one site are in one fold."""
    more, first = unpack(shared, "more-places"), unpack(shared, "places")
    folders = [(f, f.name[:2]) for f in sorted(more.iterdir()) if f.is_dir()]
    folders += [(f, "zh") for f in sorted(first.iterdir()) if f.is_dir() and f.name != "noise"]
    folders += [
        (unpack(shared, "wrappers") / "detail" / name, "restaurants") for name in RESTAURANTS
    ]
    owners = list(dict.fromkeys(folder.name.partition("_")[0] for folder, _ in folders))
    return [
        Site(
            folder.name,
            group,
            read_site(folder),
            owners.index(folder.name.partition("_")[0]) % FOLDS,
        )
        for folder, group in folders
    ]


def pages_without_places(shared):
    """No vote is fitted on these. The articles are spread evenly over the corpus's."""
    noise = read_site(unpack(shared, "places") / "noise")
    paths = sorted((unpack(shared, "corpus") / "articles").glob("*/pages/*"))
    articles = [(paths[n * len(paths) // ARTICLES].read_bytes(), []) for n in range(ARTICLES)]
    return [Site("noise", "noise", noise, 0), Site("articles", "articles", articles, 1)]


def generated_sites(shared):
    """Yield the written layouts, the composed sites, and shops' and recipe sites' pages."""

    def site(name, group, pages):
        return Site(name, group, pages, zlib.crc32(name.encode()) % FOLDS)

    ner, corpus = unpack(shared, "ner"), unpack(shared, "corpus")
    shops = layouts.read_shops(ner)[::4]
    for name in layouts.LAYOUTS:
        yield site(name, "layouts", list(layouts.generate(name, shops))[:_LAYOUT_PAGES])
    folders = [
        f
        for f in sorted(corpus.glob("[dlr]*/*/pages"))
        if not f.parent.name.startswith(_SITES_WITH_PLACES)
    ]
    real = [min(folder.iterdir()) for folder in folders]
    for own in (values.english(unpack(shared, "poi")), values.chinese(ner)):
        for seed in range(COMPOSED_SITES):
            pages = compose(own, seed, real[1::2] if own.language == "en" else ())
            yield site(f"{own.language}-{seed}", f"composed-{own.language}", pages)
    for path in real[:: len(real) // _PLACELESS_SITES // 2 * 2]:
        yield site(path.parent.parent.name, "placeless", [(path.read_bytes(), [])])
