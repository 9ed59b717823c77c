"""Has BERT write text about anything but places.

Rules alone write so little of the language that a tagger takes whatever is new to it for a name.
"""

from __future__ import annotations

import random
import re
from collections.abc import Collection, Iterable
from itertools import pairwise

import rjieba
import torch
from torch import Tensor

from wiescrapy.tagger.devices import best_device, has_bf16
from wiescrapy.tagger.pretrained import Pretrained

# What stands before and after a cue word, after the new text, and that text's lengths.
_FRAMES = (
    ("", "：", "。", range(6, 21)),
    ("", "", "。", range(4, 17)),
    ("", "", "！", range(4, 13)),
    ("", "", "？", range(4, 13)),
    ("【", "】", "-新闻频道", range(6, 15)),
    ("标题：", "", "（图）", range(4, 13)),
    ("", "：《", "》", range(3, 9)),
    ("栏目：", "", "、", range(2, 5)),
)
_BATCH = {"cpu": 16, "cuda": 1024}
_LIKELIEST = 40
_REPEAT_PENALTY = 1.5

_PROPER = ("ns", "nr", "nt", "nz", "x")
_PLACE_KIND = re.compile(
    "(公司|[大中小]学|学校|大厦|广场|中心|集团|银行|[院园馆店路街寺站厂楼局])$"
)


def write_prose(
    bert: Pretrained, cues: Iterable[str], characters: Collection[str], count: int
) -> list[str]:
    """Sample `count` texts from a masked language model, and keep those that name no place.

    Each starts from a cue of two characters. The nouns that BERT writes become cues in turn.
    """
    rng, known = random.Random("prose"), set(cues)
    torch.manual_seed(0)
    writer, size = _Writer(bert, characters), _BATCH[best_device().type]
    texts: list[str] = []
    for done in range(0, count, size):
        before, after, end, lengths = rng.choice(_FRAMES)
        chosen = rng.choices(sorted(known), k=min(size, count - done))
        written = writer.fill([before + cue + after for cue in chosen], rng.choice(lengths), end)
        for cue, text in zip(chosen, written, strict=True):
            whole = text if after else cue + text
            words = rjieba.tag(whole)
            if not _may_name_a_place(words):
                texts.append(whole)
                known |= {word for word, kind in words if kind in ("n", "vn") and len(word) == 2}
    return list(dict.fromkeys(texts))


class _Writer:
    def __init__(self, bert: Pretrained, characters: Collection[str]) -> None:
        self._device, self._tokenizer = best_device(), bert.tokenizer
        precision = torch.bfloat16 if has_bf16(self._device) else torch.float32
        self._model = bert.model.to(self._device, precision).eval()
        tokens = self._tokenizer.convert_ids_to_tokens(range(self._model.config.vocab_size))
        allowed = torch.tensor([token in characters for token in tokens], device=self._device)
        self._bias = allowed.log()

    @torch.inference_mode()
    def fill(self, starts: list[str], length: int, end: str) -> list[str]:
        """Write `length` characters between each of the equally long `starts` and `end`."""
        own = self._tokenizer
        rows = [
            [own.cls_token, *start, *[own.mask_token] * length, *end, own.sep_token]
            for start in starts
        ]
        ids = torch.tensor([own.convert_tokens_to_ids(row) for row in rows], device=self._device)
        places = range(1 + len(starts[0]), 1 + len(starts[0]) + length)
        for place in places:
            self._sample(ids, place)
        # A first draft is broken Chinese. Writing each pair again, now in context, mends it.
        for place in places[:-1]:
            ids[:, place : place + 2] = own.mask_token_id
            self._sample(ids, place)
            self._sample(ids, place + 1)
        return ["".join(own.convert_ids_to_tokens(row)) for row in ids[:, list(places)].tolist()]

    def _sample(self, ids: Tensor, place: int) -> None:
        hidden = self._model.bert(ids).last_hidden_state[:, place]
        scores = self._model.cls(hidden).float() + self._bias
        scores.scatter_add_(1, ids, torch.full(ids.shape, -_REPEAT_PENALTY, device=ids.device))
        best, tokens = scores.topk(min(_LIKELIEST, scores.shape[1]))
        ids[:, place] = tokens.gather(1, best.softmax(dim=-1).multinomial(1))[:, 0]


def _may_name_a_place(words: list[tuple[str, str]]) -> bool:
    return bool(_PLACE_KIND.search(words[-1][0])) or any(
        kind == "nt"
        or (_PLACE_KIND.search(word) and (kind.startswith(_PROPER) or before.startswith(_PROPER)))
        for (_, before), (word, kind) in pairwise([("", ""), *words])
    )
