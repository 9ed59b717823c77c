import json
import shutil
import tarfile
from pathlib import Path

import psycopg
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


@pytest.fixture(params=["sqlite", "postgres"])
def thaw(request, frozen, expected, serve, tmp_path, monkeypatch):
    """Return a frozen state's job, and its site, which the crawl reaches as a proxy."""

    def thaw(name):
        site, job = serve(dict(expected["pages"])), dict(expected["states"][name]["job"])
        monkeypatch.setenv("http_proxy", site.url)
        if "wrapper" in job:
            job["wrapper"] = frozen / "books.wrapper"
        if request.param == "sqlite":
            return {**job, "state": shutil.copytree(frozen / name, tmp_path / name)}, site
        state = request.getfixturevalue("postgres").new_database()
        with psycopg.connect(state) as connection:
            connection.execute((frozen / f"{name}.sql").read_text())
        return {**job, "state": state}, site

    return thaw
