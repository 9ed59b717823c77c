"""The boilerplate around a composed site's content: made up, or that of a real page."""

import json
from functools import cache
from html import escape

import lxml.html

_MOST_REAL_TEXTS = 220


class Frame:
    def __init__(self, values, rng, address, real_pages):
        """`address()` gives an address that is no record."""
        self.values, self.rng, pick = values, rng, rng.choice
        self.real = pick(real_pages) if real_pages and rng.random() < 0.6 else None
        self.site, self.owner, self.address = (
            self.text("site"),
            self.text("company"),
            escape(address()),
        )
        self.title = pick(values.pools["title"])
        self.semantic, self.bare, self.crumbs = (rng.random() < p for p in (0.5, 0.12, 0.5))
        self.menu = "".join(
            f'<li><a href="/m">{self.text("menu")}</a></li>' for _ in range(pick([4, 7, 12]))
        )
        self.asides = [
            (
                self.text("aside"),
                pick(["other_name", "other_name", "headline", "headline", "town", "company"]),
                pick([3, 5, 10]),
            )
            for _ in range(pick([0, 1, 1, 2, 3]))
        ]
        self.aside_tag = (
            "aside" if self.semantic else pick(['div class="sidebar"', 'div class="r"', "div"])
        )
        self.aside_first, self.aside_detail = (
            rng.random() < 0.3,
            pick([None, None, "town", "figure"]),
        )
        self.column = pick(["", "", "main", "content", "left", "inside", "widget", "has-sidebar"])
        self.ranks = pick(["", "", "", "<span>{}</span>"])
        self.footer = self._footer()

    def text(self, key):
        return escape(self.values.text(key, self.rng))

    def _footer(self):
        rng, (colon,) = self.rng, self.values.pools["colon"]
        lines = [self.text("imprint")]
        if rng.random() < 0.65:
            label = rng.choice(["", self.text("address_label") + colon])
            lines = [self.owner, label + self.address, self.text("phone"), *lines][
                rng.random() < 0.3 :
            ]
        inner = rng.choice(["<br>", "</p><p>", " | ", " "]).join(lines)
        links = "".join(
            f'<a href="/f">{self.text("other_name")}</a> ' for _ in range(rng.choice([0, 0, 6]))
        )
        tag = (
            "footer"
            if self.semantic
            else rng.choice(['div class="footer"', 'div id="bottom"', "div"])
        )
        postal = {"@type": "Organization", "name": self.owner, "address": self.address}
        data = f'<script type="application/ld+json">{json.dumps(postal)}</script>' * (
            rng.random() < 0.1
        )
        return f"<{tag}><div>{links}</div><p>{inner}</p></{tag.split()[0]}>{data}"

    def _aside(self):
        def entry(key, rank):
            detail = f"<div>{self.text(self.aside_detail)}</div>" if self.aside_detail else ""
            return f'<li>{self.ranks.format(rank)}<a href="/o">{self.text(key)}</a>{detail}</li>'

        def entries(key, count):
            return "".join(entry(key, rank + 1) for rank in range(count))

        boxes = (
            f"<div><h4>{heading}</h4><ul>{entries(key, count)}</ul></div>"
            for heading, key, count in self.asides
        )
        return f"<{self.aside_tag}>{''.join(boxes)}</{self.aside_tag.split()[0]}>"

    def around(self, content, subject):
        name = escape(subject or self.values.text("heading", self.rng))
        title = self.values.fill(self.title, self.rng, name=name, site=self.site)
        if self.real:
            return _in_real_page(self.real, content, title, self.rng)
        head = f'<html lang="{self.values.language}"><head><title>{title}</title></head><body>'
        if self.bare:
            return head + content
        menu = (
            f"<nav><ul>{self.menu}</ul></nav>"
            if self.semantic
            else f"<div><ul>{self.menu}</ul></div>"
        )
        town = self.text("town")
        crumbs = f'<p><a href="/">{self.site}</a> &gt; <a href="/t">{town}</a> &gt; {name}</p>'
        columns = [
            f'<div class="{self.column}">' + f"{crumbs * self.crumbs}{content}</div>",
            self._aside(),
        ]
        middle = "".join(columns[:: -1 if self.aside_first else 1])
        return f'{head}<div><a href="/">{self.site}</a>{menu}</div><div>{middle}</div>{self.footer}'


def _in_real_page(path, content, title, rng):
    """Put the content where the page's main heading was, and thin out what remains."""
    parser = lxml.html.HTMLParser(encoding="utf-8")
    root = lxml.html.document_fromstring(path.read_bytes(), parser=parser)
    for element in root.xpath("//script | //style | //svg | //title"):
        element.drop_tree()
    heading = (root.xpath("//body//h1") or root.xpath("//body/*") or [root])[-1]
    above = {heading, *heading.iterancestors()}
    others = [each for each in root.iter("div", "ul", "p", "section", "table") if each not in above]
    rng.shuffle(others)
    while others and root.xpath("count(//text()[normalize-space()])") > _MOST_REAL_TEXTS:
        for element in [others.pop() for _ in range(len(others) // 20 + 1)]:
            element.drop_tree()
    heading.clear()
    heading.tag, heading.text = "div", "\ue000"
    html = lxml.html.tostring(root, encoding="unicode").replace("\ue000", content, 1)
    return html.replace("<head>", f"<head><title>{title}</title>", 1)


def in_traditional_script(html, records):
    convert = _converter().convert
    return convert(html), [tuple(text and convert(text) for text in pair) for pair in records]


@cache
def _converter():
    from opencc import OpenCC

    return OpenCC("s2t")
