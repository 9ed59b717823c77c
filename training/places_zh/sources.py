"""The openly licensed data behind the model: lists of places, dialogues and a gazetteer."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import rjieba

from training.grammar import marked
from wiescrapy.tagger.corpus import read_lines
from wiescrapy.tagger.spans import Mark, Sentence

PLACE_LISTS = ("crosswoz_attraction", "crosswoz_hotel", "crosswoz_restaurant", "kdconv_travel")

_HELD_BACK = 20  # one in so many places, and of the sentences that name none of those
_LEAST_ADDRESS = 5
_NO_DIVISION = re.compile("市辖区|县|.*直辖县级行政区划")
_DIVISION_KIND = re.compile(r"(?<=..)(维吾尔|壮族|回族)?(自治.|街道|地区|新区|[省市区县镇乡盟旗])$")
_WORD_KINDS = {"noun": ("n", "vn"), "action": ("v", "vn"), "saying": ("i", "l")}
_HAN = re.compile("[\u4e00-\u9fff]+")


@dataclass(frozen=True)
class Sources:
    places: list[tuple[str, str]]
    dialogues: list[Sentence]
    held_back: list[Sentence]
    divisions: list[list[str]]

    @classmethod
    def read(cls, folder: Path) -> Sources:
        """Read `poi/` and `gazetteer/`. Dialogues are labelled by matching the lists of places."""
        places = [
            (name, re.sub("^(位于|在)|。$", "", address))
            for file in PLACE_LISTS
            for name, address in _rows(folder / "poi" / f"{file}.tsv")
        ]
        labels = {address: "address" for _, address in places if len(address) >= _LEAST_ADDRESS}
        labels |= {name: "name" for name, _ in places}
        lines = read_lines(folder / "poi" / "dialogue_sentences.txt", "dialogues")
        unseen = {value for place in places if _is_held_back(place[0]) for value in place}
        dialogues: list[Sentence] = []
        held_back: list[Sentence] = []
        for sentence in _matched(filter(None, lines), labels):
            values = {sentence.text[start:end] for start, end, _ in sentence.marks}
            held = _is_held_back(sentence.text) or not values.isdisjoint(unseen)
            (held_back if held else dialogues).append(sentence)
        return cls(
            [place for place in places if unseen.isdisjoint(place)],
            dialogues,
            held_back,
            _rows(folder / "gazetteer" / "divisions.tsv"),
        )

    def lists(self, prose: Sequence[str] = ()) -> dict[str, list[str]]:
        """The rules that the grammar leaves to the data, and to `prose` that names no place."""
        lists = {
            "listed-name": [name for name, _ in self.places],
            "listed-address": [own for _, own in self.places if len(own) >= _LEAST_ADDRESS],
            **self._division_lists(),
            **self._dialogue_lists(),
        }
        lists["clause"] = [*dict.fromkeys(lists["clause"]), *prose]
        lists |= _word_lists(lists["clause"])
        written = "".join([*lists["stem"], *lists["word"], *lists["listed-name"]])
        characters = "".join(_HAN.findall(written))
        # Every character once, and the common ones more often.
        return {**lists, "character": [*sorted(set(characters)), *characters[::15]]}

    def _division_lists(self) -> dict[str, list[str]]:
        provinces, cities, districts, towns = (
            sorted({name for name in column if name and not _NO_DIVISION.fullmatch(name)})
            for column in zip(*self.divisions, strict=True)
        )
        municipalities = [name for name in provinces if name.endswith("市")]
        cities += municipalities * 15
        above: list[str] = []
        with_town: list[str] = []
        for index, (*levels, town) in enumerate(self.divisions):
            path = list(dict.fromkeys(own for own in levels if not _NO_DIVISION.fullmatch(own)))
            short = [_stem(path[0]), *path[1:]]
            forms = [
                path,
                path,
                path[-2:],
                path[-2:],
                short,
                [_stem(own) for own in path[:-1]] + path[-1:],
            ]
            form = "".join(forms[index % len(forms)])
            above += [form] * (8 if path[0] in municipalities else 1)
            with_town.append(form + town)
        stems = [stem for stem in map(_stem, districts * 5 + towns) if len(stem) <= 3]
        return {
            "province": provinces,
            "province-stem": [_stem(name) for name in provinces],
            "city": cities,
            "city-stem": [stem for stem in map(_stem, cities) if len(stem) <= 4],
            "district": districts,
            "town": towns,
            "stem": stems,
            "division": above,
            "division-with-town": with_town,
        }

    def _dialogue_lists(self) -> dict[str, list[str]]:
        lists: dict[str, list[str]] = {"utterance": [], "clause": []}
        for text, marks in self.dialogues:
            written = text
            for start, end, label in reversed(marks):
                written = written[:start] + marked(label, text[start:end]) + written[end:]
            lists["utterance"].append(written)
            if marks:
                first, last = marks[0], marks[-1]
                lists.setdefault(f"before-{first.label}", []).append(text[: first.start])
                lists.setdefault(f"after-{last.label}", []).append(text[last.end :])
            else:
                lists["clause"] += [own for own in re.split("[，。！？；]", text) if len(own) > 4]
        return lists


def _word_lists(texts: Iterable[str]) -> dict[str, list[str]]:
    """The texts' common words and runs of words, and their nouns, verbs and sayings."""
    found: dict[str, set[str]] = {name: set() for name in ("word", "fragment", *_WORD_KINDS)}
    for text in texts:
        tagged = rjieba.tag(text)
        for word, kind in tagged:
            if len(word) > 1 and _HAN.fullmatch(word) and kind not in ("ns", "nr", "nt", "nz"):
                for name in [own for own, kinds in _WORD_KINDS.items() if kind in kinds]:
                    found[name].add(word)
                found["word" if len(word) == 2 else "fragment"].add(word)
        words = [word for word, _ in tagged]
        found["fragment"] |= {"".join(words[:2]), "".join(words[-2:]), "".join(words[-3:])}
    return {name: sorted(own or found["fragment"]) for name, own in found.items()}


def _rows(path: Path) -> list[list[str]]:
    lines = read_lines(path, "list")[1:]
    return [[cell.strip() for cell in line.split("\t")] for line in lines if line]


def _stem(division: str) -> str:
    return _DIVISION_KIND.sub("", division)


def _is_held_back(text: str) -> bool:
    return zlib.crc32(text.encode()) % _HELD_BACK == 0


def _matched(texts: Iterable[str], labels: dict[str, str]) -> Iterator[Sentence]:
    """Mark the longest listed value at each position, from the left."""
    starting: dict[str, list[str]] = {}
    for value in sorted(labels, key=len, reverse=True):
        starting.setdefault(value[:2], []).append(value)
    for text in texts:
        marks, start = [], 0
        while start < len(text):
            candidates = starting.get(text[start : start + 2], ())
            value = next((own for own in candidates if text.startswith(own, start)), "")
            if value:
                marks.append(Mark(start, start + len(value), labels[value]))
            start += len(value) or 1
        yield Sentence(text, tuple(marks))
