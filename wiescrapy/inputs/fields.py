"""The fields that a user asks for: names, `NAME:TYPE`, `NAME=COLUMN`, or a JSON Schema."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from wiescrapy.errors import InputError
from wiescrapy.files import read_limited
from wiescrapy.page import decode_text
from wiescrapy.values.types import check_type

_MORE_TYPES = ("integer", "boolean", "list")
_SCHEMA_TYPES = {"string": "text", "array": "list"} | {
    name: name for name in ("number", "integer", "boolean")
}
_DESCRIBED = " -- "
_MOST_REFERENCES = 20


class Field(NamedTuple):
    name: str
    type: str = ""
    column: str = ""
    """The default name or the site's label of the column to take."""
    description: str = ""

    def __str__(self) -> str:
        """Return it as `parse_fields` reads it, so that it can be stored and passed on as text."""
        marks = ("", ":", "=", _DESCRIBED)
        return "".join(mark + part for mark, part in zip(marks, self, strict=True) if part)


def parse_fields(given: Any) -> tuple[Field, ...]:
    """Read a text of fields, a list of them, a JSON Schema or its path, or a Pydantic class."""
    if hasattr(given, "model_json_schema"):
        given = given.model_json_schema()
    elif isinstance(given, os.PathLike) or str(given).lstrip()[:1] == "{" or is_schema_path(given):
        given = given if isinstance(given, Mapping) else _read_schema(given)
    if isinstance(given, Mapping):
        fields = list(_schema_fields(given))
    elif given is None or isinstance(given, str | list | tuple):
        listed = given.replace(",", " ").split() if isinstance(given, str) else given or ()
        fields = [each if isinstance(each, Field) else _field(each) for each in listed]
    else:
        raise InputError("fields must be names, a JSON Schema or a class with model_json_schema.")
    by_name: dict[str, Field] = {}
    for field in fields:
        if field.name[:1] in {"", "_"}:
            raise InputError("each of fields must be a name that does not begin with _.")
        if by_name.setdefault(field.name, field) != field:
            raise InputError(f"fields has {field.name!r} twice. Give each field its own name.")
    return tuple(by_name.values())


def is_schema_path(given: object) -> bool:
    return isinstance(given, str) and given.strip().lower().endswith(".json")


def _field(text: object) -> Field:
    if not isinstance(text, str):
        raise InputError(f"each of fields must be a name, not {text!r}.")
    text, _, description = text.partition(_DESCRIBED)
    head, equals, column = text.partition("=")
    name, colon, declared = head.partition(":")
    if equals and not colon:
        column, colon, declared = column.partition(":")
    if equals and not column.strip():
        raise InputError(f"{text!r} names no column. Write NAME=COLUMN, with no space.")
    if colon:
        check_type(name, declared, _MORE_TYPES)
    return Field(name.strip(), declared, column.strip(), description)


def _read_schema(given: Any) -> Any:
    is_inline = str(given).lstrip().startswith("{")
    where = "fields" if is_inline else os.path.expanduser(str(given).strip())
    text = given if is_inline else decode_text(read_limited(where, "JSON Schema"))
    try:
        schema = json.loads(text.rstrip("\x1a"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not JSON: {error}.") from None
    if not isinstance(schema, dict):
        raise InputError(f"{where} is no JSON Schema: it must be an object with properties.")
    return schema


def _schema_fields(root: Mapping[str, Any]) -> Iterator[Field]:
    schema = _resolved(root, root)
    if "properties" not in schema and "items" in schema:
        schema = _resolved(schema["items"], root)
    properties = schema.get("properties")
    if not (isinstance(properties, Mapping) and properties):
        raise InputError("the JSON Schema in fields has no properties. Give one for each column.")
    for name, written in properties.items():
        spec = _resolved(written, root)
        listed = spec.get("type")
        kinds = [
            each for each in (listed if isinstance(listed, list) else [listed]) if each != "null"
        ]
        if "object" in kinds or "properties" in _resolved(spec.get("items"), root):
            raise InputError(
                f"the JSON Schema's {name!r} is an object, and a row is flat. "
                "Give its properties as fields of their own."
            )
        if any(each is not None and str(each) not in _SCHEMA_TYPES for each in kinds):
            raise InputError(f"the JSON Schema's {name!r} has the unknown type {listed!r}.")
        if any(mark in name for mark in (":", "=", _DESCRIBED)):
            raise InputError(f"the JSON Schema's {name!r} must have no : or = in its name.")
        declared = _SCHEMA_TYPES.get(str(kinds[0]), "") if len(kinds) == 1 else ""
        declared = "date" if spec.get("format") == "date" else declared
        yield Field(name, declared, "", " ".join(str(spec.get("description") or "").split()))


def _resolved(spec: Any, root: Mapping[str, Any]) -> dict[str, Any]:
    """Follow `$ref`, and take the first choice that is not null, as of an optional field."""
    found = dict(spec) if isinstance(spec, Mapping) else {}
    for _ in range(_MOST_REFERENCES):
        choices = found.pop("anyOf", None) or found.pop("oneOf", None) or found.pop("allOf", None)
        if isinstance(reference := found.pop("$ref", None), str):
            target: Any = root
            for step in reference.removeprefix("#").split("/")[1:]:
                target = target.get(step) if isinstance(target, Mapping) else None
            if not (reference.startswith("#") and isinstance(target, Mapping)):
                raise InputError(f"the JSON Schema refers to {reference}, which is not in it.")
            found = {**target, **found}
        elif isinstance(choices, list):
            real = (c for c in choices if isinstance(c, Mapping) and c.get("type") != "null")
            found = {**next(real, {}), **found}
        else:
            break
    return found
