"""Names for columns: the site's own label, else what the value is, else a word of its markup."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, count
from unicodedata import category

from wiescrapy.records.columns import Column
from wiescrapy.records.markup import names_of
from wiescrapy.unlabelled.concepts import FAMILY_OF, head_of
from wiescrapy.unlabelled.matching import assign, chances, said_in, words_at
from wiescrapy.values.lexicon import meanings_of, words_of

_ALWAYS_TRIED = (
    "title",
    "description",
    "author",
    "date",
    "category",
    "rating",
    "location",
    "brand",
)
"""Fields that can be told by their values and places alone. Others need a word on the page."""
_LEADS = {"by", "joining", "lowest", "former", "current"}
_USUAL = {"title", "description"}
_DOUBTED = {"author", "category", "location", "brand"}
"""Any short text looks like these, so without a word on the page the model must be sure."""
_LEAST_CHANCE, _SURE = 0.3, 0.45
_SHORTEST_PROSE = 90
_NAMES = {"release": "release_date", "expiry": "expiry_date", "updated": "updated_date"}
_NEVER_NAMES = frozenset({"count", "limit", "screen", "system", "price"})
_NAMED_LOOKS = {
    "date": "date",
    "age": "date",
    "day": "date",
    "stock": "availability",
    "clock": "time",
    "year": "year",
    "percent": "percent",
    "phone": "phone",
    "url": "website",
    "email": "email",
    "street": "address",
    "price": "amount",
}
_KINDS_OF_PROSE = ("quote", "review", "comment", "answer", "message")
_PLAIN_NAME = re.compile(r"[A-Za-z]+(?:[-_]+[A-Za-z]+)*")
_PRONOUNCEABLE = re.compile(r"[^aeiouy]{0,3}(?:[aeiouy]++[^aeiouy]{0,3}+)+")
# Words in class names that say how a thing looks or is built, not what it is.
_STYLING = frozenset(
    """text item items card inner outer wrap wrapper container content block link list info meta
    value values data field cell small large bold left right center bottom flex grid font color
    primary secondary muted span body main line clamp inline hidden base normal medium product
    result results search post entry default dark light gray grey black white truncate nowrap
    relative absolute full none auto leading tracking semibold label group align view image
    column pull float button icon section element component module style styled typography kind
    user between justify start width size weight overflow uppercase lowercase capitalize green
    blue yellow orange strong tile article detail details header footer holder layout mobile
    desktop visible visually only screen reader ellipsis underline border rounded nofollow
    noopener noreferrer bookmark first second third clearfix middle thin tiny notranslate mono
    thumb thumbnail caption display views template widget media responsive pointer cursor
    """.split()  # noqa: SIM905
)


def as_name(label: str) -> str:
    """
    >>> as_name("Price (excl. tax)"), as_name("Win %"), as_name("#")
    ('price_excl_tax', 'win_percent', 'number')
    """
    label = label.lower().replace("%", " percent ").replace("#", " number ")
    # Not `\w`, which lacks the vowel signs of many scripts.
    return "_".join("".join(c if category(c)[0] in "LMN" else " " for c in label).split())


def name_columns(columns: list[Column], taken: set[str]) -> dict[Column, str]:
    """Return a name for each column that is none of `taken`."""
    names: dict[Column, str] = {}
    taken = set(taken)
    by_worth = sorted(columns, key=lambda each: -each.worth * len(each.values))
    for column in by_worth:
        if (name := _from_label(column)) and name not in taken:
            names[column] = name
            taken.add(name)
    free = {column for column in columns if column not in names}
    rated = _rate(
        [column for column in columns if column in free or not column.features["whole_page"]]
    )
    rated = {pair: chance for pair, chance in rated.items() if pair[1] in free}
    sure = assign({pair: p for pair, p in rated.items() if pair[0] not in taken}, _LEAST_CHANCE)
    names |= {column: name for name, column in sure.items()}
    taken.update(sure)
    # Most records have a title, and their long text describes them, so less is asked of these.
    left = {(n, c): p for (n, c), p in rated.items() if n in _USUAL - taken and c not in names}
    usual = assign(left, _LEAST_CHANCE / 3)
    names |= {column: name for name, column in usual.items()}
    taken.update(usual)
    for column in by_worth:
        if column not in names:
            likely = [(p, name) for (name, c), p in rated.items() if c is column]
            chance, name = max(likely, default=(0, ""))
            others = _other_names(column, name if chance >= _LEAST_CHANCE else "")
            names[column] = next(each for each in others if each not in taken)
            taken.add(names[column])
    for column, name in names.items():
        if (
            column.is_list
            and f"{name}s" in words_of(column.words["own"])
            and f"{name}s" not in taken
        ):
            names[column] = f"{name}s"
            taken.add(f"{name}s")
    _name_prose_after_its_record(names, taken)
    return names


def _from_label(column: Column) -> str:
    opener = column.words.get("opener", "")
    label = column.label or (opener if head_of(opener) and meanings_of(opener) else "")
    said = meanings_of(label)
    # "By" and "Posted in" lead up to a value without naming it.
    is_lead = bool(said) and not meanings_of(label.rpartition(" ")[2]).isdisjoint(_LEADS)
    if is_lead and not column.features.get("cell"):
        return ""
    return "old_" * bool(column.features["struck"] and head_of(label) == "price") + as_name(label)


def _rate(columns: list[Column]) -> dict[tuple[str, Column], float]:
    """Return the chances of the common names, and of those that a column's own words suggest."""
    suggested = {
        (_NAMES.get(meaning, meaning), column)
        for column in columns
        for place in ("label", "lead", "trail", "value", "own", "icon", "href")
        for meaning in said_in(words_at(column, place))[1] & FAMILY_OF.keys() - _NEVER_NAMES
        # A value that is the same word throughout, as "Review" may be, is not named by it.
        if place != "value" or column.features["digits"]
    }
    names = dict.fromkeys([*_ALWAYS_TRIED, *sorted({name for name, _ in suggested})], "")
    return {
        pair: chance
        for pair, chance in chances(names, columns).items()
        if pair in suggested
        or (pair[0] in _ALWAYS_TRIED and (pair[0] not in _DOUBTED or chance > _SURE))
    }


def _other_names(column: Column, likely: str) -> Iterator[str]:
    """Yield ever duller names for a column whose best one is unknown, or is another's."""
    own = _telling_words(column.words.get("own", ""))
    said = said_in(f"{column.words.get('own', '')} {column.words.get('near', '')}")[1]
    later = sorted(said & {"last", "updated"})
    looks = [
        name for look, name in _NAMED_LOOKS.items() if column.features.get(f"is_{look}", 0) > 0.7
    ]
    label, unit = _from_label(column), _unit(column)
    if "rating" in said and column.features.get("is_integer", 0) > 0.7 and not likely:
        looks.append("rating_count" if max(map(len, column.sample(24))) > 2 else "")
    is_prose = column.features["length"] > _SHORTEST_PROSE and column.features["distinct"] > 0.7
    what = "description" if is_prose else likely or next(iter(looks), "") or unit
    if what:
        what = what.replace("title", "subtitle") if not label else what
        yield f"{label}_{what}" if label and what not in label else what
        lead = [as_name(column.words.get("lead", ""))] if column.words.get("opener") else []
        yield from (f"{word}_{what}" for word in (*lead, *later, *own) if word not in what)
    elif column.features["counts_up"]:
        yield "rank"
    else:
        yield from filter(None, [as_name(column.words.get("opener", ""))])
        yield from (f"{label}_{word}".lstrip("_") for word in own[:2])
    stem = label or what or ("number" if column.features["digits"] > 0.6 else "text")
    yield from chain([stem], (f"{stem}_{number}" for number in count(2)))


def _unit(column: Column) -> str:
    """Return the noun in values such as "3 colours"."""
    if column.features.get("is_count", 0) > 0.7 > column.features.get("is_measure", 0):
        is_shared = bool(column.words.get("value"))
        nouns = [word for word in words_of(max(column.sample(), key=len)) if len(word) > 1]
        return as_name(" ".join(nouns)) if is_shared else ""
    is_number = column.features.get("is_integer", 0) > 0.7
    trail = words_of(column.words.get("trail", ""))
    return "_".join(trail) if is_number and len(trail) < 3 else ""


def _telling_words(names: str) -> list[str]:
    """Return the words of some classes that may say what a value is, the likeliest first."""
    found = []
    # Generated names seldom are words, and a framework gives an element many classes.
    for name in filter(_PLAIN_NAME.fullmatch, names.split()):
        for word in words_of(name)[-1:]:
            is_word = len(word) > 3 and len(names.split()) < 5 and _PRONOUNCEABLE.fullmatch(word)
            if word not in _STYLING and is_word and not head_of(word):
                found.append(word)
    return list(dict.fromkeys(found))


def _name_prose_after_its_record(names: dict[Column, str], taken: set[str]) -> None:
    """The text of a `<div class="quote">` is the quote, and describes nothing."""
    prose = (c for c, name in names.items() if name in {"description", "title", "text"})
    for column in sorted(prose, key=lambda each: -each.features["length"])[:1]:
        record = column.slots[0].classes or column.words.get("near", "").split()
        said = [w for name in (*record, *names_of(column.parts[0].element)) for w in words_of(name)]
        kind = next((word for word in _KINDS_OF_PROSE if word in said), "")
        has_title = any(name == "title" and c is not column for c, name in names.items())
        if kind and kind not in taken and not (has_title or column.features["heading"]):
            names[column] = kind
