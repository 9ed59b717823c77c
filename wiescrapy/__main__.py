"""The `wiescrapy` command: Scrapy's, with this project's settings, from any folder."""

from __future__ import annotations

import gc
import os
import pkgutil
import sys
from importlib import import_module

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""Imports make many objects and no garbage."""
_FIRST = ("scrape", "crawl", "label", "learn", "export", "report")
_HELP = """usage: wiescrapy scrape URL [--follow] [--fields NAMES] [-O FILE]
       wiescrapy COMMAND [options]

commands:
{}

`wiescrapy COMMAND --help` has a command's options. Scrapy's own, such as `shell`, work too."""


def _overview() -> str:
    commands = import_module("wiescrapy.commands")
    found = (module.name for module in pkgutil.iter_modules(commands.__path__))
    names = dict.fromkeys([*_FIRST, *found])
    tools = {name: import_module(f"{commands.__name__}.{name}").Command() for name in names}
    return _HELP.format("\n".join(f"  {n:<16}  {tool.short_desc()}" for n, tool in tools.items()))


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    os.environ["SCRAPY_SETTINGS_MODULE"] = "wiescrapy.settings"
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(_overview())
        return
    # This one inspects the stack and every loaded module, so it is quickest before all others.
    import_module("scrapy.core.downloader.contextfactory")
    from scrapy.cmdline import execute

    execute(["wiescrapy", *sys.argv[1:]])


if __name__ == "__main__":
    main()
