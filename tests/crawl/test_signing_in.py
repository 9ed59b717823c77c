import json

import pytest

from tests.support import crawl, page, summary_of, titles
from wiescrapy.errors import InputError
from wiescrapy.inputs.cookies import Cookie, read_sign_in
from wiescrapy.launch.fetch import Fetcher

SECRET = "s3cr3t-t0k3n"
START = ["http://shop.test/"]
FORM = "<title>Welcome back</title><form><input name=user><input type=password></form>"


def for_members(html, door="/login"):
    def answer(request):
        is_in = f"id={SECRET}" in request.headers.get("Cookie", "")
        return html if is_in else (302, {"Location": f"{door}?next={request.path}"}, "")

    return answer


@pytest.mark.parametrize(
    "text",
    [
        "Cookie: id=a=b\r\n",
        "# Netscape HTTP Cookie File\r\n\r\nshop.test\tFALSE\t/\tFALSE\t0\tid\ta=b\r\n",
        '{"cookies": [{"name": "id", "value": "a=b", "domain": "shop.test", "sameSite": "Lax"}]}',
        '[{"name": "id", "value": "a=b", "domain": "shop.test", "path": "/"}]',
    ],
)
def test_cookies_are_read_as_people_save_them(tmp_path, text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (file := tmp_path / "cookies").write_bytes(text.encode(encoding))
        assert read_sign_in(str(file), START).cookies == [Cookie("id", "a=b", "shop.test")]


@pytest.mark.parametrize(("host", "expires"), [("other.test", 0), ("shop.test", 1_000_000_000)])
def test_cookies_that_could_never_be_sent_are_refused(tmp_path, host, expires):
    (file := tmp_path / "cookies.txt").write_text(f"{host}\tFALSE\t/\tFALSE\t{expires}\tid\t1\n")
    with pytest.raises(InputError, match=r"no cookie for shop\.test that has not expired"):
        read_sign_in(str(file), START)


@pytest.mark.parametrize(
    ("given", "start"),
    [(f"id={SECRET}", [*START, "http://b.test/"]), (f"a=b; {SECRET}", START), (SECRET, START)],
)
def test_a_refusal_does_not_show_the_cookies(given, start):
    with pytest.raises(InputError) as refusal:
        read_sign_in(given, start)
    assert SECRET not in str(refusal.value)


def test_cookies_go_to_their_own_site_alone_and_nobody_is_signed_out(serve, feed, tmp_path):
    other = serve({"/": page("Other")}, host="127.0.0.2")
    home = (
        page("Home", "/next", "/away", "/user/log-out?t=1", other.url)
        + '<a href="/bye">Sign out</a>'
    )
    site = serve({"/": for_members(home), "/next": for_members(page("Next"))})
    site.pages["/away"] = (302, {"Location": f"{other.url}/moved"}, "")
    settings = {"LOG_LEVEL": "DEBUG", "COOKIES_DEBUG": True}
    files = {"state": tmp_path / "s", "report": tmp_path / "r.html", "feed": feed}
    said = crawl(start=site.url, scope="any", cookies=f"id={SECRET}", settings=settings, **files)
    assert (titles(feed), sorted(site.fetched)) == (
        ["Home", "Next", "Other"],
        ["/", "/away", "/next"],
    )
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert SECRET not in said + json.dumps([hit.headers for hit in other.hits])
    assert not any(SECRET.encode() in data for data in written)


@pytest.mark.parametrize("door", ["/login", "/welcome"])
def test_a_redirect_to_a_login_page_is_named_as_one(serve, feed, door):
    site = serve({"/": for_members(page("Home"), door), f"{door}?next=/": FORM})
    assert "wiescrapy login" in crawl(start=site.url, feed=feed, status=1)
    assert summary_of(feed)["failed"] == {"redirects to a login page": 1}
    quick = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False}
    with pytest.raises(InputError, match="redirects to a login page"):
        Fetcher(settings=quick)([site.url])
    assert Fetcher(False, {"cookies": f"id={SECRET}"}, quick)([site.url])[site.url].title == "Home"
