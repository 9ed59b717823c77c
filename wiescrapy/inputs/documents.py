"""Reads a PDF as a page: its title, text and links become HTML, which every method can read."""

from __future__ import annotations

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from html import escape
from importlib import import_module
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from wiescrapy.errors import LimitExceeded, needing_extra
from wiescrapy.page import Page

MAX_BYTES = 64 * 2**20
MAX_PAGES = 2_000
MAX_CHARACTERS = 5_000_000
MAX_LINKS = 20_000
_TITLE_CHARACTERS = 200
# PDF readers accept the signature anywhere in the first kilobyte.
_SIGNATURE = re.compile(rb"[^<]{0,1024}?%PDF-\d")
# Converters write the source file's name, or a placeholder, where the title belongs.
_NO_TITLE = re.compile(r"untitled.{0,10}|.*\.(?:docx?|odt|rtf|pdf|dvi|tex|indd|xlsx?|pptx?)", re.I)
# PDFium marks a word that was hyphenated at a line's end with U+0002 or U+FFFE.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PDFIUM_IS_NOT_THREAD_SAFE = threading.Lock()


class UnreadableDocument(ValueError):
    """The message is the cause, in a few words that fit a summary."""


def is_pdf(body: bytes) -> bool:
    return bool(_SIGNATURE.match(body))


def import_pdfium() -> Any:
    with needing_extra("pdf", "reading PDFs"):
        return import_module("pypdfium2")


def read_pdf(body: bytes, url: str | None = None) -> Page:
    """Raises `LimitExceeded` past the limits above, and `UnreadableDocument`."""
    pypdfium2 = import_pdfium()
    if len(body) > MAX_BYTES:
        raise LimitExceeded("a PDF over the size limit")
    try:
        with _PDFIUM_IS_NOT_THREAD_SAFE, closing(pypdfium2.PdfDocument(body)) as document:
            title = _CONTROLS.sub("", document.get_metadata_value("Title")).strip()
            sheets = list(_sheets(document))
    except pypdfium2.PdfiumError as error:
        locked = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        cause = "an encrypted PDF" if error.err_code in locked else "a damaged PDF"
        raise UnreadableDocument(cause) from error
    except UnicodeError as error:
        raise UnreadableDocument("a damaged PDF") from error
    first_line = next((text.partition("\n")[0] for text, _ in sheets if text), None)
    if first_line is None:
        raise UnreadableDocument("a PDF without text, such as a scan")
    if not title or _NO_TITLE.fullmatch(title):
        file_name = PurePosixPath(unquote(urlsplit(url or "").path)).stem
        title = first_line if any(map(str.isalpha, first_line)) else file_name
    head = f"<!doctype html><title>{escape(title[:_TITLE_CHARACTERS])}</title>"
    return Page(f"{head}<main>{''.join(_markup(*sheet) for sheet in sheets)}</main>", url)


def _sheets(document: Any) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each of the document's pages as its text, and its links' anchors and targets."""
    if len(document) > MAX_PAGES:
        raise LimitExceeded("a PDF over the limit of pages")
    characters = link_count = 0
    for sheet in document:
        with closing(sheet), closing(sheet.get_textpage()) as layer:
            characters += layer.count_chars()
            if characters > MAX_CHARACTERS:
                raise LimitExceeded("a PDF over the limit of text")
            links = []
            for link in _links(document, sheet, layer):
                links.append(link)
                if (link_count := link_count + 1) > MAX_LINKS:
                    raise LimitExceeded("over the limit of links")
            yield _plain(layer.get_text_range()), links


def _links(document: Any, sheet: Any, layer: Any) -> Iterator[tuple[str, str]]:
    """Link annotations, then addresses that are only written out."""
    from pypdfium2 import raw

    at, link, box, targets = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF(), set()
    while raw.FPDFLink_Enumerate(sheet, at, link):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(document, action, None, 0)):
            buffer = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(document, action, buffer, size)
            raw.FPDFLink_GetAnnotRect(link, box)
            anchor = layer.get_text_bounded(box.left, box.bottom, box.right, box.top)
            targets.add(target := buffer.value.decode(errors="replace"))
            yield _plain(anchor), target
    written = raw.FPDFLink_LoadWebLinks(layer)
    try:
        for index in range(raw.FPDFLink_CountWebLinks(written)):
            size = raw.FPDFLink_GetURL(written, index, None, 0)
            units = (ctypes.c_ushort * size)()
            raw.FPDFLink_GetURL(written, index, units, size)
            target = bytes(units).decode("utf-16-le", "replace").rstrip("\0")
            if target not in targets:
                yield target, target
    finally:
        raw.FPDFLink_CloseWebLinks(written)


def _plain(text: str) -> str:
    return _CONTROLS.sub("", text).replace("\r\n", "\n").strip()


def _markup(text: str, links: list[tuple[str, str]]) -> str:
    """A link stands on its anchor's next occurrence, so that it has its context; else last."""
    parts, unplaced, end = [], [], 0
    for anchor, target in links:
        element = f'<a href="{escape(target)}">{escape(anchor)}</a>'
        if anchor and (start := text.find(anchor, end)) >= 0:
            parts += [_lines(text[end:start]), element]
            end = start + len(anchor)
        else:
            unplaced.append(f" {element}")
    return f"<section><p>{''.join([*parts, _lines(text[end:]), *unplaced])}</p></section>"


def _lines(text: str) -> str:
    return escape(text).replace("\n", "<br>\n")
