"""A run contacts only the hosts that its user named. strace sees native libraries' sockets too."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.relevance.encoders import write_encoder
from tests.support import ROOT, command, crawl_words, read_lines, require, tree

HOTELS = ROOT / "examples" / "hotels"
PEER = re.compile(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"')


@pytest.fixture
def traced(tmp_path):
    """Run a command in a new home. Return whom it contacted, and the files that it left there."""
    strace = require(shutil.which("strace"), "strace is not installed")
    home, log = tmp_path / "home", tmp_path / "calls"
    env = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    env |= {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    env.pop("CI", None)  # libraries hold their telemetry back there

    def traced(words):
        home.mkdir()
        calls = ["--seccomp-bpf", "-f", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
        done = subprocess.run([strace, *calls, "-o", log, *words], env=env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        peers = {f"http://{host}:{port}" for port, host in PEER.findall(log.read_text())}
        files = [str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()]
        return peers, [name for name in files if "wiescrapy" not in name]

    return traced


def test_tagging_saved_pages_contacts_nobody(traced, feed):
    words = crawl_words("saved", path=HOTELS, tagger="places", processes=2, feed=feed)
    assert traced(command(*words)) == (set(), [])
    assert read_lines(feed)


def test_a_crawl_with_an_encoder_contacts_only_its_site(traced, serve, feed, tmp_path):
    site, encoder = serve(tree(6)), write_encoder(tmp_path / "encoder")
    words = crawl_words(start=f"{site.url}/0", topic="birds", encoder=encoder, feed=feed)
    assert traced(command(*words)) == ({site.url}, [])


def test_the_library_contacts_nobody(traced):
    code = "from wiescrapy.tagger import Tagger; Tagger.load('places-en').tag(['12 Mill Road'])"
    assert traced([sys.executable, "-c", code]) == (set(), [])
