import json
import os
import signal
import sqlite3
import threading

import openpyxl
import pyarrow.parquet
import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer

from tests.support import ROOT, crawl, crawl_words, page, read_lines, run, stop_after, titles, tree
from wiescrapy.feeds import databases, read_feed, write_feed
from wiescrapy.records import flatten

TYPED = [
    {"id": 1234567890123456789, "price": {"amount": 4.5, "currency": "GBP"}, "tags": ["a"]},
    {"id": 2, "price": {"amount": 7, "currency": None}, "Id": 'x"; DROP TABLE records', "odd": 1},
    {"id": 3, "odd": "one \ud800"},
]


def written(path, records):
    with path.open("wb") as file:
        write_feed(file, path.suffix[1:], records)
    return path


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
@pytest.mark.parametrize("name", ["out.xlsx", "out.jsonl"])
def test_a_rerun_that_is_cut_off_leaves_the_earlier_feed(serve, tmp_path, name, how):
    site, feed = serve(tree(80)), tmp_path / name
    crawl(start=f"{site.url}/0", budget=3, feed=feed)
    feed.chmod(0o600)
    earlier, site.latency = feed.read_bytes(), 0.2
    said, _ = stop_after(site, 7, how, start=f"{site.url}/0", feed=feed)
    assert feed.read_bytes() == earlier
    assert (how == signal.SIGINT) == (f"records are in {feed}.partial" in said)
    site.latency = 0
    crawl(start=f"{site.url}/0", budget=5, feed=feed)
    assert (len(read_feed(feed)), feed.stat().st_mode & 0o777) == (5, 0o600)
    assert not list(tmp_path.glob("*.partial"))


def test_a_run_has_one_file_however_its_name_is_filled_in(serve, tmp_path):
    site = serve(tree(60), latency=0.2)
    job = {"start": f"{site.url}/0", "topic": "page", "threshold": 0, "state": tmp_path / "s"}
    job["feed"] = tmp_path / "%(topic)s-%(time)s.jsonl"
    stop_after(site, 7, signal.SIGINT, 1.0, **job)
    site.latency = 0
    crawl(**job)
    (feed,) = tmp_path.glob("page-*.jsonl")
    assert titles(feed) == sorted(f"Page {n}" for n in range(60))
    assert "names 'nothing'" in crawl(**{**job, "feed": tmp_path / "%(nothing)s.csv"}, status=2)


@pytest.fixture
def ftp(tmp_path):
    (folder := tmp_path / "remote").mkdir()
    users = DummyAuthorizer()
    users.add_user("me", "hush", str(folder), perm="elamw")
    server = FTPServer(("127.0.0.1", 0), type("Handler", (FTPHandler,), {"authorizer": users}))
    stopping = threading.Event()

    def serve():
        while not stopping.is_set():
            server.serve_forever(timeout=0.02, blocking=False, handle_exit=False)
        server.close_all()

    (thread := threading.Thread(target=serve)).start()
    yield f"ftp://me:hush@127.0.0.1:{server.address[1]}", folder
    stopping.set()
    thread.join()


def test_a_remote_feed_that_is_added_to_gets_each_record_once(serve, ftp, tmp_path):
    site, (url, folder) = serve(tree(60), latency=0.2), ftp
    feeds = json.dumps({f"{url}/out.jsonl": {"format": "jsonl", "overwrite": False}})
    job = {"start": f"{site.url}/0", "state": tmp_path / "s", "settings": {"FEEDS": feeds}}
    stop_after(site, 7, signal.SIGINT, **job)
    site.latency = 0
    for budget in (30, 99):
        assert "hush" not in crawl(**job, budget=budget)
    assert titles(folder / "out.jsonl") == sorted(f"Page {n}" for n in range(60))


def test_export_keeps_the_file_that_it_replaces_or_adds_to_it(serve, tmp_path):
    state = tmp_path / "s"
    crawl(start=serve({"/": page("Home")}).url, state=state)
    for name, earlier in {"a.jsonl": '{"title": "Old"}', "a.csv": "title,note\nOld,mine\n"}.items():
        (feed := tmp_path / name).write_text(earlier)
        assert run("export", state, "-o", feed, "--append").returncode == 0
        assert [record["title"] for record in read_feed(feed)] == ["Old", "Home"]
        both = feed.read_bytes()
        assert f"{feed}.bak" in run("export", state, "-o", feed).stdout
        assert (len(read_feed(feed)), (tmp_path / f"{name}.bak").read_bytes()) == (1, both)


def test_sqlite_and_parquet_keep_types(tmp_path):
    with sqlite3.connect(written(tmp_path / "a.sqlite", TYPED)) as database:
        rows = database.execute("SELECT id, json_extract(price, '$.amount'), Id_ FROM records")
        assert rows.fetchmany(2) == [(TYPED[0]["id"], 4.5, None), (2, 7, TYPED[1]["Id"])]
    table = pyarrow.parquet.read_table(written(tmp_path / "a.parquet", TYPED)).to_pydict()
    assert table["id"] == [record["id"] for record in TYPED]
    assert (table["price"][0], table["tags"][0]) == (TYPED[0]["price"], ["a"])
    assert table["odd"] == [None, "1", "one \ufffd"]
    for name in ("a.sqlite", "a.parquet"):
        assert read_feed(tmp_path / name)[0] == TYPED[0]
        assert read_feed(written(tmp_path / f"empty-{name}", [])) == []


@pytest.mark.parametrize("rows_a_group", [1, 10])
@pytest.mark.parametrize(
    "values",
    [
        [[1.5, False]],
        [1.5, True],
        [{"a": 1.5}, {"a": True}],
        [2**60 + 1, 1.5],
        [[2**60 + 1], [0.5]],
        [2**63, -1],
        [{"id": 10**30}],
        [["a"], "bc"],
    ],
)
def test_parquet_gives_as_text_what_no_type_holds(tmp_path, monkeypatch, values, rows_a_group):
    monkeypatch.setattr(databases, "_ROWS_A_GROUP", rows_a_group)
    path = written(tmp_path / "a.parquet", [{"odd": value, "plain": [1, 2.5]} for value in values])
    assert pyarrow.parquet.read_table(path).to_pydict() == {
        "odd": [value if isinstance(value, str) else json.dumps(value) for value in values],
        "plain": [[1, 2.5]] * len(values),
    }


def test_without_the_parquet_extra_no_request_is_made(serve, tmp_path):
    (tmp_path / "pyarrow.py").write_text("raise ModuleNotFoundError(name='pyarrow')")
    core = {"env": {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}}
    site, parquet = serve(tree(3)), tmp_path / "out.parquet"
    for words in (crawl_words(start=site.url, feed=parquet), ["export", tmp_path, "-O", parquet]):
        done = run(*words, **core)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert "pip install '.[parquet]'" in done.stderr
    assert not site.hits and not parquet.exists()


def test_xlsx_keeps_long_integers_and_counts_length_as_excel_does(tmp_path):
    records = [{"_url": "a", "id": 1234567890123456789, "text": "a" + "😀" * 20_000}]
    row = openpyxl.load_workbook(written(tmp_path / "a.xlsx", records)).active[2]
    assert row[1].value == "1234567890123456789"
    assert max(len(cell.value.encode("utf-16-le")) // 2 for cell in row) <= 32_767
    assert read_feed(tmp_path / "a.xlsx")[0]["text"] == records[0]["text"]


def test_flatten_gives_nested_values_columns_and_loses_none(serve, tmp_path, feed):
    assert flatten({"a": {"b": {"c": 1}, "d": [{"e": 2}]}, "f": {}}) == {
        "a.b.c": 1,
        "a.d": [{"e": 2}],
        "f": {},
    }
    assert flatten({"a": {"b": 1}, "a.b": 2}) == {"a": {"b": 1}, "a.b": 2}
    from wiescrapy import Wrapper

    html, wrapper = "<h1>{}</h1><p>Price: <b>{}</b></p>", tmp_path / "w.wrapper"
    examples = [(html.format("Emma", "£4"), [{"title": "Emma", "price": "£4"}])]
    Wrapper.learn(examples, types={"price": "price"}).save(wrapper)
    job = {"start": serve({"/": html.format("Kim", "£12")}).url, "wrapper": wrapper}
    feeds = {
        str(tmp_path / f"out.{kind}"): {"format": kind} for kind in ("csv", "sqlite", "parquet")
    }
    crawl(**job, flatten="true", settings={"FEEDS": json.dumps(feeds)})
    assert [float(read_feed(path)[0]["price.amount"]) for path in feeds] == [12] * 3
    crawl(**job, feed=feed)
    assert read_lines(feed)[0]["price"]["amount"] == 12
