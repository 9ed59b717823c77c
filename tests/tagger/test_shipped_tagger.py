"""places-zh on made-up text. A span is written ⟦value⟧ with n for a name or a for an address."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from wiescrapy import Tagger

MODELS = Path(__file__).parents[2] / "models"


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load("places-zh")


@pytest.mark.parametrize(
    "marked",
    [
        "⟦青禾瑜伽生活馆(滨江店)⟧n",
        "⟦杭州澄川网络科技有限公司⟧n",
        "⟦新竹市私立小橡果托嬰中心⟧n",
        "⟦Northwind Fitness⟧n",
        "⟦翠湖春晓花园二期⟧n",
        "⟦四川省成都市武侯区科华北路62号力宝大厦3楼301室⟧a",
        "⟦407臺中市西屯區文心路三段241巷5號2樓之1⟧a",
        "地址：⟦长沙市岳麓区麓山南路88号(近地铁4号线)⟧a 电话：0731-88880000",
        "【⟦松涛口腔诊所⟧n】简介",
        "⟦望江楼大酒店⟧n位于⟦南京市鼓楼区中山北路200号⟧a，交通便利。",
        "联系我们",
        "聯絡我們",
        "新闻中心",
        "2024年3月5日",
        "¥128.00",
        "责任编辑：王晓明",
        "多地出台新政支持新能源汽车消费",
    ],
)
def test_whole_names_and_addresses_and_nothing_else(tagger, marked):
    [spans] = tagger.tag([re.sub("⟦|⟧[na]", "", marked)])
    assert [(span.text, span.label[0]) for span in spans] == re.findall("⟦(.*?)⟧(.)", marked)


def test_it_is_small():
    assert sum(path.stat().st_size for path in (MODELS / "places-zh").iterdir()) < 25_000_000


def test_it_runs_from_a_zip_file_without_torch(tmp_path):
    egg = tmp_path / "project.egg"
    with zipfile.ZipFile(egg, "w") as archive:
        archive.writestr("wiescrapy/models/__init__.py", "")
        for path in (MODELS / "places-zh").iterdir():
            archive.write(path, f"wiescrapy/models/zipped/{path.name}")
    script = f"""
import sys, wiescrapy.tagger
assert not {{"numpy", "onnxruntime", "tokenizers"}} & set(sys.modules)
wiescrapy.__path__.insert(0, {str(egg / "wiescrapy")!r})
[[span]] = wiescrapy.tagger.Tagger.load("zipped").tag(["北京市海淀区学院路30号"])
assert not {{"torch", "transformers"}} & set(sys.modules)
print(span.label)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("address\n", "")
