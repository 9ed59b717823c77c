"""The fields that a user asks for."""

import json

import pytest

import wiescrapy
from tests.support import FAST, read_lines, run
from tests.unlabelled.pages import GOODS, URL, listed
from wiescrapy import InputError, find_records

SCHEMA = {
    "type": "object",
    "properties": {
        "title": {"type": "string"},
        "price": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        "published": {"type": "string", "format": "date", "description": "When it came out"},
        "weight": {"$ref": "#/$defs/grams"},
    },
    "$defs": {"grams": {"type": "integer"}},
}
FIRST = {"title": GOODS[0][0], "price": 619.0, "published": "2027-03-13", "weight": 250}
GERMAN = listed(
    lambda n, price: (
        f"<p class=preis>{price:.2f} €</p>".replace(".", ",")
        + f"<p>Erschienen: {n + 13}.03.2027</p><p>Gewicht: {250 + n} g</p>"
        + f"<p>Hersteller: Werk {'ABCDEF'[n]}</p><p>Lagerplatz: R{n}, F{n}</p>"
    ),
    lang="de",
)


def first(fields):
    return find_records(GERMAN, URL, fields=fields)[0]


def test_english_names_and_the_sites_own_labels():
    assert first("brand weight lagerplatz phone") == {
        "brand": "Werk A",
        "weight": "250 g",
        "lagerplatz": "R0, F0",
    }


def test_types_and_columns():
    assert first("price:price day:date=erschienen grams=Gewicht:number bins:list=lagerplatz") == {
        "price": 619.0,
        "currency": "€",
        "day": "2027-03-13",
        "grams": 250,
        "bins": ["R0", "F0"],
    }
    assert first("price:text x=nothing") == {"price": "619,00 €"}


def test_a_value_that_is_not_of_its_type_is_kept_apart():
    assert first("title brand:number") == {"title": GOODS[0][0], "_unparsed": {"brand": "Werk A"}}


def test_a_schema_as_a_dict_a_class_or_a_file(serve, tmp_path, feed):
    class Book:
        model_json_schema = staticmethod(lambda: SCHEMA)

    (path := tmp_path / "book.schema.json").write_text(json.dumps(SCHEMA), "utf-16")
    assert first(SCHEMA) == first(Book) == first(path) == FIRST
    site = serve({"/": GERMAN.replace("<title>", "<meta charset=utf-8><title>")})
    assert run("scrape", site.url, "--fields", path, "-O", feed, *FAST).returncode == 0
    assert read_lines(feed)[0] == next(wiescrapy.scrape(site.url, fields=Book))
    assert read_lines(feed)[0].items() >= FIRST.items()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("price:money", "the type of 'price' must be one of"),
        ("price=", "names no column"),
        ("a=b a=c", "'a' twice"),
        ("_url", "does not begin with _"),
        ("missing.json", "missing.json"),
        ('{"properties": ', "not JSON"),
        ({"type": "object"}, "no properties"),
        ({"properties": {"a": {"type": "object"}}}, "a row is flat"),
        ({"properties": {"a": {"$ref": "other.json#/a"}}}, "not in it"),
    ],
)
def test_bad_fields_are_named(fields, cause):
    with pytest.raises(InputError, match=cause):
        first(fields)
