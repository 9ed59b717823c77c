"""What composed sites are filled with: places from open lists, and the texts of words.toml."""

import re
import tomllib
from pathlib import Path

from benchmarks.layouts import read_shops
from training.places_en import sources
from wiescrapy.tagger.corpus import read_sentences

_WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
# Few enough that the tagger's readings are reused. The tagger never saw the first four.
_ENGLISH_LISTS = (*sources.UNSEEN_LISTS, "us_venues", "us_hospitals", "uk_food", "breweries")
_ROWS_A_LIST = 500
_STEM = re.compile("[省市区县镇乡]$|街道$")
_UNIT = re.compile(r" (?=(?:Suite|Ste|Unit|PO Box)\b)")


class Values:
    """One language's texts. `lists` has lists of places, each a name and its address's parts."""

    def __init__(self, language, lists, pools):
        self.language, self.lists = language, lists
        self.pools = {key: text.split("|") for key, text in _WORDS[language].items()} | pools
        self.pools["other_name"] = [name for places in lists for name, _ in places[:60]]

    def text(self, key, rng, **given):
        return self.fill(rng.choice(self.pools[key]), rng, **given)

    def fill(self, form, rng, **given):
        form = re.sub("#", lambda _: str(rng.randint(1, 9)), form)
        return re.sub(r"\{(\w+)\}", lambda m: given.get(m[1]) or self.text(m[1], rng), form)


def english(poi):
    rows = {name: sources.read_list(poi, name) for name in _ENGLISH_LISTS}
    lists = [
        [(row["name"], parts) for row in own if row["name"] and (parts := _parts(row))][
            :_ROWS_A_LIST
        ]
        for own in rows.values()
    ]
    names = [row["name"] for row in rows["us_venues"][:3000] + rows["au_melbourne"]]
    words = sorted(
        {word for name in names for word in name.split() if word.istitle() and len(word) > 3}
    )
    given = "Ann James Maria David Priya Tom Susan Luis Karen Wei"
    family = "Baker Nguyen Smith Garcia O'Neil Patel Johnson Miller Cohen Brown"
    pools = {
        "town": [
            row["city"]
            for name in ("us_colleges", "ca_schools")
            for row in rows[name][:200]
            if row["city"]
        ]
        + ["{district}"] * 120,
        "company": [row["name"] for row in sources.read_list(poi, "us_companies")[:200]],
        "person": [
            f"{title}{a} {b}"
            for a in given.split()
            for b in family.split()
            for title in ("", "", "Dr. ")
        ],
        "word": words[::5],
        "letters": ["abc", "shop", "about"],
    }
    return Values("en", lists, pools)


def _parts(row):
    """Return an address as the lines of an envelope."""
    if row["street"] and row["city"]:
        region = f"{row['region']} {row['postcode']}".strip()
        return [*_UNIT.split(row["street"]), ", ".join(filter(None, [row["city"], region]))]
    if row["country"] == "AU" and row["address"]:
        return re.split(r" (?=[A-Z]{3}[A-Z ]* VIC)", row["address"], maxsplit=1)
    parts = row["address"].split(", ")
    return parts if len(parts) > 2 and parts[0][:5] != row["name"][:5] else None


def chinese(ner):
    def rows(path):
        return [line.split("\t") for line in (ner / path).read_text("utf-8").splitlines()[1:]]

    divisions = rows("gazetteer/divisions.tsv")[::97]
    shops = read_shops(ner)
    listed = [
        rows(f"poi/crosswoz_{kind}.tsv")[:300] for kind in ("hotel", "restaurant", "attraction")
    ]
    lists = [
        [(name, [address]) for name, address in own if address] for own in (shops[::12], *listed)
    ]
    lists += [
        [
            (name, [*place[start:3], address])
            for (name, address), place in zip(shops[start + 1 :: 12], divisions, strict=False)
        ]
        for start in (0, 1, 2)
    ]
    stems = [stem for place in divisions if len(stem := _STEM.sub("", place[3])) == 2]
    trades = ("科技", "贸易", "物业管理", "房地产开发", "文化传播")
    pools = {
        "town": [
            name
            for place in divisions
            for name in (place[2], _STEM.sub("", place[1]))
            if len(name) > 1
        ],
        "word": stems,
        "company": [
            f"{place[1]}{stem}{trades[n % 5]}有限公司"
            for n, (place, stem) in enumerate(zip(divisions, stems, strict=False))
        ],
        "person": [
            a + b for a in "王李张刘陈杨赵黄周吴" for b in ("先生", "女士", "建国", "晓燕", "伟")
        ],
    }
    values = Values("zh", lists, pools)
    news = [
        text
        for text, _ in read_sentences(ner / "cluener" / "dev.conll")
        if not set(text) & set("#{}")
    ]
    clauses = [
        clause for text in news for clause in re.split("[，。；]", text) if 5 < len(clause) < 18
    ]
    values.pools["headline"] = values.pools["headline"] * 30 + clauses[:600]
    values.pools["sentence"] = values.pools["sentence"] * 20 + news[-100:]
    return values
