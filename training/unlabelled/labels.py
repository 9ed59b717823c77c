"""How good a candidate list or column is, by a site's truth."""

from bisect import bisect_right
from typing import NamedTuple
from unicodedata import normalize

from wiescrapy import Page
from wiescrapy.records.columns import Column
from wiescrapy.records.groups import Candidate
from wiescrapy.values.numbers import NUMBER
from wiescrapy.values.prices import PRICE, read_price


def _squeezed(text: str) -> str:
    return "".join(normalize("NFKC", text).split())


def texts_of(held: object) -> list[str]:
    values = held if isinstance(held, list) else [held]
    return [" ".join(normalize("NFKC", str(v)).split()) for v in values if v not in (None, "")]


def list_qualities(page: Page, line: dict, candidates: list[Candidate]) -> list[float]:
    """Return each candidate's F1 over records: an item is right if it holds just one."""
    rate = _by_elements(page, line["xpaths"]) if "xpaths" in line else _by_values(page, line)
    return [2 * rate(each) / (len(each.items) + len(line["records"])) for each in candidates]


def _by_elements(page: Page, xpaths: list[list[str]]):
    tree, spans = page.root.getroottree(), page.texts.spans
    records = []
    for paths in xpaths:
        found = [spans[e] for path in paths for e in tree.xpath(path) if e in spans]
        if found:
            records.append((min(found)[0], max(end for _, end in found)))
    records.sort()
    starts = [start for start, _ in records]

    def rate(candidate: Candidate) -> float:
        right = 0.0
        for _, start, end in candidate.items:
            inside = records[bisect_right(starts, start - 1) : bisect_right(starts, end - 1)]
            if len(inside) == 1:
                right += min(1, (end - inside[0][0]) / max(1, inside[0][1] - inside[0][0]))
        return right

    return rate


def _by_values(page: Page, line: dict):
    return lambda candidate: sum(
        share**2 for _, share in matched_records(page, line, candidate).values()
    )


def matched_records(page: Page, line: dict, candidate: Candidate) -> dict[int, tuple[dict, float]]:
    """Return, by an item's number, its true record and the share of that which it holds."""
    free = {
        number: _squeezed("".join(page.texts.strings[start:end]))
        for number, (_, start, end) in enumerate(candidate.items)
    }
    matched = {}
    for record in line["records"]:
        values = [_squeezed(text) for held in record.values() for text in texts_of(held)]
        telling = sorted(values, key=len)[-2:]
        shares = {
            number: sum(value in text for value in values) / len(values)
            for number, text in free.items()
            if any(value in text for value in telling)
        }
        if shares:
            best = max(shares, key=shares.__getitem__)
            matched[best] = record, shares[best]
            del free[best]
    return matched


class Agreement(NamedTuple):
    """Of a column with the true field that it is most like."""

    field: str = ""
    precision: float = 0.0
    """The share of its values that are right; those right but for a label or unit count .9."""
    recall: float = 0.0


def agreement(column: Column, truths: dict[int, dict]) -> Agreement:
    rows = [row for row in column.values if row in truths][:30]
    found = {row: sorted(map(_squeezed, texts_of(column.values[row]))) for row in rows}
    best = Agreement()
    for field in {field for row in rows for field in truths[row]}:
        wanted = {row: sorted(map(_squeezed, texts_of(truths[row].get(field)))) for row in rows}
        if precision := sum(_likeness(found[row], wanted[row]) for row in rows) / len(rows):
            had = [row for row, truth in truths.items() if field in truth]
            recall = precision * sum(row in column.values for row in had) / len(had)
            if (precision + recall, field) > (best.precision + best.recall, best.field):
                best = Agreement(field, precision, recall)
    return best


def _likeness(found: list[str], wanted: list[str]) -> float:
    if found == wanted:
        return 1
    if len(found) != 1 or len(wanted) != 1:
        return 0.9 * len(set(found) & set(wanted)) / len({*found, *wanted})
    short, long = sorted((found[0], wanted[0]), key=len)
    rest = long.replace(short, "", 1)
    if short not in long or any(map(str.isdigit, rest)):
        return 0
    is_count = bool(NUMBER.fullmatch(short)) and len(rest) < 14
    return 0.9 * (is_count or not any(map(str.isalpha, rest)))


def amount_in(held: object) -> float | None:
    """Return the first amount in a true value."""
    for text in texts_of(held)[:1]:
        if match := PRICE.search(text) or NUMBER.search(text):
            price = read_price(match[0]) or read_price(match[0], "comma")
            return price and price.amount
    return None
