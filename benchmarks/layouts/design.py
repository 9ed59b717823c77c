"""What a composed site chooses once: its fields, their order and their markup."""

# What a site's pages hold, and how often.
_KINDS = {
    "list": 46,
    "detail": 36,
    "names": 8,
    "subject": 2,
    "addresses": 2,
    "no places": 11,
    "shop": 10,
    "article": 6,
}
# The chance that a site has each field besides the name and the address.
_FIELDS = {
    "phone": 0.6,
    "fax": 0.12,
    "hours": 0.3,
    "person": 0.2,
    "category": 0.35,
    "town": 0.3,
    "company": 0.12,
    "figure": 0.4,
    "blurb": 0.3,
    "web": 0.2,
    "directions": 0.15,
    "button": 0.35,
    "headline": 0.1,
    "alias": 0.06,
    "section": 0.08,
    "remark": 0.2,
    "price": 0.12,
}
_CLASSES = {
    "name": ("name", "title", "shop-name", "tit", "listing-title"),
    "product": ("name", "title", "product-name"),
    "address": ("address", "addr", "location", "adr", "street-address"),
}
_PART_NAMES = (
    'class="street-address" class="locality" class="region" class="postal-code"',
    'itemprop="streetAddress" itemprop="addressLocality" itemprop="addressRegion" id="postalCode"',
    'class="addr1" class="city" class="state" class="zip"',
    'class="a" class="b" class="c" class="d"',
)
_NEUTRAL = ("txt", "info", "c1", "row", "item", "text-muted", "col", "bd", "desc", "meta", "small")
_CONTAINERS = {
    "cards": 10,
    "table": 6,
    "lines": 3,
    "paragraphs": 2,
    "flat": 3,
    "inline": 1,
    "spans": 1.5,
    "terms": 1.5,
    "sentences": 1.2,
    "columns": 0.8,
    "tenants": 0.8,
}


class Design:
    def __init__(self, values, rng):
        self.values, self.rng = values, rng
        pick, chance, chinese = self.pick, self.chance, values.language == "zh"
        self.kind = self.weighted(_KINDS)
        self.container = self.weighted(_CONTAINERS)
        self.single = self.kind in ("detail", "subject") or (self.kind == "shop" and chance(0.5))
        if self.container in ("columns", "tenants") and self.kind != "list":
            self.container = "cards"
        if self.container == "sentences" and self.kind not in ("list", "detail"):
            self.container = "cards"
        self.traditional = chinese and chance(0.2)
        self.places = pick(*values.lists)
        styles = {"listed": 6, "branch": 2.2, "odd_name": 1.3, "made_name": 3 * chinese}
        self.naming = (
            self.weighted(styles)
            if self.kind == "list"
            else self.weighted(styles | {"branch": 0.5, "odd_name": 2.5})
            if self.kind == "detail"
            else self.weighted(styles | {"branch": 0, "odd_name": 0})
        )
        self.branch, self.brand = pick(*values.pools["branch"]), self.text("word")
        self.capitals = chance(0.08)
        self.cut = pick(*[None] * 5, "street", "town") if not chinese else pick(*[None] * 4, "area")
        self.joint = pick("", "", "", " ") if chinese else pick(", ", ", ", " ")
        self.address_form = pick(
            *["line"] * (14 if chinese else 5),
            *["br"] * (1 if chinese else 4),
            "blocks",
            *["siblings"] * (not chinese),
            *["spans"] * (1 if chinese else 2),
            *["parts"] * 4 * (not chinese),
            *["rows"] * 8 * (self.single and self.container == "table" and not chinese),
        )
        self.part_names = pick(*_PART_NAMES)
        self.suites = pick(0, 0, 0, 0.5) * (not chinese)
        self.districts = not chinese and self.address_form == "line" and chance(0.12)
        self.line_break = pick("<br>", "<br>", "<br>", "<br>\n&nbsp;", "<br><br>")
        self.area = pick("[{}] ", "[{}-{}]\xa0", "({})", "{} ", "{} ", "{} {} ")
        self.spaced_numbers, self.acronyms = chinese and chance(0.1), not chinese and chance(0.06)
        self.country = (
            pick("USA", "United States", "Canada") if not chinese and chance(0.06) else ""
        )
        self.lacking = pick(0, 0, 0, 0, 0.15)
        self.count = (
            pick(2, 3, 4, 6, 8, 10, 14, 24) if self.kind != "names" else pick(8, 12, 20, 30)
        )
        self.listed = self.places
        if self.kind in ("list", "names") and self.count > 4 and chance(0.2):
            # Flats for sale or jobs: many rows, and fewer places.
            self.listed = rng.sample(self.places, self.count * pick(1, 2))
            self.naming = "listed"
        self.fields = self._fields()
        labelled = pick(0, 0, 0.6, 1)
        self.labels = {
            field: self.text(f"{field}_label")
            for field in self.fields
            if f"{field}_label" in values.pools
            and (field == "remark" or chance(labelled * (0.3 if field == "name" else 1)))
        }
        self.label_form = pick(
            "{}{}",
            "{}{}",
            "<b>{}{}</b>",
            "<span>{}{}</span>",
            "<strong>{}</strong> ",
            "<label>{}{}</label>",
            "<strong>{}{}</strong><br>",
            "<div>{}</div>",
        )
        self.tags = {field: self._tag(field) for field in self.fields}
        self.name_form = pick(
            "{}",
            "{}",
            '<a href="/p">{}</a>',
            '<a href="/p">{}</a>',
            "<strong>{}</strong>",
            '<b><a href="/p">{}</a></b>',
            "<span>{}</span>",
        )
        self.numbering = pick(
            *[""] * 12, "{}. ", "{}、" if chinese else "{}) ", "<span>{}</span> ", "• "
        )
        self.name_tail = pick(*[None] * 12, "badge", "figure", "category", "button")
        self.address_tail = pick(*[None] * 14, "button", "button", "figure", "phone")
        self.address_head = pick(*[None] * 24, "category", "figure", "directions")
        # Lines that share the address's element and are no part of it.
        districts = ["district"] * (4 if self.single else 1) * (not chinese)
        self.line_before = pick(*[None] * 14, *districts, "town", "category", "phone", "section")
        self.line_before_form = pick(
            "{}", "<b>{}</b>", "<a href=/a>{}</a>", "<b><a href=/a>{}</a></b>"
        )
        areas = ["district", "town"] * (not chinese and not self.cut)
        self.line_after = pick(*[None] * 9, *areas, "web", "phone", "remark", "button")
        self.highlights = pick(*[None] * 25, "<em>{}</em>", "<em>{}</em>", "<font>{}</font>")
        self.hidden_copy = pick(*[None] * 14, "same", "details", "details")
        self.groups = sorted(rng.sample(range(len(self.fields) + 1), 2)) if chance(0.5) else None
        self.item = pick("div", "div", "li", "article", "td", "dl"), self._class("item")
        self.header = pick("th", "th", "td", "td", None)
        self.sections = pick(None, None, None, None, "h2", "h3", "p")
        self.declares = pick(*[None] * 12, "shown", "shown", "only") if not chinese else None
        self.second_block = self.kind == "detail" and pick(
            *[None] * 16, "address", "address", "place", "place", "owner", "owner", "nearby"
        )
        self.name_at_top = chance(0.3)
        self.headline = self.single and chance(0.2) and pick(*values.pools["title"])
        if self.headline and chance(0.7):
            self.headline = pick(*values.pools["subject"])
            self.tags["name"] = pick("h2", "h3", "div"), ""
        self.name_in_title = self.kind == "detail" and chance(0.06)
        self.articles = pick(0, 0, 0, 0, 0.3) * (self.kind == "detail")
        self.broken_names = pick(0, 0, 0.25) * (self.container == "table" and not self.single)
        self.sentence = pick(*values.pools["place_sentence"])
        self.sparse = chance(0.25)
        self.separator = (
            pick(" - ", ", ", " | ", " – ") if not chinese else pick(" ", "　", "，", " | ")
        )

    def pick(self, *choices):
        return self.rng.choice(choices)

    def weighted(self, weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def chance(self, probability):
        return self.rng.random() < probability

    def text(self, key):
        return self.values.text(key, self.rng)

    def _fields(self):
        others = [
            field
            for field, chance in _FIELDS.items()
            if self.chance(chance * (1 + self.single / 2))
        ]
        self.rng.shuffle(others)
        if self.kind == "shop":
            extra = ["figure", "blurb", "maker", "maker", "person", "buy", "buy"]
            own = [*dict.fromkeys(["price", *self.rng.sample(extra, self.pick(1, 2, 3, 5))])]
            return ["product", *self.rng.sample(own, len(own))]
        others = others[:1] if self.chance(0.12) else others
        if self.kind == "no places":
            lead = self.pick("headline", "headline", "person", "town", "category", "blurb")
            return [
                lead,
                *(field for field in others if field not in ("alias", "company", lead)),
                *["blurb"] * (len(others) < 2),
            ]
        before = others[: self.pick(0, 0, 0, 0, 1, 1, 2)]
        others = others[len(before) :]
        between = others[: self.pick(0, 0, 0, 0, 1, 1, 2, 4)]
        main = ["name", *between, "address"][:: -1 if self.chance(0.05) else 1]
        fields = [*before, *main, *others[len(between) :]]
        dropped = {
            "names": ("address", "company", "alias"),
            "subject": ("address",),
            "addresses": ("name", "town", "company", "alias", "headline", "person", "category"),
        }
        return [field for field in fields if field not in dropped.get(self.kind, ())]

    def _class(self, field):
        if field in _CLASSES and self.chance(0.4):
            return f' class="{self.pick(*_CLASSES[field])}"'
        if field in ("headline", "town") and self.chance(0.3):
            return f' class="{self.pick(*_CLASSES["name" if field == "headline" else "address"])}"'
        return self.pick("", "", f' class="{self.pick(*_NEUTRAL)}"', f' class="{field[:2]}x"')

    def _tag(self, field):
        if field in ("name", "product") and self.single:
            tag = self.pick("h1", "h1", "h1", "h1", "h2", "h2", "h3", "div")
        elif field in ("name", "product", "headline", "section") or (
            field == self.fields[0] and self.chance(0.3)
        ):
            tag = self.pick("h2", "h3", "h3", "h4", "h5", "div", "div", "p", "p")
        else:
            tag = self.pick(
                "p", "p", "p", "div", "div", "div", "address" if field == "address" else "p"
            )
        return tag, self._class(field)
