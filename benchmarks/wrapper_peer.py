"""autoscraper, given the help that a careful user would give it."""

import re
import unicodedata
from collections import Counter, defaultdict

from autoscraper import AutoScraper

from wiescrapy.page import collapse, decode_text
from wiescrapy.records.scores import Tally
from wiescrapy.wrapper.schema import leaves

_MOST_VALUES = 12
_LONGEST_AFFIX = 24


class Peer:
    """Matches values across white space, trims constant affixes, and keeps the best rules."""

    def __init__(self, examples):
        pages = [(decode_text(html), records) for html, records in examples]
        self._single = all(len(records) == 1 for _, records in pages)
        self._lists = {
            name for _, rs in pages for r in rs for name, held in r.items() if type(held) is list
        }
        self._scraper = AutoScraper()
        for affix in 0, _LONGEST_AFFIX:
            known = {stack["alias"] for stack in self._scraper.stack_list}
            for html, records in pages:
                wanted = {
                    name: [_pattern(text, affix) for text in [*dict.fromkeys(texts)][:_MOST_VALUES]]
                    for name, texts in _by_field(records).items()
                    if name not in known
                }
                if wanted:
                    self._scraper.build(html=html, wanted_dict=wanted, update=True)
        self._affixes = {}
        self._affixes = self._common_affixes(pages)
        self._rules = self._best_rules(pages)
        self._scraper.keep_rules([rule for _, rule in self._rules.values()])

    def extract(self, html):
        """Return records made by pairing each field's first values, its second, and so on."""
        found = self._run(decode_text(html), {exact for exact, _ in self._rules.values()})
        fields = {name: found.get(rule, []) for name, rule in self._rules.items()}
        if self._single:
            return [{n: texts if n in self._lists else texts[:1] for n, texts in fields.items()}]
        count = max(map(len, fields.values()), default=0)
        return [{n: texts[i : i + 1] for n, texts in fields.items()} for i in range(count)]

    def _run(self, html, modes):
        soup = self._scraper._get_soup(html=html)
        found = {}
        for exact in modes:
            run = self._scraper.get_result_exact if exact else self._scraper.get_result_similar
            for rule, texts in run(soup=soup, grouped=True, unique=False).items():
                prefix, suffix = self._affixes.get(rule, ("", ""))
                found[exact, rule] = [
                    collapse(text).removeprefix(prefix).removesuffix(suffix) for text in texts
                ]
        return found

    def _common_affixes(self, pages):
        names = {stack["stack_id"]: stack["alias"] for stack in self._scraper.stack_list}
        votes = defaultdict(Counter)
        for html, records in pages:
            wanted = _by_field(records)
            for (_, rule), texts in self._run(html, [True]).items():
                for text in texts:
                    for value in set(wanted.get(names[rule], [])):
                        if value in text:
                            votes[rule][text.partition(value)[::2]] += 1
        return {rule: affixes.most_common(1)[0][0] for rule, affixes in votes.items()}

    def _best_rules(self, pages):
        names = {stack["stack_id"]: stack["alias"] for stack in self._scraper.stack_list}
        tallies = defaultdict(Tally)
        for html, records in pages:
            found, wanted = self._run(html, (False, True)), _by_field(records)
            for rule, name in names.items():
                for exact in True, False:
                    tallies[exact, rule].add(wanted.get(name, []), found.get((exact, rule), []))
        best = {}
        for rule in sorted(tallies, key=lambda rule: -tallies[rule].f1):
            best.setdefault(names[rule[1]], rule)
        return best


def _by_field(records):
    texts = defaultdict(list)
    for record in records:
        for name, text in leaves(record):
            texts[name].append(text)
    return texts


def _pattern(text, affix):
    words = unicodedata.normalize("NFKD", text).split()  # the form that autoscraper reads pages in
    beside = f".{{0,{affix}}}"
    return re.compile(r"\s*".join([beside, *map(re.escape, words), beside]))
