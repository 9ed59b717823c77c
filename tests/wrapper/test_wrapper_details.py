"""Whole records from detail pages that differ from their examples. Those have the seeds 0 to 2."""

import json
import random

import pytest

from tests.wrapper.pages import assert_reads, framed, items, learn, words
from wiescrapy import Page, Wrapper

ROWS = {
    "cells": ("<table>{}</table>", "<tr><td>{}</td><td>{}</td></tr>"),
    "terms": ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
    "blocks": ("<div>{}</div>", '<div class="bold">{}</div><div class="flex">{}</div>'),
    "lines": ("<p>{}</p>", "<b>{}:</b> {}<br>"),
    "spans": ("<div>{}</div>", "<span><span>{}</span>: <span>{}</span></span><br>"),
    "own text": ("<ul>{}</ul>", "<li>{}: {}</li>"),
    "behind": ("<ul>{}</ul>", "<li><b>{1}</b><br><span>{0}</span></li>"),
}


def facts(style, rows):
    holder, row = ROWS[style]
    return holder.format("".join(row.format(*pair) for pair in rows))


def page(seed, content, **values):
    [item] = items(seed, 1)
    record = {"title": item["title"]} | {name: held for name, held in values.items() if held}
    return framed(f"<h1>{item['title']}</h1>{content}<p>Sent within two days.</p>"), [record]


def assert_learns(make, pages=3):
    wrapper = Wrapper.from_bytes(learn(make, pages).to_bytes())
    assert_reads(wrapper, make)
    return wrapper


@pytest.mark.parametrize("style", ROWS)
def test_a_value_follows_its_label_when_rows_come_and_go(style):
    def make(seed):
        draw = random.Random(seed)
        rows = {label: words(draw, 1) for label in ("Wood", "Finish", "Lining", "Handle")}
        if seed > 2:
            rows |= {"Outer finish": words(draw, 1), "Hinges": words(draw, 1)}
            rows = {label: rows[label] for label in draw.sample(list(rows), 6)}
            del rows["Finish" if seed == 11 else "Wood"]
            rows.pop("Outer finish" if seed == 11 else "", None)
        return page(seed, facts(style, rows.items()), finish=rows.get("Finish"))

    assert_learns(make)


@pytest.mark.parametrize("style", ["cells", "terms", "blocks", "lines", "spans"])
@pytest.mark.parametrize("taught", [1, 2])
def test_a_field_of_several_values_keeps_to_its_label(style, taught):
    def make(seed):
        draw = random.Random(seed)
        labels = ["Studio", "Genres", "Cast"] if seed < 3 else ["Themes", "Cast", "Genres", "Music"]
        count = taught if seed < 3 else 1 + seed % 3
        rows = {label: words(draw, count).split() for label in labels}
        links = {k: ", ".join(f"<a href='/t'>{v}</a>" for v in rows[k]) for k in rows}
        return page(seed, facts(style, links.items()), genres=rows["Genres"])

    assert_learns(make)


def test_a_labelled_row_is_preferred_to_the_title():
    def make(seed):
        colour = "Gold" if seed < 3 else words(random.Random(seed), 1)
        title = f"Phone X{seed} {'Gold' if seed < 3 else 'Platinum'} with 32GB"
        rows = [("Peso", f"{seed + 100} g"), ("Cor", colour), ("Tela", "5 pol")]
        shown = f"<h1><b>{title}</b></h1>{facts('terms', rows)}"
        return framed(shown), [{"title": title, "color": colour}]

    assert_learns(make)


def test_a_label_in_another_language_tells_equal_values_apart():
    def make(seed):
        baths, beds = (str(seed + 1), str(seed + 1 + (seed > 2)))
        rows = [("Quartos", beds), ("Banheiros", baths)]
        return page(seed, facts("behind", rows), bathrooms=baths, bedrooms=beds)

    assert_learns(make)


def test_a_value_is_read_where_it_is_written_as_the_example_is():
    def make(seed):
        amount = f"{seed + 1}.999,00"
        shown = f'<h2>R${amount}</h2><div><p class="final">R$ {amount}</p></div>'
        return page(seed, shown, price=f"R$ {amount}")

    assert_learns(make)


def test_a_breadcrumb_is_no_label():
    def make(seed):
        draw = random.Random(seed)
        crumbs = ["Cars", "Hyundai" if seed < 3 else words(draw, 1), words(draw, 2)]
        shown = "".join(f"<li><a href='/c'>{crumb}</a></li>" for crumb in crumbs)
        return page(seed, f"<ul>{shown}</ul>", model=crumbs[-1])

    assert_learns(make)


@pytest.mark.parametrize(
    "sale",
    [
        '<div><span class="v">$99.00</span></div><div><span class="sale">{}</span></div>',
        '<span class="off">-40%</span><span class="v"><i class="price-old">$99.00</i> {}</span>',
        '<div><span class="v x">$99.00</span></div><div><span class="y">{}</span></div>',
        '<div class="deal"><b>Now</b> <strong class="sale-price">{}</strong></div>',
    ],
)
def test_the_price_to_pay_is_read_in_a_sale_that_no_example_shows(sale):
    def make(seed):
        price = f"${seed + 45}.50"
        shown = (sale if seed > 2 else '<div><span class="v">{}</span></div>').format(price)
        button = "<button>Add to basket</button>"
        return page(seed, f'<div class="price">{shown}</div>{button}', price=price)

    assert_learns(make)


def test_a_price_on_terms_is_no_sale_when_the_text_between_them_is_shorter():
    def make(seed):
        price, terms = f"${seed + 45}.50", words(random.Random(seed), 20 * (seed < 3))
        own = f'<div class="price"><span class="v">{price}</span></div>'
        other = f'<p>{terms}</p><b class="sale-price">${seed + 40}.00</b> by bank transfer'
        return page(seed, f"<div>{own}{other}</div><button>Add to basket</button>", price=price)

    assert_learns(make)


def test_a_title_is_read_from_the_heading_and_not_from_a_copy_near_the_other_fields():
    def make(seed):
        draw = random.Random(seed)
        title, other, studio, kind, source = (words(draw, 2) for _ in range(5))
        copy = f'<div class="title"><strong>{title if seed < 3 else other}</strong></div>'
        rows = facts("terms", [("Studio", studio), ("Type", kind), ("Source", source)])
        filler = "".join(f"<p>{words(draw, 5)}</p>" for _ in range(60))
        record = {"title": title, "studio": studio, "type": kind, "source": source}
        return framed(f"<h1>{title}</h1>{filler}<div>{copy}{rows}</div>"), [record]

    assert_learns(make)


@pytest.mark.parametrize("stand_in", ["N/A", "?", "10 more votes are needed for an average"])
def test_what_stands_in_for_a_number_is_not_given(stand_in):
    def make(seed):
        rating = f"4.{seed + 1}" if seed < 3 else None
        said = f"{rating} out of 5 from {seed + 20} votes" if " " in stand_in else rating
        return page(seed, f'<p class="stars">{said if rating else stand_in}</p>', rating=rating)

    assert_learns(make)


def test_a_text_is_whole_across_a_line_break_and_behind_an_ellipsis():
    def make(seed):
        draw = random.Random(seed)
        makers, story = words(draw, 1 + (seed > 2)), words(draw, 30 if seed > 2 else 12)
        cut = f"{story[:120]}...<span hidden>{story}</span>" if seed > 2 else story
        shown = f'<p class="by">{makers.replace(" ", "<br>")}</p><div class="story">{cut}</div>'
        return page(seed, shown, makers=makers, story=story)

    assert_learns(make)


def test_an_acronym_is_no_subheading():
    def make(seed):
        tags = words(random.Random(seed), 6).split() + ["RPG"] * (seed > 2)
        shown = "".join(f"<li><a href='/t'>{tag}</a></li>" for tag in tags)
        return page(seed, f'<ul class="tags">{shown}</ul>', tags=tags)

    assert_learns(make)


def test_json_ld_that_always_names_the_shop_overrules_nothing():
    def make(seed):
        seller = "Quayside Trading" if seed < 3 else words(random.Random(seed), 2)
        data = json.dumps({"@type": "Organization", "name": "Quayside Trading"})
        shown = f'<p>Sold by <a class="seller">{seller}</a></p>'
        return page(seed, f'{shown}<script type="application/ld+json">{data}</script>', by=seller)

    assert_learns(make)


def test_confidence_falls_when_a_copy_of_a_value_disagrees():
    def make(seed, copy=None):
        name = words(random.Random(-seed), 2)
        shown = "".join(f'<p class="{c}">{name}</p>' for c in ("one", "two"))
        return page(seed, f'{shown}<div><i class="three">{copy or name}</i></div>', maker=name)

    wrapper = learn(make)
    agreed, contested = (wrapper.read(Page(make(9, copy)[0])) for copy in (None, "Another Name"))
    assert contested.confidences[0] < agreed.confidences[0]


@pytest.mark.parametrize(
    "sale",
    [
        '<span class="v">{was}</span> <span class="w">{now}</span>',
        '<span class="w">{now}</span> <span class="v">{was}</span>',
        '<span class="v x">{was}</span> <span class="v">{now}</span>',
        '<span class="v">{was}</span><b>{now}</b>',
    ],
)
def test_a_list_gives_the_price_to_pay_when_only_a_style_sheet_strikes_the_former(sale):
    def make(seed):
        draw, cards, records = random.Random(seed), "", []
        for number in range(8):
            title, now, was = words(draw, 3), f"${number + 20 + seed}.50", f"${number + 35}.00"
            is_on_sale = seed > 2 and number % 3 == 1
            shown = (sale if is_on_sale else '<span class="v">{now}</span>').format(
                now=now, was=was
            )
            cards += f'<li class="card"><h3>{title}</h3><div class="amounts">{shown}</div></li>'
            records.append({"title": title, "price": now})
        return framed(f"<ul>{cards}</ul>"), records

    assert_learns(make)


@pytest.mark.parametrize("other", ["+ $4.90 delivery", "or 3 payments of $9.50", "Save $5.00"])
def test_a_lists_price_stays_beside_an_amount_that_is_no_sale(other):
    def make(seed):
        draw, cards, records = random.Random(seed), "", []
        for number in range(8):
            title, price = words(draw, 3), f"${number + 20 + seed}.50"
            shown = f'<span class="v">{price}</span>' + f" <i>{other}</i>" * (seed > 2)
            cards += f'<li class="card"><h3>{title}</h3><div class="amounts">{shown}</div></li>'
            records.append({"title": title, "price": price})
        return framed(f"<ul>{cards}</ul>"), records

    assert_learns(make)
