"""The hub's real client, against a hub on loopback."""

import shutil
from hashlib import sha1
from pathlib import Path

from tests.relevance.encoders import write_encoder
from tests.support import crawl, finish, page, start_crawl, wait_for
from wiescrapy.relevance.encoder import ENGLISH, source


def test_the_encoder_is_announced_fetched_at_its_revision_and_then_needs_no_hub(
    serve, feed, tmp_path, monkeypatch
):
    revision, hub = source.REVISIONS[ENGLISH], serve({})
    job = {"start": serve({"/": page("Birds")}).url, "topic": "birds", "feed": feed}
    monkeypatch.delenv("WIE_ENCODER")
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(prepared := tmp_path / "cache"))
    folder = f"/{ENGLISH}/resolve/{revision}"

    def down(_):
        wait_for(lambda: log.exists() and "Fetching the sentence encoder" in log.read_text(), 20)
        return 503, {}, ""

    log, hub.pages = tmp_path / "log", {f"{folder}/tokenizer.json": down}
    finish(start_crawl(**job, settings={"LOG_FILE": log}))
    assert "503" in log.read_text().partition("is not available")[2]
    assert sum(path.startswith(folder) for path in hub.fetched) == 1

    # The hub says why a file is missing, and a mirror of it may not.
    hub.pages = {f"{folder}/model.onnx": (404, {"X-Error-Code": "EntryNotFound"}, "")}
    for file in Path(write_encoder(tmp_path / "tiny")).iterdir():
        headers = {"X-Repo-Commit": revision, "ETag": sha1(file.read_bytes()).hexdigest()}
        hub.pages[f"{folder}/{file.name}"] = (200, headers, file.read_bytes())
    for _ in range(2):  # the second has only the hub's own cache
        shutil.rmtree(prepared)
        hub.hits.clear()
        assert "not available" not in crawl(**job)
        assert list(prepared.rglob("model.onnx"))
        hub.pages = dict.fromkeys(hub.pages, (503, {}, ""))
    assert hub.hits == []
