"""The window of a position: what stands round it, as features for a network.

A feature is a group's name, a space and a value. Distances are counted in levels, where an
element and those that merely enclose it are one level, so added wrappers move nothing.
"""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from itertools import islice

from wiescrapy.page import Element, Page
from wiescrapy.page.nodes import Position
from wiescrapy.page.paths import Paths
from wiescrapy.values.shapes import key, kind, outline, shape
from wiescrapy.wrapper.reading.nodes import PathNode, names_of
from wiescrapy.wrapper.reading.positions import has_text, is_blank, texts_before, texts_from
from wiescrapy.wrapper.reading.roles import ALPHANUMERIC, first_words

_ICON_TAGS = ("i", "img", "svg", "span", "em")
_ICON_MARKS = ("src", "alt", "title", "aria-label", "href", "xlink:href", "d")
_WORD = re.compile(r"[^\W\d_]+|0|[^\w\s]")
_LETTERS = re.compile(r"[^\W\d_]+")
_LINK_STEP = re.compile(r"(?:[a-z]+:)?[./]*([^/?#\d]{0,24})(?:/([^/?#\d]{0,16})(?=[/?]))?")
_LEVELS = 5


class Windows:
    """Computes the windows of positions under one root: a page's, or a record's."""

    def __init__(self, page: Page, root: Element):
        self.page = page
        self.root = root
        self._paths = page.paths if root is page.root else Paths(root)
        self._nodes = {root: PathNode(root, None, "")}
        self._windows: dict[Position, list[str]] = {}
        self._heads: dict[Element, list[str]] = {}

    def node(self, element: Element) -> PathNode:
        node = self._nodes.get(element)
        if node is None:
            parent = element.getparent()
            assert parent is not None
            node = self._nodes[element] = PathNode(element, self.node(parent), self._paths[element])
        return node

    def order(self, position: Position) -> tuple[int, ...]:
        """Return a key that sorts positions into page order."""
        element, after, _ = position
        return self.node(element).order() if after is None else (*self.node(after).order(), 1 << 30)

    def of_value(self, position: Position) -> list[str]:
        window = self._windows.get(position)
        if window is None:
            element, after, attribute = position
            node = self.node(element)
            window = self._place(node) + self._texts(position) + self._surroundings(node)
            window.append(f"slot @{attribute}" if attribute else f"slot {_tag(after)}")
            window += _icon(position, node.top.element)
            if after is None:
                window += self._head(node.top.element)
            if element.tag == "td" or node.top.element.tag == "td":
                window += self._column(element if element.tag == "td" else node.top.element)
            self._windows[position] = window
        return window

    def of_record(self, element: Element) -> list[str]:
        node = self.node(element)
        window = self._place(node) + self._surroundings(node)
        for inner in islice(element.iterdescendants(), 24):
            window.append(f"holds {inner.tag}")
            window += [f"holds.name {n}" for n in names_of(inner.get("class"), None)[:2]]
        for text, _ in islice(texts_from(element, None, element), 8):
            window += (f"holds.text {key(text)}", f"holds.shape {outline(shape(text.strip()))}")
        return list(dict.fromkeys(window))

    def _place(self, node: PathNode) -> list[str]:
        """The element's own tags, names and neighbours."""
        element, top = node.element, node.top
        skeleton = node.skeleton.rsplit("/", 2)
        window = [
            f"tag {element.tag}",
            f"path {node.path}",
            f"steps {node.path.rsplit('/', 2)[-2:]}",
            f"skeleton {node.skeleton}",
            f"bones {skeleton[-1]}",
            f"bones {skeleton[-2:]}",
            f"child {_tag(next(iter(element), None))}",
        ]
        window += [f"name {name}" for name in node.names]
        window += [f"mark {each}" for each in node.attributes()]
        for member in node.level():
            window += [f"level.name {name}" for name in member.names]
            window += [f"level.mark {each}" for each in member.attributes()]
            if (link := member.element.get("href")) and (step := _LINK_STEP.match(link)):
                window += ("link ", f"link {step[1]}", f"link {step[1]}/{step[2]}")
        if top.parent is not None:
            before, behind = top.place()
            window += (f"index0 {before}", f"index0 -{behind}")
            for side, other in ("<", top.element.getprevious()), (">", top.element.getnext()):
                window.append(f"sibling {side}{_tag(other)}")
                if other is not None:
                    names = names_of(other.get("class"), None)[:2]
                    window += [f"sibling.name {side}{name}" for name in names]
        return window

    def _surroundings(self, node: PathNode) -> list[str]:
        """What the levels above hold, which is the same for all their children."""
        above = node.above
        if above is None:
            return ["depth 0"]
        if above.surroundings is None:
            window = [f"far.name {name}" for name in above.far]
            level: PathNode | None = above
            depth, trail = 0, ""
            while level is not None:
                depth += 1
                if depth <= 2:
                    for member in level.level():
                        window += [f"above{depth}.name {name}" for name in member.names]
                        window += [f"above.mark {each}" for each in member.attributes()]
                if depth <= 3:
                    window += self._openings(level, depth)
                if depth < _LEVELS and level.top.parent is not None:
                    before, behind = level.top.place()
                    trail = f"{trail}/{before}"
                    window += (f"index{depth} {trail}", f"index{depth} -{behind}")
                level = level.above
            window.append(f"depth {depth}")
            above.surroundings = list(dict.fromkeys(window))
        return above.surroundings

    def _openings(self, level: PathNode, depth: int) -> list[str]:
        """The text that opens a level and the one before it: a row's or a section's label."""
        element = level.element
        opening = islice(first_words(texts_from(element, None, element)), 1)
        before = islice(first_words(texts_before(element, None, self.root)), 1)
        return [
            *(f"opens{depth}:{role} {text}" for role, text in opening),
            *(f"precedes{depth}:{role} {text}" for role, text in before),
        ]

    def _texts(self, position: Position) -> list[str]:
        """The position's own text, and the texts on either side."""
        element, after, attribute = position
        following = texts_from(element, after, self.root)
        own = position.text if attribute else next(following, ("",))[0]
        own = own.strip()
        keyed, shaped = key(own), shape(own)
        words = _WORD.findall(keyed) or [""]
        window = [
            f"shape {shaped[:16]}",
            f"outline {outline(shaped)}",
            f"kind {kind(shaped)}",
            f"length {len(own).bit_length() // 2}",
            f"length +{(len(own).bit_length() + 1) // 2}",
            f"begins {words[0]}",
            f"begins.shape {shaped[:1]}",
            f"ends {key(own[-12:])[-3:]}",
            *(f"word {word}" for word in dict.fromkeys(words[:8])),
        ]
        label, colon, _ = keyed.replace("：", ":").partition(":")
        if colon and len(label) < 30:
            window.append(f"own.label {label}")
        if len(own) > 3 and own[:24] in self._title:
            window.append("titled ")
        before = self._preceding(element, after, 2)
        for place, (role, text) in enumerate(before, 1):
            window.append(f"before{place}:{role} {text}")
        if before:
            role, text = before[0]
            window.append(f"before.shape {role} {kind(shape(text))}")
            window += _stems("stem", role, text)
        else:
            window.append("before.shape none")
        for role, text in islice(first_words(following), 1):
            window += (f"behind:{role} {text}", f"behind.shape {role} {kind(shape(text))}")
        return window

    def _preceding(
        self, element: Element, after: Element | None, count: int
    ) -> list[tuple[str, str]]:
        """The texts before a position. A phrase that ends another block is an `aside`."""
        found = list(islice(first_words(texts_before(element, after, self.root)), count))
        if found and found[0][0] == "phrase":
            texts = texts_before(element, after, self.root)
            text, branch = next(pair for pair in texts if ALPHANUMERIC.search(key(pair[0])))
            lineage = {element, *element.iterancestors()}
            if branch not in lineage:
                while (parent := branch.getparent()) not in lineage and parent is not None:
                    branch = parent
                words = (t for t, _ in texts_from(branch, None, branch) if _LETTERS.search(t))
                if next(words, text) != text:
                    found[0] = "aside", found[0][1]
        return found

    def _head(self, element: Element) -> list[str]:
        """The text before a run of like siblings, such as the label of a list of links."""
        run = []
        while element not in self._heads:
            run.append(element)
            previous = None if element is self.root else element.getprevious()
            if previous is not None and previous.tag != element.tag and not _worded(previous):
                previous = previous.getprevious()
            if previous is None or previous.tag != element.tag or _has_words(previous.tail):
                texts = self._preceding(element, None, 1)
                self._heads[element] = [
                    feature
                    for role, text in texts
                    for feature in (f"head:{role} {text}", *_stems("head.stem", role, text))
                ]
            else:
                element = previous
        self._heads.update(dict.fromkeys(run, self._heads[element]))
        return self._heads[element]

    def _column(self, element: Element) -> list[str]:
        """The text at the top of a table cell's column."""
        row = element.getparent()
        # A table of labels and values has no header.
        if row is None or (len(row) < 3 and row is not self.root):
            return []
        if (found := self.page.cell(element)) is None:
            return []
        grid, cell = found
        top = max(grid.header_rows, default=0)
        width = len(grid.rows[cell.row])
        if cell.row <= top or (not grid.header_rows and width != len(grid.rows[top])):
            return []
        if (heading := grid.at(top, cell.column)) is None:
            return []
        texts = islice(first_words(texts_from(heading.element, None, heading.element)), 1)
        return [f"column:{role} {text}" for role, text in texts]

    @cached_property
    def _title(self) -> str:
        return self.root.findtext("head/title") or ""


@lru_cache(maxsize=4096)
def _stems(group: str, role: str, text: str) -> list[str]:
    words = [] if role in {"data", "aside"} else _LETTERS.findall(text)[-3:]
    return [f"{group}:{role} {word[:5]}" for word in words]


def _icon(position: Position, top: Element) -> list[str]:
    """The picture that stands before a value, in place of a label."""
    element, icon, _ = position
    if icon is None:
        icon = next(iter(element), None) if is_blank(element.text) else None
        if icon is None or has_text(icon):
            icon = top.getprevious()
            if icon is not None and not is_blank(icon.tail):
                return []
    if icon is None or next(icon.iter(*_ICON_TAGS), None) is None or has_text(icon):
        return []
    window = []
    for part in islice(icon.iter(), 4):
        window += [f"icon.name {name}" for name in names_of(part.get("class"), None)]
        window += [f"icon {text[-40:]}" for name in _ICON_MARKS if (text := part.get(name))]
    return window


def _tag(element: Element | None) -> str:
    return "" if element is None else element.tag


def _has_words(text: str | None) -> bool:
    words = _LETTERS.findall(text or "")
    return bool(words) and (len(words) > 1 or len(words[0]) > 3 or ":" in (text or ""))


def _worded(element: Element) -> bool:
    return len(element) > 0 or _has_words(element.text) or _has_words(element.tail)
