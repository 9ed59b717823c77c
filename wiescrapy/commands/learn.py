"""The `learn` command."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from wiescrapy.errors import InputError
from wiescrapy.files import check_writable
from wiescrapy.tool import Tool

if TYPE_CHECKING:
    from wiescrapy.wrapper import Example, Wrapper


class Command(Tool):
    """Learn a wrapper from a few labelled pages.

    EXAMPLES is JSON Lines, a page a line:
      {"page": "pages/1.html", "records": [{"title": "Emma", "author": ["A", "B"]}]}
    or a CSV or xlsx table, a record a row, with a `page` column. A page is a URL,
    or a path relative to the file. On a list page, the first, a middle and the
    last record are enough.
    """

    example = "wiescrapy learn examples.jsonl -o books.wrapper --type price=price"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("examples", metavar="EXAMPLES", help="the file of examples")
        parser.add_argument("-o", "--output", required=True, help="the wrapper file to write")
        parser.add_argument(
            "--type",
            action="append",
            default=[],
            metavar="FIELD=TYPE",
            help="read a field as a number, price or date; may be repeated",
        )
        parser.add_argument(
            "--network",
            help="the network on each transition: logistic (default), mlp, rbf or perceptron",
        )
        parser.add_argument(
            "--method", default="best-path", help="best-path (default), or published: the paper's"
        )
        parser.add_argument("--render", action="store_true", help="fetch URLs with a browser")

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.wrapper import Wrapper

        types = parse_types(options.type)
        refuse_to_replace(options.output, options.examples)
        check_writable(options.output, "wrapper")
        examples = load_examples(options.examples, options.render)
        wrapper = Wrapper.learn(
            examples, types=types, network=options.network, method=options.method
        )
        wrapper.save(options.output)
        for example in examples:
            _report(wrapper, example)
        print(f"Wrote {options.output}, with the fields {', '.join(wrapper.fields)}.")


def parse_types(declarations: Iterable[str]) -> dict[str, str]:
    from wiescrapy.wrapper.conversion import check_type

    types = {}
    for declared in declarations:
        field, _, name = (part.strip() for part in declared.rpartition("="))
        if not field:
            raise InputError(f"--type needs FIELD=TYPE, such as price=price; got {declared!r}.")
        types[field] = name.lower()
        check_type(field, types[field])
    return types


def load_examples(path: str, render: bool) -> list[Example]:
    from wiescrapy.page import Page
    from wiescrapy.wrapper import read_examples

    def fetch(urls: list[str]) -> dict[str, Page]:
        from wiescrapy.fetch import fetch_pages

        return fetch_pages(urls, render)

    return read_examples(path, fetch)


def refuse_to_replace(output: str, *inputs: str) -> None:
    for path in inputs:
        if os.path.exists(output) and os.path.exists(path) and os.path.samefile(output, path):
            raise InputError(f"-o would replace {path}. Choose another name.")


def _report(wrapper: Wrapper, example: Example) -> None:
    from wiescrapy.wrapper.scoring import Score

    found = wrapper.read(example.page, typed=False).records
    count = f"{len(found)} record{'' if len(found) == 1 else 's'}"
    print(f"{example.name}: {count} found, {len(example.records)} labelled")
    score = Score()
    score.add_example(example, found)
    for miss in score.misses:
        if miss.missing:
            print(f"  {miss.field}: {miss.missing[0][:60]!r} is not read back as labelled")
    for field, times in wrapper.read(example.page).unparsed.items():
        print(f"  {field}: {times} kept as text, not clearly a {wrapper.types[field]}")
