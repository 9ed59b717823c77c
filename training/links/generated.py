"""Generated sites of paged lists and teasers, which the real sites lack.

Either one section holds the wanted pages, and only what similar links gave can find it, or they
are scattered, and their teasers mention the topic. All other words are nonsense.
"""

import random

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class GeneratedSite:
    """`pages` maps a path to its HTML. The `wanted` paths have `topic` in their text."""

    def __init__(self, seed, topic, scattered):
        self._draw = draw = random.Random(seed)
        self._opaque, self._paging = draw.random() < 0.3, draw.choice(["Next", "»", None])
        self._anchor = draw.choice(["Read more", "PDF", None]) if scattered else None
        self._titles, self._bodies, self._teasers = {"index.html": "Home"}, {}, {}
        sizes = [draw.randint(50, 90), *(draw.randint(60, 250) for _ in range(draw.randint(2, 5)))]
        sections = [self._section(size) for size in sizes]
        entries = [path for section in sections for path in section]
        self.wanted = frozenset(draw.sample(entries, sizes[0]) if scattered else sections[0])
        for path in entries if scattered else ():
            hint = topic if draw.random() < (0.8 if path in self.wanted else 0.02) else ""
            if not self._anchor and draw.random() < 0.5:
                self._titles[path] += f" {hint}"
            else:
                self._teasers[path] = f"{self._words(9)} {hint} {self._words(2)}"
        fronts = [self._fill(section, sections, topic) for section in sections]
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

    def _section(self, size):
        folder = self._words(1)
        return [self._new(folder) for _ in range(size)]

    def _new(self, folder):
        title, number = self._words(2), len(self._titles) * 7919 % 100_003
        name = title.replace(" ", "-") if folder < "n" else number
        path = f"node/{number}.html" if self._opaque else f"{folder}/{name}.html"
        self._titles[path] = title
        return path

    def _fill(self, entries, sections, topic):
        """Write a section's pages and lists, and return its front page."""
        draw, kind = self._draw, self._words(1)
        related, shelves = draw.choice([0, 0, 2, 4]), draw.choice([1, 1, 3, 6])
        for path in entries:
            text = f"{self._words(8)} {topic}. {topic}." if path in self.wanted else ""
            elsewhere = draw.sample(draw.choice(sections), draw.random() < 0.1)
            self._bodies[path] = (
                f"<p>{text} {self._words(40)}</p>"
                + self._list(f"related {kind}", draw.sample(entries, related))
                + self._list("see", elsewhere)
            )
        lists = [self._paged(kind, entries[at::shelves]) for at in range(shelves)]
        return lists[0] if shelves == 1 else self._paged(f"{kind}-all", lists)

    def _list(self, kind, paths):
        items = []
        for path in paths:
            teaser = self._teasers.get(path, "") if kind == "entries" else ""
            anchor = (teaser and self._anchor) or self._titles[path]
            items.append(f'<li>{teaser} <a href="/{path}">{anchor}</a>')
        return f'<ul class="{kind}">{"".join(items)}</ul>'

    def _paged(self, kind, entries):
        """Make the pages of a list, and return the first."""
        size, first = self._draw.choice([5, 10, 20]), self._new(f"list/{kind}")
        pager = self._draw.choice(["nav", "div"])
        for number, start in enumerate(range(0, len(entries), size), 1):
            path = first if number == 1 else f"{first}?page={number}"
            body = self._list("entries", entries[start : start + size])
            if start + size < len(entries):
                onward = f'<a href="/{first}?page={number + 1}">{self._paging or number + 1}</a>'
                body += f'<{pager} class="pager">{onward}</{pager}>'
            self._titles[path], self._bodies[path] = self._titles[first], body
        return first
