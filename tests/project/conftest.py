import shutil
import subprocess

import pytest

from tests.support import ROOT


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A repository of the files that a build reads, so that building leaves ours alone."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("wiescrapy", "models"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", folder]
    for words in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    return folder
