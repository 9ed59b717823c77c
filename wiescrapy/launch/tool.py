"""The base of our commands. It lives outside `commands`, where Scrapy would take it for one."""

from __future__ import annotations

import argparse
import difflib
import inspect
import io
import os
import re
import sys
from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from scrapy.commands import ScrapyCommand

from wiescrapy.errors import InputError, SignInError, StoreError

if TYPE_CHECKING:
    from wiescrapy.launch.fetch import Fetcher

_PAIRS: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME=VALUE"}


class Tool(ScrapyCommand):
    """A command that runs no crawl of its own. Its docstring is its help."""

    requires_crawler_process = False
    default_settings: ClassVar[dict[str, Any]] = {"LOG_ENABLED": False}
    example: ClassVar[str]

    @abstractmethod
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """Declare the command's arguments, positional ones too."""

    @abstractmethod
    def execute(self, options: argparse.Namespace) -> None:
        """Do the work, raising `InputError` for anything that the user can mend."""

    def short_desc(self) -> str:
        return (self.__doc__ or "").splitlines()[0].rstrip(".")

    def long_desc(self) -> str:
        return inspect.cleandoc(self.__doc__ or "")

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        parser.prog = f"wiescrapy {type(self).__module__.rpartition('.')[2]}"
        parser.usage = None
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.epilog = f"example:\n  {self.example}"
        parser.set_defaults(profile=None)
        self.add_arguments(parser)
        self._parser = parser

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        """Scrapy's global options are not offered, so there is nothing to apply."""
        refuse_unknown_flags(args, self._parser)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a page's text, in any locale
        try:
            if args:
                raise InputError(f"unknown argument {args[0]}. See --help.")
            self.execute(opts)
        except (InputError, StoreError, SignInError) as error:
            print(f"wiescrapy: {error}", file=sys.stderr)
            self.exitcode = 1 if isinstance(error, SignInError) else 2
        except KeyboardInterrupt:
            self.exitcode = 130
        except BrokenPipeError:  # as with `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self.exitcode = 141


def refuse_unknown_flags(
    words: list[str], parser: argparse.ArgumentParser, arguments: Sequence[str] = ()
) -> None:
    """Scrapy passes them on as if they were positional. `arguments` are those for `-a`."""
    for flag in (word.partition("=")[0] for word in words if word.startswith("-")):
        known = {name: f"-a {name}=…" for name in arguments}
        known |= {name: f"--{name}" for name in re.findall(r" --([\w-]+)", parser.format_help())}
        close = difflib.get_close_matches(flag.lstrip("-"), known, 1)
        advice = f"Did you mean {known[close[0]]}?" if close else "See --help."
        parser.exit(2, f"wiescrapy: unknown option {flag}. {advice}\n")


def add_fetch_options(parser: argparse.ArgumentParser) -> None:
    """Declare how a command fetches URLs. `fetcher` reads these options."""
    parser.add_argument("--render", action="store_true", help="fetch URLs with a browser")
    parser.add_argument("--cookies", help="a Cookie header, or the file that `login` wrote")
    parser.add_argument(
        "--assets", metavar="HOSTS", help="hosts that a rendered page may load from"
    )
    parser.add_argument(
        "-a", dest="crawl_arguments", help="set a crawl argument for the fetching", **_PAIRS
    )
    add_settings_option(parser)


def add_settings_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-s", "--set", dest="crawl_settings", help="set a Scrapy setting", **_PAIRS)


def parse_pairs(flag: str, pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise InputError(f"{flag} needs NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


def fetch_options(options: argparse.Namespace) -> tuple[dict[str, str], dict[str, str]]:
    """Return the crawl's arguments and its settings."""
    named = {name: value for name in ("cookies", "assets") if (value := getattr(options, name))}
    arguments = named | parse_pairs("-a", options.crawl_arguments)
    return arguments, parse_pairs("-s", options.crawl_settings)


def fetcher(options: argparse.Namespace) -> Fetcher:
    from wiescrapy.launch.fetch import Fetcher

    return Fetcher(options.render, *fetch_options(options))
