"""Small sites, and a crawl of them without a network: one page at a time, best link first."""

import random
from dataclasses import dataclass, field

from wiescrapy.page import Page
from wiescrapy.relevance import Target

ROOT = "http://site.test"
_SYLLABLES = [consonant + vowel for consonant in "bdgklmnprtvz" for vowel in "aiou"]


def filler(seed, words=40):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices(_SYLLABLES, k=3)) for _ in range(words))


def link(path, anchor=None):
    return f'<a href="{path}">{anchor or filler(path, 2)}</a>'


def items(kind, paths):
    return f'<ul class="{kind}">{"".join(f"<li>{link(path)}</li>" for path in paths)}</ul>'


def html(title, *parts, language="en"):
    return f'<html lang="{language}"><title>{title}</title><body>{" ".join(parts)}</body></html>'


@dataclass
class Walk:
    """`site` maps a path to its page, or is a function of the path."""

    guide: object
    site: object
    has_records: object = None
    waiting: dict = field(default_factory=lambda: {"/": (0.0, None)})
    values: dict = field(default_factory=dict)
    relevance: dict = field(default_factory=dict)
    evidence: dict = field(default_factory=dict)

    @property
    def order(self):
        return list(self.values)

    @property
    def exported(self):
        threshold = self.guide.default_threshold
        return {path for path, relevance in self.relevance.items() if relevance >= threshold}

    def go(self, budget):
        while self.waiting and len(self.values) < budget:
            path = max(self.waiting, key=lambda each: self.waiting[each][0])
            self._fetch(path, self.waiting.pop(path)[1])
            if self.waiting and self.guide.rescore_due():
                blobs = [evidence for _, evidence in self.waiting.values()]
                scored = zip(self.guide.rescore(blobs), blobs, strict=True)
                self.waiting = dict(zip(self.waiting, scored, strict=True))
        return self

    def _fetch(self, path, evidence):
        self.values[path], self.evidence[path] = None, evidence
        source = self.site(path) if callable(self.site) else self.site.get(path)
        if source is None:
            self.guide.miss(evidence)
            return
        page, links = Page(source, ROOT + path), {}
        for each in page.links:
            links.setdefault(each.url.removeprefix(ROOT), []).append(each)
        targets = [
            Target(ROOT + to, found, None, True, self.values[to])
            if to in self.values
            else Target(ROOT + to, found, self.waiting.get(to, (0, None))[1])
            for to, found in links.items()
        ]
        judgement = self.guide.judge(page)
        records = int(self.has_records(path)) if self.has_records else None
        blobs = self.guide.learn(judgement, evidence, targets, records)
        self.values[path], self.relevance[path] = judgement.value, judgement.relevance
        changed = {to: blob for to, blob in zip(links, blobs, strict=True) if blob}
        priorities = self.guide.priorities(list(changed.values()))
        for (to, blob), priority in zip(changed.items(), priorities, strict=True):
            self.waiting[to] = (priority, blob)
