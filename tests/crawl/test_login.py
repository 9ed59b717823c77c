import json
import os
import pty
import subprocess
from urllib.parse import parse_qsl

import pytest
from scrapy.settings import Settings

from tests.support import command, crawl, page, run, titles
from wiescrapy.crawl.defaults import SETTINGS
from wiescrapy.errors import SignInError
from wiescrapy.login.account import Account
from wiescrapy.login.password import sign_in

PASSWORD = ' pä&ss "w0rd"+ '
FIELDS = "<input name=user><input type=password name=pw>"
FORM = f"<form method=post action=/in><input type=hidden name=csrf value=t1>{FIELDS}<button>Go"
IN = (302, {"Location": "/", "Set-Cookie": "id=7; HttpOnly"}, "")
SCRIPTED = """<title>Sign in</title><div id=app></div><script>
const step = (html, next) => { app.innerHTML = html + '<button>Next</button>';
    app.lastChild.onclick = () => next(app.firstChild.value) };
setTimeout(() => step('<input type=email>', user => step('<input type=password>', async pw => {
    const answer = await fetch(TARGET, {method: 'POST', body: JSON.stringify({user, pw})});
    if (answer.ok) { localStorage.token = await answer.text(); app.innerHTML = 'Hello' }
})), 200)</script>"""


def shop(form=FORM, taken=IN, refused=None):
    def check(asked):
        sent = dict(parse_qsl(asked.body.decode()))
        is_ours = "visit=1" in asked.headers.get("Cookie", "") and asked.headers["Origin"]
        is_right = (sent.get("user"), sent.get("pw"), sent.get("csrf")) == ("ann", PASSWORD, "t1")
        return taken if is_ours and is_right else refused or form

    def home(asked):
        is_in = "id=7" in asked.headers.get("Cookie", "")
        return page("Orders") if is_in else (302, {"Location": "/login"}, "")

    return {"/": home, "/login": (200, {"Set-Cookie": "visit=1"}, form), "/in": check}


def attempt(url, password=PASSWORD, browser="no-such-browser"):
    return sign_in(Account(url, "ann", password), Settings(SETTINGS), browser, render=False)


def posted(site):
    return [hit.body.decode() for hit in site.hits if hit.method == "POST"]


def test_a_piped_password_gives_cookies_and_a_wrong_one_leaves_them(serve, tmp_path, feed):
    site = serve(shop(refused=f"<p class=error>No user has 'mistyped'</p>{FORM}"))
    file = tmp_path / "shop.json"
    words = ["login", site.url, "--user", "ann", "-o", file, "--browser", "no-such-browser"]
    done = run(*words, "-s", "LOG_LEVEL=DEBUG", input=f"{PASSWORD}\r\n")
    assert (done.returncode, file.stat().st_mode & 0o777) == (0, 0o600)
    saved = file.read_text()
    assert "w0rd" not in done.stdout + done.stderr + saved + "".join(site.fetched)
    crawl(start=site.url, cookies=file, feed=feed)
    assert titles(feed) == ["Orders"]

    screen, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command(*words), start_new_session=True, **streams) as login:
        assert os.read(screen, 99) == b"Password for ann: "
        os.write(screen, b"mistyped\n")
    said = os.read(screen, 999).decode().strip()
    assert (login.returncode, file.read_text()) == (1, saved)
    assert said == (
        f"wiescrapy: cannot sign in at {site.url}: the site shows its form again. "
        "It says: \"No user has '***'\""
    )
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    "words", [["http://ann:w0rd@127.0.0.1:1/"], ["http://127.0.0.1:1/", "--password", "w0rd"]]
)
def test_a_password_is_never_an_argument(words):
    done = run("login", *words, "--user", "ann")
    assert (done.returncode, "w0rd" in done.stderr) == (2, False)


@pytest.mark.parametrize(
    "taken",
    [
        (302, {"Location": "/missing", "Set-Cookie": "id=7"}, ""),
        (200, {"Set-Cookie": "id=7"}, "<p role=alert>Welcome back"),
        (200, {"Set-Cookie": "id=7"}, f"<a href=/logout>Bye</a><p class=error>Unpaid</p>{FORM}"),
        (200, {"Set-Cookie": "id=7"}, "<input type=password name=a><input type=password name=b>"),
    ],
)
def test_ways_to_be_let_in(serve, taken):
    cookies = attempt(serve(shop(taken=taken)).url)["cookies"]
    assert {each["name"] for each in cookies} == {"visit", "id"}


def test_a_session_that_changes_only_on_the_server_is_seen(serve):
    site = serve(shop(taken="Thanks"))
    site.pages["/"] = lambda _: (
        page("Orders") if posted(site) else (302, {"Location": "/login"}, "")
    )
    assert attempt(site.url)["cookies"]


def test_the_form_is_found_by_a_link_and_among_others(serve):
    form = f"""<form method=post action=/register>{FIELDS}<button>Join</button></form>
        <form method=post action=/in><input name=q><input type=submit name=find>
        <input type=hidden name=csrf value=t1><input name=user><input name=trap hidden>
        <input type=password name=pw><input type=checkbox name=remember value=1>
        <input type=submit name=enter value=Go></form>"""
    site = serve({**shop(form), "/about": page("About", "/login")})
    attempt(f"{site.url}/about")
    (sent,) = map(dict, map(parse_qsl, posted(site)))
    assert sent == {"csrf": "t1", "user": "ann", "pw": PASSWORD, "remember": "1", "enter": "Go"}


def test_a_cookie_that_holds_the_password_is_not_kept(serve):
    site = serve(shop(refused=(302, {"Location": "/", "Set-Cookie": "pw=open%20sesame"}, "")))
    site.pages["/"] = page("Orders", "/logout")
    assert "sesame" not in json.dumps(attempt(f"{site.url}/login", "open sesame"))


@pytest.mark.parametrize(
    ("refused", "said"),
    [
        (FORM, "shows its form again. Check the name and password"),
        ((302, {"Location": "/login", "Set-Cookie": "flash=1"}, ""), "shows its form again"),
        ((401, {}, ""), "HTTP 401"),
        ((403, {}, "<p class=error>Account locked"), 'HTTP 403. It says: "Account locked"'),
        ((200, {"Set-Cookie": "tries=1"}, "<p>Wrong password"), 'It says: "Wrong password"'),
        ((200, {"Set-Cookie": "tries=1"}, '{"error": "no user"}'), 'It says: "no user"'),
        ((200, {"Set-Cookie": "half=1"}, "<input name=otp><a href=/logout>"), "asks for a code"),
        ("<h1>Are you a robot?</h1>", "captcha"),
        ("<p>Sorry", "nothing shows"),
    ],
)
def test_ways_to_be_refused(serve, refused, said):
    site = serve(shop(refused=refused))
    with pytest.raises(SignInError, match=said):
        attempt(site.url, "mistyped")
    assert len(posted(site)) == 1


@pytest.mark.parametrize(
    ("form", "said"),
    [
        (f"<form action=/in>{FIELDS}", "into a URL"),
        (f"<form method=post>{FIELDS}<button formmethod=get>", "into a URL"),
        (f"<form method=post action=OTHER>{FIELDS}", "another site, 127.0.0.2"),
        (f"<form method=post>{FIELDS}<button formaction=OTHER>", "another site"),
        (f"<base href=OTHER>{FORM}", "another site"),
        (f"<form method=post action=/onward>{FIELDS}", "redirect is unsafe"),
        (f"{FORM}</button><div class=g-recaptcha></div>", "has a captcha"),
        (SCRIPTED, "no form .* needs a browser"),
    ],
)
def test_forms_that_do_not_get_the_password(serve, form, said):
    other = serve({}, host="127.0.0.2")
    site = serve(shop(form.replace("OTHER", other.url)))
    site.pages["/onward"] = (307, {"Location": other.url}, "")
    with pytest.raises(SignInError, match=said):
        attempt(site.url)
    assert (other.hits, set(site.fetched) - {"/onward"}) == ([], {"/", "/login"})


@pytest.mark.parametrize(
    ("named", "source", "target", "is_allowed"),
    [
        ("http://example.com/", "https://example.com/", "https://id.example.com/", True),
        ("http://example.com/", "https://example.com/", "http://example.com/", False),
        ("https://example.com/", "http://example.com/", "http://example.com/", False),
        ("https://a.github.io/", "https://a.github.io/", "https://b.github.io/", False),
    ],
)
def test_where_a_password_may_go(named, source, target, is_allowed):
    """Decided on the URLs alone: nothing connects."""
    assert (Account(named, "ann", PASSWORD).refusal(source, target) is None) == is_allowed


def test_a_scripted_form_in_two_steps(serve, chromium, tmp_path):
    def check(asked):
        is_right = json.loads(asked.body) == {"user": "ann", "pw": PASSWORD}
        return (200, {"Set-Cookie": "id=7"}, "t2") if is_right else (401, {}, "")

    site = serve({"/": SCRIPTED.replace("TARGET", "'/in'"), "/in": check})
    words = ["login", site.url, "--user", "ann", "-o", tmp_path / "shop.json"]
    done = run(*words, input=PASSWORD, env={**os.environ, "DEBUG": "pw:*"})
    state = json.loads((tmp_path / "shop.json").read_text())
    assert [each["name"] for each in state["cookies"]] == ["id"]
    assert state["origins"][0]["localStorage"] == [{"name": "token", "value": "t2"}]
    assert "w0rd" not in done.stdout + done.stderr


def test_a_script_cannot_send_the_password_on_to_another_site(serve, chromium):
    other = serve({}, host="127.0.0.2")
    site = serve({"/": SCRIPTED.replace("TARGET", "'/in'")})
    site.pages["/in"] = (307, {"Location": other.url}, "")
    with pytest.raises(SignInError, match="another site"):
        attempt(site.url, browser=chromium)
    assert other.hits == []
