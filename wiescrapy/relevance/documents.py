"""Reads the user's own documents: text, Markdown, HTML and PDF files, or a folder of them."""

from __future__ import annotations

import logging
import os
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.files import PAGE_ENDINGS, read_limited, visible_files
from wiescrapy.inputs.documents import UnreadableDocument, is_pdf, read_pdf
from wiescrapy.page import Page, decode_text, language_of
from wiescrapy.relevance.languages import Tokeniser, language_code
from wiescrapy.relevance.terms import MAX_CHARACTERS, Terms

logger = logging.getLogger(__name__)

_MARKDOWN = {".md", ".markdown"}
_TEXT = {".txt", ".text", ".rst", ""}
_NOT_TEXT = {".docx", ".zip", ".gz", ".mp4", ".mov", ".iso", ".svg", ".js", ".json"}
_LOOKS_LIKE_HTML = re.compile(rb"<(?:!doctype html|html|head|title|body)[\s>]", re.IGNORECASE)
_ADDRESS = re.compile(r"\]\([^)\s]{0,500}\)|https?://\S+")
_MARKDOWN_TITLE = re.compile(r"(?:^|[\r\n])# +([^\r\n]+)")
_tokeniser = cache(Tokeniser)


class Document(NamedTuple):
    name: str
    text: str
    title: str = ""
    language: str | None = None

    def terms(self, limit: int = MAX_CHARACTERS) -> Terms:
        language = language_code(self.language or language_of(self.text or self.title))
        return Terms(_tokeniser(language), self.text, self.title, limit)


def read_documents(path: str | os.PathLike[str], kind: str) -> list[Document]:
    """Every readable document at or under `path`. `kind` names them in messages."""
    root = Path(path).expanduser()
    if not root.exists():
        raise InputError(f"cannot read the {kind} {path}: no such file or folder. Check the path.")
    documents, skipped = [], []
    for file in visible_files(root) if root.is_dir() else [root]:
        name = file.relative_to(root).as_posix() if root.is_dir() else file.name
        name = os.fsencode(name).decode(errors="replace")
        try:
            document = read_document(file, name)
        except (UnreadableDocument, LimitExceeded) as error:
            skipped.append(f"{name} ({error})")
            continue
        if document and (document.text.strip() or document.title):
            documents.append(document)
        else:
            skipped.append(name)
    if not documents:
        raise InputError(
            f"found no text in the {kind} {path}{f', such as {skipped[0]}' if skipped else ''}. "
            "Give text, Markdown, HTML or PDF files; save Word documents as one of those."
        )
    if skipped:
        logger.warning(
            "Skipped %d of the files in %s as empty or not text, HTML or PDF, such as %s.",
            *(len(skipped), path, skipped[0]),
        )
    return documents


def read_document(file: Path, name: str) -> Document | None:
    """None for a file of another kind."""
    suffix = file.suffix.lower()
    if suffix in _NOT_TEXT:
        return None
    data = read_limited(file, "document")
    is_html = suffix in PAGE_ENDINGS or (
        suffix not in _MARKDOWN and _LOOKS_LIKE_HTML.search(data[:500])
    )
    if is_html or suffix == ".pdf" or (not suffix and is_pdf(data)):
        page = Page(data) if is_html else read_pdf(data)
        return Document(name, page.text, page.title, page.language)
    if suffix not in _MARKDOWN | _TEXT:
        return None
    text = decode_text(data)
    if text.count("\0") > 1 + len(text) // 100:
        return None
    title = _MARKDOWN_TITLE.search(text) if suffix in _MARKDOWN else None
    return Document(name, _ADDRESS.sub(" ", text), title[1] if title else "")
