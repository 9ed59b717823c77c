"""JSON is given as it is."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wiescrapy import Page
from wiescrapy.unlabelled import UnlabelledTeacher, find_records

BIRDS = [{"name": "Wren", "eggs": 6}, {"name": "Owl", "eggs": 4}, {"name": "Tit", "eggs": 9}]
ROWS = [list(bird.values()) for bird in BIRDS]


def test_keys_paths_and_types_are_kept():
    wide = {f"k{n}": n * 0.5 for n in range(60)}
    place = {"_id": "a1", "geo": {"lat": 51.50722, "lon": -0.1275}, "isOpen": True, "zip": "01234"}
    place |= {"tags": ["a", "b"], "closed": None, **wide}
    first, _ = find_records(json.dumps({"total": 2, "data": [place, place | {"_id": "a2"}]}))
    assert first == {
        "_id": "a1",
        "geo.lat": 51.50722,
        "geo.lon": -0.1275,
        "isOpen": True,
        "zip": "01234",
        "tags": ["a", "b"],
        "closed": None,
        **wide,
    }


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(BIRDS),
        json.dumps({"columns": ["name", "eggs"], "rows": ROWS, "next": None}),
        json.dumps({"fields": [{"name": "name"}, {"name": "eggs"}], "data": ROWS}),
        json.dumps([["name", "eggs"], *ROWS]),
        json.dumps({"name": ["Wren", "Owl", "Tit"], "eggs": [6, 4, 9]}),
        json.dumps({"links": [{"rel": "self", "href": "/"}] * 4, "result": {"birds": BIRDS}}),
        f"/**/ jQuery_12.cb({json.dumps({'birds': BIRDS})});\n",
        f")]}}',\n{json.dumps(BIRDS)}",
        f"<div id=app></div><script>top.STATE = {json.dumps({'all': {'birds': BIRDS}})}</script>",
    ],
)
def test_the_ways_to_write_a_list(text):
    assert find_records(text) == BIRDS


def test_one_object_is_one_record():
    nest = {"id": 7, "name": "Hedge", "height": 1.5, "birds": BIRDS}
    assert find_records(json.dumps(nest)) == [nest]
    assert find_records(json.dumps({"status": "ok", "nest": nest})) == [nest]
    assert find_records(json.dumps(nest), choice=2) == BIRDS


@pytest.mark.parametrize("reply", [{"total": 0, "results": []}, {"error": "No such bird"}, []])
def test_an_envelope_is_no_record(reply):
    assert find_records(json.dumps(reply)) == []


def test_a_last_page_with_one_record_or_none():
    reader = UnlabelledTeacher().fit([Page(json.dumps({"birds": BIRDS}))])
    assert reader.read(Page(json.dumps({"birds": BIRDS[:1]}))) == BIRDS[:1]
    assert reader.read(Page(json.dumps({"birds": []}))) == []


def test_fields_take_keys_and_paths():
    posts = [{"id": n, "title": {"rendered": f"Post {n}"}, "author": {"id": "9"}} for n in (1, 2)]
    found = find_records(json.dumps(posts), fields="title id:text by:integer=author.id phone")
    assert found[0] == {"title": "Post 1", "id": "1", "by": 9}


KEYS = st.sampled_from(["id", "name", "data", "columns", "error", "_url", "a.b", "a", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.sampled_from(["", "x", "y"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(VALUES, VALUES)
def test_no_json_makes_a_reader_raise(first, second):
    pages = [
        Page(json.dumps([first] if not isinstance(first, dict) else first)),
        Page(json.dumps(second)),
    ]
    reader = UnlabelledTeacher().fit(pages[:1])
    records = reader.read_member(pages[0]) + (reader.read(pages[1]) or [])
    assert all(record and "_url" not in record for record in records)


def test_what_is_no_number_is_null():
    assert find_records('[{"a": NaN, "b": 1}, {"a": 2, "b": 2}]')[0] == {"a": None, "b": 1}
