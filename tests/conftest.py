import os
from contextlib import ExitStack

import pytest

from tests.support import Site


@pytest.fixture(autouse=True, scope="session")
def _private_folders(tmp_path_factory):
    """No test fetches WordNet, or writes to the user's folders."""
    os.environ.setdefault("WIE_WORDNET", "off")
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state-home"))


@pytest.fixture
def serve():
    """Serve pages, given by path, on loopback."""
    with ExitStack() as sites:
        yield lambda pages, **options: sites.enter_context(Site(pages, **options))
