"""Each documented name, argument and flag of a release still exists."""

import argparse
import inspect
import json
import lzma
from dataclasses import fields
from importlib import import_module

import pytest

from wiescrapy.options import Options

DOCUMENTED = {
    "wiescrapy": None,
    "wiescrapy.addon": ["Addon"],
    "wiescrapy.archives": ["saved_pages"],
    "wiescrapy.euwc": ["PlaceFinder"],
    "wiescrapy.extractors": None,
    "wiescrapy.feeds": ["write_feed"],
    "wiescrapy.files": ["replacing"],
    "wiescrapy.page": ["Page"],
    "wiescrapy.teaching": ["Teacher", "Reader"],
    "wiescrapy.urls": ["digest"],
}
"""What the manual and the examples show, by module; None for all of its names."""


@pytest.fixture
def interface(release):
    return json.loads(lzma.decompress((release / "interface.json.xz").read_bytes()))


def lost_parameters(function, released):
    now = [name for name in inspect.signature(function).parameters if name != "self"]
    released = [name for name in released if name != "self"]
    # New ones may stand anywhere before `**options`.
    kept = released[:-1] if now[-1:] == released[-1:] else released
    return [] if now[: len(kept)] == kept else [f"({', '.join(released)})"]


def losses(thing, released):
    if isinstance(released, list):
        return lost_parameters(thing, released)
    found = []
    for name, parameters in (released or {}).items():
        if not hasattr(thing, name):
            found.append(f".{name}")
        elif parameters is not None:
            found += [
                f".{name}{lost}" for lost in lost_parameters(getattr(thing, name), parameters)
            ]
    return found


def test_names_keep_their_places_and_parameters(interface):
    lost = []
    for path, shown in DOCUMENTED.items():
        module = import_module(path)
        for name, released in interface["names"].get(path, {}).items():
            if shown is None or name in shown:
                found = losses(getattr(module, name), released) if hasattr(module, name) else [""]
                lost += [f"{path}.{name}{each}" for each in found]
    assert not lost, "\n".join(lost)


def test_commands_keep_their_flags(interface):
    for name, flags in interface["flags"].items():
        import_module(f"wiescrapy.commands.{name}").Command().add_options(
            parser := argparse.ArgumentParser()
        )
        assert set(flags) <= set(parser._option_string_actions), name


def test_crawls_keep_their_arguments(interface):
    assert set(interface["arguments"]) <= {option.name for option in fields(Options)}
