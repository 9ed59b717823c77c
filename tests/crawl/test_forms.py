"""`--form`: the page's search form, sent once for each row of a table."""

import itertools
from urllib.parse import parse_qsl, urlsplit

import openpyxl
import pytest

import wiescrapy
from tests.paged_sites import framed, scrape
from tests.support import read_lines, summary_of
from wiescrapy import InputError, Page
from wiescrapy.inputs.tables import read_table
from wiescrapy.page.search_forms import SearchForm

TRADES = {"b": "Baker", "s": "Smith", "w": "Weaver"}
TOWNS = {"Ashby": 13, "Brill": 4, "Malmö": 1, "Crewe": 0}
FIRMS = [
    (f"{word} & Sons {town[0]}{number}", town, "bsw"[number % 3], 1900 + 7 * number)
    for town, count in TOWNS.items()
    for number, word in enumerate(("Oak Elm Ash Fir Yew Bay Box " * 2).split()[:count])
]
OPTIONS = "".join(f"<option value={value}>{label}</option>" for value, label in TRADES.items())


class Register:
    """With `session`, a token serves once, and the pages of all results have the same URLs."""

    def __init__(self, session=False):
        self.session, self.trouble = session, {}
        self._tokens, self._unused, self._query = itertools.count(), set(), {}

    def get(self, path, default):
        return {"/": self._form, "/find": self._find}.get(urlsplit(path).path, default)

    def _form(self, handler):
        self._unused.add(token := f"t{next(self._tokens)}")
        hidden = f"<input type=hidden name=token value={token}>" * self.session
        return framed(
            "<form action=/news method=post><input name=mail><button>Join</button></form>"
            f"<form action=/find method={'post' if self.session else 'get'}>{hidden}"
            "<label for=t>Town:</label><input id=t name=f_town><label>Trade <select name=f_trade>"
            f"<option value=''>Any</option>{OPTIONS}</select></label><button>Go</button></form>"
        )

    def _find(self, handler):
        asked = dict(parse_qsl(handler.body.decode() or urlsplit(handler.path).query))
        if handler.command == "POST":
            if asked.get("token") not in self._unused:
                return 403, {}, "Bad token"
            self._unused.remove(asked["token"])
            self._query = asked
            return 303, {"Location": "/find"}, ""
        query, number = self._query if self.session else asked, int(asked.get("page", 1))
        if trouble := self.trouble.get((query.get("f_town"), number)):
            return trouble
        hits = [
            f for f in FIRMS if f[1] == query.get("f_town") and query.get("f_trade", "") in f[2]
        ]
        row = "<div class=firm><h3>{0}</h3><p>Trade: {trade}</p><p>Founded: {3}</p></div>"
        shown = hits[(number - 1) * 5 :][:5]
        rows = "".join(row.format(*firm, trade=TRADES[firm[2]]) for firm in shown or FIRMS[:3])
        kept = "" if self.session else handler.path.partition("?")[2].partition("&page")[0]
        pager = f"<a href='/find?{kept}&page={number + 1}'>Next</a>" * (number * 5 < len(hits))
        return framed("<h2>No results. Try these:</h2>" * (not hits) + f"<div>{rows}</div>{pager}")


def table(tmp_path, text):
    (path := tmp_path / "queries.csv").write_text(text)
    return path


def found(feed, column="Town"):
    return sorted((row[column], row["title"], row["founded"]) for row in read_lines(feed))


@pytest.mark.parametrize("session", [False, True], ids=["GET", "POST"])
def test_each_query_gives_all_its_pages_in_one_table(serve, feed, tmp_path, session):
    queries = table(tmp_path, "Town\nCrewe\nMalmö\nAshby\nBrill\nAshby\n")
    done = scrape(serve(Register(session)).url, feed, "--form", queries)
    twice = FIRMS + FIRMS[:13]
    assert (done.returncode, found(feed)) == (0, sorted((f[1], f[0], f[3]) for f in twice))
    assert summary_of(feed)["empty_queries"] == ["Town='Crewe'"]
    assert "No results for 1 of the queries" in done.stderr


def test_a_select_takes_a_label_or_a_value_and_the_query_keeps_its_columns(serve, tmp_path):
    queries = table(tmp_path, "f_town;trade\nAshby;smith\nAshby;w\nBrill;\n")
    quick = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False}
    rows = list(wiescrapy.scrape(serve(Register()).url, form=queries, settings=quick))
    trades = [(row["trade"], row["result_trade"]) for row in rows]
    assert trades[:8] == [("smith", "Smith")] * 4 + [("w", "Weaver")] * 4
    assert [row["f_town"] for row in rows[8:]] == ["Brill"] * 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Town,County\nAshby,Kent\n",
            "no field 'County'. Its fields are f_town (Town), f_trade (Trade).",
        ),
        (
            "Trade\nBaker\nTailor\n",
            "csv:3: the form's field f_trade (Trade) has no option 'Tailor'.",
        ),
        ("mail\nme@example.org\n", "with the button 'Join' on"),
        ("Town\n", "has a header and no query"),
    ],
)
def test_a_fault_is_named_before_anything_is_sent(serve, feed, tmp_path, text, message):
    site = serve(Register())
    done = scrape(site.url, feed, "--form", table(tmp_path, text))
    assert (done.returncode > 0, message in done.stderr) == (True, True), done.stderr
    assert set(site.fetched) <= {"/"}


@pytest.mark.parametrize(
    "trouble", [(503, {}, "Busy"), "<title>Register</title><h1>Something went wrong</h1>"]
)
def test_a_query_that_fails_is_named_and_sent_again_by_the_next_run(serve, feed, tmp_path, trouble):
    register = Register(session=True)
    register.trouble["Brill", 1] = trouble
    words = ["--form", table(tmp_path, "Town\nBrill\nAshby\n"), "-a", f"state={tmp_path}/state"]
    site = serve(register)
    done = scrape(site.url, feed, *words)
    assert (done.returncode, "for Town='Brill'" in done.stderr) == (1, True), done.stderr
    register.trouble.clear()
    assert scrape(site.url, feed, *words).returncode == 0
    assert found(feed) == sorted((f[1], f[0], f[3]) for f in FIRMS[:17])


@pytest.mark.parametrize(
    "form",
    [
        "<form action=/cart/add><input name=q><button>Go</button>",
        "<form><input name=q><input type=submit value='Add to basket'>",
        "<form method=post><input name=q><button>Place order</button>",
        "<form method=post><input name=q><textarea name=words></textarea><button>OK</button>",
        "<form method=post><input name=q><input type=hidden name=_method value=DELETE>",
        "<form method=post action=/items/7><input name=q><button>Löschen</button>",
        "<form method=post><input name=q><input type=password name=p><button>Search</button>",
        "<form method=post><input name=q><button formaction=/items/delete>OK</button>",
    ],
)
def test_a_form_that_would_buy_post_or_delete_is_refused(form):
    with pytest.raises(InputError, match="may buy, post or delete"):
        SearchForm(Page(form, "http://a.test/"), ["q"])


@pytest.mark.parametrize(
    ("controls", "query", "sent"),
    [
        ("<input name=q placeholder='Surname'>", {"surname": "Ng & Co"}, "q=Ng+%26+Co"),
        ("<table><tr><td>Surname *<td><input name=q></table>", {"Surname": "Ng"}, "q=Ng"),
        ("<input name=q value=old><input name=r value=kept>", {"q": ""}, "r=kept&q="),
        ("<label><input type=checkbox name=c value=7>Open</label>", {"Open": "yes"}, "c=7"),
        ("<label><input type=checkbox name=c checked>Open</label>", {"Open": "FALSE"}, ""),
        (
            "Size <input type=radio name=s value=1>S <input type=radio name=s value=2>M",
            {"size": "m"},
            "s=2",
        ),
        (
            "<input name=q><button name=d>Delete</button><button name=b value=1>Find</button>",
            {"q": "a"},
            "q=a&b=1",
        ),
    ],
)
def test_what_a_filled_form_sends(controls, query, sent):
    form = SearchForm(Page(f"<form action=/find>{controls}</form>", "http://a.test/"), query)
    assert urlsplit(form.request(query).url).query == sent


@pytest.mark.parametrize(
    "data",
    [
        "Town\r\nMalmö, Sweden\r\n\r\n".encode("utf-8-sig"),
        'Town\n"Malmö, Sweden"'.encode("utf-16"),
        "Towns to look up\n\nTown\nMalmö, Sweden\n".encode(),
        "sep=;\nTown;\nMalmö, Sweden;\n".encode(),
        "\nTown\t\nMalmö, Sweden\t\n".encode(),
    ],
)
def test_queries_may_be_as_a_spreadsheet_saves_them(tmp_path, data):
    (tmp_path / "q.csv").write_bytes(data)
    book = openpyxl.Workbook()
    book.active["B2"], book.active["B3"] = "Town", "Malmö, Sweden"
    book.save(tmp_path / "q.xlsx")
    for name in "q.csv", "q.xlsx":
        assert [row for _, row in read_table(tmp_path / name, ())] == [{"Town": "Malmö, Sweden"}]
