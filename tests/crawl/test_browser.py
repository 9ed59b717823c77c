import json
import os
import re
import shutil
import signal
import subprocess
import sys
from urllib.parse import parse_qs

import pytest

import wiescrapy
from tests.support import (
    FAST,
    children,
    command,
    crawl,
    finish,
    page,
    read_lines,
    require,
    run,
    start_crawl,
    summary_of,
    titles,
    wait_for,
)
from wiescrapy.browser.merging import Views

pytestmark = pytest.mark.usefixtures("chromium")

SCRIPT = (
    200,
    {"Content-Type": "text/javascript"},
    """fetch('/api' + location.pathname).then(answer => answer.json()).then(book => {
        document.querySelector('#app').innerHTML = `<h1>${book.title}</h1><b>${book.price}`})""",
)


def scripted_site(size):
    pages = {"/app.js": SCRIPT}
    for n in range(size):
        pages[f"/live/{n}"] = '<title>Live</title><div id=app></div><script src="/app.js"></script>'
        book = json.dumps({"title": f"Book {n}", "price": f"£{n + 5}"})
        pages[f"/api/live/{n}"] = (200, {"Content-Type": "application/json"}, book)
    return {**pages, "/": page("Home", *(f"/live/{n}" for n in range(size)))}


def texts(feed):
    return sorted((record["_url"], record["text"]) for record in read_lines(feed))


def test_auto_gives_what_always_gives_and_renders_few_static_pages(serve, feed):
    counted = "<script>fetch('/rendered' + location.pathname)</script>"
    static = {f"/still/{n}": page(f"Still {n}", text="plain " * 30) + counted for n in range(24)}
    pages = {**scripted_site(5), **static, **{f"/rendered{path}": "" for path in static}}
    pages["/"] += "".join(f'<a href="{path}">more</a>' for path in static)
    site = serve(pages)
    crawl(start=site.url, render="auto", feed=feed)
    found = texts(feed)
    assert sum(path.startswith("/rendered") for path in site.fetched) < len(static) / 10
    assert (f"{site.url}/live/3", "Book 3 £8") in found
    crawl(start=site.url, render="always", feed=feed)
    assert texts(feed) == found
    assert len(found) == 30


def test_learn_renders_its_example_urls(serve, feed, tmp_path):
    site = serve(scripted_site(4))
    examples, wrapper = tmp_path / "examples.csv", tmp_path / "live.wrapper"
    examples.write_text(f"page,title,price\n{site.url}/live/0,Book 0,£5\n")
    done = run("learn", examples, "-o", wrapper, "--render")
    assert done.returncode == 0, done.stderr
    crawl(start=site.url, render="auto", wrapper=wrapper, feed=feed)
    assert titles(feed) == [f"Book {n}" for n in range(4)]


def test_a_missing_browser_is_told_before_the_crawl(serve, feed, tmp_path):
    site = serve(scripted_site(1))
    said = crawl(start=site.url, render="auto", browser=tmp_path / "none", feed=feed, status=1)
    assert "was not found" in said
    assert site.hits == []


def test_scope_and_limits_hold_for_the_browser(serve, feed):
    other = serve({"/far.js": "document.write('far')"}, host="127.0.0.2")
    away, socket = other.url, other.url.replace("http", "ws")
    site = serve(
        {
            "/": f'<p>near</p><script src="{away}/far.js"></script><script src="/big.js"></script>'
            f'<script src="/hop.js"></script><img src="{away}/i"><iframe src="{away}/f"></iframe>'
            f"<script>new WebSocket('{socket}/'); navigator.sendBeacon('{away}/b')</script>",
            "/big.js": "document.write('big');" + " " * 60_000,
            "/hop.js": (302, {"Location": f"{away}/far.js"}, ""),
        }
    )
    crawl(start=site.url, render="always", settings={"DOWNLOAD_MAXSIZE": 50_000}, feed=feed)
    assert [text for _, text in texts(feed)] == ["near"]
    assert other.hits == []
    assert "browser requests to 127.0.0.2: out of scope" in summary_of(feed)["notes"]


def test_a_page_that_never_loads_costs_only_itself(serve, feed):
    pages = scripted_site(2)
    pages["/"] += '<a href="/spin">spin</a>'
    site = serve({**pages, "/spin": "<p>busy</p><script>for (;;);</script>"})
    crawl(start=site.url, render="always", settings={"DOWNLOAD_TIMEOUT": 8}, feed=feed)
    assert len(read_lines(feed)) == 3
    assert summary_of(feed)["failed"] == {"never finished rendering": 1}


def descendants(process):
    own = children(process)
    return own + [each for child in own for each in descendants(child)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")
@pytest.mark.parametrize(
    ("generation", "threaded"), [(0, 0), (1, 0), (1, 1)], ids=["driver", "browser", "as on Windows"]
)
def test_a_killed_browser_is_replaced(serve, feed, generation, threaded):
    size, settings = 3 if threaded else 8, {"_PLAYWRIGHT_THREADED_LOOP": threaded}
    site = serve(scripted_site(size))
    process = start_crawl(
        start=site.url, render="always", cookies="a=1", settings=settings, feed=feed
    )
    try:
        wait_for(lambda: any(path.startswith("/api") for path in site.fetched))
        os.kill(descendants(process.pid)[generation], signal.SIGKILL)
    finally:
        said = finish(process)
    assert (process.returncode, "Traceback" in said) == (0, False), said
    assert [text for _, text in texts(feed)[1:]] == [f"Book {n} £{n + 5}" for n in range(size)]


def rendered(site, feed, path="/", **arguments):
    said = crawl(**{"start": site.url + path, "render": "always", **arguments}, feed=feed)
    return {url.removeprefix(site.url): text for url, text in texts(feed)}, said


def script(code, kind="text/javascript"):
    return 200, {"Content-Type": kind, "Access-Control-Allow-Origin": "*"}, code


def test_rendering_sees_what_a_person_sees(serve, feed):
    styled = """const link = Object.assign(document.createElement('link'), {rel: 'stylesheet',
        href: '/lazy.css', onload: () => app.textContent = 'Styled'}); document.head.append(link)"""
    shadow = """customElements.define('x-note', class extends HTMLElement { connectedCallback() {
        this.attachShadow({mode: 'open'}).innerHTML = '<p>In the <slot></slot></p>' } })"""
    routes = """const draw = () => app.innerHTML = location.hash ? `View ${location.hash}`
        : '<a href="#/a">a</a> <a href="#!/b">b</a> <a href="#top">top</a>'; draw()"""
    site = serve(
        {
            "/": page("Home", "/styled", "/moved", "/shadow", "/app"),
            "/styled": f"<p id=app>Loading</p><script>{styled}</script>",
            "/lazy.css": script("p { color: red }", "text/css"),
            "/moved": "<p id=app></p><script type=module src=/latest.js></script>",
            "/latest.js": (302, {"Location": "/v2/main.js"}, ""),
            "/v2/main.js": script("import word from './word.js'; app.textContent = word"),
            "/v2/word.js": script("export default 'Imported'"),
            "/shadow": f"<x-note>shade</x-note><script>{shadow}</script>",
            "/app": f"<p id=app></p><script>{routes}</script>",
        }
    )
    found, _ = rendered(site, feed, render="auto")
    del found["/"]
    assert found == {
        "/styled": "Styled",
        "/moved": "Imported",
        "/shadow": "In the shade",
        "/app": "a b top",
        "/app#/a": "View #/a",
        "/app#!/b": "View #!/b",
    }


LATE = {
    "/timer": """<h1>Shop</h1><p id=app></p><script>setTimeout(() => fetch('/word').then(
        answer => answer.text()).then(word => setTimeout(() => app.textContent = word, 900)), 1200)
        </script>""",
    "/work": """<h1>Shop</h1><p id=app></p><script>const {port1, port2} = new MessageChannel();
        (port1.onmessage = () => performance.now() < 1500 ? port2.postMessage(0)
        : app.textContent = 'Late')()</script>""",
    "/spinner": """<h1>Shop</h1><p id=app><progress></progress></p>
        <script>setInterval(() => app.textContent = 'Late', 2000)</script>""",
}


def test_content_that_is_painted_late_is_waited_for(serve, feed):
    site = serve({**LATE, "/word": "Late"})
    found, _ = rendered(site, feed, start=" ".join(site.url + path for path in LATE))
    assert found == dict.fromkeys(LATE, "Shop Late")


def test_wait_holds_a_page_until_its_element_is_there_or_fails_it(serve, feed):
    code = 'setInterval(() => app.innerHTML = `<b title="it\'s">Late</b>`, 1500)'
    site = serve({"/": f"<a href=/bare>Shop</a><p id=app></p><script>{code}</script>"})
    site.pages["/bare"] = "<p>Bare"
    found, _ = rendered(site, feed, wait="""b[title="it's"]""", settings={"DOWNLOAD_TIMEOUT": 8})
    assert found == {"/": "Shop Late"}
    assert summary_of(feed)["failed"] == {
        """the element to wait for never came: b[title="it's"]""": 1
    }
    with pytest.raises(wiescrapy.CrawlError, match="wait must be a CSS selector, not 'b >'"):
        list(wiescrapy.scrape(site.url, render="always", wait="b >"))


def test_a_rendered_page_keeps_its_encoding_and_knows_its_address(serve, feed):
    def gbk(text, kind="text/html"):
        return 200, {"Content-Type": kind}, text.encode("gbk")

    site = serve(
        {
            "/gbk": gbk("<meta charset=gbk><p id=app></p><script src=/gbk.js></script>"),
            "/gbk.js": gbk("app.innerHTML = '<a href=/tea?q=龙井>绿茶</a>'", "text/javascript"),
            "/tea?q=%C1%FA%BE%AE": "<script>history.pushState(0, '', '/in/')</script><a href=x>x",
            "/leaves": "<script>location = '/old'</script>",
            "/old": (302, {"Location": "/new/"}, ""),
            "/new/": "<p id=app></p><script src=app.js></script>",
            "/new/app.js": script("app.innerHTML = `<a href=${new URL('y', location)}>Moved</a>`"),
        }
    )
    found, _ = rendered(site, feed, start=f"{site.url}/gbk {site.url}/leaves")
    assert (found["/gbk"], found["/new/"]) == ("绿茶", "Moved")
    assert {"/in/x", "/new/y"} <= set(site.fetched) and site.fetched.count("/new/") == 1


def test_cookies_cross_between_the_crawl_and_the_scripts(serve, feed):
    code = """document.cookie = 'mine=' + document.cookie.includes('hidden');
        fetch('/api').then(() => app.textContent = document.cookie.split('; ').sort().join(' '))"""
    html = f"<p id=app></p><a href=/later></a><script>{code}</script>"
    site = serve(
        {
            "/": (200, {"Set-Cookie": "hidden=1; HttpOnly"}, html),
            "/api": (200, {"Set-Cookie": "late=2"}, ""),
            "/later": "Later",
        }
    )
    found, _ = rendered(site, feed, cookies="given=3")
    assert found["/"] == "given=3 late=2 mine=false"
    sent = {hit.path: set(hit.headers.get("Cookie", "").split("; ")) for hit in site.hits}
    assert (
        sent["/api"] | {"late=2"}
        == sent["/later"]
        == {"given=3", "hidden=1", "mine=false", "late=2"}
    )


ROWS = """let n = 10; const rows = (from, to) =>
    Array.from({length: to - from}, (_, k) => `<p class=row>Row ${from + k}</p>`).join('')"""
MORE = {
    "/button": """<div id=list></div><script>list.innerHTML = rows(0, n)</script><button
        onclick="list.innerHTML += rows(n, n += 10); this.hidden = n == 30">Load more</button>""",
    "/pager": """<div><div id=list></div><script>list.innerHTML = rows(0, n)</script>
        <a href=# onclick="if (n < 30) list.innerHTML = rows(n, n += 10)">Next ›</a></div>""",
    "/virtual": """<style>.row {height: 50px; margin: 0} #pane {height: 300px; overflow: auto}
        #list {box-sizing: border-box; height: 1500px}</style><div id=pane><div id=list></div></div>
        <script>(pane.onscroll = () => { const top = pane.scrollTop / 50 | 0;
        list.style.paddingTop = top * 50 + 'px';
        list.innerHTML = rows(top, Math.min(30, top + 7)) })()</script>""",
    "/harmful": """<div id=list></div><form action=/ordered><button>Next</button></form>
        <p><button class=checkout onclick="fetch('/ordered')">Next</button></p>
        <p><input name=card><button onclick="fetch('/ordered')">Next</button></p>
        <p><button onclick="fetch('/ordered')">Buy more</button></p>
        <script>list.innerHTML = rows(0, 30)</script>""",
}


def test_more_content_is_loaded_with_each_row_once_and_nothing_is_ordered(serve, feed):
    site = serve({path: f"<script>{ROWS}</script>{html}" for path, html in MORE.items()})
    site.pages["/"] = page("Home", *MORE)
    found, said = rendered(site, feed, render="auto")
    for path in MORE:
        assert re.findall(r"Row (\d+)", found[path]) == [str(n) for n in range(30)], path
    assert ("Warning" in said, any("ordered" in path for path in site.fetched)) == (False, False)
    found, said = rendered(site, feed, "/button", more=1)
    assert (found["/button"].count("Row"), "Raise -a more" in said) == (20, True)


@pytest.mark.parametrize("later", [range(2, 7), range(7)], ids=["virtual", "growing"])
def test_a_row_that_has_aged_between_two_views_is_there_once(later):
    def view(numbers, age):
        return "<ul>" + "".join(f"<li><a href=/{n}>Row {n}</a> <i>{age}</i>" for n in numbers)

    views = Views(view(range(4), "a few seconds ago"))
    views.add(view(later, "1 minute ago"))
    assert re.findall(r"Row (\d)", views.html()) == list("0123456")


BATCHES = """<title>Teas</title><ul id=list></ul><p id=note></p>%s<script>let batch = 0, busy;
async function more() {
  if (busy) return;
  busy = true;
  fetch('/seen').catch(() => {});
  const answer = await fetch(`${location.pathname}/rows?page=${++batch}`).catch(() => null);
  if (answer?.ok) list.insertAdjacentHTML('beforeend', await answer.text());
  else if (answer?.status == 404) window.button?.remove();
  else note.textContent = 'Something went wrong';
  busy = false;
}
more()</script>"""
BUTTON = BATCHES % "<button id=button onclick=more()>Load more</button>"
SCROLLED = BATCHES % (
    "<style>li {height: 200px}</style><script>onscroll = () =>"
    " innerHeight + scrollY > document.body.scrollHeight - 50 && more()</script>"
)
CHALLENGE = "<title>Just a moment</title><h1>Are you human?</h1><p>Solve the captcha."
SPOILED = {
    "/whole": (BUTTON, (404, {}, ""), None),
    "/down": (BUTTON, (503, {}, ""), '"load more" failed: HTTP 503'),
    "/blocked": (BUTTON, CHALLENGE, '"load more" failed: a captcha'),
    "/broken": (
        SCROLLED,
        "<h1>Internal server error</h1>",
        "scrolling for more failed: an error page",
    ),
    "/closed": (SCROLLED, "", "scrolling for more failed: refused by robots.txt"),
}


@pytest.mark.parametrize("kind", [BUTTON, SCROLLED], ids=["pressed", "scrolled"])
def test_a_failing_load_more_keeps_its_rows_and_leaves_the_list_incomplete(serve, feed, kind):
    def batch(path, n):
        teas = range(6 * n - 6, 6 * n)
        return "".join(f"<li><a href={path}/{k}>Blend number {k}</a> <b>£{k}.50</b>" for k in teas)

    spoiled = {path: each for path, each in SPOILED.items() if each[0] == kind}
    pages = {"/robots.txt": "User-agent: *\nDisallow: /seen\nDisallow: /closed/rows?page=3"}
    for path, (html, third, _) in spoiled.items():
        pages |= {path: f"<!doctype html>{html}", f"{path}/rows?page=3": third}
        pages |= {f"{path}/rows?page={n}": batch(path, n) for n in (1, 2)}
    site = serve(pages)
    urls = [site.url + path for path in spoiled]
    done = run("scrape", *urls, "-a", "render=auto", "-O", feed, *FAST)
    links = sorted(row["link"] for row in read_lines(feed))
    assert links == sorted(f"{url}/{k}" for url in urls for k in range(12)), done.stderr
    assert "human" not in feed.read_text() and "wrong" not in feed.read_text()
    assert done.returncode == 1
    problems = " ".join(summary_of(feed)["problems"])
    for path, (_, _, cause) in spoiled.items():
        assert (site.url + path in problems, str(cause) in problems) == (bool(cause),) * 2, problems


def test_a_next_page_that_is_posted_is_rendered_too(serve, feed):
    def teas(asked):
        n = int(parse_qs(asked.body.decode()).get("n", ["0"])[0])
        rows = "".join(
            f"<li><a href=/tea/{k}>Blend number {k}</a> <b>£{k}.50</b>" for k in range(n, n + 5)
        )
        controls = {
            0: "<button name=n value=5>Next</button>",
            5: "<input type=hidden name=n><a href=# onclick='go(10)'>Next</a>",
        }
        return f"""<meta charset=utf-8><ul id=list></ul><form id=f method=post>{controls.get(n, "")}
            </form><script>list.innerHTML = '{rows}';
            const go = n => {{ f.n.value = n; f.submit() }}</script>"""

    site = serve({"/": teas})
    done = run("scrape", site.url, "-a", "render=always", "-O", feed, *FAST)
    assert done.returncode == 0, done.stderr
    assert [row["link"] for row in read_lines(feed)] == [f"{site.url}/tea/{k}" for k in range(15)]
    asked = [(hit.method, hit.body) for hit in site.hits if hit.path == "/"]
    assert asked == [("GET", b""), ("POST", b"n=5"), ("POST", b"n=10")]


CATALOGUE = """let batch = 0, busy = false;
async function more() {
  if (busy || batch > 2) return;
  busy = true;
  const teas = await (await fetch(`/api/teas?page=${++batch}`)).json();
  for (const tea of teas) list.insertAdjacentHTML('beforeend', `<li style="height: 200px">
    <h2><a href="/tea/${tea.id}">${tea.name}</a></h2><p class=price>${tea.price}</p></li>`);
  busy = false;
}
onscroll = () => innerHeight + scrollY > document.body.scrollHeight - 50 && more(); more()"""


def test_a_catalogue_behind_a_login_by_the_manuals_steps(serve, feed, tmp_path):
    def for_members(answer):
        away = (302, {"Location": "/login"}, "")
        return lambda asked: answer if "id=7" in asked.headers.get("Cookie", "") else away

    teas = [{"id": n, "name": f"Blend number {n}", "price": f"£{n + 3}.50"} for n in range(36)]
    scripts = serve({"/app.js": script(CATALOGUE)}, host="127.0.0.2")
    html = (
        f"<!doctype html><h1>Teas</h1><ul id=list></ul><script src={scripts.url}/app.js></script>"
    )
    site = serve({"/": for_members(html), "/in": (200, {"Set-Cookie": "id=7; HttpOnly"}, "")})
    site.pages["/login"] = (
        "<input type=password><script>fetch('/in').then(() => fetch('/done'))</script>"
    )
    for n in range(3):
        batch = script(json.dumps(teas[12 * n : 12 * n + 12]), "application/json")
        site.pages[f"/api/teas?page={n + 1}"] = for_members(batch)

    cookies, xvfb = tmp_path / "cookies.json", require(shutil.which("xvfb-run"), "no Xvfb")
    words = [xvfb, "-a", *command("login", site.url, "-o", cookies)]
    with subprocess.Popen(words, stdin=subprocess.PIPE) as login:
        wait_for(lambda: "/done" in site.fetched or login.poll() is not None)
        login.communicate(b"\n", timeout=60)
    assert (login.returncode, cookies.stat().st_mode & 0o777) == (0, 0o600)

    words = ["scrape", site.url, "-a", f"cookies={cookies}", "-a", "render=auto", "-O", feed, *FAST]
    said = run(*words).stderr
    assert "no records" in said and "render=" not in said
    assert "127.0.0.2: out of scope" in said and "-a assets=127.0.0.2" in said
    said = run(*words, "-a", "assets=127.0.0.2").stderr
    assert [record["title"] for record in read_lines(feed)] == [tea["name"] for tea in teas]
    assert f"needs no browser: {site.url}/api/teas?page=1" in said
    assert not any("Cookie" in hit.headers for hit in scripts.hits)


def test_a_pages_own_requests_obey_retry_after_and_robots(serve, feed):
    code = """fetch('/private').catch(() => {}); new Worker('/worker.js'); fetch('/hop');
        fetch('/busy').then(answer => answer.text()).then(text => app.textContent = text);
        fetch('/queued')"""
    answers = iter([(429, {"Retry-After": "1"}, ""), "Served"])
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/": f"<p id=app></p><iframe src=/private/frame></iframe><script>{code}</script>",
            "/worker.js": script("fetch('/private/worker')"),
            "/hop": (302, {"Location": "/private/hop"}, ""),
            "/busy": lambda _: next(answers),
        }
    )
    found, _ = rendered(site, feed, settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 1})
    assert found == {"/": "Served"}
    assert not any(path.startswith("/private") for path in site.fetched)
    refused = [hit.path for hit in site.hits].index("/busy")
    assert site.hits[refused + 1].time - site.hits[refused].time >= 1
