"""The few lines that a crawl says whatever the log level, and its live line of progress."""

from __future__ import annotations

import logging
import shutil
import sys

from scrapy.utils.log import get_scrapy_root_handler

from wiescrapy.errors import InputError
from wiescrapy.urls import redact

logger = logging.getLogger("wiescrapy")

_CLEAR_LINE = "\r\x1b[K"


def say(text: str, level: int = logging.INFO) -> None:
    """Tell the user, on standard error and in the log file if there is one."""
    # Pages choose their URLs and values, so control characters must not reach a terminal.
    text = "".join(c if c == "\n" or c.isprintable() else " " for c in redact(text))
    handler = get_scrapy_root_handler()
    if isinstance(handler, logging.FileHandler):
        handler.handle(logger.makeRecord(logger.name, level, "", 0, text, (), None))
    if level >= logging.ERROR or not isinstance(handler, logging.FileHandler | logging.NullHandler):
        print(_CLEAR_LINE * is_live() + text, file=sys.stderr, flush=True)


def is_live() -> bool:
    return sys.stderr.isatty() and not isinstance(get_scrapy_root_handler(), logging.NullHandler)


def show_live(text: str) -> None:
    width = shutil.get_terminal_size().columns - 1
    print(_CLEAR_LINE + text[:width], end="", file=sys.stderr, flush=True)


def tidy() -> None:
    """Drop the tracebacks for what we report in plain words, and keep secrets out."""
    logging.getLogger("asyncio").addFilter(_is_not_bad_input)
    logging.getLogger("twisted").addFilter(_is_not_bad_certificate)
    logging.getLogger("wiescrapy.waiting").addFilter(_say_instead)
    for handler in logging.root.handlers:
        handler.addFilter(_prepare)


def _say_instead(record: logging.LogRecord) -> bool:
    """The methods use this logger to say why nothing seems to happen."""
    say(record.getMessage())
    return False


def _is_not_bad_input(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], InputError))


def _is_not_bad_certificate(record: logging.LogRecord) -> bool:
    return not record.getMessage().startswith("while verifying certificate")


def _prepare(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), ()
    if record.exc_info:  # which a formatter shows only if it finds no text
        record.exc_text = redact(logging.Formatter().formatException(record.exc_info))
    if is_live():
        show_live("")
    return True
