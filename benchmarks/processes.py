"""What a running process and its children use, from Linux's /proc."""

import os
import re
from contextlib import suppress
from pathlib import Path

from tests.support import children


def cpu_seconds(process: int) -> float:
    """Return the CPU time of a process and its living descendants."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    own = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return own + sum(map(cpu_seconds, children(process)))


def megabytes(process: int) -> float:
    """Return the memory of a process and its descendants, with shared pages counted once."""
    total = 0.0
    with suppress(OSError, TypeError):  # it may end at any moment
        rollup = Path(f"/proc/{process}/smaps_rollup").read_text()
        total = int(re.search(r"Pss:\s+(\d+)", rollup)[1]) / 1024
        total += sum(map(megabytes, children(process)))
    return total
