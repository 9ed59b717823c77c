"""Generated sites, which show the models the common ways to mark up a value.

The real sites have few lists of tags, few texts with several values in them and little prose with
links. These pages are only ever fitted on, never scored.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from wiescrapy import Page

WORDS = """amber anchor basket beacon birch border bridge canyon castle cellar cinder clover copper
cotton crystal desert eagle ember fabric falcon forest garden glacier granite harbour hazel island
journey kettle lantern ledger linen marble meadow mirror morning needle orchard paper pepper planet
quarry ribbon river saddle season signal silver summer thunder timber valley velvet willow winter
about after again along before between from into over through under with without the and of a to in
""".split()  # noqa: SIM905
MONTHS = ("January", "March", "April", "June", "July", "October", "December")
CLASSES = {
    "title": ("title", "name", "heading"),
    "description": ("description", "summary", "excerpt", "text"),
    "author": ("author", "byline"),
    "date": ("date", "published", "time"),
    "tags": ("tags", "keywords"),
    "authors": ("authors",),
    "genres": ("genres",),
    "category": ("category", "section"),
    "location": ("location", "place"),
    "rating": ("rating", "score"),
    "review_count": ("reviews", "review-count"),
    "comments": ("comments",),
    "views": ("views",),
    "brand": ("brand", "vendor"),
    "company": ("company", "employer"),
    "availability": ("stock", "availability"),
    "duration": ("duration",),
    "sku": ("sku",),
}
LISTS = ("tags", "authors", "genres")
UNITS = {"review_count": "reviews", "comments": "comments", "views": "views"}
LEADS = {"author": "By", "authors": "By", "date": "Posted on", "category": "Posted in"}
PRICE_EXTRAS = (
    *("Save ${saving:.2f}", "-${saving:.2f}", "${saving:.2f} off", "or ${part:.2f}/month"),
    *("${part:.2f} per kg", "+ ${part:.2f} shipping", "Members: ${less:.2f}"),
)

Render = Callable[[dict], str]


@dataclass
class GeneratedSite:
    seed: int
    kind: str
    fold = -1

    @property
    def name(self) -> str:
        return f"generated-{self.kind}-{self.seed}"

    def fold_of(self, line: dict) -> int:
        return self.fold

    @cached_property
    def truth(self) -> list[dict]:
        return _Design(random.Random(self.name), self.kind).pages()

    @property
    def fields(self) -> list[str]:
        return list({name: 1 for line in self.truth for each in line["records"] for name in each})

    def page(self, line: dict) -> Page:
        return Page(line["html"], "http://generated.test/")


class _Design:
    def __init__(self, draw: random.Random, kind: str) -> None:
        self.draw, self.kind = draw, kind
        self.is_named = draw.random() < 0.6
        self.date_form = draw.choice(
            ("{d} {m} {y}", "{m} {d}, {y}", "{y}-0{n}-1{n}", "1{n}.0{n}.{y}")
        )
        self.fields = draw.sample([name for name in CLASSES if name != "title"], draw.randint(2, 6))
        self.fields = [n for n in self.fields if n != "author" or "authors" not in self.fields]
        self.optional = {name for name in self.fields if draw.random() < 0.25}
        self.has_price = draw.random() < 0.35
        endings = (", {}", " - {}", " | {}", " ({})", ": {}")
        self.title_endings = [""] * draw.choice((0, 3, 9)) + draw.sample(
            endings, draw.choice((1, 3))
        )
        self.highlight = draw.choice(
            ("", "", "", "<em>{}</em>", "<b>{}</b>", '<span class="hl">{}</span>')
        )
        self.pools = {name: [self.words(1, 2).title() for _ in range(7)] for name in CLASSES}

    def words(self, least: int, most: int) -> str:
        return " ".join(self.draw.choices(WORDS, k=self.draw.randint(least, most)))

    def value(self, name: str) -> str | list[str]:
        draw = self.draw
        person = lambda: " ".join(draw.sample(WORDS[:55], 2)).title()  # noqa: E731
        day = {"d": draw.randint(1, 28), "m": draw.choice(MONTHS), "n": draw.randint(1, 9)}
        sentences = [self.words(5, 14).capitalize() + "." for _ in range(draw.randint(1, 4))]
        title = self.words(2, 8).capitalize()
        values = {
            "title": title + draw.choice(self.title_endings).format(self.words(1, 3)),
            "description": " ".join(sentences).replace(" and ", ", and "),
            "author": person(),
            "authors": [person() for _ in range(draw.choice((1, 1, 2, 3, 6)))],
            "date": self.date_form.format(y=draw.randint(2015, 2027), **day),
            "location": f"{draw.choice(self.pools[name])}, {draw.choice(('TX', 'Kent', 'NY'))}",
            "rating": f"{draw.uniform(2, 5):.1f}",
            "availability": draw.choice(("In stock", "In stock", "Out of stock")),
            "duration": f"{draw.randint(5, 180)} min",
            "sku": f"K{draw.randint(1000, 99999)}",
            **dict.fromkeys(UNITS, str(draw.randint(2, 900))),
        }
        if name in LISTS and name != "authors":
            return draw.sample(sorted(set(self.pools[name])), draw.choice((1, 2, 2, 3, 4)))
        return values.get(name) or draw.choice(self.pools[name])

    def record(self) -> dict:
        draw = self.draw
        names = [name for name in self.fields if name not in self.optional or draw.random() < 0.7]
        record = {name: self.value(name) for name in ("title", *names)}
        if self.has_price:
            cents = draw.randint(300, 40_000)
            record["price"] = f"${cents / 100:.2f}"
            record |= {"old_price": f"${cents * 1.3 / 100:.2f}"} if draw.random() < 0.3 else {}
        return record

    def tag(self, name: str, *tags: str) -> Callable[[str], str]:
        tag = self.draw.choice(tags)
        dull = self.draw.choice(("", f"c{self.draw.choice(WORDS)[:2]}x"))
        classes = self.draw.choice(CLASSES.get(name, (name,))) if self.is_named else dull
        return lambda inner: f'<{tag} class="{classes}">{inner}</{tag}>'

    def content(self, name: str, is_bare: bool) -> Callable[[str | list[str]], str]:
        """Return how a value is written inside its element."""
        draw = self.draw

        def link(text: str) -> str:
            return f'<a href="/{name if self.is_named else "p"}/{len(text)}{text[:6]}">{text}</a>'

        if name in LISTS:
            entry = draw.choice((link, link, "<span>{}</span>".format, "<li>{}</li>".format))
            if entry is not link and draw.random() < 0.5:
                entry = lambda text, outer=entry: outer(link(text))  # noqa: E731
            is_items = entry("").startswith("<li")
            between = "" if is_items else draw.choice((", ", " ", " | ", " - ", " / "))
            holder = "<ul>{}</ul>" if is_items else "{}"
            return lambda values: holder.format(between.join(map(entry, values)))
        if name == "description":
            marked = draw.choice((0, 0, 0.1, 0.25))
            more = draw.choice(("", "", ' <a href="/more">Read more</a>'))
            between = draw.choice((". ", ". ", ".<br> ", ".</p> <p>"))

            def prose(text: str) -> str:
                marks = (link, link, "<b>{}</b>".format, "<em>{}</em>".format)
                words = (
                    draw.choice(marks)(w) if draw.random() < marked and w.isalpha() else w
                    for w in text.split()
                )
                inner = self.highlighted(" ".join(words)).replace(". ", between)
                return f"<p>{inner}{more}</p>" if "<p>" in between else inner + more

            return prose
        if name in UNITS:
            forms = ("{} {unit}", "<b>{}</b> {unit}", '<i class="icon-{unit}"></i> {}')
            form = draw.choice(forms[:1] if is_bare else forms)
            return lambda value: form.format(value, unit=UNITS[name])
        is_linked = name in {"title", "author", "category", "brand", "company"} and not is_bare
        plain = link if is_linked and draw.random() < 0.6 else str
        if name == "title" and self.kind == "list":
            return lambda text: plain(text).replace(text, self.highlighted(text))
        return plain

    def highlighted(self, text: str) -> str:
        """Mark a few words, as a search does those of its query."""
        words = text.split(" ")
        marks = [self.highlight and w.isalpha() and self.draw.random() < 0.2 for w in words]
        return " ".join(
            self.highlight.format(w) if m else w for w, m in zip(words, marks, strict=True)
        )

    def field(self, name: str, is_inline: bool, is_bare: bool = False) -> Render:
        draw, inner = self.draw, self.content(name, is_bare)
        label = name.replace("_count", "s").title()
        leads = ["", "", "", f"{LEADS.get(name, '')} "]
        if not is_bare and name not in {"description", *UNITS}:
            leads += [f"{label}: ", f"<b>{label}:</b> "] * (1 + 2 * (self.kind == "detail"))
        lead = draw.choice(leads)
        wrap = (
            str
            if is_bare
            else self.tag(name, *(("span",) if is_inline else ("div", "div", "span")))
        )
        return lambda record: wrap(lead + inner(record[name])) if name in record else ""

    def line(self, names: list[str]) -> Render:
        """Several values on one line, with or without elements of their own."""
        between = self.draw.choice((" | ", " · ", " • ", " - ", " "))
        is_bare = between != " " and self.draw.random() < 0.5
        fields, wrap = [self.field(n, True, is_bare) for n in names], self.tag("meta", "div", "p")
        return lambda record: wrap(between.join(filter(None, (each(record) for each in fields))))

    def price(self) -> Render:
        draw = self.draw
        now, was = self.tag("price", "span", "b", "div"), self.tag("old-price", "del", "s", "span")
        order = draw.choice(("{0} {1}", "{1} {0}"))
        extra, other = draw.choice(("", "", *PRICE_EXTRAS)), self.tag("note", "span", "div")

        def render(record: dict) -> str:
            amount = float(record["price"][1:])
            is_shown = extra and ("old_price" in record or "saving" not in extra)
            amounts = {"saving": amount * 0.3, "part": amount / 12, "less": amount * 0.9}
            both = now(record["price"]), was(record["old_price"]) if "old_price" in record else ""
            note = other(extra.format(**amounts)) if is_shown else ""
            return f"<div>{order.format(*both)} {note}</div>"

        return render

    def blocks(self, kind: str) -> list[Render]:
        draw = self.draw
        short = [name for name in self.fields if name not in {"description", *LISTS}]
        joined = short[: draw.choice((0, 0, 2, 3))]
        blocks = [self.field(name, False) for name in self.fields if name not in joined]
        blocks += [self.line(joined)] * bool(joined) + [self.price()] * self.has_price
        draw.shuffle(blocks)
        heading = self.tag("title", *(("h1",) if kind == "detail" else ("h2", "h3", "h4", "div")))
        title = self.content("title", kind == "detail")
        blocks.insert(draw.choice((0, 0, 0, 1)), lambda record: heading(title(record["title"])))
        button = draw.choice(("", "", "<button>Add to basket</button>", '<a href="/v">View</a>'))
        return [*blocks, lambda _: button]

    def arranged(self, records: list[dict]) -> str:
        """Return some records as cards, runs of siblings or rows, or groups under headings."""
        draw, blocks = self.draw, self.blocks("list")
        card = self.tag("card", "div", "article", "li")
        form = draw.choice(("cards", "cards", "cards", "groups", "groups", "run", "rows"))
        if form == "rows":
            cells = [self.tag("cell", "td") for _ in range(3)]
            rows = lambda shown: zip(cells, (shown[:1], shown[1:2], shown[2:]), strict=True)  # noqa: E731
            each = ([block(record) for block in blocks] for record in records)
            lines = (
                f"<tr>{cell(' '.join(part))}</tr>" for shown in each for cell, part in rows(shown)
            )
            return f"<table>{''.join(lines)}</table>"
        inners = [" ".join(block(record) for block in blocks) for record in records]
        if form == "run":
            return f"<div>{'<hr>'.join(inners)}</div>"
        cards = list(map(card, inners))
        if form == "cards":
            return f"<div>{''.join(cards)}</div>"
        group, groups = draw.choice((str, self.tag("group", "section", "div"))), []
        while cards:
            size, heading = draw.randint(1, 4), self.value(draw.choice(("date", "category")))
            groups.append(group(f"<h2>{heading}</h2>{''.join(cards[:size])}"))
            del cards[:size]
        return f"<div>{''.join(groups)}</div>"

    def pages(self) -> list[dict]:
        draw = self.draw
        menu = "".join(f'<a href="/{word}">{word.title()}</a> ' for word in WORDS[:6])
        frame = (
            "<title>{0} | Shop</title><nav>"
            + menu
            + "</nav><main>{1}</main><footer>Imprint</footer>"
        )
        if self.kind == "list":
            records = [self.record() for _ in range(draw.choice((3, 5, 8, 12, 20)))]
            return [
                {
                    "html": frame.format("All", f"<h1>All</h1>{self.arranged(records)}"),
                    "records": records,
                }
            ]
        if self.kind == "article":
            return [
                {
                    "html": frame.format(title := self.value("title"), self.post(title)),
                    "records": [],
                }
            ]
        blocks, pages = self.blocks("detail"), []
        below = draw.choice(("", "", "Questions", "Related"))
        for record in [self.record() for _ in range(draw.choice((1, 3, 6, 6)))]:
            html = " ".join(block(record) for block in blocks) + self.below(below) * bool(below)
            pages.append({"html": frame.format(record["title"], html), "records": [record]})
        return pages

    def post(self, title: str) -> str:
        draw, blocks = self.draw, []
        for _ in range(draw.randint(3, 12)):
            blocks.append(f"<p>{self.value('description')} {self.value('description')}</p>")
            entries = "".join(f"<li>{self.words(2, 6)}</li>" for _ in range(3))
            blocks.append(
                draw.choice(("", "", f"<h2>{self.words(1, 4)}</h2>", f"<ul>{entries}</ul>"))
            )
        byline = draw.choice(("", f"<p>By {self.value('author')}, {self.value('date')}</p>"))
        return f"<article><h1>{title}</h1>{byline}{''.join(blocks)}</article>"

    def below(self, heading: str) -> str:
        """Return a list that belongs to a page's subject, and is not what the page is about."""
        entries = []
        for _ in range(self.draw.randint(3, 8)):
            title, price = self.value("title"), self.draw.randint(5, 300)
            question = f"<h3>{title}?</h3><p>{self.value('description')}</p>"
            teaser = f'<h3><a href="/{price}">{title}</a></h3><span>${price}.00</span>'
            entries.append(
                f'<div class="item">{question if heading == "Questions" else teaser}</div>'
            )
        return f"<section><h2>{heading}</h2>{''.join(entries)}</section>"
