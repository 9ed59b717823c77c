"""The texts that a template writes on all its pages."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from zlib import crc32

_LEAST_SHARE_OF_PAGES = 0.85
_LONG_LIST = 16


def text_key(path: str, text: str) -> int:
    """Return a checksum by which a text at a tag path is known on other pages."""
    return crc32(f"{path} {text}".encode(errors="replace"))


def find_constants(pages: Iterable[Iterable[tuple[Hashable, int]]]) -> set[int]:
    """Return the keys of the texts that stand on nearly all the pages that have their path.

    Each page is given as the path and key of each of its texts.
    """
    pages_with_path: Counter[Hashable] = Counter()
    pages_with_text: dict[Hashable, Counter[int]] = defaultdict(Counter)
    for page in pages:
        texts = set(page)
        pages_with_path.update({path for path, _ in texts})
        for path, key in texts:
            pages_with_text[path][key] += 1
    constants = set()
    for path, counts in pages_with_text.items():
        total = pages_with_path[path]
        least = max(2, _LEAST_SHARE_OF_PAGES * total)
        common = {key for key, count in counts.items() if count >= least}
        # Two long lists may share an entry by chance.
        if not (total == 2 and len(counts) > _LONG_LIST * max(1, len(common))):
            constants |= common
    return constants
