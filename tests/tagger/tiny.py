"""A tiny encoder and a toy language for it, so that training takes a second."""

import argparse
import random
import string
from importlib import import_module

from tokenizers import BertWordPieceTokenizer
from transformers import BertConfig, PreTrainedTokenizerFast

from wiescrapy.tagger.options import TaggerOptions
from wiescrapy.tagger.spans import Mark, Sentence

CITIES = ["北京", "上海", "哈尔滨", "沪"]
FIRMS = ["红星公司", "蓝天工厂"]
FILLERS = ["我们去", "他在", "喜欢", "今天看见", "。", "，"]
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
VOCABULARY = [
    *SPECIAL,
    *sorted(set("".join(CITIES + FIRMS + FILLERS))),
    *string.ascii_lowercase,
    *(f"##{letter}" for letter in string.ascii_lowercase),
    *["new", "york", "##shire"],
]


def config(**extra):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    return BertConfig(
        vocab_size=len(VOCABULARY),
        num_hidden_layers=2,
        max_position_embeddings=36,
        **sizes,
        **extra,
    )


def save(model, folder):
    ids = {token: index for index, token in enumerate(VOCABULARY)}
    tokenizer = BertWordPieceTokenizer(ids, lowercase=False)._tokenizer
    roles = {f"{token[1:-1].lower()}_token": token for token in SPECIAL}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles).save_pretrained(folder)
    model.save_pretrained(folder)
    return folder


def sentence(rng, entities=2):
    text, marks = "", []
    for _ in range(entities):
        text += rng.choice(["", *FILLERS])
        value = rng.choice(CITIES + FIRMS)
        marks.append(Mark(len(text), len(text + value), "city" if value in CITIES else "firm"))
        text += value + rng.choice(FILLERS)
    return Sentence(text, tuple(marks))


def sentences(count, seed=0):
    rng = random.Random(seed)
    return [sentence(rng, rng.randint(1, 3)) for _ in range(count)]


def conll(labelled):
    lines = []
    for text, marks in labelled:
        tags = ["O"] * len(text)
        for start, end, label in marks:
            tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
        lines += [*(f"{character} {tag}" for character, tag in zip(text, tags, strict=True)), ""]
    return "\n".join(lines)


def options(encoder, **changes):
    quick = {"epochs": 3, "batch_size": 8, "lstm_size": 16}
    rates = {"learning_rate": 5e-3, "head_learning_rate": 2e-2}
    return TaggerOptions(str(encoder), **{**quick, **rates, **changes})


def run(name, *arguments):
    """Run a command in this process and return its exit status."""
    command, parser = (
        import_module(f"wiescrapy.commands.{name}").Command(),
        argparse.ArgumentParser(),
    )
    command.add_options(parser)
    command.run([], parser.parse_args([str(argument) for argument in arguments]))
    return command.exitcode
