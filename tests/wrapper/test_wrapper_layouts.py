"""Records in any layout, and values that must not be given."""

import random
from functools import partial

import pytest

from tests.wrapper.pages import (
    assert_reads,
    fill,
    first_middle_last,
    framed,
    items,
    learn,
    words,
)
from wiescrapy import Example, Page, Wrapper

URL = "http://a.test/shelf/1"


def assert_learns(make, choose=list, pages=1):
    examples = [(html, choose(records)) for html, records in map(make, range(pages))]
    wrapper = Wrapper.from_bytes(Wrapper.learn(examples).to_bytes())
    assert_reads(wrapper, make)
    return wrapper


@pytest.mark.parametrize("choose", [list, first_middle_last])
@pytest.mark.parametrize("header", ["th", "td"])
def test_records_in_columns(header, choose):
    def make(seed):
        records = items(seed, 4 + seed % 3)
        records[2]["price"] = records[0]["price"]
        rows = (
            f"<tr><{header}>{name.title()}</{header}>"
            + "".join(f"<td>{record[name]}</td>" for record in records)
            for name in records[0]
        )
        return framed(f"<h1>Compare</h1><table>{''.join(rows)}</table>"), records

    html, records = make(20)
    page = Page(html)
    places = assert_learns(make, choose).read(page).locations[1]
    assert {place.element.text for place in places} == set(records[1].values())
    assert all(place.element.getroottree().getroot() is page.root for place in places)


@pytest.mark.parametrize("choose", [list, first_middle_last])
@pytest.mark.parametrize(
    ("holder", "line", "joint"),
    [
        ("<pre>ITEM   MAKER   PRICE\n{}</pre>", "{title:32}  {maker:16}  {price}", "\n"),
        ("<pre>{}</pre>", "{title} by {maker} ({price})", "\n"),
        ("<pre>{}</pre>", "{title},{maker},{price}", "\n"),
        ("<p>{}</p>", "{title} - {maker} - {price}", "; "),
        ("<p>{}</p>", "{title} - {maker} - {price}", "<br>"),
    ],
)
def test_records_as_lines_of_one_text(holder, line, joint, choose):
    def make(seed):
        records = items(seed, 5 + seed % 3)
        shown = holder.format(joint.join(fill(line, record) for record in records))
        return framed(f"<h1>Stock</h1>{shown}<p>Prices may change; ask us.</p>"), records

    assert_learns(make, choose)


@pytest.mark.parametrize("lacking", ["maker", "price"])
def test_records_over_sibling_rows_of_which_one_lacks_a_field(lacking):
    def make(seed):
        records, shown = items(seed, 7), ""
        if seed:
            del records[seed % 7][lacking]
        for rank, record in enumerate(records, 1):
            facts = "".join(f'<span class="{n}">{record[n]}</span> ' for n in list(record)[1:])
            shown += f'<tr class="a"><td>{rank}.</td><td><a href="/p">{record["title"]}</a></td>'
            shown += f'</tr><tr><td></td><td>{facts}</td></tr><tr class="gap"></tr>'
        return framed(f"<table>{shown}</table>"), records

    assert_learns(make, first_middle_last)


@pytest.mark.parametrize("shown_in_examples", [True, False])
@pytest.mark.parametrize("spanning", ["maker", "price"])
def test_a_cell_that_spans_rows_belongs_to_each(spanning, shown_in_examples):
    def make(seed):
        draw, records, rows = random.Random(seed), [], ""
        for size in [3, 1, 2, 2] if seed or shown_in_examples else [1] * 6:
            group = items(draw.random(), size)
            for place, record in enumerate(group):
                record[spanning] = group[0][spanning]
                cells = {n: f"<td>{record[n]}</td>" for n in ("maker", "title", "price")}
                cells[spanning] = f'<td rowspan="{size}">{record[spanning]}</td>' * (not place)
                rows += f"<tr>{''.join(cells.values())}</tr>"
            records += group
        return framed(f"<table><tr><th>By</th><th>Item</th><th>Cost</th></tr>{rows}"), records

    assert_learns(make)


def test_a_cell_that_spans_columns_moves_no_later_value():
    def make(seed):
        records, rows = items(seed, 6), ""
        for place, record in enumerate(records):
            stock = (
                '<td colspan="2">Sold out</td>' if seed and place == 2 else "<td>4</td><td>7</td>"
            )
            rows += fill(
                f"<tr><td>{{title}}</td>{stock}<td>{{maker}}</td><td>{{price}}</td>", record
            )
        rows += '<tr><td colspan="4">In all</td><td>$99.00</td></tr>' * bool(seed)
        head = "".join(f"<th>{name}</th>" for name in ("Item", "Here", "Away", "By", "Cost"))
        return framed(f"<table><tr>{head}</tr>{rows}</table>"), records

    assert_learns(make)


@pytest.mark.parametrize("pages", [1, 2])
@pytest.mark.parametrize(
    ("holder", "pair"),
    [
        ("<table>{}</table>", "<tr><th>{}</th><td>{}</td></tr>"),
        ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
        ("<ul>{}</ul>", "<li><b>{}:</b> {}</li>"),
        ("<ul>{}</ul>", "<li>{}: {}</li>"),
    ],
)
def test_a_table_whose_keys_differ_from_page_to_page(holder, pair, pages):
    def make(seed):
        draw = random.Random(seed)
        texts = [words(draw, 1), f"{seed + 2} kg", words(draw, 2), str(seed + 40), "Yes"]
        specs = {words(draw, 1 + n % 2): text for n, text in enumerate(texts[: 3 + seed % 3])}
        title = words(draw, 2)
        shown = holder.format("".join(pair.format(*each) for each in specs.items()))
        return framed(f"<h1>{title}</h1>{shown}"), [{"title": title, "specs": specs}]

    assert_learns(make, pages=pages)


def test_a_nested_record_keeps_to_the_rows_that_it_names():
    def make(seed):
        [record] = items(seed, 1)
        rows = "<tr><th>Maker<td>{maker}<tr><th>Stock<td>Plenty<tr><th>Price<td>{price}"
        facts = {"Maker": record["maker"], "Price": record["price"]}
        shown = fill(f"<h1>{{title}}</h1><table>{rows}</table>", record)
        return framed(shown), [{"title": record["title"], "facts": facts}]

    assert_learns(make)


def test_equal_texts_in_one_element():
    page = framed("<h1>{}</h1><p><b>Beds:</b> {} <b>Baths:</b> {} </p>")
    wrapper = Wrapper.learn(
        [(page.format("Mill", 3, 1), [{"name": "Mill", "beds": 3, "baths": 1}])]
    )
    assert wrapper.extract(page.format("Barn", 2, 2)) == [
        {"name": "Barn", "beds": "2", "baths": "2"}
    ]


def pictured(example, new):
    """Learn a list's pictures from markup for `{}.jpg`, and read another's."""

    def make(seed, picture):
        records = [{"title": each["title"]} for each in items(seed, 5)]
        shown = ""
        for number, record in enumerate(records):
            record["image"] = f"http://a.test/m/{seed}{number}.jpg"
            markup = picture.replace("{}", f"/m/{seed}{number}")
            shown += f'<li class="card">{markup}<h3>{record["title"]}</h3></li>'
        return framed(f"<ul>{shown}</ul>"), records

    wrapper = Wrapper.learn([Example(*make(1, example), url=URL)])
    html, records = make(2, new)
    return wrapper.extract(html, URL), records


@pytest.mark.parametrize(
    ("example", "new"),
    [
        (
            """<div style="color:red;background:url('{}.jpg')"></div>""",
            """<div style='background:url({}.jpg)'></div>""",
        ),
        ('<div style="background-image:url({}.jpg)"></div>', '<div data-bg="{}.jpg"></div>'),
        (
            '<img srcset="{}-s.jpg 320w, {}.jpg 960w">',
            '<img srcset="{}.jpg 1200w,{}-s.jpg 90w, {}-m.jpg 600w">',
        ),
        ('<img srcset="{}.jpg, {},big.jpg 2x">', '<img data-srcset="{},big.jpg 2x, {}.jpg 1x">'),
        ('<img src="{}.jpg">', '<img src="data:image/gif;base64,R0lG" data-src="{}.jpg">'),
        ('<img src="{}.jpg">', '<img src="/i/blank.gif" data-lazy-src="{}.jpg">'),
        ('<img src="{}.jpg">', '<img src="{}-blurred.jpg" data-src="{}.jpg">'),
        ('<img src="{}.jpg">', '<img src="/i/lazy-placeholder.png" data-srcset="{}.jpg 2x">'),
        ('<img src="{}.jpg">', '<img src="data:,"><noscript><img src="{}.jpg"></noscript>'),
        ('<img src="/spacer.gif" data-src="{}.jpg">', '<img src="{}.jpg">'),
        ('<img src="{}.jpg" data-src="{}-zoom.jpg">', '<img src="{}.jpg" data-src="{}-zoom.jpg">'),
    ],
)
def test_a_picture_is_found_wherever_its_address_is(example, new):
    found, records = pictured(example, new)
    assert found == records


@pytest.mark.parametrize("address", ["data:image/svg+xml,%3Csvg/%3E", "/img/loading.gif?v=2"])
def test_a_placeholder_is_no_picture(address):
    found, records = pictured('<img src="{}.jpg">', f'<img src="{address}">')
    assert found == [{"title": record["title"]} for record in records]


SALES = [
    '<del><span class="v">$99.00</span></del> <ins><span class="v">{price}</span></ins>',
    '<span class="v"><s>$99.00</s> {price}</span>',
    '<span class="v">{price} <s>$99.00</s></span>',
    '<span class="v old-price">$99.00</span><span class="new">{price}</span>',
    '<span class="v" style="text-decoration: line-through">$99.00</span> <b>{price}</b>',
    '<style>.x7{{text-decoration:line-through}}</style><span class="v x7">$99.00</span>{price}',
    '<span class="v was">$99.00</span> <i>Save $5.00</i> <span class="v now">{price}</span>',
]


def priced(kind, seed, price):
    shown = f'<h3>{{title}}</h3><p class="by">{{maker}}</p><p class="price">{price}</p>'
    records = items(seed, 1 if kind == "detail" else 6)
    plain = shown.replace(price, '<span class="v">{price}</span>')
    rows = [fill(plain if n % 2 else shown, record) for n, record in enumerate(records)]
    html = rows[0] if kind == "detail" else "".join(f'<div class="c">{row}</div>' for row in rows)
    return framed(html), records


@pytest.mark.parametrize("kind", ["detail", "list"])
def test_a_struck_out_price_is_never_given(kind):
    wrapper = learn(partial(priced, kind, price='<span class="v">{price}</span>'), 2)
    for sale in SALES:
        html, records = priced(kind, 10, sale)
        assert wrapper.extract(html) == records, sale
    html, _ = priced(kind, 10, '<del><span class="v">$99.00</span></del> Sold out')
    assert "price" not in wrapper.extract(html)[0]


def test_a_struck_out_price_can_be_asked_for():
    def make(seed):
        html, records = priced("list", seed, '<del>$99.00</del> <span class="v">{price}</span>')
        return html, [r if n % 2 else r | {"was": "$99.00"} for n, r in enumerate(records)]

    assert_learns(make)


NEIGHBOURS = {
    "labels": (
        "<p><b>Maker:</b> <span>{maker}</span></p>",
        "<p><b>Town:</b> <span>{town}</span></p>",
    ),
    "labels in the text": ("<li>Maker: {maker}</li>", "<li>Town: {town}</li>"),
    "rows": ("<tr><td>Maker</td><td>{maker}</td></tr>", "<tr><td>Town</td><td>{town}</td></tr>"),
    "terms": ("<dt>Maker</dt><dd>{maker}</dd>", "<dt>Town</dt><dd>{town}</dd>"),
    "classes": ('<p class="fact maker">{maker}</p>', '<p class="fact town">{town}</p>'),
    "attributes": ('<p itemprop="brand">{maker}</p>', '<p itemprop="area">{town}</p>'),
    "icons": ('<p><i class="i hand"></i>{maker}</p>', '<p><i class="i pin"></i>{town}</p>'),
    "shapes": ("<li>{maker}</li>", "<li>{size} cm</li>"),
    "fixed words": ("<p>{maker}</p>", "<p>Free Delivery</p>"),
}


@pytest.mark.parametrize("kind", ["detail", "list"])
@pytest.mark.parametrize("style", NEIGHBOURS)
def test_a_neighbour_does_not_take_a_missing_value(style, kind):
    own, other = NEIGHBOURS[style]
    holder = {"<tr": "table", "<dt": "dl", "<li": "ul"}.get(own[:3], "div")

    def make(seed):
        draw, records, rows = random.Random(-seed), items(seed, 1 if kind == "detail" else 6), []
        for place, record in enumerate(records):
            lacks = seed > 5 and place % 3 == 0
            facts = f"<{holder}>{'' if lacks else own}{other}</{holder}>"
            extra = {"town": words(draw, 2), "size": draw.randint(5, 300)}
            rows.append(fill(f"<h2>{{title}}</h2><em>{{price}}</em>{facts}", record | extra))
            if lacks:
                del record["maker"]
        shown = rows[0] if kind == "detail" else "".join(f"<article>{r}</article>" for r in rows)
        return framed(shown), records

    assert_learns(make, pages=2)
    if style != "fixed words" or kind == "list":  # one page cannot tell fixed words from a value
        assert_learns(make)


def test_a_wide_table():
    def make(seed):
        draw = random.Random(seed)
        records = [{f"c{n}": str(draw.randrange(10**6)) for n in range(70)} for _ in range(4)]
        head = "".join(f"<th>{words(random.Random(n), 1)}</th>" for n in range(70))
        rows = ("".join(f"<td>{value}</td>" for value in r.values()) for r in records)
        return framed(f"<table><tr>{head}<tr>{'<tr>'.join(rows)}</table>"), records

    assert_learns(make)
