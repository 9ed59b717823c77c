"""The data behind places-en: open lists of places, the text of pages without places, and people."""

from __future__ import annotations

import csv
import random
import re
from collections.abc import Iterator
from pathlib import Path

import lxml.html
from faker import Faker

Row = dict[str, str]

# Each list, and how often its rows are drawn. Lists of one kind of place count for less.
TRAINING_LISTS = {
    "us_venues": 4,
    "uk_food": 3,
    "nz_venues": 2,
    "au_victoria": 4,
    "breweries": 1,
    "ca_culture": 2,
    "ca_health": 2,
    "dk_venues": 1,
    "organisations": 1,
    "us_companies": 1,
    "us_hospitals": 2,
    "us_libraries": 1,
    "us_rrad": 2,
    "us_usaddress": 8,
}
# Only scored. No name or street of theirs is trained on, even if another list has it too.
UNSEEN_LISTS = ("au_melbourne", "ca_schools", "ie_attractions", "us_colleges")

LINE_BREAK = "¶"
"""The token that a line break is folded to."""

_ENGLISH_LOCALES = ("en_US", "en_GB", "en_IE", "en_AU", "en_CA", "en_NZ", "en_IN")
_OTHER_LOCALES = ("de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_BR", "sv_SE", "pl_PL", "en_PH")
_FAKES_A_LOCALE = 1200
_PAGE_GROUPS = ("detail", "list", "regions", "schema")  # not `articles`, which score the vote
_SITES_WITH_PLACES = ("house-", "job-", "wien-")
_TEXTS_A_SITE = 250
_MOST_WORDS = 22
_MAY_NAME_A_PLACE = re.compile(
    r"\b(inc|llc|ltd|corp|corporation|company|co|gmbh|university|college|school|institute|hospital"
    r"|museum|library|church|hotel|inn|cent(er|re)|association|society|foundation|restaurant|cafe"
    r"|street|st|avenue|ave|road|rd|blvd|suite|box)\b|\b[A-Z]{2},? \d{5}\b",
    re.IGNORECASE,
)


def read_list(folder: Path, name: str) -> list[Row]:
    with (folder / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def postal_address(row: Row) -> str:
    """A row's address as its source has it, or else as an envelope would."""
    if row["address"] or not row["street"]:
        return row["address"]
    region = f"{row['region']} {row['postcode']}".strip()
    return ", ".join(filter(None, [row["street"], row["city"], region]))


def place_lists(folder: Path) -> dict[str, list[str]]:
    """The rules that the grammar leaves to the lists of places."""
    rng = random.Random("places")
    unseen = {
        row[column].casefold()
        for name in UNSEEN_LISTS
        for row in read_list(folder, name)
        for column in ("name", "street", "address")
    }
    lists: dict[str, list[str]] = {
        rule: [] for rule in ("listed-name", "listed-address", "street", "town", "last-line")
    }
    for name, weight in TRAINING_LISTS.items():
        for row in read_list(folder, name) * weight:
            if row["name"].casefold() not in unseen:
                lists["listed-name"].append(row["name"])
            if (row["street"] or row["address"]).casefold() not in unseen:
                lists["listed-address"].append(_written(row, rng))
                if row["street"] and row["city"]:
                    lists["street"].append(row["street"])
                    lists["town"].append(row["city"])
                    if row["postcode"]:
                        lists["last-line"].append(_last_line(row, rng))
    lists["town"] = sorted(set(lists["town"]))
    lists["numbered-street"] = [own for own in lists["street"] if own[0].isdigit()]
    return lists


def fake_lists() -> dict[str, list[str]]:
    """People, their jobs, countries, and addresses in the forms of countries that no list has."""
    rng = random.Random("fakes")
    lists: dict[str, list[str]] = {}
    for locale in (*_ENGLISH_LOCALES, *_OTHER_LOCALES):
        fake = Faker(locale)
        fake.seed_instance(locale)
        makers = {"foreign-town": fake.city, "street-name": fake.street_name}
        if locale != "en_US":
            makers["fake-address"] = fake.address
        for rule, make in makers.items():
            lists.setdefault(rule, []).extend(
                make().replace("\n", _separator(rng)) for _ in range(_FAKES_A_LOCALE)
            )
        count = _FAKES_A_LOCALE * (3 if locale in _ENGLISH_LOCALES else 1)
        for rule, make in {"given-name": fake.first_name, "surname": fake.last_name}.items():
            lists.setdefault(rule, []).extend(make() for _ in range(count))
    fake = Faker("en_US")
    fake.seed_instance(0)
    for rule in ("job", "country", "state", "state_abbr", "email", "domain_name", "phone_number"):
        lists[rule.replace("_", "-")] = [getattr(fake, rule)() for _ in range(_FAKES_A_LOCALE)]
    return lists


def page_lists(corpus: Path) -> dict[str, list[str]]:
    """Menus, headings and prose from shops, recipe sites and search engines: the negatives."""
    rng = random.Random("pages")
    texts: list[str] = []
    for group in _PAGE_GROUPS:
        for site in sorted((corpus / group).iterdir()):
            if not site.name.startswith(_SITES_WITH_PLACES):
                own = sorted(set(_texts(min((site / "pages").iterdir()))))
                # Recipe sites are over half of the corpus.
                most = _TEXTS_A_SITE // (4 if site.name.startswith("recipe-") else 1)
                texts += rng.sample(own, min(most, len(own)))
    return {
        "page-text": texts,
        "page-phrase": [text for text in texts if text.count(" ") < 4],
        "page-sentence": [text for text in texts if text.count(" ") > 3 and text[-1] in ".!?"],
    }


def _texts(path: Path) -> Iterator[str]:
    root = lxml.html.fromstring(path.read_bytes(), parser=lxml.html.HTMLParser(encoding="utf-8"))
    for node in root.xpath("//body//text()[not(parent::script or parent::style)]"):
        text = " ".join(node.split()[:_MOST_WORDS])
        latin = all(letter < "\u0250" for letter in text if letter.isalpha())
        if latin and 1 < len(text) < 8 * _MOST_WORDS and not _MAY_NAME_A_PLACE.search(text):
            yield text


def _written(row: Row, rng: random.Random) -> str:
    """One of the ways that pages write a row's address."""
    separator = _separator(rng)
    if row["address"] and not (row["street"] and row["city"]):
        lines = row["address"].split(", ")
        first_word = row["name"].casefold().split()[:1]
        if len(lines) > 2 and lines[0].casefold().split()[:1] == first_word:
            del lines[0]  # the place's own name
        if len(lines) > 2 and rng.random() < 0.15:
            del lines[-1]
        return separator.join(lines)
    if not row["city"] or rng.random() < 0.12:
        return row["street"]
    return row["street"] + separator + _last_line(row, rng)


def _last_line(row: Row, rng: random.Random) -> str:
    if row["country"] not in ("US", "CA", "AU", "NZ", "GB", "IE", "ZA"):
        return f"{row['postcode']} {row['city']}".strip()
    parts = [row["city"]]
    if row["region"] and rng.random() < 0.9:
        parts += [rng.choice([", ", ", ", ", ", " "]), row["region"]]
    if row["postcode"] and rng.random() < 0.85:
        parts += [rng.choice([" "] * 8 + [", ", ", ", ". ", f" {LINE_BREAK} "]), row["postcode"]]
    return "".join(parts)


def _separator(rng: random.Random) -> str:
    return rng.choice([", ", ", ", ", ", " ", " ", f" {LINE_BREAK} ", f", {LINE_BREAK} "])
