from __future__ import annotations

import argparse

from wiescrapy.commands import Tool
from wiescrapy.errors import InputError
from wiescrapy.files import check_apart, check_writable


class Command(Tool):
    """Train a page classifier for `-a classifier=` from example pages or texts.

    Give folders of HTML, Markdown, text or PDF, a labelled table (CSV, TSV, xlsx), or both.
    Relevant examples alone will do, but irrelevant ones from the same sites help a great deal.
    """

    example = "wiescrapy train-topic --relevant courses/ --irrelevant others/ -o courses.topic"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        several = {"nargs": "+", "action": "extend", "default": []}
        for flag, metavar, meaning in (
            ("--relevant", "PATH", "folders or files of relevant examples"),
            ("--irrelevant", "PATH", "folders or files of irrelevant examples"),
            ("--table", "FILE", "tables with a text and a label column, and perhaps a title"),
            ("--label", "LABEL", "the table's relevant labels (default: yes, true, 1, relevant)"),
        ):
            parser.add_argument(flag, metavar=metavar, help=meaning, **several)  # type: ignore[arg-type]
        parser.add_argument(
            "--text-column",
            default="text",
            metavar="NAME",
            help="the table's column of texts (default: text)",
        )
        parser.add_argument(
            "--label-column",
            default="label",
            metavar="NAME",
            help="the table's column of labels (default: label)",
        )
        parser.add_argument(
            "--method",
            choices=("hybrid", "svm", "sgd"),
            default="hybrid",
            help="an RBF-SVM, a linear model learned by SGD, or their mean (default)",
        )
        parser.add_argument(
            "-o", "--output", required=True, metavar="FILE", help="the classifier to write"
        )

    def execute(self, options: argparse.Namespace) -> None:
        from wiescrapy.relevance.documents import read_documents
        from wiescrapy.relevance.labelled_table import read_labelled_table

        if not options.relevant and not options.table:
            raise InputError("there is nothing to learn from. Give --relevant or --table.")
        if options.label and not options.table:
            raise InputError("--label picks rows of a table. Give --table too.")
        inputs = [*options.relevant, *options.irrelevant, *options.table]
        check_apart([("classifier", options.output)], [("examples", path) for path in inputs])
        check_writable(options.output, "classifier")
        relevant = [d for path in options.relevant for d in read_documents(path, "examples")]
        irrelevant = [d for path in options.irrelevant for d in read_documents(path, "examples")]
        for path in options.table:
            wanted, others = read_labelled_table(
                path, options.label, options.text_column, options.label_column
            )
            relevant += wanted
            irrelevant += others

        from wiescrapy.relevance.training import train

        classifier, scores = train(relevant, irrelevant, options.method)
        classifier.save(options.output)
        print(
            f"Learned from {scores.relevant} relevant and {scores.irrelevant} irrelevant examples."
        )
        if scores.precision is None:
            measured = f"recall {scores.recall:.3f}; precision and F1 need irrelevant examples"
        else:
            measured = (
                f"precision {scores.precision:.3f}, recall {scores.recall:.3f}, F1 {scores.f1:.3f}"
            )
        print(f"Held out ({scores.folds}-fold cross-validation): {measured}.")
        print(f"Telling words: {', '.join(classifier.keywords)}.")
        print(f"Wrote {options.output}. Crawl with -a classifier={options.output}")
