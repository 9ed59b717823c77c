"""Derives the teacher's and the student's encoders from BERT. Both read one character a token."""

from __future__ import annotations

import copy
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import opencc
import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from wiescrapy.tagger.pretrained import Pretrained, quiet

STUDENT = {
    "num_hidden_layers": 4,
    "hidden_size": 256,
    "num_attention_heads": 4,
    "intermediate_size": 768,
    "hidden_dropout_prob": 0.05,
    "attention_probs_dropout_prob": 0.0,
    "max_position_embeddings": 132,
}
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]

# Characters that BERT lacks, and the tokens whose vectors they start from.
_STAND_INS = {" ": "[unused1]", "—": "-", "…": "...", "“": "「", "”": "」", "‘": "『", "’": "』"}


def fold_table() -> dict[str, str]:
    """Map traditional to simplified, wide to narrow, capitals to small and blanks to a space."""
    taiwan, general = opencc.OpenCC("tw2s"), opencc.OpenCC("t2s")
    table = {}
    for character in map(chr, [*range(0xA000), *range(0xF900, 0xFFF0)]):
        folded = " " if character.isspace() else unicodedata.normalize("NFKC", character).lower()
        if "\u3400" <= folded < "\ua000":
            folded = general.convert(taiwan.convert(folded))
        if len(folded) == 1 and folded != character:
            table[character] = folded
    return {old: table.get(new, new) for old, new in table.items()}


def alphabet(bert: Pretrained, fold: dict[str, str]) -> list[str]:
    """The tokens of the new encoders: BERT's single characters that survive folding."""
    single = {token for token in bert.tokenizer.get_vocab() if len(token) == 1}
    return [*SPECIAL, *sorted((single | set(_STAND_INS)) - set(fold))]


def english_words(bert: Pretrained) -> list[str]:
    tokens: Iterable[str] = bert.tokenizer.get_vocab()
    return sorted(own for own in tokens if len(own) > 2 and own.isascii() and own.isalpha())


def write_teacher_encoder(bert: Pretrained, tokens: list[str], folder: Path) -> None:
    encoder = copy.deepcopy(bert.model)
    encoder.resize_token_embeddings(len(tokens), mean_resizing=False)
    encoder.get_input_embeddings().weight.data.copy_(_vectors(bert, tokens))
    _write(encoder, tokens, folder)


def write_student_encoder(bert: Pretrained, tokens: list[str], folder: Path) -> None:
    """A new small BERT whose character vectors are the principal components of the large one's."""
    torch.manual_seed(0)
    config = BertConfig.from_dict({"vocab_size": len(tokens), **STUDENT})
    encoder = BertModel(config)
    vectors = _vectors(bert, tokens)
    vectors -= vectors.mean(dim=0)
    axes = torch.linalg.svd(vectors, full_matrices=False).Vh[: config.hidden_size]
    reduced = vectors @ axes.T
    encoder.embeddings.word_embeddings.weight.data[:, : len(axes)] = reduced * 0.05 / reduced.std()
    _write(encoder, tokens, folder)


def _vectors(bert: Pretrained, tokens: list[str]) -> torch.Tensor:
    known = bert.tokenizer.get_vocab()
    rows = [known.get(token, known.get(_STAND_INS.get(token), known["[UNK]"])) for token in tokens]
    vectors: torch.Tensor = bert.model.get_input_embeddings().weight.detach()[rows]
    return vectors


def _write(encoder: Any, tokens: list[str], folder: Path) -> None:
    ids = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Replace(Regex(r"\p{Cf}"), ""),
            normalizers.Replace(Regex(" +"), " "),
            normalizers.Strip(),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("."), "isolated")
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[(name, ids[name]) for name in ("[CLS]", "[SEP]")]
    )
    with quiet():
        encoder.save_pretrained(folder)
        PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)  # type: ignore[no-untyped-call]
