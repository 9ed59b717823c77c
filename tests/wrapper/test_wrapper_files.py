import json
import random
import zlib
from pathlib import Path

import openpyxl
import pytest

from tests.wrapper.pages import assert_reads, detail, learn, listing
from wiescrapy import InputError, Wrapper
from wiescrapy.wrapper import read_examples, storage

PAGE = "<h1>Lamp; brass</h1><p>Price: <b>1,250.50</b></p><ul><li>Old</li><li>Rare</li></ul>"
RECORD = {"title": "Lamp; brass", "price": "1,250.50", "tags": ["Old", "Rare"]}
LINE = json.dumps({"page": "1.html", "records": [RECORD]})


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "1.html").write_text(PAGE)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.jsonl", f"\ufeff{LINE}\r\n\r\n"),
        ("e.jsonl", LINE.replace('"1,250.50"', "1250.5")),
        ("e.json", json.dumps([json.loads(LINE)], indent=2)),
        ("e.csv", 'page,title,price,tags\n1.html,Lamp; brass,"1,250.50","[""Old"", ""Rare""]"\n'),
        (
            "e.csv",
            "\ufeffMy lamps;;;\r\n;;;\r\n Page ;title;price;tags\r\n\r\n"
            '1.html;"Lamp; brass";1250,5;"[""Old"", ""Rare""]"\r\n;;;\r\n',
        ),
    ],
)
def test_examples_as_people_write_them(folder, name, text):
    (folder / name).write_bytes(text.encode())
    assert Wrapper.learn(read_examples(folder / name)).extract(PAGE) == [RECORD]


def test_examples_in_a_workbook(folder):
    book = openpyxl.Workbook()
    header, cells = ["PAGE ", *RECORD], ["1.html", "Lamp; brass", 1250.5, '["Old"]']
    for row in ["Lamps"], [], header, cells:
        book.active.append(row)
    book.save(folder / "e.xlsx")
    assert Wrapper.learn(read_examples(folder / "e.xlsx")).extract(PAGE) == [RECORD]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("e.jsonl", "", "holds no examples"),
        ("e.jsonl", f"{LINE}\n{LINE[:-5]}", r"e\.jsonl:2: this is not JSON"),
        ("e.jsonl", '{"page": "1.html"}', '"records" is missing'),
        ("e.jsonl", LINE.replace("1.html", "2.html"), r"e\.jsonl:1: cannot read the page"),
        ("e.csv", "file,title\n1.html,Lamp", "needs a header row with these columns: page"),
    ],
)
def test_bad_examples(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_examples(folder / name)


def test_mangled_examples_give_a_message_or_a_wrapper(folder):
    draw = random.Random(0)
    for _ in range(150):
        start = draw.randrange(len(LINE))
        filling = draw.choice(["", '"', "[", "{}", "null", "0", "\\u0000", ",", "[[]]"])
        (folder / "e.jsonl").write_text(LINE[:start] + filling + LINE[start + draw.randint(0, 9) :])
        try:
            Wrapper.learn(read_examples(folder / "e.jsonl"))
        except InputError as error:
            assert "\n" not in str(error)


@pytest.mark.parametrize("make", [detail, listing])
def test_a_saved_wrapper_is_json_and_reads_the_same(tmp_path, make):
    learn(make).save(tmp_path / "w")
    assert json.loads((tmp_path / "w").read_text())["version"] == 3
    assert_reads(Wrapper.load(tmp_path / "w"), make)


def test_a_wrapper_survives_an_editor():
    pretty = json.dumps(json.loads(learn(detail).to_bytes()), indent=1, sort_keys=True)
    assert_reads(Wrapper.from_bytes(pretty.replace("\n", "\r\n").encode("utf-8-sig")), detail)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is not a wrapper file"),
        (lambda data: b"[]", "is not a wrapper file"),
        (lambda data: data[:-40], "is damaged"),
        (lambda data: data.replace(b"maker", b"baker", 1), "checksum"),
        (lambda data: data.replace(b'"version":3', b'"version":4'), "format version 4"),
    ],
)
def test_a_damaged_wrapper(damage, message):
    with pytest.raises(InputError, match=message):
        Wrapper.from_bytes(damage(learn(detail, 1).to_bytes()))


def test_the_written_schema_is_the_one_that_is_read():
    written = Path(__file__).parents[2] / "docs" / "wrapper.schema.json"
    assert json.loads(written.read_bytes()) == json.loads(json.dumps(storage.schema()))


def test_a_file_that_breaks_the_schema_is_refused_by_the_key_at_fault():
    document = json.loads(learn(detail, 1).to_bytes())
    document["model"]["best_path"]["transducer"]["states"][0]["many"] = "no"
    body = json.dumps(document["model"], separators=(",", ":"), sort_keys=True)
    document["checksum"] = f"{zlib.crc32(body.encode()):08x}"
    with pytest.raises(InputError, match=r"is damaged: Expected `bool`.*states\[0\]\.many"):
        Wrapper.from_bytes(json.dumps(document).encode())


@pytest.mark.parametrize("make", [detail, listing])
def test_a_wrapper_keeps_its_examples_without_scripts_and_tokens(make):
    html, records = make(0)
    extra = f"<script>var key = '{'s3cret' * 9000}'</script><input name=csrf value=s3cret>"
    wrapper = Wrapper.learn([(html.replace("<main>", f"{extra}<main>"), records)])
    [example] = Wrapper.from_bytes(wrapper.to_bytes()).examples
    assert "s3cret" not in example.page.html
    assert example.records == records
    assert_reads(Wrapper.learn([example]), make)
