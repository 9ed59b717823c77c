"""Records with no labels, each site read by models that were fitted without it.

python -m training.unlabelled ../shared      # once: it writes the models of each fold
python -m benchmarks.unlabelled ../shared [PART ...] [--sites]
"""

import re
import sys
import time
from functools import partial
from pathlib import Path
from statistics import mean, median

from lxml import etree

from benchmarks import unlabelled_peers as peers
from benchmarks.unlabelled_sites import FOLD_MODELS, Site, in_parallel, scorer, sites, use_fold
from wiescrapy import Page
from wiescrapy.teaching import TemplateStream
from wiescrapy.unlabelled import UnlabelledTeacher, find_records
from wiescrapy.urls import locate
from wiescrapy.wrapper import Wrapper, WrapperSet

LISTS, DETAILS = ("named/list", "corpus/list", "wrappers/list"), ("named/detail", "wrappers/detail")
RIGHT_KINDS = {"list": {"list"}, "product": {"schema", "detail"}, "article": {"article"}}
VERBOSE = "--sites" in sys.argv


def read_site(site: Site, fields: list[str] | None = None) -> list[dict]:
    """Read a site's pages with the default kind."""
    use_fold(site.fold)
    pages = site.pages()
    reader = UnlabelledTeacher("auto", fields).fit(pages)
    return _lines(site, [reader.read_member(page) for page in pages])


def _lines(site: Site, found: list[list[dict]]) -> list[dict]:
    return [{"page": n["page"], "records": r} for n, r in zip(site.truth, found, strict=True)]


def _score_site(shared: Path, read, by_name: bool, site: Site) -> dict:
    lines = read(site, site.fields) if by_name else read(site)
    result = scorer(shared, "score_table").score_table(site.truth, lines, by_name)
    names = {name for line in lines for record in line["records"] for name in record}
    result["dull"] = sum(bool(re.fullmatch(r"(?:text|number)(?:_\d+)?", name)) for name in names)
    if VERBOSE and not result["usable"]:
        print(" ", site.name, result)
    return result


def _tables(shared: Path, group: list[Site], read=read_site, by_name: bool = False) -> list[dict]:
    group = [site for site in group if site.fields or not by_name]
    return in_parallel(partial(_score_site, shared, read, by_name), group)


def _means(results: list[dict], *measures: str) -> dict[str, float]:
    known = {
        "usable": mean(each["usable"] for each in results),
        "record F1": mean(each["record"] for each in results),
        "value F1": mean(each["value"] for each in results),
        "precision": mean(each["precision"] for each in results),
        "at most two repeats": mean(len(each["repeats"]) <= 2 for each in results),
        "median columns": median(each["columns"] for each in results),
        "share of columns with dull names": sum(each["dull"] for each in results)
        / sum(each["columns"] for each in results),
    }
    return {name: known[name] for name in measures or known}


def _by_folder(shared: Path, folders: tuple[str, ...], by_name: bool, *measures: str) -> dict:
    found = {folder: _tables(shared, sites(shared, folder), by_name=by_name) for folder in folders}
    found["all"] = [result for results in found.values() for result in results]
    return {
        f"{k} {m}": v for k, results in found.items() for m, v in _means(results, *measures).items()
    }


def lists(shared: Path) -> dict[str, float]:
    return _by_folder(shared, LISTS, False)


def details(shared: Path) -> dict[str, float]:
    return _by_folder(shared, DETAILS, False)


def list_fields(shared: Path) -> dict[str, float]:
    return _by_folder(shared, LISTS, True, "value F1", "precision")


def detail_fields(shared: Path) -> dict[str, float]:
    return _by_folder(shared, DETAILS, True, "value F1", "precision")


def _each_page(group: list[Site], read, step: int = 1) -> tuple[list[dict], list[dict]]:
    """Return the truth and the findings of all pages, as if they were of one site."""
    truth, found = [], []
    for site, line in [(each, line) for each in group for line in each.truth][::step]:
        use_fold(site.fold_of(line))
        name = f"{site.name}/{line['page']}"
        truth.append({**line, "page": name})
        found.append({"page": name, "records": read(site.page(line))})
    return truth, found


def _schema(page: Page) -> list[dict]:
    return find_records(page, kind="schema")


def products(shared: Path, read=_schema) -> dict[str, float]:
    group = sites(shared, "corpus/schema", "product-*")
    return scorer(shared).score_products(*_each_page(group, read))


def recipes(shared: Path, read=_schema, step: int = 1) -> dict[str, float]:
    score = scorer(shared).score_recipes
    group = sites(shared, "corpus/schema", "recipe-*")[::step]
    pairs = [_each_page([site], read) for site in group]
    pooled = score(*([line for pair in pairs for line in pair[n]] for n in (0, 1)))
    by_site = mean(score(*pair)["value"]["f1"] for pair in pairs)
    return {"value F1": by_site, "value F1, pooled": pooled["value"]["f1"]}


def articles(shared: Path, read=None, step: int = 1) -> dict[str, float]:
    read = read or (lambda page: find_records(page, kind="article"))
    return scorer(shared).score_text(
        *_each_page(sites(shared, "corpus/articles", "zyte"), read, step)
    )


def _kinds_of(site: Site) -> list[tuple[str, str]]:
    use_fold(site.fold)
    found = [(line["kind"], UnlabelledTeacher().fit([site.page(line)]).kind) for line in site.truth]
    if VERBOSE and any(kind not in RIGHT_KINDS[true] for true, kind in found):
        print(" ", site.name, found)
    return found


def kinds(shared: Path) -> dict[str, float]:
    """Each page is judged alone."""
    pairs = [pair for each in in_parallel(_kinds_of, sites(shared, "named/kinds")) for pair in each]
    return {
        true: mean(kind in right for each, kind in pairs if each == true)
        for true, right in RIGHT_KINDS.items()
    }


def _seconds(work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(shared: Path) -> dict[str, float]:
    """Against a bare parse by lxml, and on a page with ten times the records."""
    card = '<li><h3><a href="/{0}">Book {0} of birds</a></h3><p class=price>£{0}.50<p>By A{0}</li>'
    pages = [f"<h1>Books</h1><ul>{''.join(map(card.format, range(n)))}" for n in (300, 3000)]
    find_records(pages[0])  # loads the models
    parse = ours = 0.0
    for site in sites(shared, "corpus/list"):
        html = (site.folder / site.truth[0]["page"]).read_bytes()
        parse += _seconds(lambda: etree.fromstring(html, etree.HTMLParser()))  # noqa: B023
        ours += _seconds(lambda: find_records(html, kind="list"))  # noqa: B023
    small, large = (_seconds(lambda: find_records(html)) for html in pages)  # noqa: B023
    return {"list against a parse": parse / ours, "time at ten times the size": large / small}


def _saved_site(stranger: Site, site: Site) -> dict[str, float] | None:
    """Find the table on a site's first pages, save it, and read the others both ways."""
    pages, first = site.pages()[:12], min(3, len(site.truth) - 1)
    stream = TemplateStream(UnlabelledTeacher(), pages.__getitem__)
    for number in range(first):
        stream.add(number, pages[number])
    list(stream.drain())
    wrappers = WrapperSet(
        {n: Wrapper.from_bytes(w.to_bytes()) for n, w in stream.wrappers().items()}
    )
    if not wrappers.wrappers:
        return None
    known, same, parse, ours = set(wrappers.fields) | {"currency"}, [], 0.0, 0.0
    for page in pages[first:]:
        parse += _seconds(partial(etree.fromstring, page.html.encode(), etree.HTMLParser()))
        ours += _seconds(partial(wrappers.best, Page(page.html.encode(), page.url, "utf-8")))
        if found := stream.read(page):
            best = wrappers.best(page)
            sides = (found, best[1].records if best else [])
            one, other = ([{n: r[n] for n in r.keys() & known} for r in side] for side in sides)
            same.append(one == other)
    if VERBOSE and not all(same):
        print(site.name, same)
    figures = {"pages of another site that fit": float(bool(wrappers.best(stranger.pages()[0])))}
    figures |= {"sites with the same rows": float(all(same))} if same else {}
    return figures | {"speed against a parse": parse / ours}


def saved(shared: Path) -> dict[str, float]:
    """A table that is saved as a wrapper, against the crawl that goes on with it."""
    group = [s for folder in (*LISTS, *DETAILS) for s in sites(shared, folder) if len(s.truth) > 2]
    results = list(filter(None, map(_saved_site, group[10:] + group[:10], group)))
    figures = {"sites": len(results)}
    for name in dict.fromkeys(name for result in results for name in result):
        average = median if name.startswith("speed") else mean
        figures[name] = average(result[name] for result in results if name in result)
    return figures


def _largest_groups(site: Site) -> list[dict]:
    return _lines(site, list(map(peers.largest_group, site.pages())))


def baselines(shared: Path) -> dict[str, float]:
    figures = {
        "largest group, lists": _means(_tables(shared, sites(shared, LISTS[0]), _largest_groups)),
        "extruct, products": products(shared, peers.extruct_product),
        "extruct, recipes": recipes(shared, peers.extruct_recipe),
        "trafilatura, articles": articles(shared, peers.trafilatura_text),
    }
    return {f"{peer} {k}": v for peer, each in figures.items() for k, v in each.items()}


def next_pages(shared: Path) -> dict[str, float]:
    def is_right(site: Site, line: dict) -> bool:
        found = site.page(line).next_url
        return (
            locate(found).key in {locate(u).key for u in line["next"]}
            if found
            else not line["next"]
        )

    pagers = sites(shared, "named/pagers")
    return {"right": mean(is_right(site, line) for site in pagers for line in site.truth)}


def quick(shared: Path) -> dict[str, float]:
    """On a sample. Without the folds' models it uses the shipped ones, which saw the sites."""
    parts = {
        "lists": _means(_tables(shared, sites(shared, LISTS[0])[::3])),
        "products": products(shared),
        "recipes": recipes(shared, step=4),
        "articles": articles(shared, step=6),
    }
    scores = ((f"{part} {k}", v) for part, each in parts.items() for k, v in each.items())
    return {name: value for name, value in scores if "columns" not in name}


PARTS = (
    *(lists, list_fields, details, detail_fields, kinds, next_pages),
    *(products, recipes, articles, saved, speed, baselines),
)

if __name__ == "__main__":
    if not FOLD_MODELS.exists():
        sys.exit("Run `python -m training.unlabelled` first: it writes the models of each fold.")
    for part in PARTS:
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2 + VERBOSE:
            figures = part(Path(sys.argv[1]))
            print(f"{part.__name__}:", ", ".join(f"{k} {v:.3f}" for k, v in figures.items()))
