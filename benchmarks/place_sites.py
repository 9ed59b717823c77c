"""The sites that the place vote is fitted and scored on, and which fold leaves each out."""

import json
import unicodedata
import zlib
from typing import NamedTuple

from benchmarks import layouts
from benchmarks.data import unpack
from benchmarks.layouts import values
from benchmarks.layouts.composed import compose
from examples.shop import make_pages

FOLDS = 4
RESTAURANTS = ("restaurant-fodors", "restaurant-michelin", "restaurant-urbanspoon")
COMPOSED_SITES = {"en": 400, "zh": 180}
ARTICLES = 50

_LAYOUT_PAGES = 5
_SITES_WITH_PLACES = ("house-", "job-", "wien-", "search-agoda", "search-booking", "search-zomato")
_SHOPS = (
    *("wrappers/detail/book-booksamillion", "wrappers/detail/camera-beachaudio"),
    *("wrappers/list/book-toscrape", "wrappers/list/watch-timeshop"),
)
_SHOP_LISTS = (
    *("candle", "chess", "cup", "desk", "espresso", "fitness", "headphone", "luggage", "mower"),
    *("monitorarm", "pot", "sake", "sharpener", "shoe", "shop", "sportswear", "watch"),
)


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


def shops(shared):
    """No vote is fitted on these: the demo's bookshop, and saved pages of real shops."""
    folders = [unpack(shared, path.partition("/")[0]).parent / path for path in _SHOPS]
    lists = sorted((unpack(shared, "named") / "list").iterdir())
    folders += [folder for folder in lists if folder.name.partition("-")[0] in _SHOP_LISTS]
    pages = {folder.name: [html for html, _ in read_site(folder)] for folder in folders}
    pages["demo"] = list(make_pages().values())
    return [
        Site(name, "shops", [(html, []) for html in own], number % FOLDS)
        for number, (name, own) in enumerate(pages.items())
    ]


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
        for seed in range(COMPOSED_SITES[own.language]):
            pages = compose(own, seed, real[1::2] if own.language == "en" else ())
            yield site(f"{own.language}-{seed}", f"composed-{own.language}", pages)
    for number, path in enumerate(real):
        name = path.parent.parent.name
        is_common = path.parts[-4] == "regions" or name.startswith(("recipe", "search"))
        if number % (12 if is_common else 2) == 0:
            yield site(name, "placeless", [(path.read_bytes(), [])])
