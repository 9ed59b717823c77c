"""Pages for measuring wrappers: disguised copies of real ones, and generated shops."""

import hashlib
import random

from lxml import etree

from wiescrapy.page import Page

_BLOCKS = {"div", "ul", "ol", "dl", "table", "p", "h1", "h2", "h3", "section", "article", "form"}
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def disguise(html: bytes | str, share: float = 0.2) -> bytes:
    """Scramble every class name, enclose the body and `share` of its blocks, and add a banner."""
    root = Page(html).root
    chance = random.Random(0)
    for element in list(root.iter()):
        if names := element.get("class", "").split():
            hashed = (f"x{hashlib.sha1(name.encode()).hexdigest()[:7]}" for name in names)
            element.set("class", " ".join(hashed))
        if element.tag in _BLOCKS and chance.random() < share:
            outer = etree.Element("div", {"class": "xwrap"})
            tail, element.tail = element.tail, None
            element.addprevious(outer)
            outer.append(element)
            outer.tail = tail and "".join(c for c in tail if c >= " " or c.isspace()).replace(
                "\f", " "
            )
    for body in root.findall("body"):
        shell = etree.Element("div", {"class": "xshell"})
        shell.extend(list(body))
        body.append(etree.fromstring('<div class="xbanner"><p>Sale: <b>20%</b> off</p></div>'))
        body.append(shell)
    return b"\xef\xbb\xbf" + etree.tostring(root, method="html", encoding="utf-8")


class Shop:
    """A shop whose kinds of page share one frame, and reuse each other's parts and class names.

    `skin` chooses the markup: 0 is semantic, 1 is all divs, and 2 is all tables.
    """

    SKINS = (0, 1, 2)
    KINDS = ("product", "category", "home", "login", "cart", "article", "contact", "missing")

    def __init__(self, skin: int, seed: int = 0):
        self.skin = skin
        self._random = random.Random(seed)
        self._menu = [self._words(1) for _ in range(6)]

    def page(self, kind: str) -> tuple[str, list[dict[str, str]]]:
        """Return a new page of a kind, and its records if it is a product or a category."""
        title, body, records = getattr(self, f"_{kind}")()
        links = [f'<a href="/c/{name}">{name}</a>' for name in self._menu]
        frames = (
            '<header><a class="logo" href="/">Shop</a><nav><ul><li>{menu}</li></ul></nav></header>'
            '<main><h1 class="title">{title}</h1>{body}</main><footer><p>© Shop</p></footer>',
            '<div id="top"><div class="menu">{row}</div></div><div class="page"><div class="main">'
            '<div class="title">{title}</div>{body}</div></div><div class="end">© Shop</div>',
            "<table><tr><td>{row}</td></tr><tr><td><h2>{title}</h2>{body}</td></tr>"
            "<tr><td><small>© Shop</small></td></tr></table>",
        )
        inner = frames[self.skin].format(
            menu="</li><li>".join(links), row=" | ".join(links), title=title, body=body
        )
        return (
            f"<html><head><title>{title} - Shop</title></head><body>{inner}</body></html>",
            records,
        )

    def _words(self, count):
        words = ("".join(self._random.choices(_SYLLABLES, k=3)) for _ in range(count))
        return " ".join(words).capitalize()

    def _item(self):
        return {
            "name": self._words(self._random.randint(1, 4)),
            "price": f"${self._random.randrange(300, 30_000) / 100:.2f}",
        }

    def _cards(self, count, name):
        items = [self._item() for _ in range(count)]
        card, holder = (
            (
                '<li class="card"><h3><a href="/p/1">{name}</a></h3>'
                '<p class="price">{price}</p></li>',
                '<ul class="{}">{}</ul>',
            ),
            (
                '<div class="card"><a class="name" href="/p/1">{name}</a>'
                '<span class="price">{price}</span></div>',
                '<div class="{}">{}</div>',
            ),
            (
                '<tr><td><a href="/p/1">{name}</a></td><td><b>{price}</b></td></tr>',
                '<table class="{}">{}</table>',
            ),
        )[self.skin]
        return holder.format(name, "".join(card.format(**item) for item in items)), items

    def _heading(self, text):
        return (f"<h2>{text}</h2>", f'<div class="heading">{text}</div>', f"<h3>{text}</h3>")[
            self.skin
        ]

    def _facts(self, pairs):
        row, holder = (
            ("<dt>{}</dt><dd>{}</dd>", '<dl class="facts">{}</dl>'),
            (
                '<div class="row"><span class="key">{}:</span> <span>{}</span></div>',
                '<div class="facts">{}</div>',
            ),
            ("<tr><td>{}</td><td>{}</td></tr>", "<table>{}</table>"),
        )[self.skin]
        return holder.format("".join(row.format(*pair) for pair in pairs))

    def _price(self, price):
        tag = ("p", "span", "b")[self.skin]
        return f'<{tag} class="price">{price}</{tag}>'

    def _product(self):
        item = self._item() | {"code": f"SKU-{self._random.randrange(10**5, 10**6)}"}
        facts = [("Brand", self._words(1)), ("Code", item["code"]), ("Weight", "2 kg")]
        body = (
            f"{self._price(item['price'])}{self._facts(facts)}<p>{self._words(30)}.</p>"
            f"<button>Add to basket</button>{self._heading('Related products')}"
            f"{self._cards(4, 'related')[0]}"
        )
        return item["name"], body, [item]

    def _category(self):
        cards, items = self._cards(self._random.randint(6, 16), "products")
        pager = '<div class="pager"><a href="?p=1">Previous</a> <a href="?p=3">Next</a></div>'
        return self._words(1), f'<p class="count">{len(items)} products</p>{cards}{pager}', items

    def _home(self):
        body = (
            f"<p>{self._words(25)}.</p>{self._heading('Featured')}{self._cards(3, 'featured')[0]}"
        )
        return "Welcome", body, []

    def _login(self):
        fields = (
            '<label>Email</label><input name="e"><label>Password</label><input type="password">'
        )
        return "Sign in", f"<p>Welcome back</p><form>{fields}<button>Sign in</button></form>", []

    def _cart(self):
        lines = [tuple(self._item().values()) for _ in range(3)]
        total = self._price(self._item()["price"])
        return "Your basket", f"{self._facts(lines)}{total}<button>Pay</button>", []

    def _article(self):
        text = "".join(f"<p>{self._words(40)}.</p>" for _ in range(3))
        return self._words(3), f'<p class="date">12 May 2024</p>{text}', []

    def _contact(self):
        facts = [("Town", self._words(1)), ("Phone", "555-0100"), ("Open", "9 to 5")]
        return "Contact us", f"{self._facts(facts)}<p>{self._words(20)}.</p>", []

    def _missing(self):
        return "Page not found", '<p>Try the <a href="/">home page</a>.</p>', []
