import io
import zipfile

import nltk.data
import pytest

from tests.relevance.walking import ROOT, Walk, html, link
from wiescrapy.page import Page
from wiescrapy.relevance import Guide
from wiescrapy.relevance.wordnet import load_wordnet, open_wordnet, source

LINE = 100
# Words, hypernym and definition; a synset's number is its place here.
NOUNS = [
    ("thing", None, "anything at all"),
    ("bird fowl", 0, "a feathered animal"),
    ("wren", 1, "a small brown singer"),
    ("goose", 1, "a large swimmer"),
    ("tool", 0, "an aid to work"),
    ("hammer", 4, "a weight on a handle"),
    *((f"filler{n}", 0, "something else") for n in range(80)),
]


def wordnet_files():
    """In WordNet's own format, where a synset is known by its offset in its file."""
    data, index = "", []
    for number, (words, above, definition) in enumerate(NOUNS):
        lemmas = " ".join(f"{word} 0" for word in words.split())
        pointers = "000" if above is None else f"001 @ {above * LINE:08} n 0000"
        line = (
            f"{number * LINE:08} 03 n {len(words.split()):02x} {lemmas} {pointers} | {definition}"
        )
        data += f"{line:{LINE - 1}}\n"
        index += [f"{word} n 1 0 1 0 {number * LINE:08}\n" for word in words.split()]
    return dict.fromkeys(source.FILES, "") | {
        "data.noun": data,
        "index.noun": "".join(index),
        "noun.exc": "geese goose\n",
        "data.adj": f"00000000 01 a 01 avian 0 001 \\ {LINE:08} n 0101 | of birds\n",
        "index.adj": "avian a 1 0 1 0 00000000\n",
    }


@pytest.fixture(autouse=True)
def mirror(monkeypatch, tmp_path, serve):
    """No WordNet is installed, and downloads come from this empty site."""
    site = serve({})
    monkeypatch.delenv("WIE_WORDNET", raising=False)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(source, "user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(source, "SYSTEM_FOLDERS", (tmp_path / "system",))
    monkeypatch.setattr(source, "DOWNLOAD_URL", f"{site.url}/wordnet.zip")
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "nltk")])
    return site


def install(folder):
    folder.mkdir(parents=True)
    for name, text in wordnet_files().items():
        (folder / name).write_text(text)


@pytest.mark.parametrize("place", ["system", "nltk/corpora/wordnet"])
def test_an_installed_wordnet_is_found_without_a_download(tmp_path, mirror, place):
    install(tmp_path / place)
    wordnet = open_wordnet()
    bird, geese, hammer = map(wordnet.noun, ("birds", "geese", "hammer"))
    assert wordnet.lin(bird, bird) == 1 > wordnet.lin(bird, geese) > wordnet.lin(bird, hammer) == 0
    assert wordnet.related("birds")[0] == ["fowl", "avian"]
    assert mirror.hits == []


def test_glosses_lead_to_links_that_never_name_the_topic(tmp_path):
    install(tmp_path / "system")
    site = {"/": html("Home", link("/1", "Hammer"), link("/2", "Winter wren"), link("/3", "Tool"))}
    walk = Walk(Guide("birds"), site).go(2)
    assert walk.order == ["/", "/2"]


def test_synonyms_count_towards_relevance(tmp_path):
    install(tmp_path / "system")
    guide = Guide("birds")
    page = Page(html("Avian life", "Fowl and other avian visitors."), f"{ROOT}/a")
    assert guide.judge(page).relevance > guide.default_threshold


def test_it_is_fetched_once_when_missing(mirror):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, text in wordnet_files().items():
            zipped.writestr(f"wordnet/{name}", text)
    mirror.pages["/wordnet.zip"] = archive.getvalue()
    assert load_wordnet().noun("wren") and load_wordnet().noun("wren")
    assert len(mirror.hits) == 1


def test_without_it_the_crawl_warns_once_and_goes_on(mirror, caplog):
    site = {
        "/": html("Home", link("/1", "Cars"), link("/2", "Birds")),
        "/2": html("Birds", "Birds"),
    }
    assert Walk(Guide("birds"), site).go(2).exported >= {"/2"}
    [warning] = caplog.messages
    assert "wiescrapy wordnet" in warning and "wordnet-base" in warning
    assert load_wordnet() is None
    assert len(mirror.hits) == 1, "a failed download is not tried again by each crawl"


def test_damaged_tables_are_built_again(tmp_path):
    install(tmp_path / "system")
    tables = open_wordnet().path
    tables.write_bytes(tables.read_bytes()[:5000])
    assert open_wordnet().noun("wren")


def test_damaged_files_are_only_a_warning(tmp_path, caplog):
    install(tmp_path / "system")
    (tmp_path / "system" / "data.noun").write_text("00000001 03 n")
    assert load_wordnet() is None
    assert "damaged" in caplog.text
