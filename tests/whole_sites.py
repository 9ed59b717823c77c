"""A generated shop with what leads a crawler astray: endless filters, a calendar and a basket.

No list has all its products. Each stands in one aisle and under one maker, where it has another
URL, and a few are linked only from other products. The shop has a blog too.
"""

import random
from urllib.parse import parse_qsl, urlencode, urlsplit

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_FILTERS = {"colour": "red green blue black", "size": "s m l", "sort": "price name newest"}
_A_PAGE = 20
_ON_BEES = "Bees fill the hive with honey, and good bees make more honey in spring."


class Shop:
    """Serves as the pages of a `Site`."""

    def __init__(self, products=90, posts=14, has_sitemap=False, seed=0):
        self._chance = random.Random(seed)
        self._has_sitemap, self.blocked = has_sitemap, set()
        self._products = {self._slug(name): name for name in self._names(products, 3)}
        self._posts = {self._slug(name): name for name in self._names(posts, 4)}
        self._slugs = list(self._products)
        listed = [slug for number, slug in enumerate(self._slugs) if number % 50 != 25]
        self._lists = {}
        for folder, count in ("aisle", 3 + products // 200), ("maker", 4 + products // 60):
            paths = [f"/{folder}/{name.lower()}" for name in self._names(count, 1)]
            for slug in listed:
                self._lists.setdefault(self._chance.choice(paths), []).append(slug)
        self.names, self.posts = sorted(self._products.values()), sorted(self._posts.values())
        self.paths = [f"/product/{slug}" for slug in self._products]

    def _words(self, count, chance):
        return " ".join("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(count)).capitalize()

    def _names(self, count, words):
        return [self._words(words, self._chance) for _ in range(count)]

    @staticmethod
    def _slug(name):
        return name.lower().replace(" ", "-")

    def get(self, url, default):
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        folder, slug = path.split("/")[1], path.rpartition("/")[2]
        if url in self.blocked:
            return "<title>One moment</title><h1>Are you a robot?</h1><div class=g-recaptcha>"
        if path == "/sitemap.xml" and self._has_sitemap:
            return self._sitemap
        if slug in self._products and folder in {"product", "maker"}:
            return self._product(slug)
        if path in self._lists:
            return self._list(path, query)
        if slug in self._posts:
            return self._post(slug)
        pages = {"": self._home, "makers": self._makers, "blog": self._blog, "events": self._events}
        if folder in {"basket", "about", "delivery"}:
            return self._framed(folder.title(), f"<p>{self._words(40, random.Random(folder))}.</p>")
        return pages[folder](query) if folder in pages else default

    def _links(self, folder):
        paths = (path for path in self._lists if path.startswith(folder))
        return "".join(f"<li><a href='{p}'>{p.rpartition('/')[2].title()}</a></li>" for p in paths)

    def _framed(self, title, content):
        others = ["makers", "blog", "events", "about", "delivery", "basket"]
        return (
            f"<html lang=en><head><title>{title} | Depot</title></head><body><header><a href='/'>"
            f"Depot</a><nav><ul>{self._links('/aisle')}</ul></nav></header><main><h1>{title}</h1>"
            f"{content}</main><footer>{' '.join(f'<a href=/{e}>{e.title()}</a>' for e in others)}"
            "</footer></body></html>"
        )

    def _price(self, slug):
        return f"£{random.Random(slug).randrange(300, 9000) / 100:.2f}"

    def _cards(self, slugs, folder="/product"):
        cards = (
            f"<div class=card><h3><a href='{folder}/{slug}'>{self._products[slug]}</a></h3>"
            f"<p class=price>{self._price(slug)}</p><a href='/basket?add={slug}'>Add to basket</a>"
            "</div>"
            for slug in slugs
        )
        return f"<div class=cards>{''.join(cards)}</div>"

    def _home(self, query):
        return self._framed("Welcome", f"<h2>New in</h2>{self._cards(self._slugs[:6])}")

    def _makers(self, query):
        return self._framed("Makers", f"<ul class=makers>{self._links('/maker')}</ul>")

    def _list(self, path, query):
        number, slugs = int(query.pop("page", 1)), self._lists[path]
        if query:
            chance = random.Random(str(sorted(query.items())))
            slugs = chance.sample(slugs, len(slugs) // (1 + len(query.keys() - {"sort"})))
        choices = [(name, value) for name, values in _FILTERS.items() for value in values.split()]
        choices.append(("from", int(query.get("from", 0)) + 5))
        filters = "".join(
            f"<a href='{path}?{urlencode(query | {name: value})}'>{value}</a> "
            for name, value in choices
        )
        following = f"<a href='{path}?{urlencode(query | {'page': number + 1})}'>Next</a>"
        shown = slugs[(number - 1) * _A_PAGE :][:_A_PAGE]
        return self._framed(
            path.rpartition("/")[2].title(),
            f"<aside>{filters}</aside>{self._cards(shown, path if 'maker' in path else '/product')}"
            f"<div class=pager>{following * (number * _A_PAGE < len(slugs))}</div>",
        )

    def _product(self, slug):
        chance, number = random.Random(slug), self._slugs.index(slug)
        return self._framed(
            self._products[slug],
            f"<p class=price>{self._price(slug)}</p><a href='/basket?add={slug}'>Add to basket</a>"
            f"<p class=description>{self._words(30, chance)}.</p><table class=facts>"
            f"<tr><th>SKU</th><td>D-{number:05}</td></tr>"
            f"<tr><th>Weight</th><td>{chance.randint(1, 40)} kg</td></tr>"
            f"<tr><th>Material</th><td>{chance.choice(['oak', 'steel', 'wool'])}</td></tr></table>"
            f"<aside><h2>Related</h2>{self._cards(self._slugs[number + 1 :][:3])}</aside>",
        )

    def _blog(self, query):
        entries = (
            f"<article><h2><a href='/blog/{slug}'>{title}</a></h2>"
            f"<p>{self._words(15, random.Random(slug))}…</p></article>"
            for slug, title in self._posts.items()
        )
        return self._framed("Blog", "".join(entries))

    def _post(self, slug):
        chance = random.Random(slug)
        text = "".join(f"<p>{self._words(30, chance)}. {_ON_BEES}</p>" for _ in range(4))
        return self._framed(
            self._posts[slug],
            f"<article><p class=author>By {self._words(2, chance).title()}</p><time>2025-03-"
            f"{chance.randint(10, 28)}</time><div class=story>{text}</div></article>",
        )

    def _events(self, query):
        month = int(query.get("month", 500))
        steps = f"<a href='?month={month - 1}'>Previous</a> <a href='?month={month + 1}'>Next</a>"
        return self._framed(f"Events in month {month}", f"<p>Nothing is planned.</p>{steps}")

    def _sitemap(self, handler):
        paths = [*self.paths, *self._lists, *(f"/blog/{slug}" for slug in self._posts)]
        urls = "".join(f"<url><loc>{handler.server.url}{path}</loc></url>" for path in paths)
        return 200, {"Content-Type": "application/xml"}, f"<urlset>{urls}</urlset>"
