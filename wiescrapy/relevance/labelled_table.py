"""Reads examples for the page classifier from a table of texts and labels."""

from __future__ import annotations

import os
from collections.abc import Sequence

from wiescrapy.errors import InputError
from wiescrapy.inputs.tables import read_table
from wiescrapy.relevance.documents import Document

_YES = frozenset({"1", "1.0", "yes", "y", "true", "relevant", "positive"})
_NO = frozenset({"0", "0.0", "-1", "no", "n", "false", "irrelevant", "not relevant", "negative"})


def read_labelled_table(
    path: str | os.PathLike[str],
    relevant_labels: Sequence[str] = (),
    text_column: str = "text",
    label_column: str = "label",
) -> tuple[list[Document], list[Document]]:
    """Return the relevant rows and the others. Rows without a label are left out."""
    rows = [row for row in read_table(path, [text_column, label_column]) if row[1][label_column]]
    labels = [_plain(cells[label_column]) for _, cells in rows]
    found = ", ".join(list(dict.fromkeys(labels))[:10]) or "none"
    wanted = set(map(_plain, relevant_labels))
    for missing in sorted(wanted - set(labels)):
        raise InputError(
            f"no row of {path} has the label {missing!r}. Its labels include: {found}."
        )
    relevant: list[Document] = []
    irrelevant: list[Document] = []
    for (line, cells), label in zip(rows, labels, strict=True):
        if not wanted and label not in _YES | _NO:
            raise InputError(
                f"{path}:{line}: the label {label[:40]!r} is not yes or no. "
                f"Say which labels are relevant with --label; they include: {found}."
            )
        title = next((cell for name, cell in cells.items() if name.casefold() == "title"), "")
        document = Document(f"{path}:{line}", cells[text_column], title)
        (relevant if label in (wanted or _YES) else irrelevant).append(document)
    return relevant, irrelevant


def _plain(label: str) -> str:
    return " ".join(label.casefold().split())
