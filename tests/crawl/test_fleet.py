import time
from itertools import pairwise

from tests.places import hotel_site
from tests.postgres import PASSWORD, Postgres
from tests.support import (
    crawl,
    exported,
    finish,
    free_port,
    read_lines,
    run,
    start_crawl,
    tree,
    wait_for,
)


def serve_hosts(serve, pages, count, **options):
    """Each host's pages differ from the others', or they would be duplicates."""
    return [
        serve({k: f"{v}<!-- {n} -->" for k, v in pages.items()}, host=f"127.0.1.{n}", **options)
        for n in range(1, count + 1)
    ]


def by_url(records):
    return sorted(records, key=lambda record: record["_url"])


def fetched(sites):
    return sum(len(site.fetched) for site in sites)


def test_three_workers_one_killed_match_one_worker_and_keep_the_rate(serve, tmp_path, postgres):
    sites, delay = serve_hosts(serve, tree(30), 6), 0.4
    start, state = " ".join(f"{site.url}/0" for site in sites), postgres.new_database()
    feeds = [tmp_path / f"{n}.jsonl" for n in range(3)]
    job = {"start": start, "state": state, "settings": {"DOWNLOAD_DELAY": delay}}
    workers = [start_crawl(**job, feed=feed) for feed in feeds]
    try:
        wait_for(lambda: all(feed.exists() and feed.read_text().count("\n") > 3 for feed in feeds))
    finally:
        workers[0].kill()
        said = [finish(worker) for worker in workers]
    assert [worker.returncode for worker in workers[1:]] == [0, 0], said
    for site in sites:
        # Over three requests, as a busy machine can delay the server's clock for one.
        times = [hit.time for hit in site.hits][::2]
        assert min(later - earlier for earlier, later in pairwise(times)) > 1.5 * delay

    together = exported(state)
    crawl(start=start, feed=tmp_path / "alone.jsonl")
    assert by_url(together) == by_url(read_lines(tmp_path / "alone.jsonl"))
    survivors = [record["_url"] for feed in feeds[1:] for record in read_lines(feed)]
    assert len(set(survivors)) == len(survivors) < len(together)
    assert run("report", state, "-o", tmp_path / "report.html").returncode == 0
    assert ">180<" in (tmp_path / "report.html").read_text()
    written = [*said, *(path.read_text() for path in tmp_path.iterdir())]
    assert not any(PASSWORD in text for text in written)


def test_eight_workers_two_of_them_killed_export_each_record_once(serve, tmp_path, postgres):
    sites = serve_hosts(serve, tree(40), 16, latency=0.2)
    for site, other in zip(sites, sites[1:] + sites[:1], strict=True):
        site.pages |= {
            p: f'{html}<a href="{other.url}{p}">twin</a>' for p, html in site.pages.items()
        }
    job = {"start": " ".join(f"{site.url}/0" for site in sites), "state": postgres.new_database()}
    job |= {"budget": 600, "settings": {"CONCURRENT_REQUESTS": 4}}
    feeds = [tmp_path / f"{n}.jsonl" for n in range(8)]
    workers = [start_crawl(**job, feed=feed) for feed in feeds]
    try:
        for worker, feed in zip(workers[:2], feeds, strict=False):
            wait_for(
                lambda feed=feed: (feed.exists() and feed.stat().st_size) or fetched(sites) > 400
            )
            worker.kill()
    finally:
        said = [finish(worker) for worker in workers]
    assert [worker.returncode for worker in workers] == [-9, -9, *[0] * 6], said
    urls = [record["_url"] for record in exported(job["state"])]
    assert len(urls) == len(set(urls)) == 600
    assert fetched(sites) <= 600 + 2 * 4


def test_workers_share_one_budget(serve, tmp_path, postgres):
    sites = serve_hosts(serve, tree(200), 4, latency=0.3)
    job = {"start": " ".join(f"{s.url}/0" for s in sites), "state": postgres.new_database()}
    job |= {"budget": 90, "settings": {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}}
    workers = [start_crawl(**job, feed=tmp_path / f"{n}.jsonl") for n in range(2)]
    said = [finish(worker) for worker in workers]
    assert fetched(sites) == len(exported(job["state"])) == 90, said


def test_a_dead_workers_held_pages_pass_to_another(serve, tmp_path, postgres):
    pages, places = hotel_site(12)
    site, state = serve(pages, latency=0.3), postgres.new_database()
    job = {"start": site.url, "state": state, "tagger": "places-zh"}
    first = start_crawl(**job, settings={"CONCURRENT_REQUESTS": 1}, feed=tmp_path / "1.jsonl")
    try:
        wait_for(lambda: len(site.fetched) > 4)
    finally:
        first.kill()
        finish(first)
    crawl(**job, feed=tmp_path / "2.jsonl")
    assert sorted((r["name"], r["address"]) for r in exported(state)) == sorted(places.values())


def test_a_database_that_restarts_is_waited_for(serve, feed):
    sites = serve_hosts(serve, tree(40), 2, latency=0.2)
    with Postgres() as server:
        state = server.new_database()
        worker = start_crawl(start=" ".join(f"{s.url}/0" for s in sites), state=state, feed=feed)
        try:
            wait_for(lambda: fetched(sites) > 15)
            server.stop()
            time.sleep(1)
            server.start()
        finally:
            said = finish(worker)
        assert (worker.returncode, PASSWORD in said, "Waiting" in said) == (0, False, True), said
        assert by_url(exported(state)) == by_url(read_lines(feed))
    assert len(read_lines(feed)) == fetched(sites) == 80


def test_an_unreachable_database_is_one_plain_error(serve, feed, postgres):
    site = serve(tree(1))
    closed = f"postgresql://crawler:{PASSWORD}@127.0.0.1:{free_port()}/crawl"
    for state in (closed, postgres.new_database().replace(PASSWORD, f"{PASSWORD}8")):
        said = crawl(start=f"{site.url}/0", state=state, feed=feed, status=1)
        assert (said.count("\n"), "cannot use the database" in said) == (1, True)
        assert PASSWORD not in said + feed.with_name("out.jsonl.summary.json").read_text()
    assert site.hits == []
