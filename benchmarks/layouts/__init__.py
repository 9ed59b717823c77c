"""Generates a place site with known records for each template in `content/`.

A template calls `place()` for a place that is a record and `mention()` for one that is not. It may
set `title`, `crumb`, `pages` and `traditional`. Its site wraps it in one of `frames/`, or in
`busy.html` if it sets `busy`.
"""

import random
from pathlib import Path
from types import SimpleNamespace

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from benchmarks.layouts.filler import Filler
from benchmarks.layouts.framing import in_traditional_script

_FOLDER = Path(__file__).parent
_TEMPLATES = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True)
_FRAMES = sorted(path.name for path in _FOLDER.glob("frames/*.html"))
_PAGES = 30

LAYOUTS = sorted(path.stem for path in _FOLDER.glob("content/*.html"))


def read_shops(ner):
    """Return the (name, address) pairs of the dianping lists."""
    shops = []
    for path in sorted(Path(ner).glob("poi/dianping_*.tsv")):
        for line in path.read_text("utf-8").splitlines()[1:]:
            name, _, address = line.partition("\t")
            pair = " ".join(name.split()), " ".join(address.removeprefix("address:").split())
            if all(pair):
                shops.append(pair)
    return shops


def generate(layout, shops, pages=None, seed=0):
    """Yield the (html, records) of each page of a layout's site."""
    filler = Filler(shops, random.Random(f"{layout} {seed}"))
    site = SimpleNamespace(
        name=filler.pick(["申城生活网", "找店宝", "海上黄页", "便民服务平台", "乐活指南"]),
        menu=["首页", "运动健身", "教育培训", "亲子乐园", "商家入驻", "新闻中心", "联系我们"],
        owner=filler.company(),
        address="上海市" + filler.district() + filler.mention().address,
        friends=[filler.mention() for _ in range(4)],
    )
    words = {name: getattr(filler, name) for name in dir(filler) if not name.startswith("_")}
    frame = _TEMPLATES.get_template("frames/" + filler.pick(_FRAMES))
    template = _TEMPLATES.get_template(f"content/{layout}.html")
    made = 0
    while True:
        filler.records.clear()
        content = template.make_module({**words, "site": site})
        frame = _TEMPLATES.get_template("busy.html") if hasattr(content, "busy") else frame
        html = frame.render(
            words,
            site=site,
            content=Markup(str(content)),
            title=getattr(content, "title", site.name),
            crumb=getattr(content, "crumb", None),
        )
        records = list(dict.fromkeys(filler.records))
        if getattr(content, "traditional", False):
            html, records = in_traditional_script(html, records)
        yield html, [{"name": name, "address": address} for name, address in records]
        made += 1
        if made >= (pages or getattr(content, "pages", _PAGES)):
            return
