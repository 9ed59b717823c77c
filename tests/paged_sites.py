"""Seeded sites with one list each: in many designs and pagers, sound or spoiled at one page."""

import json
import random
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tests.support import FAST, Site, read_lines, run

HTML_PAGERS = ("next", "numbers", "icon", "rel", "path", "offset", "get form", "post", "postback")
JSON_PAGERS = ("header", "link", "cursor", "page number")
UNNUMBERED = {"post", "postback", "header", "cursor"}
ENDINGS = ("plain", "repeats", "empty for ever", "empty last page", "404", "first page again")
QUIRKS = (
    "none",
    "empty page",
    "one record",
    "one last record",
    "shift",
    "equal rows",
    "side pager",
)
SPOILS = (
    *("captcha", "error", "framed error", "strange error", "503", "403", "robots", "home"),
    *("login", "cut off", "another design", "stale copy", "404"),
)
JSON = {"Content-Type": "application/json"}
_CURSORS = {
    "next_cursor": "cursor",
    "nextPageToken": "pageToken",
    "next_marker": "marker",
    "continuation_token": "continuation_token",
    "pointer": "pointer",
}
_WOODS = ["Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Rowan", "Teak", "Willow"]
_WARES = ["bench", "bowl", "chest", "clock", "lamp", "mirror", "shelf", "stool", "table", "tray"]
_ARROW = '<svg viewBox="0 0 8 8"><path d="M2 0l4 4-4 4"/></svg>'


def framed(content, side=""):
    return (
        "<html><head><title>Woodshop</title></head><body><nav><a href='/'>Home</a> "
        f"<a href='/about'>About</a></nav><main><h1>Furniture</h1>{content}</main>{side}"
        "<footer><p>Open on all days but Monday.</p></footer></body></html>"
    )


@dataclass
class PagedSite:
    """Serves as the pages of a `Site`."""

    pager: str = "next"
    ending: str = "plain"
    quirk: str = "none"
    spoil: str | None = None
    spoiled_page: int = 3
    lasts: bool = False
    """Whether the pages after the spoiled one are spoiled too."""
    states_total: bool = False
    is_table: bool = False
    pages: int = 5
    size: int = 6
    seed: int = 0
    batches: list = field(init=False, repr=False)

    @classmethod
    def draw(cls, seed, spoiled):
        chance = random.Random(seed)
        pager, pages = chance.choice(HTML_PAGERS + JSON_PAGERS), chance.choice([3, 4, 5, 6, 11])
        # Without numbers, no later page can show that a repeat or a 404 was not the list's end.
        endings = [e for e in ENDINGS if not (pager in UNNUMBERED and e == "404")]
        spoils = [s for s in SPOILS if not (pager in UNNUMBERED and s in {"stale copy", "404"})]
        spoils = [s for s in spoils if not (pager.startswith("post") and s == "robots")]
        spoil = chance.choice(spoils) if spoiled else None
        can_be_told_from_the_end = spoil not in {"stale copy", "404"}
        return cls(
            pager,
            chance.choice(endings),
            chance.choice(QUIRKS),
            spoil,
            chance.randint(2, pages - (not can_be_told_from_the_end)),
            can_be_told_from_the_end and chance.random() < 0.5,
            chance.random() < 0.4,
            chance.random() < 0.4,
            pages,
            chance.randint(5, 9),
            seed,
        )

    def __post_init__(self):
        chance = random.Random(self.seed)
        names = chance.sample([f"{wood} {ware}" for wood in _WOODS for ware in _WARES], 100)
        rows = iter([(name, chance.randrange(500, 20_000) / 100) for name in names])
        sizes = [self.size] * self.pages
        if self.quirk in {"empty page", "one record", "one last record"}:
            sizes[-1 if "last" in self.quirk else 1] = int("one" in self.quirk)
        self.batches = [[next(rows) for _ in range(size)] for size in sizes]
        if self.quirk == "equal rows":
            self.batches[1][3] = self.batches[1][2]
        self.names = sorted(name for batch in self.batches for name, _ in batch)
        if self.quirk == "shift":  # two records are added at the top once page 1 has been read
            flat = [row for batch in self.batches for row in batch][self.size - 2 :]
            self.batches[1:] = [flat[n : n + self.size] for n in range(0, len(flat), self.size)]
        self.batches += [[]] * (self.ending == "empty last page")
        self._cursor = chance.choice(sorted(_CURSORS))

    def path(self, number):
        if number == 1 or self.pager.startswith("post"):
            return "/shop"
        return {
            "path": f"/shop/page/{number}",
            "offset": f"/shop?start={(number - 1) * self.size}",
            "header": f"/shop?after={self._token(number)}",
            "cursor": f"/shop?{_CURSORS[self._cursor]}={self._token(number)}",
        }.get(self.pager, f"/shop?page={number}")

    def get(self, path, default):
        if path == "/robots.txt" and self.spoil == "robots":
            return f"User-agent: *\nDisallow: {self.path(self.spoiled_page)}$\n"
        others = {"/": framed("<p>Welcome to our workshop.</p>"), "/login": _LOGIN}
        return self._answer if path.startswith("/shop") else others.get(path, default)

    @staticmethod
    def _token(number):
        return f"k{number * 7919 % 9973:x}z{number * 31 % 7}"

    def _number_asked(self, handler):
        form = dict(parse_qsl(handler.body.decode()))
        if self.pager == "postback" and form.get("__EVENTTARGET") == "grid$next":
            return int(form["__VIEWSTATE"][5:]) + 1
        if self.pager == "post" and form.get("go") == "Next" and form.get("token") == "s3":
            return int(form["at"]) + 1
        query = [pair for pair in parse_qsl(urlsplit(handler.path).query) if pair[0] != "news"]
        path = urlsplit(handler.path).path + "".join(f"?{k}={v}" for k, v in query[:1])
        return next((number for number in range(1, 200) if self.path(number) == path), 1)

    def _answer(self, handler):
        number, last = self._number_asked(handler), len(self.batches)
        is_spoiled = number == self.spoiled_page or (self.lasts and number > self.spoiled_page)
        if self.spoil and is_spoiled:
            return self._spoiled(number)
        if number > last and self.ending in {"404", "first page again"}:
            return (404, {}, "No such page") if self.ending == "404" else _redirect("/shop")
        is_empty = number > last and self.ending != "repeats"
        return self._page(number, [] if is_empty else self.batches[min(number, last) - 1])

    def _spoiled(self, number):
        whole, is_json = self._page(number, self.batches[0]), self.pager in JSON_PAGERS
        if self.spoil == "stale copy":
            return self._page(1, self.batches[0])
        if self.spoil == "cut off":
            return (200, JSON, whole[2][:40]) if is_json else whole[: whole.index("</h1>") + 5]
        if is_json and self.spoil in {"error", "framed error", "another design"}:
            return 200, JSON, json.dumps({"error": {"code": 17, "text": "Quota used up"}})
        prose = "".join(f"<p>{f'We have carved {wood} since 1902. ' * 6}</p>" for wood in _WOODS)
        return {
            "captcha": "<title>One moment</title><h1>Are you a robot?</h1><div class=g-recaptcha>",
            "error": "<title>Woodshop</title><h1>Something went wrong</h1>",
            "framed error": framed("<p>The list could not be loaded. Try again later.</p>"),
            "strange error": "<title>Villa</title><h1>Eitthvað fór úrskeiðis</h1>",
            "home": _redirect("/"),
            "login": _redirect("/login"),
            "another design": framed(prose),
            "robots": whole,
        }.get(self.spoil) or (int(self.spoil), {}, "No")

    def _page(self, number, rows):
        is_endless = self.ending not in {"plain", "empty last page"}
        following = number + 1 if is_endless or number < len(self.batches) else None
        if self.pager in JSON_PAGERS:
            return self._json(number, rows, following)
        links = [f"<a href='/p/{name.replace(' ', '-')}'>{name}</a>" for name, _ in rows]
        cells = list(zip(links, (f"£{price:.2f}" for _, price in rows), strict=True))
        if self.is_table:
            body = "".join(f"<tr><td>{link}</td><td>{price}</td></tr>" for link, price in cells)
            body = f"<table><tr><th>Title</th><th>Price</th></tr>{body}</table>"
        else:
            card = "<div class=card><h3>{}</h3><p class=price>{}</p></div>"
            body = f"<div class=cards>{''.join(card.format(*each) for each in cells)}</div>"
        total = f"<p>{len(self.names)} products</p>" * self.states_total
        side = (
            "<div class=news><h2>News</h2><p>Closed for stocktaking</p><p>A new van</p>"
            f"<div class=pager><a rel=next href='{self.path(number)}"
            f"{'&' if '?' in self.path(number) else '?'}news=2'>Next</a></div></div>"
        )
        has_side = self.quirk == "side pager" and not self.pager.startswith("post")
        return framed(total + body + self._controls(number, following), side * has_side)

    def _controls(self, number, following):
        if self.pager == "numbers":
            shown = range(1, len(self.batches) + 1)[max(number - 3, 0) :][:5]
            entries = [
                f"<b>{n}</b>" if n == number else f"<a href='{self.path(n)}'>{n}</a>" for n in shown
            ]
            if following and following not in shown:
                entries.append(f"<a href='{self.path(following)}'>Next</a>")
            return f"<div class=pagination>{' '.join(entries)}</div>"
        if following is None:
            return ""
        href = self.path(following)
        hidden = "<input type=hidden name={} value={}>".format
        post = (
            hidden("at", number) + hidden("token", "s3") + "<input type=submit name=go value=Next>"
        )
        postback = """<a href="javascript:__doPostBack('grid$next','')">Next</a>"""
        postback += hidden("__VIEWSTATE", f"state{number}") + '<textarea name="note"></textarea>'
        return {
            "icon": f"<div class=x1><a class=k3 href='{href}'>{_ARROW}</a></div>",
            "rel": f"<a rel=next href='{href}'>Weiter</a>",
            "get form": f"<form action=/shop><button name=page value={following}>Next</form>",
            "post": f"<form method=post>{post}</form>",
            "postback": f"<form method=post>{postback}</form>",
        }.get(self.pager, f"<div class=pager><a href='{href}'>Next</a></div>")

    def _json(self, number, rows, following):
        items = [{"title": name, "price": price} for name, price in rows]
        body = {"items": items} | ({"total": len(self.names)} if self.states_total else {})
        headers = dict(JSON)
        if self.pager == "header":
            body = items
            headers |= {"Link": f'<{self.path(following)}>; rel="next"'} if following else {}
            headers |= {"X-Total-Count": len(self.names)} if self.states_total else {}
        elif self.pager == "link":
            body["next"] = following and self.path(following)
        elif self.pager == "cursor":
            body[self._cursor] = following and self._token(following)
        else:
            body["page"] = number
        return 200, headers, json.dumps(body)


_LOGIN = "<title>Sign in</title><form><input name=user><input type=password name=pass></form>"


def _redirect(path):
    return 302, {"Location": path}, ""


def scrape(url, feed, *words):
    return run("scrape", url, "-O", feed, *FAST, "-s", "RETRY_TIMES=0", *words)


def fault_of(paged, folder):
    """Scrape a site. Return how the run broke its promise, if it did."""
    feed = folder / f"{paged.seed}.jsonl"
    with Site(paged) as site:
        done = scrape(f"{site.url}/shop", feed)
    names = sorted(row.get("title", str(row)) for row in read_lines(feed)) if feed.exists() else []
    if done.returncode == 0:
        return None if names == paged.names else f"exit 0 with {len(names)} of {len(paged.names)}"
    if done.returncode != 1 or "the list is incomplete" not in done.stderr or not paged.spoil:
        return f"exit {done.returncode}: {done.stderr}"
    surplus = [name for name in names if names.count(name) > paged.names.count(name)]
    return f"wrong or repeated rows: {surplus}" if surplus else None if names else "no rows kept"
