import json
import random

import pytest

from wiescrapy.errors import InputError
from wiescrapy.tagger.corpus import read_sentences, read_texts

CONLL = "在 O\n北 B-LOC\n京 I-LOC\n\n好 O\n"
EXPECTED = [("在北京", ((1, 3, "LOC"),)), ("好", ())]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "data.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sentences(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CONLL,
        CONLL.rstrip(),
        CONLL.replace(" ", "\t"),
        CONLL.replace("\n", "\r\n").encode("utf-8-sig"),
        CONLL.replace("\n", "\r").encode("utf-16"),
        CONLL.replace("\n", " \n"),
        "-DOCSTART- -X- O\n\n# sent_id = 1\n" + CONLL.replace(" ", " NN "),
        "在 O\n北京 S-LOC\n\n\n好 O",
        '{"text": "在北京", "spans": [{"start": 1, "end": 3, "label": "LOC"}]}\n\n'
        '{"text": "好", "spans": []}',
        '{"id": 1, "text": "在北京", "label": [[1.0, 3, "LOC"]]}\n{"text": "好", "label": []}',
    ],
)
def test_forms_of_the_same_data(read, content):
    assert read(content) == EXPECTED


def test_words_are_joined_by_spaces_and_characters_are_not(read):
    assert read("in O\nNew B-LOC\nYork I-LOC\n") == [("in New York", ((3, 11, "LOC"),))]
    assert read("K B-X\nF I-X\n  I-X\nC I-X\n# O\n{ O") == [("KF C#{", ((0, 4, "X"),))]


def line(*spans):
    return '{"text": "ok", "spans": []}\n' + json.dumps({"text": "在 北京", "spans": spans})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("在 O\n北\n", "a token and its tag"),
        ("在 O\n北 LOC\n", "'LOC' is not a tag"),
        ("在 O\n北 B-\n", "'B-' is not a tag"),
        ("a O\n北 O".encode("gbk"), "not UTF-8"),
        ("a O\n\0", "NUL"),
        (line() + "x", "not JSON"),
        (line([0, 9, "x"]), "outside 4 characters"),
        (line([2, 2, "x"]), "empty"),
        (line([1, 2, "x"]), "only white space"),
        (line([0, 3, "x"], [2, 4, "y"]), "overlap"),
        (line([0, 1.5, "x"]), "whole start and end"),
        (line([False, True, "x"]), "whole start and end"),
        (line({"start": 2, "end": 3, "label": "x", "text": "北京"}), "is '北', not '北京'"),
        ('\n{"text": "a"}', 'a list of "spans"'),
        ('\n{"spans": []}', 'a "text" string'),
    ],
)
def test_bad_data_gets_its_file_and_line(read, content, cause):
    with pytest.raises(InputError, match=rf"data\.txt, line 2: .*{cause}"):
        read(content)


def test_an_empty_file_is_refused(read):
    with pytest.raises(InputError, match="no labelled text"):
        read("\n\n")


def test_damaged_files_give_valid_sentences_or_a_message(read):
    rng = random.Random(0)
    for _ in range(400):
        content = list(rng.choice([CONLL, line([2, 4, "x"])]))
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice(["", *' \n\t\u3000{["-9B'])
        try:
            sentences = read("".join(content))
        except InputError:
            continue
        for text, marks in sentences:
            assert all(text[a:b] == text[a:b].strip() != "" for a, b, _ in marks)


def test_unlabelled_text_is_lines_or_a_feed_of_pages(tmp_path):
    (tmp_path / "a.txt").write_text("one\n\n two \n")
    (tmp_path / "a.jsonl").write_text('{"_url": "x", "text": "one"}\n{"text": "two"}')
    assert read_texts(tmp_path / "a.txt") == read_texts(tmp_path / "a.jsonl") == ["one", "two"]
