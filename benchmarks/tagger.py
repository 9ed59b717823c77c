"""Scores the shipped tagger on place lists, page furniture and dialogues that it never saw.

Lists and furniture are split in two. Only the `tuning` half's errors are ever printed.
"""

import argparse
import re
import zlib
from collections import defaultdict

import lxml.html

from benchmarks.data import unpack
from training.places_zh.sources import Sources
from wiescrapy.tagger import Tagger
from wiescrapy.tagger.corpus import read_lines, read_sentences
from wiescrapy.tagger.evaluation import score_tagger, table

HALVES = ("tuning", "unseen")
LONGEST_MENU_ENTRY = 10
MENU_LINKS = (
    "//a[ancestor::li or ancestor::nav or ancestor::*[contains(@class, 'nav') or "
    "contains(@id, 'nav') or contains(@class, 'menu') or contains(@id, 'menu')]]"
)
BUTTONS = "//button | //*[self::a or self::span][contains(@class, 'btn') or @role='button']"
BUTTON_VALUES = "//input[@type='submit' or @type='button' or @type='reset']/@value"
DATE = re.compile(r"\W?(\d{2,4}[-/.年])?\d\d?[-/月]\d\d?日?[\d\s:]*\W?|\d+\s*(分钟|小时|天)前")
PRICE = re.compile(r"[¥￥$]\s*\d[\d,.]*|\d[\d,.]*\s*[万亿]?美?元(?:/\w)?")
NO_PLACES = {
    "name": "people",
    "position": "job titles",
    "book": "books",
    "movie": "films",
    "game": "games",
}


def half(key):
    return HALVES[zlib.crc32(key.encode()) % 2]


def place_lists(ner):
    """Every row's name and address. A chain's branches stay in one half."""
    values = defaultdict(list)
    for path in sorted(ner.glob("poi/dianping_*.tsv")):
        for line in filter(None, read_lines(path, "list")[1:]):
            name, address = line.split("\t")
            own = half(re.split("[(（]", name)[0])
            values["name", own].append(name.strip())
            # The prefix is left over from scraping.
            values["address", own].append(address.removeprefix("address:").strip())
    return {key: [value for value in own if value] for key, own in values.items()}


def furniture(places):
    """The distinct menu entries, buttons, dates and prices of the noise pages."""
    found = defaultdict(set)
    for path in sorted(places.glob("noise/pages/*.html")):
        page = lxml.html.fromstring(
            path.read_bytes(), parser=lxml.html.HTMLParser(encoding="utf-8")
        )
        links = (" ".join(link.text_content().split()) for link in page.xpath(MENU_LINKS))
        found["menu entries"] |= {text for text in links if len(text) <= LONGEST_MENU_ENTRY}
        buttons = [button.text_content() for button in page.xpath(BUTTONS)]
        found["buttons"] |= {" ".join(text.split()) for text in buttons + page.xpath(BUTTON_VALUES)}
        for node in page.xpath("//text()[not(ancestor::script or ancestor::style)]"):
            text = " ".join(node.split())
            found["dates"] |= {text} if DATE.fullmatch(text) else set()
            found["prices"] |= set(PRICE.findall(text))
    return by_half({kind: texts - {""} for kind, texts in found.items()})


def by_half(groups):
    return {
        (kind, own): [text for text in sorted(set(texts)) if half(text) == own]
        for kind, texts in groups.items()
        for own in HALVES
    }


def delivery_addresses(ner):
    return {"address": [own.text for own in read_sentences(ner / "address" / "dev.conll")]}


def other_entities(ner):
    """CLUENER's spans that are no places."""
    found = {kind: [] for kind in NO_PLACES.values()}
    for text, marks in read_sentences(ner / "cluener" / "test.conll"):
        for start, end, label in marks:
            if label in NO_PLACES:
                found[NO_PLACES[label]].append(text[start:end])
    return found


def is_tagged(text, spans, kind):
    return bool(spans)


def is_whole(text, spans, label):
    return [(span.text, span.label) for span in spans] == [(text, label)]


def report(title, tagger, values, counts, show):
    """Print the share of each kind's values that `counts`, by half."""
    hits = {}
    for (kind, own), texts in values.items():
        tagged = list(zip(texts, tagger.tag(texts), strict=True))
        hits[kind, own] = [counts(text, spans, kind) for text, spans in tagged]
        for text, spans in tagged if show and own == "tuning" else ():
            if counts(text, spans, kind) != (kind in tagger.labels):
                print(f"  {kind}: {text} -> {[(span.text, span.label) for span in spans]}")
    print(f"\n{title:<16}" + "".join(f"{name:>20}" for name in (*HALVES, "both")))
    kinds = list(dict.fromkeys(kind for kind, _ in values))
    for name, group in [*((kind, [kind]) for kind in kinds), ("all", kinds)]:
        cells = (
            [hit for kind in group for own in halves for hit in hits[kind, own]]
            for halves in (HALVES[:1], HALVES[1:], HALVES)
        )
        print(
            f"{name:<16}"
            + "".join(f"{sum(c) / max(len(c), 1):11.2%} of {len(c):<5}" for c in cells)
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared")
    parser.add_argument("taggers", nargs="*", default=["places-zh"])
    parser.add_argument("--errors", action="store_true", help="list the tuning half's errors")
    options = parser.parse_args()
    ner = unpack(options.shared, "ner")
    lists, noise = place_lists(ner), furniture(unpack(options.shared, "places"))
    dialogues = Sources.read(ner).held_back
    for name in options.taggers:
        print(f"\n== {name}")
        tagger = Tagger.load(name)
        report("whole", tagger, lists, is_whole, options.errors)
        report("tagged", tagger, noise, is_tagged, options.errors)
        report("whole, parcels", tagger, by_half(delivery_addresses(ner)), is_whole, options.errors)
        report("tagged, CLUENER", tagger, by_half(other_entities(ner)), is_tagged, options.errors)
        print(f"\n{len(dialogues)} held-back dialogue sentences")
        print(table(score_tagger(tagger, dialogues)), flush=True)


if __name__ == "__main__":
    main()
