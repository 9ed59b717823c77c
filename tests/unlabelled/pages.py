"""Small pages for the tests of records with no labels."""

URL = "http://quay.test/list"
MENU = "<nav>" + "".join(f"<a href=/{n}>Section {n}</a>" for n in "abcdefgh") + "</nav>"
GOODS = [
    ("Walnut desk lamp", 619.0),
    ("Enamel stove kettle", 729.99),
    ("Linen picnic blanket", 48.5),
    ("Cast iron door stop", 1299.95),
    ("Willow log basket", 35.25),
    ("Slate cheese board", 18.75),
]
PROSE = (
    "The wren is among the smallest of our birds, and yet its song carries further than that of "
    "most, which has puzzled the people who study it for as long as they have kept notes. "
)


def framed(content, title="Quay", head="", lang="en"):
    return (
        f"<html lang={lang}><title>{title} | Harbour</title>{head}{MENU}<main><h1>{title}</h1>"
        f"{content}</main><footer>Imprint. Last changed 2019-04-01.</footer>"
    )


def listed(rest, goods=GOODS, **frame):
    """Return a list of cards, each with a linked title and `rest(number, price)`."""
    cards = (
        f'<li class=card><h3><a href="/p/{n}">{name}</a></h3>{rest(n, price)}</li>'
        for n, (name, price) in enumerate(goods)
    )
    return framed(f"<ul>{''.join(cards)}</ul>", **frame)


def column(records, name):
    return [record.get(name) for record in records]
