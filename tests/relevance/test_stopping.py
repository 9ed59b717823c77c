from dataclasses import asdict

from examples import shop
from tests.support import crawl, read_lines
from wiescrapy.relevance.stopping import LONGEST_SEARCH, DrySpell


def stop(outcomes):
    """The page at which the harvest is found dry. The rule is saved and loaded at each."""
    spell = DrySpell()
    for wanted in outcomes:
        spell.add(wanted)
        if (spell := DrySpell(**asdict(spell))).dried_up:
            return spell.pages
    return None


def test_a_thin_but_steady_harvest_is_not_dry():
    assert stop([number % 50 == 49 for number in range(5000)]) is None


def test_a_richer_harvest_is_given_up_sooner():
    rich, thin = (stop([n % gap == gap - 1 for n in range(100)] + [False] * 900) for gap in (1, 10))
    assert 100 < rich < 130 < thin < 500


def test_a_crawl_that_has_found_nothing_searches_longer():
    assert stop([False] * 999) == LONGEST_SEARCH


def test_the_demo_ends_early_with_all_its_books(serve, feed):
    site = serve(shop.make_pages())
    said = crawl(
        start=site.url,
        topic="bird species",
        stop_when_dry="true",
        feed=feed,
        settings={"CONCURRENT_REQUESTS": 1},
    )
    assert sum("/book/" in item["_url"] for item in read_lines(feed)) == 24
    assert len(site.fetched) < 40 and "dried up" in said
