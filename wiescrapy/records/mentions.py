"""The amounts of money in a record's text, and the words beside each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wiescrapy.page import Page
from wiescrapy.page.tree import around
from wiescrapy.records.markup import heading_at, meanings_of_markup
from wiescrapy.records.parts import Part
from wiescrapy.values.numbers import MULTIPLIER, NUMBER
from wiescrapy.values.prices import CURRENCY, PRICE, read_price

_LONGEST_TEXT, _LONGEST_NEIGHBOUR, _MOST_MENTIONS = 90, 30, 60
_SIGN = re.compile(rf"(?:[A-Z]{{2,3}} )?{CURRENCY}\.?\*?")
_MORE_DIGITS = re.compile(rf"[.,]|[.,]? ?\d\d(?: ?{CURRENCY}|\*)?")
HAS_DIGIT = re.compile(r"\d")
_TO = re.compile(r"\W*?(?:[-–—~〜]|to|bis|à|a|до)\W*")
_LOWER_BOUND = re.compile(r"(?<![\w.,])\d[\d., ]*?(?:[-–—~]|to|bis|до) ?$")
_UPPER_BOUND = re.compile(r" ?(?:[-–—~]|to) ?\d[\d.,]*+(?! ?[%\w])")


@dataclass(eq=False)
class Mention:
    """An amount, or a range of amounts, in a page's text."""

    text: str
    amount: float
    start: int
    end: int
    before: str
    behind: str
    """What else its nodes say."""
    is_range: bool = False


def mentions_in(record: Part, whole_page: bool) -> list[Mention]:
    """Return a record's amounts in their order. Of very many, those nearest to its heading."""
    mentions = _mentions(record)
    if len(mentions) > _MOST_MENTIONS:
        origin = heading_at(record.page) if whole_page else record.start
        mentions = sorted(mentions, key=lambda each: abs(each.start - origin))[:_MOST_MENTIONS]
        mentions.sort(key=lambda each: each.start)
    return mentions


def words_beside(mention: Mention, record: Part) -> tuple[str, str]:
    """Return the words before and behind an amount, which may say what it is."""
    texts = record.page.texts

    def neighbour(number: int) -> str:
        text = texts.strings[number] if record.start <= number < record.end else ""
        # "30% off" is a value of its own, and does not say what the amount beside it is.
        return "" if len(text) > _LONGEST_NEIGHBOUR or "%" in text or PRICE.search(text) else text

    before = PRICE.split(mention.before)[-1] or neighbour(mention.start - 1)
    behind = PRICE.split(mention.behind)[0]
    ends_line = 1 in texts.opens_line[mention.end : mention.end + 1]
    return before, behind or ("" if ends_line else neighbour(mention.end))


def _mentions(record: Part) -> list[Mention]:
    texts, found, reached = record.page.texts, list[Mention](), record.start
    for number in range(record.start, record.end):
        text = texts.strings[number]
        if number < reached or len(text) > _LONGEST_TEXT or not HAS_DIGIT.search(text):
            continue
        for mention in _mentions_at(record, number, reached):
            last = found[-1] if found else None
            if last and _is_range(last, mention, record.page):
                last.text, last.is_range = f"{last.text} - {mention.text}", True
                if last.start == mention.start:
                    last.text = _between(texts.join(last.start, last.end), last.before, mention)
                last.end, last.behind = mention.end, mention.behind
            else:
                found.append(mention)
            reached = mention.end
    return found


def _between(text: str, before: str, last: Mention) -> str:
    return text.removeprefix(before).removesuffix(last.behind)


def _is_range(first: Mention, second: Mention, page: Page) -> bool:
    if first.is_range or second.start - first.end > 1 or second.amount <= first.amount:
        return False
    if first.start == second.start:
        return bool(_TO.fullmatch(second.before[len(first.before) + len(first.text) :]))
    between = "".join(page.texts.strings[first.end : second.start])
    return bool(_TO.fullmatch(first.behind + between + second.before))


def _mentions_at(record: Part, number: int, reached: int) -> Iterator[Mention]:
    """A price is often in several nodes: its currency, its units and its cents."""
    texts, strings = record.page.texts, record.page.texts.strings
    start, end = number, number + 1
    while end < min(record.end, number + 3) and _MORE_DIGITS.fullmatch(strings[end]):
        if " " in texts.join(end - 1, end + 1)[len(strings[end - 1]) :][:1]:
            break
        end += 1
    if not PRICE.search(texts.join(start, end)):
        if start > reached and strings[start][0].isdigit() and _SIGN.fullmatch(strings[start - 1]):
            start -= 1
        elif end < record.end and _SIGN.fullmatch(strings[end]):
            end += 1
    text = texts.join(start, end)
    matches = list(PRICE.finditer(text))
    if not matches and (bare := NUMBER.fullmatch(text.rstrip(".,-–* "))):
        is_named = "price" in meanings_of_markup(around(texts.nodes[number].element, 2))
        has_unit = (
            end < record.end and texts.join(end - 1, end + 1)[len(strings[end - 1]) :][:1].strip()
        )
        matches = [bare] * (is_named and not has_unit)
    for match in matches:
        if not MULTIPLIER.match(text, match.end()):
            price = read_price(match[0]) or read_price(match[0], "comma")
            if price is not None and price.amount >= 0:
                before, behind = text[: match.start()], text[match.end() :]
                mention = Mention(match[0], price.amount, start, end, before, behind)
                yield mention if len(matches) > 1 else _with_other_bound(mention)


def _with_other_bound(mention: Mention) -> Mention:
    """A range may have its currency once, as `250 – 350 €` and `$36-40` do."""
    if lower := _LOWER_BOUND.search(mention.before):
        mention.text, mention.before = lower[0] + mention.text, mention.before[: lower.start()]
        mention.is_range = True
    elif upper := _UPPER_BOUND.match(mention.behind):
        mention.text, mention.behind = mention.text + upper[0], mention.behind[upper.end() :]
        mention.is_range = True
    return mention
