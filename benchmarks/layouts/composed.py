"""Composes place sites at random, with known records."""

import json
import random
import re
from html import escape, unescape

from benchmarks.layouts import framing
from benchmarks.layouts.design import Design

_TOWN = re.compile(r"(.+), (\S+) (.+)")


def compose(values, seed, real_pages=()):
    """Return the (html, records) of each page of one site. `real_pages` may lend their frame."""
    site = _Site(values, random.Random(f"{values.language} {seed}"))
    pages = site.pick(1, 1, 1, 1, 2, 3, 4, 6) + site.single * site.pick(0, 0, 3)
    frame = framing.Frame(values, site.rng, site.address_text, real_pages if pages == 1 else ())
    if site.name_in_title:
        frame.title = site.pick(*(form for form in values.pools["title"] if "{name}" in form))
    site.name, site.owner, site.pages = frame.site, (frame.owner, frame.address), pages
    made = []
    for _ in range(pages):
        content, subject = site.page()
        html, records = frame.around(content, subject), list(dict.fromkeys(site.records))
        if site.traditional:
            html, records = framing.in_traditional_script(html, records)
        made.append((html, [{"name": name, "address": address} for name, address in records]))
    return made


class _Site(Design):
    records: list
    """Those of the latest page."""

    def address_text(self):
        return self._address(self.pick(*self.places)[1])[0]

    def _address(self, parts):
        """Return the value and its markup."""
        if len(parts) == 2 and self.chance(self.suites):
            suite = self.text("suite")
            parts = self.pick([parts[0], suite, parts[1]], [f"{parts[0]}, {suite}", parts[1]])
        if self.districts:
            parts = [*parts[:-1], self.text("district"), parts[-1]]
        if self.cut == "street":
            parts = parts[:1]
        elif self.cut == "town":
            parts = [*parts[:-1], parts[-1].partition(",")[0]]
        elif self.cut == "area":
            parts = [self.area.format(self.text("town"), self.text("word")) + parts[-1]]
        if self.spaced_numbers:
            parts = [re.sub(r"\d[\d-]*", r" \g<0> ", part).strip() for part in parts]
        parts = [part.upper() if self.capitals else part for part in (*parts, self.country) if part]
        marked = [escape(part) for part in parts]
        if self.address_form == "br":
            comma = "," if self.joint == ", " and len(self.fields) % 3 == 0 else ""
            return f"{comma} ".join(parts), (comma + self.line_break).join(marked)
        if self.address_form in ("blocks", "siblings"):
            return " ".join(parts), "".join(f"<div>{part}</div>" for part in marked)
        if self.address_form == "rows":
            return " ".join(parts), "</td></tr><tr><td></td><td>".join(marked)
        if self.address_form == "parts":
            return self._in_parts(parts)
        if self.address_form == "spans":
            marked = [f"<span>{part}</span>" for part in marked]
        return self.joint.join(parts), self.joint.join(marked)

    def _in_parts(self, parts):
        """Each part has an element with its name, as in an hCard."""
        street, *names = self.part_names.split()
        tags = [("span", "span", "a")[(self.count + n) % 3] for n in range(3)]
        town = _TOWN.fullmatch(parts[-1])
        own = zip(tags, names, town.groups() if town else parts[-1:], strict=False)
        first, *rest = (f"<{tag} {name}>{escape(text)}</{tag}>" for tag, name, text in own)
        lines = [f"<span {street}>{escape(part)}</span>" for part in parts[:-1]]
        lines.append(f"{first}, {' '.join(rest)}" if rest else first)
        if self.joint == " " or self.count % 4:
            return " ".join(parts), ("<br>" if self.count % 3 else " ").join(lines)
        return ", ".join(parts), ", ".join(lines)

    def _record(self, number):
        """Return the markup of each field, and the place's name and address."""
        name, parts = self.pick(*self.listed)
        if self.naming == "branch":
            name = self.values.fill(self.branch, self.rng, brand=self.brand)
        elif self.naming != "listed":
            name = self.text(self.naming)
        if self.acronyms:
            name += f" ({''.join(word[0] for word in name.split())})"
        name = name.upper() if self.capitals else name
        address, marked = self._address(parts)
        if "address" not in self.fields or ("name" in self.fields and self.chance(self.lacking)):
            address = marked = None
        shown = escape(name)
        if self.highlights and len(name) > 4 and name == shown:
            cut = name.find(" ") if " " in name else 2
            start, end = self.pick((0, cut), (0, cut), (cut, len(name)), (len(name) - 2, len(name)))
            shown = name[:start] + self.highlights.format(name[start:end]) + name[end:]
        elif self.chance(self.broken_names) and name == shown and len(name) > 7:
            cut = name.rfind(" ") if self.values.language == "en" else len(name) - 4
            if cut > 0 and (name[cut] == " " or not any(map(str.isascii, name[cut - 1 : cut + 1]))):
                shown = f"{name[:cut]}<br>{name[cut:]}"
        numbering = "" if self.single or "name" in self.labels else self.numbering.format(number)
        own = {
            "name": numbering + self.name_form.format(shown) + self._beside(self.name_tail),
            "address": marked and self._among_lines(marked),
            "alias": "".join(word[0] for word in name.split()) if " " in name else name[:4],
            "button": f'<a href="/m">{self.values.pools["button"][self.count % 8]}</a>',
            "section": self.values.pools["section"][self.count % 7],
        }
        cells = {
            field: own[field] if field in own else escape(self.text(field))
            for field in self.fields
            if field in ("name", "address", self.fields[0]) or not self.chance(0.08)
        }
        if self.kind in ("no places", "shop"):
            cells[self.fields[0]] = numbering + self.name_form.format(cells[self.fields[0]])
        else:
            self.records.append((name if "name" in self.fields else None, address))
        return cells, name, address

    def _among_lines(self, address):
        lines = [self._beside(self.address_head) + address + self._beside(self.address_tail)]
        if self.line_before and "address" not in self.labels:
            lines.insert(0, self.line_before_form.format(self._beside(self.line_before)))
        if self.line_after and self.chance(0.8):
            lines.append(self._labelled(self.line_after, self._beside(self.line_after)))
        return "<br>".join(lines)

    def _beside(self, field):
        if field == "button":
            return f' <a href="/m">{self.values.pools["button"][self.count % 8]}</a> '
        return f' <span class="tag">{escape(self.text(field))}</span> ' if field else ""

    def _labelled(self, field, cell):
        label = self.labels.get(field)
        return self.label_form.format(label, *self.values.pools["colon"]) + cell if label else cell

    def _blocks(self, cells):
        blocks = []
        for field in self.fields:
            (tag, attributes), cell = self.tags[field], cells.get(field)
            cell = cell and self._labelled(field, cell)
            tag = "div" if cell and "<div>" in cell else tag
            bare = field == "address" and self.address_form == "siblings"
            blocks.append((cell and (cell if bare else f"<{tag}{attributes}>{cell}</{tag}>")) or "")
        if self.groups:
            start, end = self.groups
            blocks[start:end] = ["<div>", *blocks[start:end], "</div>"]
        return "".join(blocks)

    def _item(self, cells, name, address):
        present = [self._labelled(field, cell) for field, cell in cells.items() if cell]
        if self.container == "sentences" and address:
            return f"<p>{escape(self.values.fill(self.sentence, self.rng, name=name, at=address))}"
        if self.container == "table" and self.single:
            tag = self.header or "td"
            head = ["h1"] * (self.header != "td" and "name" in cells)
            rows = (
                f"<tr><{tag}>{self._column_name(field)}</{tag}><td>{cell}</td></tr>"
                for field, cell in cells.items()
                if cell and not (head and field == "name")
            )
            return (
                "".join(f"<h1>{cells['name']}</h1>" for _ in head)
                + f"<table>{''.join(rows)}</table>"
            )
        if self.container == "table":
            missing = self.values.pools["missing"][self.count % 4]
            item = (
                "<tr>"
                + "".join(f"<td>{cells.get(f) or missing}</td>" for f in self.fields)
                + "</tr>"
            )
        elif self.container == "lines" and not self.single:
            item = "<br>".join(present) + "<br><br>"
        elif self.container == "paragraphs":
            item = f"<div>{'<br>'.join(present)}</div>"
        elif (
            self.container == "inline"
            and not self.single
            and self.address_form in ("line", "spans")
        ):
            item = f"<li>{self.separator.join(present[:4] if len(present) < 5 else present)}</li>"
        elif self.container == "spans" and self.address_form in ("line", "spans"):
            spans = (
                f"<span{self.tags[f][1]}>{self._labelled(f, c)}</span>"
                for f, c in cells.items()
                if c
            )
            item = f"<div>{' '.join(spans)}</div>"
        elif self.container == "terms" and not self.single:
            (first, term), *rest = cells.items()
            entries = (f"<dd{self.tags[f][1]}>{self._labelled(f, c)}</dd>" for f, c in rest if c)
            item = f"<dl><dt{self.tags[first][1]}>{term or ''}</dt>{''.join(entries)}</dl>"
        elif self.container == "flat" or self.single:
            item = self._blocks(cells)
        else:
            tag, attributes = self.item
            item = f"<{tag}{attributes}>{self._blocks(cells)}</{tag}>"
        return item + self._hidden(name, address) + self._declared(name, address)

    def _column_name(self, field):
        labels = self.values.pools.get(f"{field}_label", [""])
        return self.labels.get(field) or labels[(self.count + len(self.fields)) % len(labels)]

    def _hidden(self, name, address):
        """A copy for a pop-up or a small screen, often with the address in other pieces."""
        if not (self.hidden_copy and address and "name" in self.fields):
            return ""
        pieces = [address] if self.hidden_copy == "same" else address.split(", ", 1)
        rows = zip(("name", "address", "town"), [name, *pieces], strict=False)
        copy = "".join(
            f"<div><span>{self._column_name(f)}: </span>{escape(text)}</div>" for f, text in rows
        )
        inner = f'<div style="display:none">{copy}</div>'
        return f"<tr><td>{inner}</td></tr>" if self.container == "table" else inner

    def _declared(self, name, address):
        if not (self.declares and address and "name" in self.fields):
            return ""
        street, _, rest = address.partition(", ")
        postal = {"@type": "PostalAddress", "streetAddress": street, "addressLocality": rest}
        thing = {"@type": "LocalBusiness", "name": name, "address": postal}
        return f'<script type="application/ld+json">{json.dumps(thing)}</script>'

    def page(self):
        """Return a page's content, and the name of its subject if it has one."""
        self.records = []
        if self.kind == "article" or self.chance(self.articles):
            return self._article()
        if self.single:
            return self._detail()
        if self.container in ("columns", "tenants"):
            return (self._columns if self.container == "columns" else self._tenants)(), None
        items = []
        for number in range(self.rng.randint(max(2, self.count * 2 // 3), self.count)):
            if self.sections and number % 3 == 0 and self.item[0] != "td":
                town = escape(self.text("town"))
                heading = f"<{self.sections}>{town}</{self.sections}>"
                items.append(
                    f'<tr><td colspan="9">{town}</td></tr>'
                    if self.container == "table"
                    else heading
                )
            items.append(self._item(*self._record(number + 1)))
        body = "".join(items)
        if self.container == "table":
            header = "".join(
                f"<{self.header}>{self._column_name(f)}</{self.header}>" for f in self.fields
            )
            body = f"<table>{f'<tr>{header}</tr>' if self.header else ''}{body}</table>"
        elif self.container == "cards" and self.item[0] == "td":
            rows = ("".join(items[start : start + 3]) for start in range(0, len(items), 3))
            body = f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"
        elif self.container == "inline" or (self.container, self.item[0]) == ("cards", "li"):
            body = f"<ul>{body}</ul>"
        opening = escape(
            self.text({"no places": "headline", "shop": "shelf"}.get(self.kind, "heading"))
        )
        prose = "".join(
            f"<p>{escape(self.text('blurb'))}</p>" for _ in range(self.pick(0, 0, 1, 2, 6))
        )
        return f"<h1>{opening}</h1>{prose}<div>{body}</div>", None

    def _columns(self):
        """A table with a column for each place."""
        places = [self._record(number)[0] for number in range(self.pick(2, 3, 4))]
        rows = (
            f"<tr><th>{self._column_name(field)}</th>"
            + "".join(f"<td>{cells.get(field) or ''}</td>" for cells in places)
            for field in self.fields
        )
        return f"<table>{''.join(rows)}</table>"

    def _tenants(self):
        """Each address is a heading over the places that share it."""
        groups, tag = [], self.sections or "h4"
        for _ in range(self.pick(2, 3, 4)):
            address, items = self.address_text(), ""
            for number in range(self.pick(1, 2, 3, 5)):
                cells, name, _ = self._record(number + 1)
                self.records[-1] = name, address
                items += f"<li>{cells['name']}</li>"
            groups.append(f"<div><{tag}>{escape(address)}</{tag}><ul>{items}</ul></div>")
        return "".join(groups)

    def _second_block(self, name):
        """Another address of the place, another place, the site's owner, or a place nearby."""
        heading = f"<h3>{self.values.pools['section'][self.count % 7]}</h3>"
        other, marked = self._address(self.pick(*self.places)[1])
        marked = marked if self.address_form != "rows" else escape(other)
        if self.second_block == "address":
            self.records.append((name, other))
            return f"{heading}<div>{marked}</div>"
        if self.second_block == "nearby":
            label = self.label_form.format(
                *self.values.pools["nearby"], *self.values.pools["colon"]
            )
            return f"<div>{label}{escape(other)}</div>"
        if self.second_block == "owner":
            # On one page alone, nothing tells the owner from another place.
            cells = dict(zip(("name", "address"), self.owner, strict=True))
            return self._blocks(cells).replace("h1", "h3") if self.pages > 1 else ""
        self.records.append((company := self.text("company"), other))
        lines = self._labelled("company", escape(company)), self._labelled("address", marked)
        return f"{heading}<ul><li>{'</li><li>'.join(lines)}</li></ul>"

    def _article(self):
        def paragraph():
            return " ".join(self.text("sentence") for _ in range(self.pick(1, 3, 5)))

        heading, byline = (
            self.text("headline"),
            self.text(self.pick("company", "person", "other_name")),
        )
        texts = [self.text("hours"), byline, *(paragraph() for _ in range(self.count // 2 + 2))]
        texts += [self.text("company")] * self.chance(0.3)
        top = f"<h1{self.tags.get('name', ('', ''))[1]}>{escape(heading)}</h1>"
        body = "".join(f"<p>{escape(text)}</p>" for text in texts)
        return f"<div><div>{top}{body}</div></div>", heading

    def _detail(self):
        cells, name, address = self._record(1)
        if self.declares == "only":
            cells["address"] = None
        sections, top, subject = self.values.pools["section"], "", name
        if self.kind == "shop":
            subject = unescape(re.sub("<.*?>", "", cells["product"]))
        elif self.name_in_title:
            del cells["name"]
        elif self.headline:
            top = self.values.fill(self.headline, self.rng, name=escape(name), site=self.name)
            subject, top = unescape(top), f"<h1>{top}</h1>"
        elif self.name_at_top:
            tabs = "".join(f'<li><a href="/t">{tab}</a></li>' for tab in sections)
            top = f"<div><h1>{cells.pop('name')}</h1></div><ul>{tabs}</ul>"
            top += f"<p>{escape(self.text('blurb'))}</p>"
        parts = [self._item(cells, name, address)]
        if self.second_block and address:
            parts.append(self._second_block(name))
        content = f"{top}<div>{''.join(f'<div>{part}</div>' for part in parts)}</div>"
        keys = ("blurb", "figure", "category", "person")[: 0 if self.sparse else self.count % 5]
        for number, key in enumerate(keys):
            entries = "".join(
                f"<li>{escape(self.text(key))}</li>" for _ in range(self.pick(1, 3, 5))
            )
            content += f"<h3>{sections[number]}</h3><ul>{entries}</ul>"
        return content, subject
