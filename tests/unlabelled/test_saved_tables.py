"""A table that was found with no labels is saved as it is, and then serves as any wrapper does."""

import json
import pickle

import pytest

from examples import shop
from tests.support import run
from wiescrapy import Page, Wrapper
from wiescrapy.teaching import TemplateStream
from wiescrapy.unlabelled import UnlabelledTeacher
from wiescrapy.wrapper.explanation import explain
from wiescrapy.wrapper.repair import repair

SHOP = shop.make_pages()
BOOKS = [book.path for book in shop.make_books()]
SHELVES = [path for path in SHOP if path.startswith("/shelf/")]


def page(path):
    return Page(SHOP[path], f"http://shop.test{path}")


def reply(start):
    items = [{"id": n, "geo": {"lat": n / 2}} for n in range(start, start + 5)]
    items[-1] |= {f"late_{start}": [True]}
    return Page(json.dumps({"items": items}), f"http://shop.test/api?from={start}")


def story(number):
    text = "".join(f"<p>{f'The wren sang song {number}{n} at dawn. ' * 9}</p>" for n in range(6))
    return Page(f"<article><h1>Wren {number}</h1>{text}</article>", f"http://shop.test/{number}")


def found(pages, kind="auto", fields=None):
    """Return the stream that has read the pages, and its one wrapper as a file gives it."""
    stream = TemplateStream(UnlabelledTeacher(kind, fields), pages.__getitem__)
    for number, each in enumerate(pages):
        stream.add(number, each)
    list(stream.drain())
    (wrapper,) = stream.wrappers().values()
    assert stream.shortcomings() == []
    return stream, Wrapper.from_bytes(wrapper.to_bytes())


@pytest.mark.parametrize(
    ("pages", "kind", "fields"),
    [
        (list(map(page, SHELVES[:6])), "auto", None),
        (list(map(page, SHELVES[:6])), "list", "name=title price:text"),
        (list(map(page, BOOKS[::25])), "auto", None),
        (list(map(page, BOOKS[::25])), "detail", None),
        (list(map(reply, range(0, 30, 5))), "auto", None),
        (list(map(story, range(6))), "article", None),
    ],
)
def test_it_gives_the_rows_that_the_crawl_would(pages, kind, fields):
    stream, wrapper = found(pages[:3], kind, fields)
    for each in pages:
        assert wrapper.extract(each) == stream.read(each) != []
    assert pickle.loads(pickle.dumps(wrapper)).extract(pages[-1]) == stream.read(pages[-1])


def test_one_page_of_a_list_is_enough_and_other_kinds_of_page_give_nothing():
    _, wrapper = found([page(SHELVES[0])])
    assert wrapper.reads_lists
    assert len(wrapper.extract(page(SHELVES[1]))) == 10
    assert [wrapper.extract(each) for each in (page(BOOKS[0]), story(1), reply(0))] == [[]] * 3
    assert found([reply(0)])[1].extract('{"items": [{"menu": "Home"}, {"menu": "Help"}]}') == []


def test_its_columns_do_not_depend_on_the_pages_before():
    def cards(extra=""):
        card = "<li><h3>Book {0} of birds</h3><p class=price>£{0}.50</p>{1}</li>"
        return Page(f"<ul>{''.join(card.format(n, extra.format(n)) for n in range(8))}</ul>")

    _, wrapper = found([cards()])
    before = wrapper.extract(cards())
    assert before[1] == {"title": "Book 1 of birds", "price": 1.5, "currency": "£"}
    assert wrapper.extract(cards("<p>Pages: {}0</p>")) == before == wrapper.extract(cards())


def test_it_is_explained_repaired_and_learned_again(tmp_path):
    _, wrapper = found(list(map(page, SHELVES[:2])), fields="title price")
    shelf, rows = page(SHELVES[1]), wrapper.extract(page(SHELVES[1]))
    lines = list(explain(wrapper, shelf))
    assert lines[0].startswith("The page fits")
    (selector,) = (line.split("'  ")[1] for line in lines if repr(rows[3]["title"]) in line)
    assert shelf.selector.css(selector).xpath("string()").get().strip() == rows[3]["title"]

    wrapper.save(tmp_path / "table.wrapper")
    done = run("learn", tmp_path / "table.wrapper", "-o", tmp_path / "learned.wrapper")
    assert done.returncode == 0, done.stderr
    assert Wrapper.load(tmp_path / "learned.wrapper").extract(shelf) == rows

    cells = "".join(f"<tr><td>{row['title']}<td>£{row['price']:.2f}" for row in rows)
    redesigned = Page(f"<table>{cells}</table>", shelf.url)
    assert wrapper.extract(redesigned) == []
    assert repair(wrapper, rows, [redesigned]).wrapper.extract(redesigned) == rows
