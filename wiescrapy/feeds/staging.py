"""Stands between an exporter and its storage, so that a feed is replaced only by a whole one."""

from __future__ import annotations

import os
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.extensions.feedexport import BlockingFeedStorage, FileFeedStorage
from scrapy.utils.defer import ensure_awaitable

from wiescrapy.feeds.plan import partial_path
from wiescrapy.files import put_in_place


class Fate(Enum):
    PUBLISH = auto()
    KEEP_ASIDE = auto()
    """Under the name with `.partial`: nothing else holds these records."""
    DISCARD = auto()


class StagedStorage:
    """`aside()` gives the storage for a remote feed that is kept aside."""

    def __init__(
        self,
        storage: Any,
        *,
        in_place: bool,
        aside: Callable[[], Any],
        on_error: Callable[[Exception], None],
    ) -> None:
        self._storage, self._aside, self._on_error = storage, aside, on_error
        self.is_remote = isinstance(storage, BlockingFeedStorage)
        self.path = Path(storage.path) if isinstance(storage, FileFeedStorage) else None
        replaces = self.path is not None and storage.write_mode == "wb"
        is_file = self.path is not None and (self.path.is_file() or not self.path.exists())
        self.had_content = bool(self.path and self.path.is_file() and self.path.stat().st_size)
        is_staged = replaces and is_file and (self.had_content or not in_place)
        self.partial = partial_path(self.path) if self.path and is_staged else None
        self.fate = Fate.PUBLISH
        self.is_stored = False

    def open(self, spider: Spider) -> IO[bytes]:
        if self.partial is None:
            file: IO[bytes] = self._storage.open(spider)
            return file
        self.partial.parent.mkdir(parents=True, exist_ok=True)
        return self.partial.open("wb")

    async def store(self, file: IO[bytes]) -> None:
        try:
            if self.partial and self.path:
                self._store_file(file, self.partial, self.path.resolve())
            elif self.fate is Fate.PUBLISH or not self.is_remote:
                await ensure_awaitable(self._storage.store(file))
            elif self.fate is Fate.KEEP_ASIDE:
                await ensure_awaitable(self._aside().store(file))
            else:
                file.close()
            self.is_stored = True
        except Exception as error:
            self._on_error(error)

    def _store_file(self, file: IO[bytes], partial: Path, target: Path) -> None:
        file.close()
        if self.fate is Fate.DISCARD:
            partial.unlink()
        elif self.fate is Fate.PUBLISH:
            with partial.open("rb+") as whole:
                os.fsync(whole.fileno())
            put_in_place(partial, target)
