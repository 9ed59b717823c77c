"""A tagger of two patterns, invented places, and the finder run over pages."""

import random
import re

from wiescrapy.euwc import PlaceFinder
from wiescrapy.page import Page
from wiescrapy.tagger import Reading, Span

_BRANDS = ["望江", "金桥", "海棠", "瑞丰", "锦华", "东湖", "松鹤", "长安", "紫荆", "天悦", "白鹭"]
_KINDS = ["大酒店", "健身中心", "幼儿园", "书店", "游泳馆"]
_ROADS = ["中山北路", "人民路", "建设大道", "解放东路", "文化街", "长江路", "和平路"]
_NAME = rf"(?:{'|'.join(_BRANDS)})+(?:{'|'.join(_KINDS)})|上海\w{{2,8}}有限公司"
_ADDRESS = rf"(?:上海市\w{{2,3}}区)?(?:{'|'.join(_ROADS)})\d+号(?:\d+楼)?"


class ToyTagger:
    """It misses any name that is not a brand and a kind, which leaves the vote work to do."""

    def __init__(self, name="name", address="address"):
        self.labels = (name, address)
        self.texts = []

    def read(self, texts):
        self.texts += texts
        return [self._reading(text) for text in texts]

    def _reading(self, text):
        spans = [
            Span(*match.span(), match[0], self.labels[match.lastindex - 1], 0.95)
            for match in re.finditer(f"({_NAME})|({_ADDRESS})", text)
        ]
        sizes = {
            label: sum(len(s.text) for s in spans if s.label == label) for label in self.labels
        }
        return Reading(spans, {label: 0.95 * size / len(text) for label, size in sizes.items()})


def shops(count, seed=0):
    """Return distinct (name, address) pairs."""
    rng = random.Random(seed)
    names = [a + b + c + kind for a in _BRANDS for b in _BRANDS for c in _BRANDS for kind in _KINDS]
    return [
        (name, f"{rng.choice(_ROADS)}{number + 1}号")
        for number, name in enumerate(rng.sample(names, count))
    ]


def framed(content, title="便民网"):
    return (
        f'<html><head><meta charset="utf-8"><title>{title}</title></head><body>'
        '<nav><a href="/">首页</a><a href="/a">东湖书店</a><a href="/b">登录</a></nav>'
        f"<div>{content}</div><footer><p>上海便民网络有限公司</p><p>地址：和平路9999号</p></footer>"
        "</body></html>"
    )


def detail(name, address):
    line = f"<li>地址：{address}</li>" if address else ""
    phone = f"021-5555{sum(map(ord, name)) % 10000:04}"
    return framed(f"<h1>{name}</h1><ul>{line}<li>电话：{phone}</li></ul>")


def table(places, header="<tr><th>名称</th><th>地址</th></tr>"):
    rows = "".join(f"<tr><td>{name}</td><td>{address}</td></tr>" for name, address in places)
    return framed(f"<table>{header}{rows}</table>")


class Run:
    """Holds the pages that are not settled, as a crawl's store does."""

    def __init__(self, tagger=None, vote="slots"):
        self.held, self.records = {}, {}
        self.tagger, self._vote = tagger or ToyTagger(), vote
        self.finder = PlaceFinder(self.tagger, self.held.__getitem__, vote)

    def add(self, pages, url=None):
        for html in pages:
            key = len(self.held) + len(self.records)
            self.held[key] = Page(html, url)
            self._release(self.finder.add(key, self.held[key]))
        return self

    def drain(self):
        self._release(self.finder.drain())
        assert not self.held
        return self

    def resume(self, state):
        self.finder = PlaceFinder(self.tagger, self.held.__getitem__, self._vote)
        self.finder.restore(state)
        for key in list(self.held):
            self._release(self.finder.add(key, self.held[key]))

    def _release(self, settled):
        for key, records in settled:
            del self.held[key]
            self.records[key] = records

    @property
    def places(self):
        pages = (self.records[key] for key in sorted(self.records))
        return [[(record["name"], record["address"]) for record in page] for page in pages]

    @property
    def sources(self):
        return [record["_source"] for key in sorted(self.records) for record in self.records[key]]


def places_on(pages, **options):
    return Run(**options).add(pages).drain().places
