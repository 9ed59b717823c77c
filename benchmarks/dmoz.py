"""Macro F1 of `train-topic`'s models on DMOZ's four top categories.

One classifier is trained for each category against the rest, saved and loaded again; a test row
gets the category whose classifier gives it the highest probability.

    python -m benchmarks.dmoz SHARED_PATH [--method hybrid svm sgd]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.data import unpack
from wiescrapy.relevance.classifier import Classifier
from wiescrapy.relevance.documents import Document
from wiescrapy.relevance.training import METHODS, train


def read_split(path, split):
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n")[1:] if line]
    return [
        (label.partition("/")[0], Document("", description, title))
        for part, label, title, description in rows
        if part == split
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared")
    parser.add_argument("--method", nargs="+", choices=METHODS, default=METHODS)
    options = parser.parse_args()
    table = unpack(options.shared, "dmoz.tsv")
    training, test = read_split(table, "train"), read_split(table, "test")
    categories = sorted({label for label, _ in training})
    readings = [document.terms() for _, document in test]
    print(f"{len(training)} training rows, {len(test)} test rows")
    for method in options.method:
        started, log_odds = time.process_time(), []
        for category in categories:
            classifier, _ = train(
                [document for label, document in training if label == category],
                [document for label, document in training if label != category],
                method,
            )
            with tempfile.TemporaryDirectory() as folder:
                classifier.save(Path(folder, "model"))
                classifier = Classifier.load(Path(folder, "model"))
            log_odds.append(list(map(classifier.log_odds, readings)))
        guesses = [categories[index] for index in np.argmax(log_odds, axis=0)]
        score = f1_score([label for label, _ in test], guesses, average="macro")
        print(f"{method}: macro F1 {score:.3f} in {time.process_time() - started:.0f} CPU seconds")


if __name__ == "__main__":
    main()
