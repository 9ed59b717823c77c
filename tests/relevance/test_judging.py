import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import shop
from tests.relevance.walking import ROOT, Walk, html
from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.relevance import Guide
from wiescrapy.relevance.languages import Tokeniser
from wiescrapy.relevance.titles import Titles

SHOP = shop.make_pages()


def books_on(shelf):
    return {book.path for book in shop.make_books() if book.shelf == shelf}


def is_exported(guide, source):
    return guide.judge(Page(source, f"{ROOT}/page")).relevance >= guide.default_threshold


@pytest.mark.parametrize("strategy", ["adaptive", "breadth-first"])
@pytest.mark.parametrize(
    ("topic", "shelf"),
    [
        ("bird species", "birds"),
        ("cooking", "cooking"),
        ("sailing boats", "sailing"),
        ("steam trains and railways", "railways"),
        ("garden plants", "gardening"),
    ],
)
def test_a_small_site_gives_the_topics_pages_and_no_others(topic, shelf, strategy):
    exported = Walk(Guide(topic, strategy=strategy), SHOP).go(60).exported
    books = {path for path in exported if path.startswith("/book/")}
    assert books and books <= books_on(shelf)
    if strategy == "adaptive":
        assert books == books_on(shelf)


def test_the_very_first_page_is_judged_rightly():
    assert is_exported(Guide("bird species"), SHOP["/book/owls-of-the-north"])
    assert not is_exported(Guide("bird species"), SHOP["/book/pies-of-the-north"])
    assert is_exported(Guide("solar power"), html("Panels", "Solar panels make power."))
    assert not is_exported(Guide("solar power"), html("Tools", "Power tools for every job."))


def test_a_site_without_the_topic_gives_nothing():
    assert Walk(Guide("quantum physics"), SHOP).go(40).exported == set()


def test_without_a_topic_every_page_is_relevant():
    assert set(Walk(Guide(), SHOP).go(10).relevance.values()) == {1.0}


def test_learned_words_are_as_the_site_writes_them():
    words = dict(Walk(Guide("bird species"), SHOP).go(25).guide.learned_terms(40))
    assert {"species", "plumage"} <= set(words)


def test_the_sites_name_leaves_titles_once_it_recurs():
    titles = Titles()
    own = [titles.own_part(f"Bird World | {name}", "site") for name in ("Owls", "Contact", "Terms")]
    assert own == ["Bird World Owls", "Contact", "Terms"]
    assert titles.own_part("Bird World", "site") == "Bird World"


TEXTS = {
    "de": (
        "Gärten",
        "Der Garten ist im Sommer schön, und wir sind gern in dem Garten.",
        "Der Zug ist heute nicht pünktlich, und wir sind noch in der Stadt.",
    ),
    "fr": (
        "chevaux",
        "Le cheval est dans le pré, et nous avons un cheval pour les enfants.",
        "Le train est dans la gare, et nous avons des billets pour les enfants.",
    ),
    "es": (
        "canciones",
        "La canción es de una niña, y la canción se canta en todos los pueblos.",
        "El tren sale de la estación y llega por la tarde a todos los pueblos.",
    ),
    "it": (
        "biciclette",
        "La bicicletta è nella strada, e con la bicicletta si va anche al mare.",
        "Il treno è nella stazione, e con questo si va anche al mare.",
    ),
    "pt": (
        "livros",
        "O livro está na mesa, e este livro não é muito grande para ela.",
        "O comboio está na estação, e não é muito grande para ela.",
    ),
    "nl": (
        "boeken",
        "Het boek staat in de kast, en het is een boek voor de stad.",
        "De trein staat op het station, en het is een trein naar de stad.",
    ),
    "sv": (
        "hundar",
        "Hunden är i huset och det är en hund som inte är så stor.",
        "Tåget är på stationen och det är ett tåg som inte är så stort.",
    ),
    "ru": (
        "птицы",
        "Это рассказ о птицах, и в нём каждая птица поёт, когда уже светло.",
        "Это рассказ о поездах, и в нём каждый вагон едет, когда уже светло.",
    ),
    "zh": (
        "鸟类保护",
        "我们的湿地是鸟类的家园，保护鸟类是大家的责任。",
        "我们的火车站在城市的北边，每天都有很多旅客。",
    ),
}


@pytest.mark.parametrize("language", TEXTS)
def test_inflected_and_unspaced_words_match_whatever_the_page_declares(language):
    topic, wanted, other = TEXTS[language]
    assert Page(html("", wanted)).language == language
    assert is_exported(Guide(topic), html("", wanted))
    assert not is_exported(Guide(topic), html("", other))


@pytest.mark.parametrize(
    ("topic", "text"),
    [("पक्षी", "यह पक्षी जंगल में रहता है और पक्षी गाता है"), ("새소리", "새소리가 좋다 새소리를 듣는다")],
)
def test_no_page_is_dropped_for_a_language_without_a_stemmer(topic, text):
    assert is_exported(Guide(topic), html("", text, language="xx"))


def test_stop_words_go_unless_they_are_the_topic():
    assert Tokeniser("de").terms("der Hund und die Katze") == ["hund", "katz"]
    assert is_exported(Guide("The Who"), html("The Who", "The Who played last night."))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"topic": "?!"}, "has no words"),
        ({"topic": "birds", "strategy": "best"}, "strategy must be one of adaptive"),
        ({"strategy": "paper"}, "needs a topic"),
    ],
)
def test_bad_arguments_say_what_is_wrong(arguments, message):
    with pytest.raises(InputError, match=message):
        Guide(**arguments)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.text(), st.text(), st.text())
def test_any_text_gives_a_relevance_and_finite_priorities(title, text, path):
    site = {"/": html(title, text, f'<a href="/a{path}">{text}</a>', '<a href="/b"></a>')}
    walk = Walk(Guide("birds 鸟类"), site).go(1)
    assert 0 <= walk.relevance["/"] <= 1
    assert all(abs(priority) < 1000 for priority, _ in walk.waiting.values())
