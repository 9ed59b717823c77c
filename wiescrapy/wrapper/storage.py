"""A wrapper's file: JSON with a format version and a checksum, checked against its dataclasses."""

from __future__ import annotations

import dataclasses
import json
import types
import zlib
from functools import cache
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from wiescrapy.errors import InputError

T = TypeVar("T")

VERSION = 1
_FORMAT = "wiescrapy-wrapper"
_START = b'{"format":"wiescrapy-wrapper"'


def looks_like_wrapper(head: bytes) -> bool:
    return head.startswith(_START)


def dump(model: Any) -> bytes:
    body = dataclasses.asdict(model)
    document = {"format": _FORMAT, "version": VERSION, "checksum": _checksum(body), "model": body}
    return _json(document) + b"\n"


def load(kind: type[T], data: bytes, name: str) -> T:
    relearn = "Make it again with `wiescrapy learn`."
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        problem = "is damaged" if looks_like_wrapper(data) else "is not a wrapper file"
        raise InputError(f"{name} {problem}. {relearn}") from error
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise InputError(f"{name} is not a wrapper file. {relearn}")
    if document.get("version") != VERSION:
        raise InputError(
            f"{name} has format version {repr(document.get('version'))[:20]}, and this wiescrapy "
            f"reads version {VERSION}. Upgrade wiescrapy, or learn the wrapper again."
        )
    try:
        if document.get("checksum") != _checksum(document.get("model")):
            raise ValueError("its checksum does not match")
        model: T = _build(kind, document.get("model"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is damaged: {error}. {relearn}") from error
    return model


def _json(value: object, sort_keys: bool = False) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, sort_keys=sort_keys).encode()


def _checksum(body: object) -> str:
    return f"{zlib.crc32(_json(body, sort_keys=True)):08x}"


def _build(kind: Any, value: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in {Union, types.UnionType}:
        return None if value is None and type(None) in arguments else _build(arguments[0], value)
    if origin is Literal and value in arguments:
        return value
    if origin is list and isinstance(value, list):
        if all(type(item) is arguments[0] for item in value):
            return value
        return [_build(arguments[0], item) for item in value]
    if origin is dict and isinstance(value, dict):
        return {name: _build(arguments[1], item) for name, item in value.items()}
    if dataclasses.is_dataclass(kind) and isinstance(kind, type) and isinstance(value, dict):
        hints = _hints(kind)
        if value.keys() == hints.keys():
            return kind(**{name: _build(hints[name], value[name]) for name in hints})
    elif type(value) is kind or (kind is float and type(value) is int and abs(value) < 1e9):
        return value
    raise ValueError(f"expected {getattr(kind, '__name__', kind)}")


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)
