"""A page's search form, filled in by the names or the labels of its fields."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from wiescrapy.errors import InputError
from wiescrapy.page import Page, text_in
from wiescrapy.page.forms import (
    PageRequest,
    button_text,
    changes_something,
    is_post,
    is_submit_button,
    postback_fields,
    submit,
)
from wiescrapy.page.nodes import Position, collapse, nodes_before
from wiescrapy.page.tree import Element
from wiescrapy.values.lexicon import meanings_in, meanings_of

Query = Mapping[str, str]

_TICKED, _UNTICKED = {"1", "x", "on"}, {"0", "off", "no", "false"}
_BUTTONS = {"submit", "image", "reset", "button"}
_MOST_NAMED, _LONGEST_LABEL = 20, 60


def _key(text: str) -> str:
    return collapse(text).strip("*:： ").casefold()


def _listed(names: Collection[str]) -> str:
    return ", ".join(list(names)[:_MOST_NAMED]) + " and others" * (len(names) > _MOST_NAMED)


@dataclass
class Field:
    name: str
    controls: list[Element]
    """Several for radio buttons and check boxes."""
    labels: list[str]
    options: list[tuple[str, str]]
    """The value and the label of each, if it has a choice."""

    @property
    def kind(self) -> str:
        return self.controls[-1].get("type", self.controls[-1].tag).lower()

    def __str__(self) -> str:
        label = next((each for each in self.labels[:1] if _key(each) != _key(self.name)), None)
        return f"{self.name} ({label.strip('*:： ')})" if label else self.name

    def value_for(self, text: str) -> str | None:
        """Return what is sent for a user's text. A box that is not ticked sends nothing."""
        if not self.options:
            return text
        for side in 1, 0:
            for option in self.options:
                if _key(option[side]) == _key(text):
                    return option[0]
        if self.kind == "checkbox" and len(self.options) == 1:
            if _key(text) in _TICKED or "yes" in meanings_of(text):
                return self.options[0][0]
            if _key(text) in _UNTICKED:
                return None
        offered = _listed([label or value for value, label in self.options if value])
        raise InputError(f"the form's field {self} has no option {text!r}. It has {offered}.")


class SearchForm:
    """The form of a page that has a field for each column. It never changes anything."""

    def __init__(self, page: Page, columns: Collection[str]) -> None:
        forms = {form: list(_fields(page, form)) for form in page.root.iter("form")}
        found = {form: _match(columns, fields) for form, fields in forms.items()}
        whole = [form for form in forms if len(found[form]) == len(columns)]
        if not whole:
            raise InputError(_why_no_form(page, columns, forms, found))
        buttons = {form: _button(form, found[form].values()) for form in whole}
        safe = [form for form in whole if not changes_something(form, buttons[form])]
        if not safe:
            button = buttons[whole[0]]
            named = f" with the button {button_text(button)!r}" if button is not None else ""
            raise InputError(
                f"the form{named} on {page.url} may buy, post or delete something, so it is not "
                "sent. Only search forms are."
            )
        # A page often repeats its query as a hidden field of other forms, such as that for sorting.
        self._form = min(safe, key=lambda f: sum(e.kind == "hidden" for e in found[f].values()))
        self._page, self._fields, self._button = page, found[self._form], buttons[self._form]
        has_hidden = any(each.kind == "hidden" for each in forms[self._form])
        self.is_reusable = not (has_hidden or is_post(self._form))
        """Whether it has no token that a second query would find used up."""

    def values(self, query: Query) -> dict[str, str | None]:
        """An empty cell clears a text, and leaves a choice as the page has it."""
        pairs = ((self._fields[column], text) for column, text in query.items())
        return {f.name: f.value_for(text) for f, text in pairs if text or not f.options}

    def request(self, query: Query) -> PageRequest:
        request = submit(self._page, self._form, self._button, self.values(query))
        if request is None or not request.url.startswith(("http://", "https://")):
            raise InputError(f"the form on {self._page.url} is sent by a script, not to a URL.")
        return request


def _fields(page: Page, form: Element) -> Iterator[Field]:
    by_name: dict[str, list[Element]] = {}
    for control in form.iter("input", "select", "textarea"):
        is_field = control.get("type", "").lower() not in _BUTTONS
        if is_field and control.get("disabled") is None and (name := control.get("name")):
            by_name.setdefault(name, []).append(control)
    for name, controls in by_name.items():
        boxes = [e for e in controls if e.get("type", "").lower() in {"radio", "checkbox"}]
        options = [(e.get("value", "on"), next(_labels(page, e), "")) for e in boxes]
        for option in controls[-1].iter("option"):
            label = collapse(option.get("label") or option.text or "")
            options.append((option.get("value", label), label))
        labels = list(_labels(page, controls[-1])) if len(boxes) < 2 else []
        if controls[-1].get("type", "").lower() != "hidden":
            labels += _text_before(form, (boxes or controls)[0])
        yield Field(name, controls, labels, options)


def _labels(page: Page, control: Element) -> Iterator[str]:
    own_id = control.get("id")
    labels = [e for e in page.root.iter("label") if own_id and e.get("for") == own_id]
    for label in (*labels, *control.iterancestors("label")):
        yield collapse(text_in(label).replace(text_in(control), ""))
    if control.get("type", "").lower() in {"radio", "checkbox"} and collapse(control.tail or ""):
        yield collapse(control.tail or "")
    yield from filter(None, map(control.get, ("aria-label", "placeholder", "title")))


def _text_before(form: Element, control: Element) -> list[str]:
    """Forms that are laid out as tables have no `<label>`, and a group has a legend."""
    texts = (collapse(node.text) for node in nodes_before(Position(control), form))
    return [text for text in islice(filter(None, texts), 1) if len(text) < _LONGEST_LABEL]


def _match(columns: Collection[str], fields: list[Field]) -> dict[str, Field]:
    found: dict[str, Field] = {}
    for column in columns:
        free = [each for each in fields if each not in found.values()]
        like = [each for each in free if each.name == column]
        like += [each for each in free if _key(column) in map(_key, [each.name, *each.labels[:-1]])]
        like += [each for each in free if _key(column) in map(_key, each.labels)]
        like += [each for each in free if each.controls[-1].get("id") == column]
        if like:
            found[column] = like[0]
    return found


def _button(form: Element, fields: Collection[Field]) -> Element | None:
    """Return the button that stands after the fields, or better one that says "Search"."""
    elements = list(form.iter())
    start = min(elements.index(each.controls[0]) for each in fields)
    buttons = [
        each
        for each in elements[start:] + elements[:start]
        if is_submit_button(each) or (each.tag == "a" and _searches(each) and postback_fields(each))
    ]
    return next(filter(_searches, buttons), buttons[0]) if buttons else None


def _searches(button: Element) -> bool:
    return "search" in meanings_in(button_text(button))


def _why_no_form(
    page: Page,
    columns: Collection[str],
    forms: Mapping[Element, list[Field]],
    found: Mapping[Element, Mapping[str, Field]],
) -> str:
    shown = {form: [str(e) for e in forms[form] if e.kind != "hidden"] for form in forms}
    if not any(shown.values()):
        return f"{page.url} has no form with fields. If a script makes it, add -a render=always"
    best = max(forms, key=lambda form: len(found[form]))
    unknown = " or ".join(repr(column) for column in columns if column not in found[best])
    likely = [shown[best]] if found[best] else filter(None, shown.values())
    fields = "; ".join(dict.fromkeys(map(_listed, likely)))
    return f"the form on {page.url} has no field {unknown}. Its fields are {fields}."
