"""What a reader of a page sees.

Code is never text. Hidden text is text that a reader does not see now, though a click may show
it, as in a closed tab or menu. All other text is visible.
"""

from __future__ import annotations

import re
from functools import lru_cache

from wiescrapy.page.tree import Element

CODE = frozenset({"script", "style", "template", "iframe"})
"""Tags whose content is never text. `<noscript>` is text, unless the page was rendered."""
HIDDEN_TAGS = frozenset({"head", "title", "svg", "select", "datalist", "rt", "rp"})
INLINE = frozenset(
    {
        *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em"),
        *("font", "i", "ins", "kbd", "mark", "nobr", "q", "s", "samp", "small", "span"),
        *("strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
    }
)
"""Tags that leave no gap in the text."""

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")

_STRUCK = frozenset({"del", "s", "strike"})
_HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_ONE_CLASS = re.compile(r"\s*\w*\.([\w-]+)\s*")
_OFF_SCREEN = re.compile(
    r"(?:sr-only|visually-?_?hidden|screen-?_?reader[\w-]*|off-?screen|(?:a11y|ada|accessib\w+)-(?:text|hidden)"
    r"|(?<!\S)(?:hidden|hide|d-none|is-hidden|blind|show-for-sr|(?:md|lg|xl):hidden"
    r"|d-(?:md|lg|xl)-none|visible-xs[\w-]*|hidden-lg))(?:__\S+)?(?!\S)",
    re.IGNORECASE,
)
_SHOWN_WHEN_WIDE = re.compile(r"(?:\w:|\bd-(?:sm|md|lg|xl)-)(?:block|flex|grid|inline|table)")
# React streams the late parts of a page in hidden elements, and shows them at once.
_STREAMED_PART = re.compile(r"S:[0-9a-f]+")


def hides(element: Element) -> bool:
    """Whether an element itself keeps its content from view, whatever its ancestors do."""
    tag = element.tag
    if tag in CODE or tag in HIDDEN_TAGS:
        return True
    hidden, style = element.get("hidden"), element.get("style")
    # A page that hides its whole body does so only until its scripts have loaded.
    if (hidden is None and style is None) or tag in {"html", "body"}:
        return False
    if style and _HIDING_STYLE.search(style):
        return True
    return hidden not in {None, "until-found"} and not _STREAMED_PART.fullmatch(
        element.get("id", "")
    )


@lru_cache(maxsize=8192)
def hides_by_class(classes: str) -> bool:
    """Whether the common style sheets keep an element with these classes off a desktop's screen."""
    return bool(_OFF_SCREEN.search(classes)) and not _SHOWN_WHEN_WIDE.search(classes)


def is_unseen(element: Element) -> bool:
    """Whether an element itself is hidden, or by its class meant for screen readers or phones."""
    return hides(element) or hides_by_class(element.get("class", ""))


def is_visible(element: Element) -> bool:
    return not (hides(element) or any(map(hides, element.iterancestors())))


def striking_classes(root: Element) -> frozenset[str]:
    """Return the classes that the page's own style sheets strike through."""
    names: set[str] = set()
    for sheet in root.iter("style"):
        if "line-through" in (text := sheet.text or ""):
            rules = (rule.rpartition("{") for rule in text.split("}") if "line-through" in rule)
            selectors = (s for head, _, _ in rules for s in head.rpartition("{")[2].split(","))
            # A class that strikes only inside another is as often on the current price.
            names.update(m[1] for s in selectors if (m := _ONE_CLASS.fullmatch(s)))
    return frozenset(names)


def strike_mark(element: Element, striking: frozenset[str] = frozenset()) -> str:
    """Return what strikes an element itself out, if anything: its tag, `style`, or a `.class`."""
    if element.tag in _STRUCK:
        return element.tag
    if "line-through" in element.get("style", ""):
        return "style"
    classes = element.get("class", "")
    if not (striking or "line-through" in classes):
        return ""
    return next((f".{n}" for n in classes.split() if n in striking or "line-through" in n), "")


def is_struck(element: Element, striking: frozenset[str] = frozenset()) -> bool:
    """Whether an element's text is struck out, as a former price is."""
    return any(strike_mark(each, striking) for each in (element, *element.iterancestors()))


def is_code(element: Element) -> bool:
    """Whether an element is, or lies in, a script, style, template or inline frame."""
    return element.tag in CODE or next(element.iterancestors(*CODE), None) is not None
