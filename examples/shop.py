"""Harbour Books, an invented shop. `python -m examples.shop` serves it on loopback."""

from __future__ import annotations

import argparse
import json
import random
from dataclasses import dataclass
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from urllib.parse import parse_qs, urlsplit

SHELVES = {
    "cooking": (
        ["Soups", "Breads", "Pies", "Pickles", "Stews", "Cakes"],
        "Recipes for {0} from the kitchen, with the flour, butter and oven times a cook needs.",
    ),
    "sailing": (
        ["Ketches", "Dinghies", "Schooners", "Sloops", "Yawls", "Cutters"],
        "How to rig, steer and moor {0}, with notes on sails, tides and harbours for any crew.",
    ),
    "birds": (
        ["Owls", "Wrens", "Gulls", "Herons", "Finches", "Falcons"],
        "A bird guide to {0}: each bird species with its plumage, song and nest, for watchers.",
    ),
    "railways": (
        ["Locomotives", "Viaducts", "Tramways", "Stations", "Tunnels", "Signals"],
        "The story of {0} in the age of steam, with track plans, timetables and railway maps.",
    ),
    "gardening": (
        ["Roses", "Ferns", "Orchards", "Hedges", "Tulips", "Herbs"],
        "Growing {0} in any soil, from sowing and pruning to compost and the winter garden.",
    ),
}
REGIONS = ["the North", "the Coast", "the Lowlands", "the Islands"]
PUBLISHERS = ["Tidewater Press", "Lantern & Quill", "Old Pier Editions", "Saltmarsh House"]
FORMATS = ["Hardback", "Paperback", "E-book"]
BOOKS_A_PAGE = 10

STYLE = """
body { font: 16px/1.5 Georgia, serif; margin: 0; color: #263238; background: #fdfbf7 }
nav { background: #17425c; padding: 14px 32px } nav a { color: #fff; margin-right: 20px }
main { padding: 8px 32px 24px } footer { padding: 16px 32px; color: #78909c }
h1 { font-weight: normal } a { color: #17608a; text-decoration: none }
.books { display: grid; grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); gap: 16px;
  padding: 0; list-style: none }
.books li { background: #fff; border: 1px solid #e3ddd0; border-radius: 6px; padding: 14px }
.books h2 { font-size: 17px; margin: 0 0 6px } .books p { margin: 2px 0 }
.price { color: #a3401d; font-size: 18px } th { text-align: left; padding-right: 24px }
"""


@dataclass
class Book:
    path: str
    shelf: str
    blurb: str
    record: dict[str, str | list[str]]


def make_books() -> list[Book]:
    draw = random.Random(1)
    books = []
    for shelf, (subjects, blurb) in SHELVES.items():
        for region, subject in product(REGIONS, subjects):
            title = f"{subject} of {region}"
            record: dict[str, str | list[str]] = {
                "title": title,
                "publisher": draw.choice(PUBLISHERS),
                "price": f"£{draw.randint(6, 48)}.{draw.choice(['00', '50', '95', '99'])}",
                "formats": draw.sample(FORMATS, draw.randint(1, 3)),
            }
            path = f"/book/{title.lower().replace(' ', '-')}"
            books.append(Book(path, shelf, blurb.format(subject.lower()), record))
    return books


def _frame(title: str, content: str) -> str:
    shelves = "".join(f'<a href="/shelf/{shelf}/1">{shelf.title()}</a>' for shelf in SHELVES)
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title} | Harbour Books'
        f'</title><style>{STYLE}</style></head><body><nav><a href="/">Harbour Books</a>{shelves}'
        f"</nav><main>{content}</main><footer>Open every day but Sunday.</footer></body></html>"
    )


def _book_page(book: Book) -> str:
    record = book.record
    formats = "".join(f"<li>{name}</li>" for name in record["formats"])
    return _frame(
        str(record["title"]),
        f'<article><h1>{record["title"]}</h1><p class="price">{record["price"]}</p>'
        f"<p>{book.blurb}</p><table><tr><th>Publisher</th>"
        f"<td>{escape(str(record['publisher']))}</td></tr><tr><th>Shelf</th><td>{book.shelf}</td>"
        f'</tr></table><h2>Available as</h2><ul class="formats">{formats}</ul></article>',
    )


def _shelf_page(shelf: str, number: int, books: list[Book], more: bool) -> str:
    cards = "".join(
        f'<li><h2><a href="{book.path}">{book.record["title"]}</a></h2>'
        f'<p class="publisher">{escape(str(book.record["publisher"]))}</p>'
        f'<p class="price">{book.record["price"]}</p></li>'
        for book in books
    )
    onward = f'<a rel="next" href="/shelf/{shelf}/{number + 1}">Next</a>' * more
    return _frame(shelf.title(), f'<h1>{shelf.title()}</h1><ul class="books">{cards}</ul>{onward}')


def make_pages() -> dict[str, str]:
    books = make_books()
    pages = {book.path: _book_page(book) for book in books}
    pages["/"] = _frame("Welcome", "<h1>Welcome</h1><p>New and used books by the quay.</p>")
    for shelf in SHELVES:
        shelved = [book for book in books if book.shelf == shelf]
        for number, first in enumerate(range(0, len(shelved), BOOKS_A_PAGE), 1):
            last = first + BOOKS_A_PAGE
            content = _shelf_page(shelf, number, shelved[first:last], last < len(shelved))
            pages[f"/shelf/{shelf}/{number}"] = content
    return pages


def search_page(url: str) -> str:
    """Return the form, with the books that its query finds."""
    word = parse_qs(urlsplit(url).query).get("word", [""])[0].lower()
    found = [book for book in make_books() if word and word in str(book.record["title"]).lower()]
    form = '<form><label>Word <input name="word"></label> <button>Search</button></form>'
    nothing = "<p>No results.</p>" * bool(word and not found)
    return _shelf_page("search", 1, found, False).replace("</h1>", f"</h1>{form}{nothing}")


def new_page() -> str:
    """Return a list that a script writes."""
    shelf = _shelf_page("new", 1, make_books()[:5], False)
    body = json.dumps(shelf[shelf.index("<body") :]).replace("</", "<\\/")
    return f"<title>New books</title><body><script>document.body.innerHTML = {body}</script>"


def make_server(port: int = 0) -> ThreadingHTTPServer:
    pages = make_pages() | {"/new": new_page()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            is_search = urlsplit(self.path).path == "/search"
            page = search_page(self.path) if is_search else pages.get(self.path)
            self.send_response(200 if page else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write((page or "No such page.").encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000)
    server = make_server(parser.parse_args().port)
    print(f"Harbour Books is at http://127.0.0.1:{server.server_port}/", flush=True)
    server.serve_forever()
