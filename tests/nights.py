"""A shop that changes each night, and has bad ones, while its crawl is killed at random."""

import random
import time
from collections import Counter
from hashlib import sha1
from itertools import count

from tests.forking import Forked
from tests.support import Site, crawl_words, read_lines
from wiescrapy import Wrapper

ITEMS_A_PAGE = 6
CAPTCHA = "<title>One moment</title><p>Solve the captcha to go on."
LOGIN = "<title>Members</title><form><input name=user><input type=password></form>"
BAD_NIGHTS = {
    "redesign": lambda html: html.replace("<h1", "<hr").partition("<main>")[0] + "<p>Soon!" * 9,
    "captcha": lambda html: CAPTCHA,
    "login": lambda html: LOGIN,
    "outage": lambda html: (503, {}, ""),
}


def frame(content):
    return f"<html><title>Teas</title><nav><a href=/>Home</a></nav><main>{content}</main></html>"


def item_page(title, price):
    return frame(f"<h1>{title}</h1><dl><dt>Price</dt><dd class=price>{price}</dd></dl>")


def list_page(items, onward=None):
    cards = "".join(
        f'<li class=card><h2><a href="/tea/{title[4:]}">{title}</a></h2><p class=price>{price}</p>'
        for title, price in items
    )
    return frame(
        f"<ul class=teas>{cards}</ul>" + f'<a rel=next href="{onward}">Next</a>' * bool(onward)
    )


def make_pages(stock):
    items = sorted(stock.items(), reverse=True)  # new ones push the others on to later pages
    pages = {f"/tea/{title[4:]}": item_page(title, price) for title, price in items}
    for number, first in enumerate(range(0, len(items), ITEMS_A_PAGE), 1):
        onward = f"/teas/{number + 1}" * (first + ITEMS_A_PAGE < len(items))
        pages[f"/teas/{number}"] = list_page(items[first : first + ITEMS_A_PAGE], onward)
    return {"/": frame('<a href="/teas/1">Teas</a>'), **pages}


def learn(kind, path):
    items = [(f"Tea {n:04}", f"£{n + 3}.50") for n in (1, 22, 333, 48, 5, 76)]
    records = [{"title": title, "price": price} for title, price in items]
    examples = [(item_page(*item), [record]) for item, record in zip(items, records, strict=True)]
    Wrapper.learn(examples[:3] if kind == "detail" else [(list_page(items), records)]).save(path)
    return path


def with_etag(html):
    tag = f'"{sha1(html.encode()).hexdigest()}"'
    return lambda request: (
        (304, {}, "") if request.headers["If-None-Match"] == tag else (200, {"ETag": tag}, html)
    )


def simulate(folder, nights, seed, kind="detail", state=None):
    """Replay the feeds of changes each night, and assert that they tell the truth."""
    draw, numbers, seen = random.Random(seed), count(100), Counter()
    stock = {f"Tea {next(numbers):04}": "£9.50" for _ in range(20)}
    replayed, consumed, seconds = {}, set(), 1.0
    job = {"wrapper": learn(kind, folder / "teas.wrapper"), "state": state or folder / "state"}
    job |= {"changes": "all", "key": "title", "feed": folder / "teas-%(time)s.jsonl"}
    with Site({}) as site:
        words = crawl_words(start=site.url, settings={"RETRY_TIMES": 0}, **job)
        for night in range(nights):
            for title in draw.sample(sorted(stock), draw.randint(0, 3 if len(stock) > 18 else 1)):
                del stock[title]
            for title in draw.sample(sorted(stock), draw.randint(0, 3)):
                stock[title] = f"£{draw.randint(5, 9)}.50"
            stock |= {f"Tea {next(numbers):04}": "£9.50" for _ in range(draw.randint(0, 2))}
            mood = (
                draw.choice(["good", "good", "good", "patchy", "patchy", "bad"])
                if night
                else "good"
            )
            pages = {path: with_etag(html) for path, html in make_pages(stock).items()}
            if mood == "patchy":
                for path in draw.sample(sorted(pages.keys() - {"/"}), 3):
                    pages[path] = draw.choice([(500, {}, ""), CAPTCHA])
            if mood == "bad":
                spoil = BAD_NIGHTS[draw.choice(sorted(BAD_NIGHTS))]
                pages |= {
                    path: spoil(html) for path, html in make_pages(stock).items() if path != "/"
                }
            site.pages = pages
            while True:
                began, process = time.monotonic(), Forked(words)
                if draw.random() < 0.4:
                    # Start-up and closing take a third of the time each.
                    time.sleep(draw.random() * seconds)
                    process.kill()
                said = process.communicate(150)[1]
                assert "Traceback" not in said, said
                if process.returncode >= 0:
                    break
                seen["kills"] += 1
            seconds = seconds if "Resuming" in said else time.monotonic() - began
            assert process.returncode == {"good": 0, "bad": 1}.get(mood, process.returncode), said
            for feed in sorted(set(folder.glob("teas-*.jsonl")) - consumed):
                consumed.add(feed)
                for record in read_lines(feed):
                    _replay(record, replayed, stock, f"night {night}: {record}")
                    seen[record["_change"]] += 1
            assert mood != "good" or replayed == stock, f"night {night}: {said}"
            seen[f"{mood} nights"] += 1
    return seen


def _replay(record, replayed, stock, where):
    title, change = record["title"], record["_change"]
    assert (title in replayed, title in stock) == (change != "new", change != "gone"), where
    if change == "changed":
        assert record["_was"] == {"price": replayed[title]}, where
    if change == "gone":
        del replayed[title]
    else:
        replayed[title] = record["price"]
