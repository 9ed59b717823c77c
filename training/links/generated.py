"""Generated sites of paged lists, which the real sites lack. One section holds the wanted pages.

Their words are nonsense, so only what similar links gave can find it.
"""

import random

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class GeneratedSite:
    """`pages` maps a path to its HTML. The `wanted` paths have `topic` in their text."""

    def __init__(self, seed, topic):
        self._draw = draw = random.Random(seed)
        self._opaque, self._paging = draw.random() < 0.3, draw.choice(["Next", "»", None])
        self._titles, self._bodies = {"index.html": "Home"}, {}
        sizes = [draw.randint(50, 90), *(draw.randint(60, 250) for _ in range(draw.randint(2, 5)))]
        sections = [
            [self._new(name) for _ in range(size)] for size in sizes for name in [self._words(1)]
        ]
        self.wanted = frozenset(sections[0])
        fronts = []
        for entries in sections:
            kind, related = self._words(1), draw.choice([0, 0, 2, 4])
            for path in entries:
                text = f"{self._words(8)} {topic}. {topic}." if path in self.wanted else ""
                body = f"<p>{text} {self._words(40)}</p>"
                body += self._list(f"related {kind}", draw.sample(entries, related))
                self._bodies[path] = body + self._list(
                    "see", draw.sample(draw.choice(sections), draw.random() < 0.1)
                )
            shelves = draw.choice([1, 1, 3, 6])
            lists = [self._paged(kind, entries[at::shelves]) for at in range(shelves)]
            fronts.append(lists[0] if shelves == 1 else self._paged(f"{kind}-all", lists))
        draw.shuffle(fronts)
        latest = draw.sample(draw.choice(sections[1:]), draw.choice([0, 6, 40]))
        self._bodies["index.html"] = self._list("latest", latest)
        menu = f"<nav>{self._list('menu', ['index.html', *fronts])}</nav>"
        self.pages = {
            path: f'<html lang="en"><title>{self._titles[path]}</title>{menu}<main>{body}</main>'
            for path, body in self._bodies.items()
        }

    def _words(self, count):
        return " ".join("".join(self._draw.choices(_SYLLABLES, k=3)) for _ in range(count))

    def _new(self, folder):
        title, number = self._words(2), len(self._titles) * 7919 % 100_003
        name = title.replace(" ", "-") if folder < "n" else number
        path = f"node/{number}.html" if self._opaque else f"{folder}/{name}.html"
        self._titles[path] = title
        return path

    def _list(self, kind, paths):
        items = "".join(f'<li><a href="/{path}">{self._titles[path]}</a>' for path in paths)
        return f'<ul class="{kind}">{items}</ul>'

    def _paged(self, kind, entries):
        """Make the pages of a list, and return the first."""
        size, first = self._draw.choice([5, 10, 20]), self._new(f"list/{kind}")
        for number, start in enumerate(range(0, len(entries), size), 1):
            path = first if number == 1 else f"{first}?page={number}"
            body = self._list("entries", entries[start : start + size])
            if start + size < len(entries):
                onward = f'<a href="/{first}?page={number + 1}">{self._paging or number + 1}</a>'
                body += (
                    f'<nav class="pager">{onward}</nav>'
                    if size % 2
                    else f'<p class="pager">{onward}</p>'
                )
            self._titles[path], self._bodies[path] = self._titles[first], body
        return first
