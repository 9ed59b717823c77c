"""A generated shop of 5,000 pages, of which a tenth are products.

The rest is what real shops surround them with: category lists, reviews, a blog with tags, a forum
with its members, help pages and branches. With `opaque`, every URL has the same meaningless form
and the catalogue lies one click deeper.
"""

import random
from dataclasses import dataclass, field
from pathlib import Path

PAGES = 5000
PRODUCTS = PAGES // 10
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@dataclass
class Shop:
    pages: dict[str, str] = field(default_factory=dict)
    records: dict[str, dict[str, str]] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        for path, html in self.pages.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(html, encoding="utf-8")


def generate(seed: int = 0, opaque: bool = False) -> Shop:
    return _Builder(seed, opaque).build()


class _Builder:
    def __init__(self, seed, opaque):
        self.random = random.Random(seed)
        self.opaque = opaque
        self.words = ["".join(self.random.choices(_SYLLABLES, k=3)) for _ in range(4000)]
        self.titles = {"index.html": "Home"}
        self.bodies = {}
        self.shop = Shop()

    def text(self, words):
        return " ".join(self.random.choices(self.words, k=words)).capitalize()

    def new(self, folder, title=None):
        title = title or self.text(3)
        slug = f"{title.lower().replace(' ', '-')}-{len(self.titles)}"
        number = len(self.titles) * 7919 % 100_003
        path = f"node/{number}.html" if self.opaque else f"{folder}/{slug}.html"
        self.titles[path] = title
        return path

    def several(self, folder, count):
        return [self.new(folder) for _ in range(count)]

    def link(self, path, anchor=None):
        return f'<a href="/{path}">{anchor or self.titles[path]}</a>'

    def links(self, kind, paths, sample=None):
        chosen = self.random.sample(paths, sample) if sample else paths
        return f'<ul class="{kind}">{"".join(f"<li>{self.link(p)}</li>" for p in chosen)}</ul>'

    def listing(self, folder, entries, size, title=None):
        """Make the pages of a list, and return the first."""
        title = title or self.text(2)
        pages = [self.new(folder, title) for _ in range(0, len(entries), size)]
        for number, path in enumerate(pages):
            pager = [self.link(pages[number - 1], "Previous")] if number else []
            pager += [self.link(following, "Next") for following in pages[number + 1 : number + 2]]
            shown = self.links("entries", entries[number * size : (number + 1) * size])
            self.bodies[path] = f'{shown}<p class="pager">{" ".join(pager)}</p>'
        return pages[0]

    def article(self, path, *parts):
        self.bodies[path] = f"<p>{self.text(80)}.</p>{''.join(parts)}"

    def build(self):
        products = self.several("item", PRODUCTS)
        posts, threads = self.several("blog", 1100), self.several("forum/thread", 1200)
        members, guides = self.several("member", 600), self.several("help", 150)
        shelves = [self.listing("category", products[at::12], 12) for at in range(12)]
        departments = [self.listing("department", shelves[at::3], 12) for at in range(3)]
        tags = [self.listing("blog/tag", posts[at::40], 15) for at in range(40)]
        boards = [self.listing("forum/board", threads[at::12], 25) for at in range(12)]
        menu = [
            self.listing("blog/page", posts, 15, "Journal"),
            *([self.listing("department", departments, 12)] if self.opaque else departments),
            self.listing("forum", boards, 25, "Community"),
            self.listing("help", guides, 30, "Help"),
        ]
        for index, path in enumerate(products):
            self.product(path, shelves[index % 12], products[index % 12 :: 12], members, guides)
        for index, path in enumerate(posts):
            mention = self.links("related", products, 1) if index % 10 == 0 else ""
            related = self.links("related", posts, 4) + self.links("tags", tags, 3)
            self.article(path, related, self.links("people", members, 1), mention)
        for index, path in enumerate(threads):
            people = [members[index % len(members)], *self.random.sample(members, 3)]
            self.article(path, self.links("people", people), self.links("related", threads, 3))
        for path in members:
            self.article(path, self.links("entries", threads, 5))
        for path in guides:
            self.article(path, self.links("related", guides, 3))
        branches = self.several("branch", PAGES - len(self.titles) - 1)
        menu.append(self.listing("branch", branches, len(branches), "Our shops"))
        for path in branches:
            self.article(path, self.links("related", branches, 2))
        self.article(
            "index.html", self.links("entries", posts[:6]), self.links("related", threads, 5)
        )
        for path, body in self.bodies.items():
            title = self.titles[path]
            self.shop.pages[path] = (
                f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
                f"<body><nav>{self.links('menu', ['index.html', *menu])}</nav>"
                f"<main><h1>{title}</h1>{body}</main>"
                f"<footer>{self.links('menu', guides[:6])}</footer></body></html>"
            )
        return self.shop

    def product(self, path, shelf, similar, members, guides):
        price = f"${self.random.randrange(300, 30_000) / 100:.2f}"
        code = f"SKU-{self.random.randrange(10**5, 10**6)}"
        self.shop.records[path] = {"name": self.titles[path], "price": price, "code": code}
        extras = [self.new("reviews"), self.new("questions")]
        for extra, kind in zip(extras, ("Reviews of", "Questions on"), strict=True):
            self.titles[extra] = f"{kind} {self.titles[path]}"
            self.article(extra, self.links("related", [path]), self.links("people", members, 3))
        self.bodies[path] = (
            f'<dl class="facts"><dt>Price</dt><dd class="price">{price}</dd>'
            f'<dt>Code</dt><dd class="code">{code}</dd></dl><p>{self.text(60)}.</p>'
            f"{self.links('tags', [shelf, *extras])}{self.links('related', similar, 2)}"
            f"{self.links('related', guides, 2)}"
        )
