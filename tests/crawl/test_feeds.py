import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy import Spider
from scrapy.settings import Settings

from tests.support import crawl, page
from wiescrapy.errors import InputError
from wiescrapy.feeds import plan, read_feed, write_feed
from wiescrapy.inputs.tables import decode_cell, encode_cell, read_table
from wiescrapy.store import Store

RECORDS = [
    {"_url": "a", "title": "=1+1"},
    {"_url": "b", "title": "北京 & <Zürich>", "tags": ["x,y", "z"], "2nd price (€)": "-5"},
    {"_url": "c", "title": '["no list"]', "parts": [{"name": "@cmd"}], "text": "long" * 20_000},
    {"_url": "d", "title": "'+quoted"},
]


def written(tmp_path, kind):
    path = tmp_path / f"feed.{kind}"
    with path.open("wb") as file:
        write_feed(file, kind, RECORDS)
    return path


@pytest.mark.parametrize("kind", ["jsonl", "json", "xml", "csv", "xlsx"])
def test_every_format_gives_back_every_field(tmp_path, kind):
    path = written(tmp_path, kind)
    assert read_feed(path) == RECORDS
    assert kind == "xlsx" or "北京" in path.read_text(encoding="utf-8")


def test_no_cell_is_a_formula(tmp_path):
    assert written(tmp_path, "csv").read_text().splitlines()[1].startswith("a,'=1+1,")
    cell = openpyxl.load_workbook(written(tmp_path, "xlsx")).active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@settings(max_examples=300, derandomize=True)
@given(st.text("'=+-@[]{}\"1a \t,") | st.lists(st.text(max_size=3)))
def test_a_cell_reads_back_as_what_was_written(value):
    cell = encode_cell(value)
    assert decode_cell(cell) == value
    assert not cell.lstrip().startswith(("=", "+", "@", "-a"))


def test_a_crawl_writes_all_formats_and_appends_under_one_header(serve, tmp_path):
    site = serve({"/": page("-cmd\x01 北京")})
    feeds = {str(tmp_path / f"out.{kind}"): {"format": kind} for kind in ("json", "xml", "xlsx")}
    crawl(start=site.url, settings={"FEEDS": str(feeds).replace("'", '"')})
    assert [read_feed(path)[0]["title"][-2:] for path in feeds] == ["北京"] * 3
    for _ in range(2):
        crawl(start=site.url, feed=tmp_path / "out.csv", mode="-o")
    rows = list(csv.reader(io.StringIO((tmp_path / "out.csv").read_text())))
    assert [row[2][:5] for row in rows] == ["title", "'-cmd", "'-cmd"]


def test_adding_new_columns_to_a_csv_file_widens_its_one_header(serve, tmp_path):
    items = [{"id": n, "name": f"Tea {n}", "price": n + 0.5} for n in range(3)]
    site = serve({"/": (200, {"Content-Type": "application/json"}, json.dumps(items))})
    earlier = {"a.csv": '\ufeffname,note\r\nOld,"two\nlines"', "b.csv": "note|name\nmine|Old\n"}
    for name, text in {**earlier, "c.jsonl": '{"name": "Old"}'}.items():
        (tmp_path / name).write_bytes(text.encode())
    feeds = {
        str(tmp_path / "a.csv"): {"format": "csv"},
        str(tmp_path / "b.csv"): {"format": "csv", "item_export_kwargs": {"delimiter": "|"}},
        str(tmp_path / "c.jsonl"): {"format": "jsonl"},
    }
    job = {"start": site.url, "extract": "auto", "state": tmp_path / "s"}
    for more in ({}, {"retry": True}):  # the second cuts the files back, and adds the run again
        crawl(**job, **more, settings={"FEEDS": json.dumps(feeds)})
        for name, delimiter, note in (("a.csv", ",", "two\nlines"), ("b.csv", "|", "mine")):
            with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.DictReader(file, delimiter=delimiter))
            assert [(row["name"], row["note"], row["id"]) for row in rows] == [
                ("Old", note, ""),
                *((f"Tea {n}", "", str(n)) for n in range(3)),
            ]
        assert len(read_feed(tmp_path / "c.jsonl")) == 4


@pytest.mark.parametrize(
    ("earlier", "options", "cause"),
    [
        (b"name;price\r\nOld;1,50\r\n", {}, "does not begin with a header"),
        (b"My teas\r\nname,price\r\n", {}, "does not begin with a header"),
        ("name,price\r\n".encode("utf-16"), {}, "does not begin with a header"),
        (b"name\r\n", {"fields": {"title": "Title"}}, "no column for Title"),
        (
            b"x",
            {"postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]},
            "second header",
        ),
        (None, {"overwrite": False}, "second header"),
    ],
)
def test_a_csv_file_that_cannot_keep_one_header_is_refused(tmp_path, earlier, options, cause):
    (path := tmp_path / "a.csv").write_bytes(earlier or b"")
    uri = str(path) if earlier else "ftp://127.0.0.1/a.csv"
    settings = Settings({"FEEDS": {uri: {"format": "csv", **options}}})
    with Store.open(None) as store, pytest.raises(InputError, match=cause):
        plan.prepare_appending(plan.list_feeds(settings, Spider("a")), store, None)
    assert path.read_bytes() == (earlier or b"")


@pytest.mark.parametrize(
    "data",
    [
        b'page,price\na.html,"1,50"\n',
        "\ufeffMy list;\r\n;\r\n Page ;price;\r\n\r\na.html;1,50;\r\n".encode(),
        "sep=\t\nPAGE\tprice\na.html\t1,50".encode("utf-16"),
    ],
)
def test_tables_are_read_as_people_save_them(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    ((_, cells),) = read_table(tmp_path / "t.csv", ["page"])
    assert cells == {"page": "a.html", "price": "1,50"}


def test_a_row_with_too_many_cells_is_named(tmp_path):
    (tmp_path / "t.csv").write_text("page,price\na.html,1\nb.html,9,970\n")
    with pytest.raises(InputError, match=r"t\.csv:3: '970' is in column 3"):
        read_table(tmp_path / "t.csv", ["page"])


def test_a_json_feed_reads_in_either_form_and_a_fault_names_its_line(tmp_path):
    path = tmp_path / "feed.jsonl"
    for text in ('{"a": "1"}\r{"a": "2"}\r', '[{"a": "1"},\n{"a": "2"}]'):
        path.write_bytes(text.encode())
        assert read_feed(path) == [{"a": "1"}, {"a": "2"}]
    path.write_text('{"a": "1"}\n{"a": "2"}\n{"a": \n')
    with pytest.raises(InputError, match="line 4"):
        read_feed(path)
