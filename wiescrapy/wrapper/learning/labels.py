"""Finding the label that a field's examples have, if they have one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from wiescrapy.page.labels import LONGEST_LABEL
from wiescrapy.page.nodes import Position
from wiescrapy.page.paths import class_step
from wiescrapy.page.tree import around
from wiescrapy.values.lexicon import meanings_in
from wiescrapy.wrapper.folding import unfold, unfolded_span
from wiescrapy.wrapper.learning.occurrences import Occurrence, PageIndex
from wiescrapy.wrapper.reading.labels import Caption, Label, Side, captions, stems
from wiescrapy.wrapper.reading.positions import text_node

_MOST_LEVELS = 2


def caption_of(index: PageIndex, found: Occurrence) -> tuple[Side, Caption, bool] | None:
    """Return the text that is most likely a value's label, and whether it plainly is one."""
    if found.position.attribute or (node := text_node(found.position)) is None:
        return None
    texts, pair = index.page.texts, index.page.pair_of(node)
    before, behind = (next(captions(node, side), None) for side in ("before", "behind"))
    if pair and pair.form == "inline" and texts.nodes[pair.start] == node:
        return "own", Caption(pair.label, node.element, 0), True
    if pair and before and pair.form != "header" and stems(pair.label) == stems(before.text):
        return "before", before, True

    def distance(caption: Caption) -> int:
        shared = index.enclosing(caption.holder, index.tick(node))
        return index.closed[shared] - index.opened[shared]

    start, end = unfolded_span(unfold(node.text), found.start, found.end)
    side: Side = "own"
    nearest = Caption(f"{node.text[:start]} {node.text[end:]}".strip(), node.element, 0)
    if not stems(nearest.text):
        if behind and (not before or distance(behind) < distance(before)):
            side, nearest = "behind", behind
        elif before:
            side, nearest = "before", before
    # A link before a value is a breadcrumb or another value.
    if side != "own" and any(
        each.tag == "a" for each in around(nearest.holder, nearest.levels)[:-1]
    ):
        return None
    is_near = nearest.levels <= _MOST_LEVELS and len(nearest.text) <= LONGEST_LABEL
    return (side, nearest, False) if is_near and len("".join(stems(nearest.text))) > 1 else None


def learn_label(
    firsts: Sequence[tuple[PageIndex, Occurrence]],
    values: Sequence[Position],
    others: Sequence[Position],
    many: bool,
) -> Label | None:
    """Learn from each page's first value, all values, and other positions built like them."""
    found = [each for index, first in firsts if (each := caption_of(index, first))]
    if len(found) < len(firsts) or len({(side, c.levels) for side, c, _ in found}) > 1:
        return None
    side, caption, _ = found[0]
    wordings = {stems(each.text): each.text for _, each, _ in found}
    if are_plain := all(is_plain for _, _, is_plain in found):
        is_fixed = len(wordings) < max(len(found), 2)
    else:
        # Unless the values differ, only its meaning tells a label from a value that goes with them.
        varies = len({first.value for _, first in firsts}) > 1
        is_fixed = len(wordings) == 1 and (varies or bool(meanings_in(caption.text)))
    label = Label(side, sorted(wordings.values()), caption.levels, class_step(caption.holder))
    if not is_fixed or any(label.judge(position, many) != "same" for position in values):
        return None
    verdicts = {label.judge(position, many) for position in others}
    # A list would take in the items of a row that no example page had.
    has_fellows = verdicts & {"similar", "other"} or (many and are_plain)
    markup = label.markup if has_fellows else ""
    return replace(label, markup=markup, is_unique="same" not in verdicts)
