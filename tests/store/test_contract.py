"""What both stores promise."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from wiescrapy.errors import InputError, StoreError
from wiescrapy.store import Entry, Fetched, HeldPage, Outcome, PageRecords, PageRow, Sighting, Store
from wiescrapy.store.runs import of_worker

JOB = {"topic": "birds"}
ROOMY = {"a": 99, "b": 99}


@pytest.fixture(params=["sqlite", "postgres"])
def state(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "state")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def store(state):
    with Store.open(state) as store:
        store.fleet.beat()
        store.runs.begin(JOB, None)
        yield store


def entry(name, score=0.0, **more):
    return Entry(name.encode(), name[0], name, score, parent="start", evidence=b"seen", **more)


def leased(store, count=99, room=ROOMY, **more):
    return [lease.url for lease in store.frontier.lease(count, room, **more)]


def fetched(lease, outcome=Outcome.RELEVANT, counted=1, records=(), **more):
    digest = lease.key if outcome is Outcome.RELEVANT else None
    row = PageRow(lease.id, lease.url, outcome, counted=counted, digest=digest, title="nul\0")
    return Fetched(row, lease.host, page_records=PageRecords(len(records), list(records)), **more)


def fetch_one(store, name, **more):
    store.frontier.add([entry(name)])
    (lease,) = store.frontier.lease(1, {})
    store.commit(fetched(lease, **more))
    return lease


def test_the_best_url_comes_first_whatever_its_host(store):
    store.frontier.add([entry("a1", 1), entry("b1", 5), entry("a2", 3), entry("b2", 3)])
    assert [leased(store, 1) for _ in range(5)] == [["b1"], ["a2"], ["b2"], ["a1"], []]


def test_a_host_gives_no_more_than_its_room(store):
    store.frontier.add([entry(f"{host}{n}", n) for host in "abc" for n in range(3)])
    assert leased(store, room={"a": 2, "b": 0}) == ["a2", "c2", "a1"]


def test_priorities_change_while_urls_wait(store):
    store.frontier.add([entry("a1", 3), entry("a2", 2), entry("b1", 1), entry("b2", 9, boost=-50)])
    store.frontier.add([entry("a2", 4)])
    ids = {key: known.id for key, known in store.frontier.look_up([b"b1", b"b2"]).items()}
    store.frontier.rescore({ids[b"b1"]: 10, ids[b"b2"]: 20})
    assert leased(store) == ["b1", "a2", "a1", "b2"]


def test_rescoring_reaches_every_waiting_url_in_bounded_steps(store):
    store.frontier.add([entry(f"a{n}", n) for n in range(100)])
    batches = [store.frontier.due_for_rescoring(20) for _ in range(12)]
    assert max(map(len, batches)) <= 20
    assert len(set().union(*batches)) == 100


def test_the_budget_is_exact_and_counts_only_responses(store):
    store.runs.begin(JOB, 2)
    store.frontier.add([entry(f"a{n}") for n in range(5)])
    first, second = store.frontier.lease(5, ROOMY)
    store.commit(fetched(first))
    store.commit(fetched(second, Outcome.FAILED, counted=0))
    (third,) = store.frontier.lease(5, ROOMY)
    assert store.frontier.has_work()
    store.commit(fetched(third))
    assert not store.frontier.has_work()


def test_the_budget_is_kept_for_a_busy_host_that_could_fill_it(store):
    store.runs.begin(JOB, 2)
    store.frontier.add([entry("a1", 9), entry("a2", 8), entry("b1", 1)])
    assert leased(store, room={"a": 0}, worth_waiting_for={"a"}) == []
    assert leased(store, room={"a": 0}) == ["b1"]


def test_a_commit_counts_once_and_a_fetched_url_is_not_added_again(store):
    lease = fetch_one(store, "a1", records=['{"n": 1}'], links=[entry("a1"), entry("a2")])
    store.commit(fetched(lease, records=['{"n": 1}']))
    assert list(store.results.records()) == [{"n": 1}]
    assert leased(store) == ["a2"]
    assert store.results.has_body(b"a1")


def test_a_redirect_takes_its_target_even_after_a_crash(store):
    store.frontier.add([entry("a1", 3), entry("a2", 2), entry("a3", 1)])
    first, second = store.frontier.lease(2, ROOMY)
    follow = store.frontier.follow_redirect
    assert [follow(lease, b"a3", "a", "a3") for lease in (first, first, second)] == [1, 1, 0]
    assert leased(store) == []


def test_leases_and_held_pages_pass_on_when_a_worker_leaves(state):
    with Store.open(state) as first:
        first.runs.begin(JOB, 5)
        held = fetch_one(first, "a1", held=HeldPage("a1", "<p>北京", {"_url": "a1"}))
        first.frontier.add([entry("a2")])
        assert leased(first) == ["a2"]
        first.fleet.leave()
    with Store.open(state) as second:
        assert second.runs.begin(JOB, 5)
        assert second.fleet.adopt_held() == [held.id]
        assert second.results.held(held.id).html == "<p>北京"
        assert not second.runs.finish()
        for _ in range(2):
            second.results.release(held.id, PageRecords(1, ['{"name": "x"}']))
        assert list(second.results.records()) == [{"name": "x"}]
        assert leased(second) == ["a2"]


def test_an_unfinished_run_resumes_only_as_the_same_job(store):
    fetch_one(store, "a1", links=[entry("a2")])
    with pytest.raises(InputError, match="another topic"):
        store.runs.begin({"topic": "cats"}, None)
    assert store.runs.begin(JOB, 50)


def test_a_finished_run_gives_way_to_a_new_one_that_keeps_what_was_learned(store):
    store.frontier.add([entry("a1")])
    page = fetched(store.frontier.lease(1, {})[0], records=['{"n": 1}'])
    page.page_records.sightings.append(Sighting(b"id", b"digest"))
    store.commit(page)
    store.runs.save({"guide": b"\0learned", "run/drift": b"x"})
    assert store.runs.finish()
    assert not store.runs.begin(JOB, None)
    assert (store.runs.load("guide"), store.runs.load("run/drift")) == (b"\0learned", None)
    assert store.history.last_seen([b"id", b"other"]) == [Sighting(b"id", b"digest")]
    assert (list(store.results.records()), list(store.results.pages())) == ([], [])
    assert list(store.results.records(previous=True)) == [{"n": 1}]


def test_a_larger_budget_continues_a_run_that_spent_its_own(store):
    store.runs.begin(JOB, 1)
    fetch_one(store, "a1", links=[entry("a2")])
    assert store.runs.finish()
    assert store.runs.begin(JOB, 2)
    assert leased(store) == ["a2"]


def test_failed_pages_can_be_retried(store):
    fetch_one(store, "a1")
    fetch_one(store, "a2", outcome=Outcome.FAILED)
    assert store.runs.finish()
    assert store.runs.begin(JOB, 2, retry=True)
    assert leased(store) == ["a2"]


def test_a_newer_format_is_refused(state):
    with Store.open(state) as store:
        store.runs.save({"format": b"99"})
    with pytest.raises(InputError, match="format 99"):
        Store.open(state)


def test_a_database_that_cannot_hold_a_crawl_is_refused_by_name(postgres):
    with pytest.raises(InputError, match="is in LATIN1"):
        Store.open(postgres.new_database("LATIN1"))
    with Store.open(postgres.new_database("SQL_ASCII")) as store:
        store.runs.begin(JOB, None)
        fetch_one(store, "a北京")
        assert [page.url for page in store.results.pages()] == ["a北京"]
    state = postgres.new_database()
    with postgres.pooler("transaction") as port, pytest.raises(InputError, match="PgBouncer"):
        Store.open(state.replace(f":{postgres.port}/", f":{port}/"))
    with postgres.pooler("session") as port:
        Store.open(state.replace(f":{postgres.port}/", f":{port}/")).close()


@pytest.mark.parametrize("mode", ["transaction", "statement", "session"])
def test_a_pooler_that_takes_its_servers_in_turn_is_seen_through(postgres, mode):
    import psycopg

    with postgres.pooler(mode, "server_round_robin = 1") as port:
        state = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")

        def keep_a_server_busy(_):
            with psycopg.connect(state, autocommit=True) as connection:
                connection.execute("SELECT pg_sleep(0.15)")

        for servers in (1, 2, 3):
            with ThreadPoolExecutor(servers) as clients:
                list(clients.map(keep_a_server_busy, range(servers)))
            if mode == "session":
                with Store.open(state) as store:
                    store.runs.begin(JOB, None)
            else:
                with pytest.raises(InputError, match="pool_mode = session"):
                    Store.open(state)


def test_a_corrupt_state_and_an_old_sqlite_are_not_blamed_on_the_disk(tmp_path, monkeypatch):
    with Store.open(str(tmp_path)) as store:
        store.runs.begin(JOB, None)
    data = (file := tmp_path / "crawl.sqlite").read_bytes()
    for damaged in (data[:4096] + b"x" * (len(data) - 4096), data[: len(data) // 2], b"x" * 9999):
        file.write_bytes(damaged)
        with pytest.raises((InputError, StoreError), match="The file is damaged"):
            Store.open(str(tmp_path))
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(InputError, match=r"needs 3\.32 or newer"):
        Store.open(None)


@pytest.fixture
def pair(postgres):
    state = postgres.new_database()
    with Store.open(state) as first, Store.open(state) as second:
        for store in (first, second):
            store.fleet.join()
            store.runs.begin(JOB, 300)
        yield first, second


def test_a_worker_in_mid_commit_holds_up_no_other(pair):
    first, second = pair
    first.frontier.add([entry("a1", 2), entry("b1", 1)])
    (mine,), (theirs,) = (store.frontier.lease(1, {}) for store in pair)

    def commit_both():
        first.commit(fetched(mine, links=[entry("a2"), entry("b2")]))
        second.db.run("SET lock_timeout = '2s'")
        second.commit(fetched(theirs, links=[entry("a3"), entry("b3")]))

    first.db.transact(commit_both, write=True)
    for store in pair:
        store.fleet.beat()
    assert [sorted(leased(store)) for store in pair] == [["a2", "a3"], ["b2", "b3"]]


def test_a_budget_that_is_reserved_in_blocks_is_spent_exactly(pair):
    first, second = pair
    first.frontier.add([entry("a1", 9), *(entry(f"b{n}") for n in range(400))])
    assert leased(first, 1) == ["a1"]
    spent = 1 + len(leased(second, 400, {"b": 400}))
    assert spent < 300
    assert leased(first) == []
    assert spent + len(leased(second, 400, {"b": 400})) == 300


def test_each_worker_has_checkpoints_of_its_own(pair):
    for store, drift in zip(pair, ("price", "title"), strict=True):
        insights = json.dumps({"corrections": [], "drift": [drift]}).encode()
        store.runs.save({of_worker("run/insights", store.fleet.index): insights})
    assert pair[0].runs.insights()["drift"] == ["price", "title"]
