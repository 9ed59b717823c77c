import itertools
import pickle
import random
import subprocess
import sys
from functools import partial

import pytest

from tests.wrapper.pages import (
    DETAILS,
    LISTS,
    assert_reads,
    detail,
    fill,
    first_middle_last,
    framed,
    items,
    learn,
    listing,
    words,
)
from wiescrapy import Example, InputError, Page, Wrapper

CARD = LISTS["cards"][1]


def cards(rows):
    return framed(f'<h1>Goods</h1><ul class="goods">{"".join(rows)}</ul>')


@pytest.mark.parametrize("pages", [1, 3])
@pytest.mark.parametrize("style", DETAILS)
def test_detail_pages(style, pages):
    make = partial(detail, style=style)
    assert_reads(learn(make, pages), make)


@pytest.mark.parametrize("choose", [list, first_middle_last, lambda records: records[:1]])
@pytest.mark.parametrize("style", LISTS)
def test_list_pages_from_all_or_few_labels(style, choose):
    html, records = listing(0, style)
    wrapper = Wrapper.learn([(html, choose(records))])
    assert wrapper.extract(html) == records
    assert_reads(wrapper, partial(listing, style=style))


@pytest.mark.parametrize("network", ["mlp", "rbf", "perceptron"])
@pytest.mark.parametrize("make", [partial(detail, style="table"), partial(listing, style="rows")])
def test_each_network(network, make):
    wrapper = Wrapper.from_bytes(learn(make, network=network).to_bytes())
    assert wrapper.network == network
    assert_reads(wrapper, make)


@pytest.mark.parametrize("style", ["cards", "terms", "headings"])
@pytest.mark.parametrize("seen", [True, False])
def test_a_missing_field_leaves_later_records_aligned(style, seen):
    holder, row = LISTS[style]
    part = {
        "cards": '<p class="maker">{maker}</p>',
        "terms": "<i>{maker}</i>",
        "headings": "<p>By {maker}</p>",
    }[style]

    def make(seed, lacks=True):
        records = items(seed, 8)
        rows = [row] * 8
        if lacks:
            rows[seed % 8] = row.replace(part, "")
            del records[seed % 8]["maker"]
        return framed(holder.format("".join(map(fill, rows, records)))), records

    assert_reads(learn(partial(make, lacks=seen)), make)


def test_eighteen_rows_with_five_prices():
    def make(seed):
        records = items(seed, 18)
        for number, record in enumerate(records):
            record["price"] = f"${(number + seed) % 5 + 1}.00"
        return cards(fill(CARD, record) for record in records), records

    assert_reads(learn(make, 1), make)


def test_identical_records_are_all_kept():
    html, records = listing(5)
    twice = html.replace("</ul>", fill(CARD, records[-1]) + "</ul>")
    assert learn(listing).extract(twice) == [*records, records[-1]]


@pytest.mark.parametrize("labelled", [slice(None), slice(1, None), slice(None, None, 4)])
def test_a_first_item_in_another_style(labelled):
    first = (
        '<li class="featured"><span class="badge">Our pick</span><h2><a href="/p">{title}</a></h2>'
        '<p class="maker">{maker}</p><strong class="price">{price}</strong></li>'
    )

    def make(seed):
        records = items(seed, 9)
        return cards(map(fill, [first] + [CARD] * 8, records)), records

    html, records = make(0)
    assert_reads(Wrapper.learn([(html, records[labelled])]), make)


@pytest.mark.parametrize(
    ("holder", "item", "joint"),
    [
        ("<ul>{}</ul>", "<li>{}</li>", ""),
        ("<p>Tags: {}</p>", '<a href="/t">{}</a>', ", "),
        ("<p>Tags: {}</p>", "{}", ", "),
        ("<div>{}</div>", "{}", "<br>"),
    ],
)
def test_one_item_of_a_list_yields_its_siblings(holder, item, joint):
    def make(seed):
        draw = random.Random(seed)
        title, tags = words(draw, 2), [words(draw, 1) for _ in range(3 + seed % 3)]
        shown = holder.format(joint.join(map(item.format, tags)))
        other = f'<p>See also: <a href="/o">{words(draw, 1)}</a></p>'
        return framed(f"<h1>{title}</h1>{shown}{other}"), [{"title": title, "tags": tags}]

    html, [record] = make(0)
    assert_reads(Wrapper.learn([(html, [record | {"tags": record["tags"][:1]}])]), make)


def test_padded_cells_and_values_full_of_marks():
    page = "<table><tr><th>Book</th><td>\n\t {}\t\n</td></tr><tr><th>Price</th><td>\n{}\n\t</td>"
    example = {"title": "C++ (2nd ed.)", "price": "$9,970"}
    wrapper = Wrapper.learn([(page.format(*example.values()), [example])])
    found = wrapper.extract(page.format("[A-Z]*\n and \\d+?", "$12"))
    assert found == [{"title": "[A-Z]* and \\d+?", "price": "$12"}]


def test_a_value_that_occurs_hundreds_of_times():
    def make(seed):
        [record] = items(seed, 1)
        record = {"title": record["title"], "stock": str(1 + seed)}
        noise = "".join(f"<tr><td>Size {size}</td><td>1</td></tr>" for size in range(600))
        shown = fill('<h1>{title}</h1><p>Stock: <b class="stock">{stock}</b></p>', record)
        return framed(f"{shown}<table>{noise}</table>"), [record]

    wrapper = learn(make, 1)
    assert_reads(wrapper, make)
    assert len(wrapper.to_bytes()) < 30_000


def test_optional_and_reordered_fields():
    def make(seed):
        [record] = items(seed, 1)
        draw = random.Random(seed)
        facts = [("maker", record["maker"]), ("price", record["price"]), ("town", words(draw, 1))]
        facts = [*facts[: 3 - seed % 2], ("colour", words(draw, 1))]
        draw.shuffle(facts)
        rows = "".join(f"<tr><th>{name.title()}</th><td>{text}</td></tr>" for name, text in facts)
        record |= {name: text for name, text in facts if name == "town"}
        return framed(f"<h1>{record['title']}</h1><table>{rows}</table>"), [record]

    assert_reads(learn(make), make)


def test_records_within_records():
    def make(seed):
        draw = random.Random(seed)
        shops, shown = [], ""
        for _ in range(3):
            shelves = [
                {"shelf": words(draw, 1), "goods": items(draw.random(), draw.randint(2, 3))}
                for _ in range(2)
            ]
            shops.append({"name": words(draw, 2), "owner": {"name": words(draw, 2)}})
            shops[-1]["shelves"] = shelves
            inner = "".join(
                f'<div class="shelf"><h4>{shelf["shelf"]}</h4>'
                f"<ul>{''.join(fill(CARD, good) for good in shelf['goods'])}</ul></div>"
                for shelf in shelves
            )
            name, owner = shops[-1]["name"], shops[-1]["owner"]["name"]
            shown += f"<section><h2>{name}</h2><address>{owner}</address>{inner}</section>"
        return framed(shown), shops

    assert_reads(learn(make, 1), make)


def test_a_heading_is_shared_by_the_records_under_it():
    def make(seed):
        draw, records, shown = random.Random(seed), [], ""
        for _ in range(3):
            heading, goods = words(draw, 1), items(draw.random(), 3)
            records += [{"shelf": heading, **good} for good in goods]
            shown += f"<h2>{heading}</h2><ul>{''.join(fill(CARD, good) for good in goods)}</ul>"
        return framed(shown), records

    assert_reads(learn(make, 1), make)


def test_rejected_records_are_not_given():
    advert = CARD.replace('"card">', '"card"><em class="ad">Sponsored</em>')

    def make(seed):
        records = items(seed, 8)
        rows = [fill(advert if n == 2 + seed % 4 else CARD, r) for n, r in enumerate(records)]
        return cards(rows), records.pop(2 + seed % 4), records

    html, wrong, records = make(0)
    for example in (
        Example(html, records[:2], reject=[wrong]),
        Example(html, records, complete=True),
    ):
        assert_reads(Wrapper.learn([example]), lambda seed: make(seed)[::2])


def test_locations_name_the_element_of_each_value():
    html, records = listing(7)
    extraction = learn(listing).read(Page(html))
    assert len(extraction.locations) == len(extraction.confidences) == len(records)
    places = {place.field: place.element.tag for place in extraction.locations[4]}
    assert places == {"title": "a", "maker": "p", "price": "span"}
    assert all(0.5 < confidence <= 1 for confidence in extraction.confidences)


@pytest.mark.parametrize("make", [detail, listing])
def test_the_order_of_examples_makes_no_difference(make):
    orders = list(itertools.permutations([make(seed) for seed in range(3)]))[::2]
    orders.append([(html, records[::-1]) for html, records in orders[0]])
    assert len({Wrapper.learn(order).to_bytes() for order in orders}) == 1


def test_another_process_reads_without_heavy_libraries_and_learns_the_same():
    script = (
        "import pickle, sys; from tests.wrapper.pages import *; "
        "assert_reads(pickle.load(sys.stdin.buffer), listing); "
        "assert not {'sklearn', 'scipy', 'scrapy', 'torch'} & set(sys.modules); "
        "sys.stdout.buffer.write(learn(listing, 1).to_bytes())"
    )
    wrapper = learn(listing, 1)
    assert_reads(wrapper, listing)
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, input=pickle.dumps(wrapper), capture_output=True, check=True)
    assert done.stdout == wrapper.to_bytes()


def test_mangled_pages_never_raise():
    draw = random.Random(0)
    makers = [detail, partial(detail, style="lines"), listing, partial(listing, style="headings")]
    for make in makers:
        wrapper = learn(make, 1)
        for seed in range(25):
            data = bytearray(make(seed)[0].encode())
            for _ in range(draw.randint(1, 30)):
                start = draw.randrange(len(data))
                data[start : start + draw.randint(0, 20)] = draw.randbytes(draw.randint(0, 3))
            assert isinstance(wrapper.extract(bytes(data)), list)
        assert wrapper.extract(b"") == wrapper.extract(draw.randbytes(500)) == []


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        ([], {}, "hold no values"),
        ([("<p>a</p>", [])], {}, "hold no values"),
        (["<p>a</p>"], {}, "example 1 must be"),
        ([("<p>a</p>", {"x": "a"})], {}, "must be a list"),
        ([detail(0)], {"network": "lstm"}, "network must be one of"),
        ([detail(0)], {"types": {"cost": "price"}}, "fields are title, maker, price"),
        ([detail(0)], {"types": {"price": "money"}}, "must be one of text"),
    ],
)
def test_bad_arguments(examples, options, message):
    with pytest.raises(InputError, match=message):
        Wrapper.learn(examples, **options)


def test_a_value_is_not_learned_from_a_related_item_that_shares_it():
    def make(seed):
        [record], related = items(seed, 1), items(seed + 50, 4)
        related[1]["price"] = related[1]["price"] if seed else record["price"]
        card = '<li><a href="/p"><img src="/p.png">{title}</a><p class="price">{price}</p></li>'
        shown = fill("<h1>{title}</h1><p>{maker}</p><p>From {price}</p>", record)
        return framed(f"{shown}<ul>{''.join(fill(card, r) for r in related)}</ul>"), [record]

    assert_reads(learn(make, 1), make)


def test_confidence_falls_with_the_evidence():
    wrapper = learn(detail)
    html, [record] = detail(9)
    pages = html, html.replace(record["price"], ""), html.replace(record["maker"], "12/7")
    whole, *doubtful = (wrapper.read(Page(page)).confidences[0] for page in pages)
    assert whole >= 0.9
    assert doubtful[0] < 0.5
    assert doubtful[1] < whole


def test_examples_that_contradict_each_other_are_an_error():
    html, [record] = detail(0)
    with pytest.raises(InputError, match="does not read back"):
        Wrapper.learn(
            [
                (html, [record]),
                *[
                    (html + f"<!--{n}-->", [record | {"maker": text}])
                    for n, text in enumerate(
                        ["Front page", "Open all week", "Sent within two days."]
                    )
                ],
            ]
        )
