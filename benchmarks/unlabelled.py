"""Records with no labels, each site read by models that were fitted without it.

python -m training.unlabelled ../shared      # once: it writes the models of each fold
python -m benchmarks.unlabelled ../shared [PART ...] [--sites]
"""

import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import mean, median

from lxml import etree

from benchmarks import unlabelled_peers as peers
from benchmarks.unlabelled_sites import FOLD_MODELS, Site, scorer, sites, use_fold
from wiescrapy import Page
from wiescrapy.teaching.distillation import Distillation
from wiescrapy.unlabelled import UnlabelledTeacher, find_records

VERBOSE = "--sites" in sys.argv


def read_site(site: Site, kind: str, fields: list[str] | None = None) -> list[dict]:
    use_fold(site.fold)
    pages = site.pages()
    reader = UnlabelledTeacher(kind, fields).fit(pages)
    return _lines(site, [reader.read_member(page) for page in pages])


def _lines(site: Site, found: list[list[dict]]) -> list[dict]:
    return [{"page": n["page"], "records": r} for n, r in zip(site.truth, found, strict=True)]


def _means(results: dict[str, tuple[dict, list[dict]]]) -> dict[str, float]:
    widths = []
    for name, (result, lines) in results.items():
        widths.append(len({key for line in lines for record in line["records"] for key in record}))
        if VERBOSE and result["record"]["f1"] < 0.9:
            weak = {field: f1 for field, f1 in result["field_f1"].items() if f1 < 0.9}
            print(" ", name, result["value"]["f1"], result["record"]["f1"], widths[-1], weak)
    scores = {f"{k} F1": mean(r[k]["f1"] for r, _ in results.values()) for k in ("value", "record")}
    return scores | {"median columns": median(widths)}


def columns(shared: Path, group: list[Site], read) -> dict[str, float]:
    found = {site.name: (site, read(site)) for site in group}
    score = scorer(shared).score_columns
    return _means({n: (score(site.truth, lines), lines) for n, (site, lines) in found.items()})


def lists(shared: Path, step: int = 1) -> dict[str, float]:
    return columns(shared, sites(shared, "corpus/list")[::step], lambda s: read_site(s, "list"))


def details(shared: Path) -> dict[str, float]:
    return columns(shared, sites(shared, "wrappers/detail"), lambda s: read_site(s, "detail"))


def fields(shared: Path) -> dict[str, float]:
    figures, results = {}, {}
    for kind, folder in (("list", "corpus/list"), ("detail", "wrappers/detail")):
        named = [site for site in sites(shared, folder) if site.fields]
        found = [(site, read_site(site, kind, site.fields)) for site in named]
        own = {s.name: (scorer(shared).score(s.truth, lines), lines) for s, lines in found}
        figures[f"{kind} value F1"] = _means(own)["value F1"]
        results |= own
    return figures | {"value F1": mean(result["value"]["f1"] for result, _ in results.values())}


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


def auto(shared: Path) -> dict[str, float]:
    """Each page is judged alone. A site counts once, but for the articles."""
    groups = {
        "lists": ("list", sites(shared, "corpus/list")),
        "products": ("schema", sites(shared, "corpus/schema", "product-*")),
        "recipes": ("schema", sites(shared, "corpus/schema", "recipe-*")),
        "articles": ("article", sites(shared, "corpus/articles", "zyte")),
    }
    figures = {}
    for name, (wanted, group) in groups.items():
        chosen = Counter[str]()
        for site in group:
            for line in site.truth[: 1 if name == "lists" else None]:
                use_fold(site.fold_of(line))
                kind = UnlabelledTeacher().fit([site.page(line)]).kind
                chosen[kind] += 1
                if VERBOSE and kind != wanted:
                    print(" ", site.name, line["page"], kind)
        figures[name] = chosen[wanted] / chosen.total()
    return figures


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


def taught(shared: Path) -> dict[str, float]:
    """The later pages of a list, by the teacher's reader and by a wrapper that it has taught."""
    seconds, trusted = Counter[str](), 0
    group = sites(shared, "wrappers/list")
    for site in group:
        use_fold(site.fold)
        pages = site.pages()
        reader = UnlabelledTeacher("list").fit(pages)
        distillation = Distillation(reader)
        for page in pages:
            distillation.collect(page, reader.read_member(page))
        distillation.learn(least_pages=3)
        trusted += distillation.trusted
        reads = {"parse": lambda page: page.root, "reader": reader.read}
        if distillation.wrapper:
            reads |= {"wrapper": distillation.wrapper.read, "its parse": reads["parse"]}
        for name, read in reads.items():
            seconds[name] += sum(_seconds(partial(read, page)) for page in site.pages())
    return {
        "reader against a parse": seconds["parse"] / seconds["reader"],
        "wrapper against a parse": seconds["its parse"] / seconds["wrapper"],
        "share of wrappers trusted": trusted / len(group),
    }


def baselines(shared: Path) -> dict[str, float]:
    figures = {
        "largest group, lists": columns(
            shared,
            sites(shared, "corpus/list"),
            lambda site: _lines(site, list(map(peers.largest_group, site.pages()))),
        ),
        "extruct, products": products(shared, peers.extruct_product),
        "extruct, recipes": recipes(shared, peers.extruct_recipe),
        "trafilatura, articles": articles(shared, peers.trafilatura_text),
    }
    return {f"{peer} {k}": v for peer, each in figures.items() for k, v in each.items()}


def quick(shared: Path) -> dict[str, float]:
    """On a sample. Without the folds' models it uses the shipped ones, which saw the sites."""
    parts = {
        "lists": lists(shared, step=3),
        "products": products(shared),
        "recipes": recipes(shared, step=4),
        "articles": articles(shared, step=6),
    }
    scores = ((f"{part} {k}", v) for part, each in parts.items() for k, v in each.items())
    return {name: value for name, value in scores if "columns" not in name}


PARTS = (lists, details, fields, products, recipes, articles, auto, speed, taught, baselines)

if __name__ == "__main__":
    if not FOLD_MODELS.exists():
        sys.exit("Run `python -m training.unlabelled` first: it writes the models of each fold.")
    for part in PARTS:
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2 + VERBOSE:
            figures = part(Path(sys.argv[1]))
            print(f"{part.__name__}:", ", ".join(f"{k} {v:.3f}" for k, v in figures.items()))
