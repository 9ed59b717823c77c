import json
import tarfile
from pathlib import Path

import pytest

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/files.tar.xz"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name, scope="session")
def release(request):
    return request.param


@pytest.fixture(scope="session")
def frozen(release, tmp_path_factory):
    """The release's files, in another folder than the one that they were made in."""
    folder = tmp_path_factory.mktemp("frozen")
    with tarfile.open(release / "files.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def expected(frozen):
    return json.loads((frozen / "expected.json").read_text())
