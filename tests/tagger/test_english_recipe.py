"""places-en, and the parts of its recipe that need no data."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from training.places_en import encoder as pruning
from training.places_en import sources
from wiescrapy import Tagger
from wiescrapy.tagger.pretrained import load_encoder

MODEL = Path(__file__).parents[2] / "models" / "places-en"


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load("places")


@pytest.mark.parametrize(
    "marked",
    [
        "⟦Harbor Light Bakery⟧n",
        "⟦ST. BRENDAN'S PRIMARY SCHOOL⟧n",
        "⟦905 W. Pine St., Suite 4, Boise, ID 83702-1140⟧a",
        "⟦Unit 2, 14 Quarry Lane\nLeeds\nLS6 2AB⟧a",
        "Address: ⟦77 Mill Road, Concord, NH 03301⟧a Tel: 603-555-0142",
        "⟦Copper Kettle Cafe⟧n is located at ⟦3 Quarry Lane, Dover, DE 19901⟧a.",
        "⟦南京市鼓楼区中山北路200号⟧a",
        "Contact Us",
        "Dr. Maria Jensen",
        "Portland, OR",
        "Mon - Fri 9am - 5pm",
    ],
)
def test_whole_names_and_addresses_and_nothing_else(tagger, marked):
    [spans] = tagger.tag([re.sub("⟦|⟧[na]", "", marked)])
    wanted = re.findall("⟦(.*?)⟧(.)", marked, re.DOTALL)
    assert [(span.text, span.label[0]) for span in spans] == wanted


def test_it_is_small():
    assert sum(path.stat().st_size for path in MODEL.iterdir()) < 25_000_000


def test_nothing_of_an_unseen_list_is_trained_on(tmp_path):
    header = "name\tstreet\tcity\tregion\tpostcode\tcountry\taddress\n"
    rows = defaultdict(
        lambda: "Oak Cafe\t1 Oak St\tSalem\tOR\t97301\tUS\t\nELM COLLEGE\t2 ELM ST\t\t\t\tUS\t\n"
    )
    rows.update(dict.fromkeys(sources.UNSEEN_LISTS, "Elm College\t2 Elm St\t\t\t\tUS\t\n"))
    for name in (*sources.TRAINING_LISTS, *sources.UNSEEN_LISTS):
        (tmp_path / f"{name}.tsv").write_text(header + rows[name])
    lists = sources.place_lists(tmp_path)
    assert set(lists["listed-name"]) == {"Oak Cafe"}
    assert all(address.startswith("1 Oak St") for address in lists["listed-address"])


def test_the_encoder_is_cut_down(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(pruning, "LAYERS", 1)
    monkeypatch.setattr(pruning, "NEURONS", 8)
    pruning.write_encoder(str(encoder), ["他在北京", "new york"], tmp_path)
    model, _, missing = load_encoder(str(tmp_path))
    assert [layer.output.dense.in_features for layer in model.encoder.layer] == [8]
    assert not missing
