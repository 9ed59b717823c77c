"""Values in embedded data and JSON responses, JSON-LD as a witness, and lists in groups."""

import json
import random

import pytest

from tests.wrapper.pages import assert_reads, fill, first_middle_last, framed, items, learn, words
from wiescrapy import Example, InputError, Page, Wrapper

NEXT_DATA = '<script id="__NEXT_DATA__" type="application/json">{}</script>'


def json_ld(*things):
    return f'<script type="application/ld+json">{json.dumps(things)}</script>'


def saved(wrapper):
    return Wrapper.from_bytes(wrapper.to_bytes())


@pytest.mark.parametrize(
    "embed",
    [
        lambda thing: json_ld({"@type": "WebSite", "name": "Quayside"}, thing),
        lambda thing: NEXT_DATA.format(json.dumps({"props": thing})),
        lambda thing: (
            f"<script>window.STATE = {json.dumps({'Item:' + thing['sku']: thing})};</script>"
        ),
    ],
)
def test_values_that_stand_only_in_embedded_data(embed):
    def make(seed):
        [record], draw = items(seed, 1), random.Random(-seed)
        state, weight = draw.choice(["InStock", "SoldOut", "PreOrder"]), f"{seed + 2} kg"
        facts = [{"name": "Weight", "value": weight}, {"name": "Width", "value": "9 cm"}]
        draw.shuffle(facts)
        thing = {"@type": "Product", "sku": f"K{seed}7781", "additionalProperty": facts}
        thing["offers"] = {"availability": f"https://schema.org/{state}"}
        shown = fill('<h1>{title}</h1><p class="maker">{maker}</p><b>{price}</b>', record)
        record |= {"sku": thing["sku"], "state": state, "weight": weight}
        return framed(shown + embed(thing)), [record]

    assert_reads(saved(learn(make, 1)), make)


def test_a_value_in_microdata():
    def make(seed):
        [record] = items(seed, 1)
        shown = '<div itemscope itemtype="https://schema.org/Product"><h1>{title}</h1><p>{maker}'
        return framed(fill(shown + '</p><meta itemprop="price" content="{price}">', record)), [
            record
        ]

    assert_reads(learn(make, 1), make)


def goods(seed):
    records = items(seed, 4 + seed % 3)
    for number, record in enumerate(records):
        record["stock"] = f"{seed + number}.5"
        record["tags"] = [words(random.Random(seed + number + n), 1) for n in range(1 + number % 3)]
    if seed:
        del records[1]["maker"]
    objects = [
        {"id": 1000 + n, "name": r["title"], "by": {"name": r.get("maker")}, "cost": r["price"]}
        | {"stock": float(r["stock"]), "tags": r["tags"]}
        for n, r in enumerate(records)
    ]
    return objects, records


@pytest.mark.parametrize("choose", [first_middle_last, lambda records: records[2:3]])
@pytest.mark.parametrize(
    "enclose",
    [
        json.dumps,
        lambda objects: json.dumps({"page": 1, "data": {"items": objects}}),
        lambda objects: json.dumps(
            {"items": {words(random.Random(str(o)), 1): o for o in objects}}
        ),
        lambda objects: json.dumps({"rows": [list(each.values()) for each in objects]}),
        lambda objects: framed(
            f'<div id="app"></div><script>var goods = {json.dumps(objects)}</script>'
        ),
    ],
)
def test_lists_in_json(enclose, choose):
    def make(seed):
        objects, records = goods(seed)
        return enclose(objects), records

    source, records = make(0)
    wrapper = saved(Wrapper.learn([(source, choose(records))]))
    assert_reads(wrapper, make)
    assert_reads(Wrapper.learn(wrapper.examples), make)
    assert wrapper.reads_lists
    assert wrapper.reads_json == (Page(source).json is not None)
    assert wrapper.extract('{"error": "gone"}') == wrapper.extract(framed("<h1>Gone</h1>")) == []


def test_shown_records_are_joined_with_their_twins_in_a_script():
    def make(seed):
        records = items(seed, 5)
        shown = "".join(
            fill("<li><h3>{title}</h3><i>{maker}</i> <b>{price}</b>", r) for r in records
        )
        for number, record in enumerate(records):
            record["code"] = f"Z{seed}-{number}"
        data = [{"title": r["title"], "code": r["code"]} for r in reversed(records)]
        return framed(f"<ul>{shown}</ul><script>var all = {json.dumps(data)}</script>"), records

    assert_reads(saved(learn(make, 1)), make)


def test_a_wrapper_for_html_does_not_read_json():
    objects, records = goods(0)
    html = framed(
        "".join(fill("<div><div>{title}</div><div>{price}</div></div>", r) for r in records)
    )
    example = (html, [{"title": r["title"], "price": r["price"]} for r in records])
    assert Wrapper.learn([example]).extract(json.dumps(objects)) == []
    with pytest.raises(InputError, match="some example pages are JSON"):
        Wrapper.learn([example, (json.dumps(objects), example[1])])


def test_json_ld_chooses_among_texts_but_adds_none():
    def page(heading, card, said, price="4.00", stale="4.00"):
        thing = {"@type": "Recipe", "name": said, "offers": {"price": stale}}
        shown = f'<h1>{heading}</h1><p>Price: $<b>{price}</b></p><h2 class="card">{card}</h2>'
        return framed(f"{shown}<p>Posting costs $<i>4.00</i></p>{json_ld(thing)}")

    examples = [(page(n, n, n), [{"name": n, "price": "4.00"}]) for n in ("Plum Tart", "Fig Roll")]
    wrapper = saved(Wrapper.learn(examples))
    agreed = wrapper.read(Page(page(*["Pear Cake"] * 3)))
    assert wrapper.extract(page("Best cake ever!", "Pear Cake", "Pear Cake")) == agreed.records
    stale = wrapper.read(Page(page("Pear Cake", "Pear Cake", "Old Name", "7.00")))
    assert stale.records == [{"name": "Pear Cake", "price": "7.00"}]
    assert stale.confidences[0] + 0.03 < agreed.confidences[0] >= 0.9
    from_one = saved(Wrapper.learn(examples[:1]))
    assert from_one.extract(page("Best cake ever!", "Pear Cake", "Pear Cake")) == agreed.records
    doubted = from_one.read(Page(page("Pear Cake", "Pear Cake", "Old Name", "7.00")))
    assert (doubted.records, doubted.confidences[0] < 0.9) == (stale.records, True)
    assert from_one.read(Page(page(*["Pear Cake"] * 3))).confidences == [0.85]


def sentence(draw):
    return words(draw, draw.randint(5, 12)).capitalize() + "."


@pytest.mark.parametrize(
    "group",
    [
        "<h4>{}</h4><ul>{}</ul>",
        '<div class="group"><p><strong>{}:</strong></p><ul>{}</ul></div>',
        "<ul><li><b>For the {}:</b></li>{}</ul>",
    ],
)
@pytest.mark.parametrize("holder", ['<div class="parts">{}</div>', "{}"])
def test_a_list_is_taken_across_groups_that_no_example_shows(holder, group):
    def make(seed):
        draw, parts, shown = random.Random(seed), [], ""
        for _ in range(3 if seed else 1):
            own = [
                f"{draw.randint(1, 400)} g {words(draw, 2).lower()}"
                for _ in range(draw.randint(2, 4) if seed else 6)
            ]
            rows = "".join(
                "<li><span>{}</span> {}</li>".format(*part.split(" ", 1)) for part in own
            )
            shown += group.format(words(draw, 1), rows) if seed else f"<ul>{rows}</ul>"
            parts += own
        title, steps = words(draw, 2), [sentence(draw) for _ in range(4)]
        notes = "".join(f"<li>{sentence(draw)}</li>" for _ in range(2))
        html = (
            f"<h1>{title}</h1><p>{sentence(draw)}</p><h3>Ingredients</h3>{holder.format(shown)}"
            f"<h3>Method</h3><ol><li>{'<li>'.join(steps)}</ol><h3>Notes</h3><ul>{notes}</ul>"
        )
        return framed(html), [{"title": title, "parts": parts, "steps": steps}]

    assert_reads(saved(learn(make, 1)), make)


@pytest.mark.parametrize(
    ("selector", "value"),
    [
        ("li.card p.maker", "maker"),
        (".//span[@class='price']/text()", "price"),
        ("//main//h3/a", "title"),
        ("a::attr(href)", None),
    ],
)
@pytest.mark.parametrize("row", ['<li class="card">{}</li>', '<li class="card">{}</li><hr>'])
def test_a_pinned_field_is_read_within_each_record(row, selector, value):
    card = '<h3><a href="/p">{title}</a></h3><p class="maker">{maker}</p>'
    card += '<span class="price">{price}</span>'

    def make(seed):
        records = items(seed, 5)
        return framed(f"<ul>{''.join(fill(row.format(card), r) for r in records)}</ul>"), records

    wrapper = Wrapper.learn([Example(*make(0))], selectors={"pinned": selector})
    html, records = make(1)
    wanted = [r | {"pinned": r.get(value, "http://a.test/p")} for r in records]
    assert saved(wrapper).extract(html, "http://a.test/") == wanted
