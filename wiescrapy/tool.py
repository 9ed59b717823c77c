"""The base of our commands. It lives outside `commands`, where Scrapy would take it for one."""

from __future__ import annotations

import argparse
import io
import os
import sys
from abc import abstractmethod
from typing import Any, ClassVar

from scrapy.commands import ScrapyCommand

from wiescrapy.errors import InputError, StoreError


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
        return self.__doc__ or ""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        parser.prog = f"wiescrapy {type(self).__module__.rpartition('.')[2]}"
        parser.usage = None
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.epilog = f"example:\n  {self.example}"
        parser.set_defaults(profile=None)
        self.add_arguments(parser)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        """Scrapy's global options are not offered, so there is nothing to apply."""

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a page's text, in any locale
        try:
            if args:
                raise InputError(f"unknown argument {args[0]}. See --help.")
            self.execute(opts)
        except (InputError, StoreError) as error:
            print(f"wiescrapy: {error}", file=sys.stderr)
            self.exitcode = 2
        except KeyboardInterrupt:
            self.exitcode = 130
        except BrokenPipeError:  # as with `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self.exitcode = 141
