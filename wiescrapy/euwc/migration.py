"""Opens the place templates of format 1.

Their wrappers and examples are kept. Their plans were hand-written rules' results, so the vote is
held again on the pages that were saved as examples.
"""

from __future__ import annotations

import msgspec

from wiescrapy.euwc.opinions import ADDRESS, NAME
from wiescrapy.records.templates.shape import shape_of
from wiescrapy.teaching import Teacher
from wiescrapy.teaching.distillation import Distillation, LabelledPage, SavedDistillation
from wiescrapy.teaching.stream import FittedTemplate

_Example = tuple[str | None, bytes, list[tuple[str | None, str | None]], list[int]]
"""A URL, the compressed page, each place's name and address, and the rule that gave it."""


class _Taught(msgspec.Struct):
    wrapper: bytes | None
    examples: list[_Example]
    lessons: list[_Example]
    agreement: float
    trusted: bool
    attempts: int


class _Template(msgspec.Struct):
    name: str
    site: str
    apprentice: _Taught


def template_of_format_1(line: bytes, teacher: Teacher) -> FittedTemplate | None:
    """A template that had no places saved no pages, and is voted on when its pages come again."""
    old = msgspec.json.decode(line, type=_Template)
    taught = old.apprentice
    examples, labelled = (list(map(_labelled, own)) for own in (taught.examples, taught.lessons))
    if not (pages := [each.page for each in examples + labelled]):
        return None
    reader = teacher.fit(pages, [])
    saved = SavedDistillation(
        taught.wrapper, examples, labelled, taught.agreement, taught.trusted, taught.attempts
    )
    shapes = list(dict.fromkeys(shape_of(page.root) for page in pages))
    # Through JSON, which leaves the records of the fitted pages behind.
    reader = teacher.restore(reader.to_json())
    return FittedTemplate(old.name, old.site, shapes, reader, Distillation(reader, saved))


def _labelled(example: _Example) -> LabelledPage:
    url, compressed, places, _ = example
    roles = (NAME, ADDRESS)
    records = [{r: text for r, text in zip(roles, texts, strict=True) if text} for texts in places]
    return LabelledPage(url, compressed, records)
