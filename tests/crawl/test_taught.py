from tests.places import hotel_site
from tests.support import crawl, read_lines, run, tree


def test_a_taught_wrapper_crawls_without_the_tagger_and_can_be_relearned(serve, feed, tmp_path):
    (pages, places), taught = hotel_site(40), tmp_path / "taught"
    site = serve(pages)
    crawl(start=site.url, tagger="places-zh", taught=taught, budget=15, feed=feed)
    crawl(start=site.url, wrapper=taught, feed=feed)
    assert sorted((r["name"], r["address"]) for r in read_lines(feed)) == sorted(places.values())
    (examples,) = taught.glob("examples/*.jsonl")
    assert run("learn", examples, "-o", tmp_path / "again.wrapper").returncode == 0


def test_a_crawl_that_teaches_no_wrapper_says_so(serve, feed, tmp_path):
    said = crawl(start=f"{serve(tree(3)).url}/0", tagger="places-zh", taught=tmp_path, feed=feed)
    assert "Warning: no wrapper" in said
