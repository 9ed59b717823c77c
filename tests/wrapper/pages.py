"""Invented items, and pages that show them in many styles."""

import random
from html import escape

from wiescrapy import Wrapper

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
FRAME = (
    "<html><head><title>{title} - Quayside</title></head><body><nav><a href='/'>Front page</a> "
    "<a href='/new'>New arrivals</a> <a href='/sale'>Special offers</a> <a href='/help'>Help and "
    "advice</a></nav><main>{content}</main><footer><p>Quayside Trading</p><p>Open all week</p>"
    "</footer></body></html>"
)


def words(draw, count):
    return " ".join("".join(draw.choices(_SYLLABLES, k=3)) for _ in range(count)).title()


def items(seed, count):
    draw = random.Random(seed)
    return [
        {
            "title": words(draw, draw.randint(1, 4)),
            "maker": words(draw, 2),
            "price": f"${draw.randrange(300, 9000) / 100:.2f}",
        }
        for _ in range(count)
    ]


def framed(content, title="Shop"):
    return FRAME.format(title=escape(title), content=content)


def fill(template, record):
    return template.format(**{name: escape(str(value)) for name, value in record.items()})


DETAILS = {
    "classes": '<h1>{title}</h1><p class="maker">{maker}</p><p class="price">{price}</p>'
    "<p>Sent within two days.</p>",
    "table": "<h2>{title}</h2><table><tr><td>Maker</td><td>{maker}</td></tr><tr><td>Stock</td>"
    "<td>Plenty</td></tr><tr><td>Price</td><td>{price}</td></tr></table>",
    "terms": "<h1>{title}</h1><dl><dt>Made by</dt><dd>{maker}</dd><dt>Price</dt><dd>{price}</dd>"
    "</dl>",
    "lines": "<div><b>{title}</b><br>Maker: {maker}<br>Price: {price} (with tax)<br></div>",
    "sentence": "<h1>{title}</h1><p>Made by {maker}, and yours for {price} today.</p>",
    "icons": '<div class="t">{title}</div><div class="row"><i class="hand"></i>{maker}</div>'
    '<div class="row"><i class="coin"></i>{price}</div>',
}
LISTS = {
    "cards": (
        '<ul class="goods">{}</ul>',
        '<li class="card"><h3><a href="/p">{title}</a></h3><p class="maker">{maker}</p>'
        '<span class="price">{price}</span></li>',
    ),
    "rows": (
        "<table><tr><td>Item</td><td>Maker</td><td>Price</td></tr>{}</table>",
        "<tr><td>{title}</td><td>{maker}</td><td>{price}</td></tr>",
    ),
    "two rows": (
        "<table>{}</table>",
        '<tr class="head"><td><a href="/p">{title}</a></td></tr><tr><td class="sub">'
        '<span class="by">{maker}</span> <b>{price}</b></td></tr><tr class="gap"></tr>',
    ),
    "terms": ("<dl>{}</dl>", "<dt>{title}</dt><dd><i>{maker}</i> <b>{price}</b></dd>"),
    "headings": ("<div>{}</div>", "<h3>{title}</h3><p>By {maker}</p><p>Price: {price}</p>"),
    "one line": ("<ol>{}</ol>", "<li>{title} | {maker} | {price}</li>"),
    "utility classes": (
        '<div class="grid gap-4">{}</div>',
        '<div class="flex p-2"><div class="flex"><div class="text-lg">{title}</div></div>'
        '<div class="flex"><div class="text-sm">{maker}</div><div class="text-sm">{price}</div>'
        "</div></div>",
    ),
}


def detail(seed, style="classes"):
    [record] = items(seed, 1)
    return framed(fill(DETAILS.get(style, style), record), record["title"]), [record]


def listing(seed, style="cards", count=9):
    holder, row = LISTS[style] if isinstance(style, str) else style
    records = items(seed, count)
    rows = "".join(fill(row, record) for record in records)
    pager = '<p class="pager"><a href="?p=2">Next page</a></p>'
    return framed(f"<h1>Goods</h1>{holder.format(rows)}{pager}"), records


def learn(make, pages=3, **options):
    """Learn from the first pages that `make(seed)` gives."""
    return Wrapper.learn([make(seed) for seed in range(pages)], **options)


def assert_reads(wrapper, make, change=lambda html: html):
    for seed in range(10, 14):
        html, records = make(seed)
        found = wrapper.extract(change(html))
        assert found == records, ([r for r in found if r not in records], len(found), len(records))


def first_middle_last(records):
    return [records[0], records[len(records) // 2], records[-1]]
