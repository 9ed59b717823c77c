"""The `learn` command."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from wiescrapy.errors import InputError
from wiescrapy.files import check_apart, check_writable
from wiescrapy.launch.tool import Tool, add_fetch_options, fetcher

if TYPE_CHECKING:
    from wiescrapy.wrapper import Example, Wrapper


class Command(Tool):
    """Learn a wrapper from a few labelled pages.

    EXAMPLES is JSON Lines, a page a line:
      {"page": "pages/1.html", "records": [{"title": "Emma", "author": ["A", "B"]}]}
    or a CSV or xlsx table, a record a row, with a `page` column. A page is a URL,
    or a path relative to the file. On a list page, the first, a middle and the
    last record are enough. EXAMPLES may also be a wrapper, which is then learned
    again from the examples that it keeps.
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
            "--selector",
            action="append",
            default=[],
            metavar="FIELD=SELECTOR",
            help="read a field by CSS or XPath, within each record; may be repeated",
        )
        parser.add_argument(
            "--network",
            help="each field's classifier: logistic (default), mlp, rbf or perceptron",
        )
        parser.add_argument("--method", help="best-path (default), or published: the paper's")
        add_fetch_options(parser)

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.wrapper import Wrapper, read_examples
        from wiescrapy.wrapper.explanation import place_lines
        from wiescrapy.wrapper.learning.placing import ValueNotOnPage
        from wiescrapy.wrapper.wrapper_set import is_wrapper_file

        types, selectors = parse_types(options.type), _parse_selectors(options.selector)
        network, method, fetch = options.network, options.method, fetcher(options)
        check_apart([("wrapper", options.output)], [("examples", options.examples)])
        check_writable(options.output, "wrapper")
        if is_wrapper_file(Path(options.examples)):
            old = Wrapper.load(options.examples)
            if not (examples := old.examples):
                raise InputError(
                    f"{options.examples} has format version 1, which keeps no examples. Give the "
                    "file that it was learned from, or use `wiescrapy repair` with a feed."
                )
            types, selectors = old.types | types, old.selectors | selectors
            network = network or (None if method else old.network)
            method = method or old.method
        else:
            examples = read_examples(options.examples, fetch)
        try:
            wrapper = Wrapper.learn(
                examples,
                types=types,
                network=network,
                method=method or "best-path",
                selectors=selectors,
            )
        except ValueNotOnPage as error:
            advice = fetch.advice(error.example.page, error.example.name or "")
            raise InputError(f"{error}{advice}") from None
        wrapper.save(options.output)
        for example in examples:
            _report(wrapper, example)
        print("".join(f"  {line}\n" for line in place_lines(wrapper)), end="")
        print(f"Wrote {options.output}, with the fields {', '.join(wrapper.fields)}.")


def parse_types(declarations: Iterable[str]) -> dict[str, str]:
    from wiescrapy.values.types import check_type

    types = {}
    for declared in declarations:
        field, _, name = (part.strip() for part in declared.rpartition("="))
        if not field:
            raise InputError(f"--type needs FIELD=TYPE, such as price=price; got {declared!r}.")
        types[field] = name.lower()
        check_type(field, types[field])
    return types


def _parse_selectors(declarations: Iterable[str]) -> dict[str, str]:
    selectors = {}
    for declared in declarations:
        field, _, selector = (part.strip() for part in declared.partition("="))
        if not (field and selector) or "[" in field:
            raise InputError(
                f"--selector needs FIELD=SELECTOR, such as price=span.price; got {declared!r}."
            )
        selectors[field] = selector
    return selectors


def _report(wrapper: Wrapper, example: Example) -> None:
    from wiescrapy.wrapper.learning.read_back import read_back

    found = wrapper.read(example.page, typed=False).records
    count = f"{len(found)} record{'' if len(found) == 1 else 's'}"
    print(f"{example.name}: {count} found, {len(example.records)} labelled")
    for miss in read_back([example], [found]).misses:
        if miss.missing:
            print(f"  {miss.field}: {miss.missing[0][:60]!r} is not read back as labelled")
    for field, times in wrapper.read(example.page).unparsed.items():
        print(f"  {field}: {times} kept as text, not clearly a {wrapper.types[field]}")
