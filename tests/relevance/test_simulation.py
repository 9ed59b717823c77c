"""The simulated crawls that the link weights are fitted on."""

from benchmarks.harvest_cases import Case
from examples import shop
from training.links.simulation import simulate
from training.links.sites import Site


def test_a_simulated_crawl_finds_its_topic_and_records_its_frontiers(tmp_path):
    pages = {path.lstrip("/"): html for path, html in shop.make_pages().items()}
    birds = frozenset(book.path[1:] for book in shop.make_books() if book.shelf == "birds")
    site = Site.generated("shop", pages, tmp_path)
    recording = simulate(
        Case("shop", "birds", site, [""], birds, {"topic": "birds"}), tmp_path, None
    )
    assert recording.harvest > 0.6
    assert recording.snapshots and len(recording.judged) == len(birds)
