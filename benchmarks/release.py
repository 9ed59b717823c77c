"""An earlier release, from the repository's history, to run beside the working tree."""

import io
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LATEST = "e94682c"


@contextmanager
def checked_out(commit: str = LATEST) -> Iterator[Path]:
    """Yield its folder. A Python that starts there, or has it on its path, imports it."""
    root = Path(__file__).parent.parent
    archive = subprocess.run(["git", "archive", commit], cwd=root, check=True, capture_output=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar,
    ):
        tar.extractall(folder, filter="data")
        Path(folder, "wiescrapy", "models").symlink_to(Path(folder, "models"))
        yield Path(folder)
