"""Times the shipped tagger against the same design on BERT-base in fp32, from text to spans."""

import argparse
import random
import statistics
import time

import torch

from benchmarks.data import unpack
from benchmarks.tagger import furniture, place_lists
from wiescrapy.tagger import Tagger
from wiescrapy.tagger.corpus import read_sentences
from wiescrapy.tagger.description import Description
from wiescrapy.tagger.devices import torch_scorer
from wiescrapy.tagger.network import Network
from wiescrapy.tagger.options import FALLBACK_ENCODER, TaggerOptions
from wiescrapy.tagger.pretrained import load_encoder
from wiescrapy.tagger.spans import bioes_tags

ROUNDS = 7
REPEATS = 15  # of the shipped model in a round, so that both are timed over similar stretches


def bert_base():
    """Its BiLSTM and CRF are untrained, which does not change the work."""
    encoder, labels, options = load_encoder(FALLBACK_ENCODER), ["address", "name"], TaggerOptions()
    network = Network(encoder.model, len(bioes_tags(labels)), options.lstm_size)
    description = Description(
        labels, options.window, options.lstm_size, network.chain(), encoder.splitter()
    )
    return Tagger(description.reader(torch_scorer(network)))


def speed(tagger, texts, repeats=1):
    started = time.process_time()
    for _ in range(repeats):
        tagger.tag(texts)
    return repeats * sum(map(len, texts)) / (time.process_time() - started)


def compare(workloads, title, base, tagger):
    shipped = Tagger.load(tagger, threads=1)
    print(f"Characters per CPU second on one thread, median of {ROUNDS} alternating rounds")
    for name, texts in workloads.items():
        rounds = [(speed(base, texts), speed(shipped, texts, REPEATS)) for _ in range(ROUNDS)]
        slow, fast = map(statistics.median, zip(*rounds, strict=True))
        ratios = sorted(own / other for other, own in rounds)
        print(
            f"{name:<17} {title} {slow:5.0f}   {tagger} {fast:6.0f}   "
            f"ratio {statistics.median(ratios):.1f} ({ratios[0]:.1f} to {ratios[-1]:.1f})"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared")
    parser.add_argument("tagger", nargs="?", default="places-zh")
    options = parser.parse_args()
    torch.set_num_threads(1)
    ner, rng = unpack(options.shared, "ner"), random.Random(0)
    news = [sentence.text for sentence in read_sentences(ner / "cner" / "test.conll")]
    places = [text for texts in place_lists(ner).values() for text in texts]
    menus = [
        text for texts in furniture(unpack(options.shared, "places")).values() for text in texts
    ]
    workloads = {
        "news sentences": rng.sample(news, 40),
        "names, addresses": rng.sample(places, 150),
        "menus, dates": rng.sample(menus, 250),
    }
    compare(workloads, "BERT-base", bert_base(), options.tagger)


if __name__ == "__main__":
    main()
