"""How good a candidate list or column is, by a site's truth."""

from bisect import bisect_right
from collections import Counter
from unicodedata import normalize

from wiescrapy import Page
from wiescrapy.unlabelled.candidates import Candidate
from wiescrapy.unlabelled.columns import Column


def _squeezed(text: str) -> str:
    return "".join(normalize("NFKC", text).split())


def _texts(held: object) -> list[str]:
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
    strings = [_squeezed(text) for text in page.texts.strings]
    records = [
        [_squeezed(text) for held in record.values() for text in _texts(held)]
        for record in line["records"]
    ]
    records = [values for values in records if values]

    def rate(candidate: Candidate) -> float:
        texts = ["".join(strings[start:end]) for _, start, end in candidate.items]
        right, free = 0.0, dict(enumerate(texts))
        for values in records:
            longest = max(values, key=len)
            shares = {
                n: sum(value in text for value in values) / len(values)
                for n, text in free.items()
                if longest in text
            }
            if shares:
                best = max(shares, key=shares.__getitem__)
                right += shares[best] ** 2
                del free[best]
        return right

    return rate


def column_qualities(
    columns: list[Column], owners: list[int], truth: list[dict]
) -> dict[str, list[float]]:
    """Return each column's F1 for each true field. `owners` has each record's page."""
    wanted: dict[str, Counter] = {}
    for number, line in enumerate(truth):
        for record in line["records"]:
            for name, held in record.items():
                wanted.setdefault(name, Counter()).update((number, t) for t in _texts(held))
        # Some sources also have the whole table that a person made of the list.
        for row in line.get("cells", ()):
            for place, cell in enumerate(row):
                wanted.setdefault(f"cell {place}", Counter()).update(
                    (number, t) for t in _texts(cell)
                )
    found = [
        Counter((owners[row], text) for row, held in each.values.items() for text in _texts(held))
        for each in columns
    ]
    return {
        name: [2 * (want & got).total() / (want.total() + got.total() or 1) for got in found]
        for name, want in wanted.items()
    }
