"""A wrapper's file: JSON with a version and a checksum. docs/wrapper-format.md describes it."""

from __future__ import annotations

import json
import zlib
from typing import Any

import msgspec

from wiescrapy.errors import InputError
from wiescrapy.wrapper.model import Model

VERSION = 3
_FORMAT = "wiescrapy-wrapper"
_START = b'{"format":"wiescrapy-wrapper"'
_RENAMED = {
    "habitat": "classifier",
    "strangers": "counterexamples",
    "frame": "boilerplate",
    "wordings": "template_texts",
    "glance": "prefilter",
    "opens_blind": "opens_classless",
    "fixtures": "header_rows",
    "marks": "features",
}


def looks_like_wrapper(head: bytes) -> bool:
    return head.startswith(_START)


def dump(model: Model) -> bytes:
    body = msgspec.to_builtins(model)
    document = {"format": _FORMAT, "version": VERSION, "checksum": _checksum(body), "model": body}
    return _json(document) + b"\n"


def load(data: bytes, name: str) -> tuple[Model, bytes]:
    """Return a file's model, and the file in its own version, without an editor's spacing."""
    relearn = "Make it again with `wiescrapy learn`."
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        problem = "is damaged" if looks_like_wrapper(data) else "is not a wrapper file"
        raise InputError(f"{name} {problem}. {relearn}") from error
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise InputError(f"{name} is not a wrapper file. {relearn}")
    version, body = document.get("version"), document.get("model")
    if version not in range(1, VERSION + 1):
        raise InputError(
            f"{name} has format version {repr(version)[:20]}, and this wiescrapy reads versions "
            f"1 to {VERSION}. Upgrade wiescrapy, or learn the wrapper again."
        )
    try:
        if document.get("checksum") != _checksum(body):
            raise ValueError("its checksum does not match")
        canonical = _json({"format": _FORMAT} | document) + b"\n"
        return msgspec.convert(_upgraded(body, version == 1), Model), canonical
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{name} is damaged: {error}. {relearn}") from error


def schema() -> dict[str, Any]:
    """Return the JSON Schema of a file's `model`."""
    return msgspec.json.schema(Model)


def _upgraded(body: Any, is_version_1: bool) -> Any:
    """Rename the keys that later versions renamed. Every key that they added has a default."""

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            if is_version_1 and isinstance(extent := value.get("extent"), dict):
                value = value | {"keeps_struck": bool(extent.get("spans"))}
            return {_RENAMED.get(key, key): renamed(held) for key, held in value.items()}
        is_nested = isinstance(value, list) and value and isinstance(value[0], dict)
        return list(map(renamed, value)) if is_nested else value

    # Only `best_path` is touched, as the user's own field names are keys elsewhere.
    return body | {"best_path": renamed(body.get("best_path"))} if isinstance(body, dict) else body


def _json(value: object, sort_keys: bool = False) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, sort_keys=sort_keys).encode()


def _checksum(body: object) -> str:
    return f"{zlib.crc32(_json(body, sort_keys=True)):08x}"


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
