"""The `explain` command."""

from __future__ import annotations

import argparse

from wiescrapy.commands.repair import named_pages
from wiescrapy.errors import InputError
from wiescrapy.launch.tool import Tool, add_fetch_options, fetcher
from wiescrapy.urls import is_web_url, redact


class Command(Tool):
    """Show what a wrapper reads on one page and from where, or why it reads nothing.

    It prints the page's final URL, whether the page fits and why, each value
    with a CSS selector of its element, and the fields that are missing.
    """

    example = "wiescrapy explain books.wrapper https://shop.example/books/1"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("wrapper", metavar="WRAPPER", help="a wrapper, or a folder of them")
        parser.add_argument("page", metavar="PAGE", help="a URL or a saved page")
        add_fetch_options(parser)

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.wrapper import WrapperSet
        from wiescrapy.wrapper.explanation import explain

        wrappers, fetch = WrapperSet.load(options.wrapper), fetcher(options)
        page = next(named_pages([options.page], fetch), None)
        if page is None:
            raise InputError(f"{options.page} holds no page. Give a URL, or an HTML or JSON file.")
        is_redirected = is_web_url(options.page) and page.url != options.page
        print(f"URL: {redact(page.url or '')}" + " (redirected)" * is_redirected)
        best = wrappers.best(page)
        for name, wrapper in wrappers.wrappers.items():
            if best is None or name == best[0]:
                if len(wrappers.wrappers) > 1:
                    print(f"\nWrapper: {name}")
                print("\n".join(explain(wrapper, page)))
        if best is None and (advice := fetch.advice(page, options.page)):
            print(advice.strip())
        for url in fetch.data_sources:
            print(f"Its content came from {url}, which a wrapper can read with no browser.")
