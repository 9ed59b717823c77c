"""The shipped taggers and vote on made-up English pages."""

import json
import pickle

import pytest

from examples.shop import make_pages
from wiescrapy import InputError, Tagger
from wiescrapy.euwc import PlaceFinder
from wiescrapy.page import Page

PLACES = [
    ("Harbor Light Bakery", "12 Elm Street", "Salem, OR 97301-2210"),
    ("Northgate Animal Hospital", "4410 N. Alder Ave.", "Tacoma, WA 98407"),
    ("Blue Heron Books", "77 Mill Road", "Concord, NH 03301"),
    ("Riverside Community Center", "905 W. Pine St., Suite 4", "Boise, ID 83702"),
    ("Copper Kettle Cafe", "3 Quarry Lane", "Dover, DE 19901"),
]
ALL = ["phone", "latitude", "longitude"]


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load("places", threads=1)


def framed(content):
    return (
        "<html><head><title>Town Guide</title></head><body>"
        '<nav><a href="/">Home</a> <a href="/a">Lakeside Hotel</a> <a href="/b">Sign in</a></nav>'
        f"<div>{content}</div><footer><p>Town Guide Media Inc</p>"
        "<p>1 Market Street, Austin, TX 78701</p><p>Tel: 512-555-0199</p></footer></body></html>"
    )


def listed(markup):
    items = (markup.format(*place, n=n) for n, place in enumerate(PLACES))
    return framed(f"<h1>Our members</h1><div>{''.join(items)}</div>")


def records(tagger, *pages, fields=()):
    pages = [Page(html) for html in pages]
    finder = PlaceFinder(tagger, pages.__getitem__, fields=fields)
    settled = [each for key, page in enumerate(pages) for each in finder.add(key, page)]
    return [record for _, own in sorted([*settled, *finder.drain()]) for record in own]


def places(found):
    return [(record["name"], record["address"]) for record in found]


@pytest.mark.parametrize(
    ("markup", "joint"),
    [
        ("<div><h3>{}</h3><p>{}<br>{}<br>Phone: 503-555-0100</p></div>", " "),
        ("<div><h3>{}</h3><p>{},<br>{}</p></div>", ", "),
        ("<div><h3>{}</h3><div>{}</div><div>{}</div><div>Open daily</div></div>", " "),
        ("<div><h3>{}</h3><p><span>{}</span><span>{}</span></p></div>", " "),
        ("<div><h3>{}</h3><p>Address: {}, {} <a href=/m>Get directions</a></p></div>", ", "),
        ("<p>{} - {}, {}</p>", ", "),
        ("<div><h3>{}</h3><p>{}</br>{}</p></div>", " "),
        ("<div><h3>{}</h3><p><a href=/m>{}</a><b class=town>{}</b></p></div>", " "),
        ("<div><h3>{}</h3><p>{}<i hidden>Map</i><br>{}</p></div>", " "),
        ("<div><h3>{}</h3><p class=adr><span class=type>Work</span> {}<br>{}</p></div>", " "),
        ("<div><h3>{}</h3><p>{}<br>{}<br>Maple Heights</p></div>", " "),
        ("<div><h3>{}</h3><p>{}<br>{}<br><a href=/w>www.shop{n}.example</a></p></div>", " "),
        ("<div><h3>{}</h3><p>{}, {}</p><p>Cross street: Union Square</p></div>", ", "),
        ("<div><h3>{0}</h3><p>{1}, {2}</p><div hidden><b>{0}</b><p>{1}</p></div></div>", ", "),
    ],
)
def test_an_address_is_one_whole_value(tagger, markup, joint):
    found = records(tagger, listed(markup))
    assert places(found) == [(name, street + joint + town) for name, street, town in PLACES]


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize(
    "markup",
    [
        "<title>{0} | Town Guide</title><h2>{0}</h2><p>{1}<br>{2}<p>Open daily",
        "<title>{0} - Town Guide</title><p>Address: {1} {2}<p>Phone: 503-555-0100",
        "<title>{0} Review</title><h1>{0} Review</h1><div><h2>{0}</h2><p>{1}<br>{2}</div>",
        "<h1>{0}</h1><ul><li>{1}<li>{2}<li>Landmark: Grand Union Hotel<li>Chef: Ann Miller</ul>",
        "<h1>{0}</h1><table><tr><td>Address:<td>{1}<tr><td><td>{2}<tr><td>Seats:<td>40</table>",
    ],
)
def test_a_page_about_one_place(tagger, markup, count):
    found = records(tagger, *(markup.format(*place) for place in PLACES[:count]))
    assert places(found) == [(name, f"{street} {town}") for name, street, town in PLACES[:count]]


@pytest.mark.parametrize("name", ["Juniper", "Forty Two", "Party City", "Last Call"])
def test_a_name_need_not_look_like_one(tagger, name):
    page = framed(f"<h1>{name}</h1><p>77 Mill Road<br>Concord, NH 03301</p><p>603-555-0142</p>")
    assert places(records(tagger, page)) == [(name, "77 Mill Road Concord, NH 03301")]


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("district", ["University Heights", "Capitol Hill", "Mission District"])
def test_a_district_above_the_address_is_not_the_name(tagger, district, count):
    page = "<h1>{0}</h1><div>503-555-0100</div><p><b><a href=/n>{3}</a></b><br>{1}<br>{2}</p>"
    found = records(tagger, *(framed(page.format(*place, district)) for place in PLACES[:count]))
    assert places(found) == [(name, f"{street} {town}") for name, street, town in PLACES[:count]]


def test_a_bookshop_has_no_places(tagger):
    pages = list(make_pages().values())[::4]
    assert records(tagger, *pages) == []
    assert [each for page in pages[::5] for each in records(tagger, page)] == []


def test_a_crawl_keeps_lines_apart_after_its_vote(tagger):
    page = "<h1>{} {}</h1><p><span>{} Elm Street NW</span><span>{}</span></p><p>Open daily"
    rows = [(name, n, n + 10, town) for n, (name, _, town) in enumerate(PLACES * 9)]
    found = records(tagger, *(framed(page.format(*row)) for row in rows))
    assert [each["address"] for each in found] == [f"{r[2]} Elm Street NW {r[3]}" for r in rows]


def test_a_final_stop_stays(tagger):
    rows = "".join(f"<tr><td>{p[0]}<td>{n + 5}1 W. Oak St." for n, p in enumerate(PLACES))
    found = records(tagger, framed(f"<table><tr><th>Name<th>Address{rows}</table>"))
    assert places(found) == [(p[0], f"{n + 5}1 W. Oak St.") for n, p in enumerate(PLACES)]


def test_each_page_is_read_by_its_languages_model(tagger):
    chinese = "<h1>望江楼大酒店</h1><p>地址：南京市鼓楼区中山北路200号</p>"
    english = framed("<h1>Blue Heron Books</h1><address>77 Mill Road, Concord, NH 03301</address>")
    assert places(records(tagger, chinese, english)) == [
        ("望江楼大酒店", "南京市鼓楼区中山北路200号"),
        ("Blue Heron Books", "77 Mill Road, Concord, NH 03301"),
    ]


def test_a_place_that_is_only_declared(tagger):
    postal = {"streetAddress": "77 Mill Road", "addressLocality": "Concord", "postalCode": "03301"}
    thing = {"@type": "BookStore", "name": "Blue Heron Books", "address": postal}
    thing |= {"telephone": "+1 603 555 0142", "geo": {"latitude": "43.2081", "longitude": -71.5376}}
    script = f'<script type="application/ld+json">{json.dumps(thing)}</script>'
    [found] = records(tagger, framed(f"<h1>Blue Heron Books</h1>{script}"), fields=ALL)
    assert list(found.values())[:5] == [
        *("Blue Heron Books", "77 Mill Road, Concord, 03301"),
        *("+1 603 555 0142", 43.2081, -71.5376),
    ]


@pytest.mark.parametrize(
    ("more", "phone"),
    [
        ("<p>Fax: 503-555-0999</p><p>Tel: (503) 555-010{n}</p>", "(503) 555-010{}"),
        ("<p>Since 2019-04-1{n}</p><p>+44 20 7946 000{n}</p>", "+44 20 7946 000{}"),
        ('<p><a href="tel:+1503555010{n}">Call us</a></p>', "+1503555010{}"),
        ("<p>Fax: 503-555-099{n}</p>", None),
    ],
)
def test_each_place_has_its_own_phone(tagger, more, phone):
    page = listed(f"<div><h3>{{}}</h3><p>{{}}, {{}}</p>{more}</div>")
    found = records(tagger, page, fields=["phone"])
    assert [each["phone"] for each in found] == [phone and phone.format(n) for n in range(5)]


@pytest.mark.parametrize(
    "more",
    [
        '<i data-lat="44.94{n}" data-lng="-123.035"></i>',
        '<a href="https://maps.example/maps?q=44.94{n}%2C-123.035">Map</a>',
        '<a href="https://maps.example/maps?location=-123.035,44.94{n}">Map</a>',
    ],
)
def test_each_place_has_its_own_coordinates(tagger, more):
    page = listed(f"<div><h3>{{}}</h3><p>{{}}, {{}}</p>{more}</div>")
    found = [(each["latitude"], each["longitude"]) for each in records(tagger, page, fields=ALL)]
    assert found == [(float(f"44.94{n}"), -123.035) for n in range(5)]


def test_the_sites_own_phone_and_map_are_not_a_places(tagger):
    content = "<div><h1>Blue Heron Books</h1><p>77 Mill Road, Concord, NH 03301</p></div>"
    page = framed(content).replace("</footer>", '<a href="/maps?q=30.267,-97.743">Map</a></footer>')
    [found] = records(tagger, page, fields=ALL)
    assert [found[name] for name in ALL] == [None] * 3


def test_fields_that_cannot_be_given_are_refused(tagger):
    with pytest.raises(InputError, match="no field 'email'"):
        PlaceFinder(tagger, Page, fields=["name", "email"])
    with pytest.raises(InputError, match="only names and addresses"):
        PlaceFinder(tagger, Page, "none", fields=["phone"])


def test_a_teacher_pickles_without_its_models(tagger):
    pickled = pickle.dumps(PlaceFinder(tagger, Page).teacher)
    page = Page(listed("<div><h3>{}</h3><p>{}, {}</p></div>"))
    assert len(pickled) < 2000
    assert len(pickle.loads(pickled).fit([page], []).read_member(page)) == len(PLACES)
