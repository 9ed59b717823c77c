import pytest

from examples import shop
from tests.support import crawl


@pytest.mark.parametrize("strategy", ["adaptive", "hybrid"])
def test_one_request_in_flight_gives_one_crawl_whatever_the_hash_seed(
    serve, feed, monkeypatch, strategy
):
    site, orders = serve(shop.make_pages()), []
    for seed in ("1", "2"):
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        arguments = {"topic": "bird species", "strategy": strategy, "budget": 50}
        crawl(start=site.url, feed=feed, settings={"CONCURRENT_REQUESTS": 1}, **arguments)
        orders.append(site.fetched)
        site.hits.clear()
    assert len(orders[0]) == 50 and orders[0] == orders[1]
