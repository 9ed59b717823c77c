"""Our own offsets, for tokenizers 1.x, against those that 0.x reports."""

import random
from pathlib import Path

from tokenizers import BertWordPieceTokenizer, Tokenizer

from wiescrapy.tagger.alignment import character_offsets, word_piece_offsets

PIECES = ["Café", "İs", " ", "  ", "北京", "🙂", "\u200b", "12", "e\u0301", "한", "-", "##", "\0"]


def texts():
    rng = random.Random(0)
    return ["".join(rng.choices(PIECES, k=rng.randint(0, 8))) for _ in range(1000)]


def test_word_pieces():
    letters = [*"cafeis北-#", "ᄒ", "ᅡ", "ᆫ", "caf"]
    tokens = ["[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = BertWordPieceTokenizer({token: index for index, token in enumerate(tokens)})
    for text in texts():
        encoding = tokenizer.encode(text, add_special_tokens=False)
        assert list(word_piece_offsets(text, encoding.tokens, "[UNK]", "##")) == encoding.offsets


def test_characters():
    tokenizer = Tokenizer.from_file(
        str(Path(__file__).parents[2] / "models/places-zh/tokenizer.json")
    )
    for text in texts():
        assert character_offsets(text) == tokenizer.encode(text, add_special_tokens=False).offsets
