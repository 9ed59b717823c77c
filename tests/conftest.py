import os
import shutil
import signal
from contextlib import ExitStack

import pytest

import wiescrapy
from examples import shop
from tests.postgres import Postgres
from tests.support import Site, require


@pytest.fixture(autouse=True, scope="session")
def _private_folders(tmp_path_factory):
    """No test fetches WordNet or an encoder, or writes to the user's folders."""
    os.environ.setdefault("WIE_WORDNET", "off")
    os.environ.setdefault("WIE_ENCODER", "none")
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state-home"))


@pytest.fixture(autouse=True, scope="session")
def _interruptible_commands():
    """A shell's background job ignores Ctrl-C, and its commands would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def serve():
    """Serve pages, given by path, on loopback."""
    with ExitStack() as sites:
        yield lambda pages, **options: sites.enter_context(Site(pages, **options))


@pytest.fixture
def feed(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture(scope="session")
def book_wrapper(tmp_path_factory):
    """A wrapper for the book pages of the example shop."""
    pages, path = shop.make_pages(), tmp_path_factory.mktemp("wrapper") / "books.wrapper"
    examples = [(pages[book.path], [book.record]) for book in shop.make_books()[::45]]
    wiescrapy.Wrapper.learn(examples).save(path)
    return path


@pytest.fixture(scope="session")
def chromium():
    return require(shutil.which("chromium"), "Chromium is not installed")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server
