"""Finds WordNet's files, or fetches them, and keeps the tables built from them."""

from __future__ import annotations

import http.client
import io
import logging
import os
import sqlite3
import time
import urllib.request
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from wiescrapy.errors import InputError
from wiescrapy.files import write_atomically
from wiescrapy.relevance.wordnet.lexicon import FORMAT, WordNet

logger = logging.getLogger(__name__)
waiting = logging.getLogger("wiescrapy.waiting")  # which a crawl shows at any log level

DOWNLOAD_URL = (
    "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"
)
SYSTEM_FOLDERS = (Path("/usr/share/wordnet"),)
_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
FILES = (
    *(name.format(part) for name in ("data.{}", "index.{}", "{}.exc") for part in _PARTS_OF_SPEECH),
    "cntlist.rev",
)
_MAX_BYTES = 64 * 2**20
_TIMEOUT_SECONDS = 10
_RETRY_AFTER_SECONDS = 24 * 3600
_ADVICE = (
    "Links are scored without synonyms and glosses. To get it, run `wiescrapy wordnet` while "
    "online, install Debian's wordnet-base, or set WIE_WORDNET to a folder of its files."
)

Files = dict[str, bytes]


class WordNetUnavailable(Exception):
    """The message says why, and how to get it."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"WordNet is not available: {reason}. {_ADVICE}")


def load_wordnet() -> WordNet | None:
    """WordNet for a crawl, which goes on without it after a warning."""
    try:
        return open_wordnet(insist=False)
    except WordNetUnavailable as error:
        logger.warning("%s", error)
        return None


def open_wordnet(insist: bool = True) -> WordNet | None:
    """None if it is turned off. Unless `insist`, a failed download waits a day to be retried."""
    chosen = os.environ.get("WIE_WORDNET", "").strip()
    if chosen.lower() == "off":
        return None
    folder = Path(chosen).expanduser().resolve() if chosen else None
    suffix = f"-{zlib.crc32(bytes(folder)):08x}" if folder else ""
    tables = user_cache_path("wiescrapy") / f"wordnet-{FORMAT}{suffix}.sqlite"
    with suppress(sqlite3.DatabaseError, OSError):
        return WordNet(tables)
    from wiescrapy.relevance.wordnet.tables import build_tables

    try:
        if folder is None:
            files = _find_installed() or _download(tables.with_suffix(".failed"), insist)
        elif (found := _files_in(folder)) is None:
            raise WordNetUnavailable(f"WIE_WORDNET is {chosen}, which lacks its files")
        else:
            files = found
        waiting.info("Building WordNet's tables. This happens once, and takes about 20 seconds.")
        data = build_tables(files)
    except (OSError, ValueError, LookupError, RecursionError, zipfile.BadZipFile, zlib.error) as e:
        raise WordNetUnavailable(f"its files are damaged ({e})") from e
    try:
        write_atomically(tables, data)
    except InputError as error:
        raise WordNetUnavailable(f"{tables.parent} is not writable; set XDG_CACHE_HOME") from error
    return WordNet(tables)


def _find_installed() -> Files | None:
    for folder in SYSTEM_FOLDERS:
        if files := _files_in(folder):
            return files
    import nltk.data

    return next(filter(None, (_files_in(Path(folder)) for folder in nltk.data.path)), None)


def _files_in(root: Path) -> Files | None:
    """Accepts a folder of the files, Princeton's distribution, NLTK's data folder or its zip."""
    for folder in (root, root / "dict", root / "wordnet", root / "corpora" / "wordnet"):
        if all(os.path.isfile(folder / name) for name in FILES):
            return {name: (folder / name).read_bytes() for name in FILES}
    for archive in (root, root / "wordnet.zip", root / "corpora" / "wordnet.zip"):
        if os.path.isfile(archive):
            return _unzip(archive.read_bytes())
    return None


def _unzip(data: bytes) -> Files:
    files = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in FILES:
            with archive.open(f"wordnet/{name}") as file:
                files[name] = file.read(_MAX_BYTES)
    return files


def _download(failure_note: Path, insist: bool) -> Files:
    with suppress(OSError):
        if not insist and time.time() - failure_note.stat().st_mtime < _RETRY_AFTER_SECONDS:
            raise WordNetUnavailable("it is not installed, and the last download failed")
    waiting.info("Fetching WordNet from %s. This happens once.", DOWNLOAD_URL)
    try:
        with urllib.request.urlopen(DOWNLOAD_URL, timeout=_TIMEOUT_SECONDS) as response:
            return _unzip(response.read(_MAX_BYTES))
    except (OSError, KeyError, http.client.HTTPException, zipfile.BadZipFile) as error:
        with suppress(InputError):
            write_atomically(failure_note, b"")
        raise WordNetUnavailable(
            f"it is not installed, and the download failed ({error})"
        ) from error
