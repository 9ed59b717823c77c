"""What users stored with a release opens, runs and resumes. `freeze.py` wrote the files."""

import pytest

from tests.support import crawl, exported, read_lines, run
from wiescrapy import Page, Tagger, Wrapper
from wiescrapy.relevance import Guide

NETWORKS = ("logistic", "mlp", "rbf", "perceptron")
WRAPPERS = [f"{method}-{net}" for method in ("best-path", "published") for net in NETWORKS]


@pytest.mark.parametrize("name", [*WRAPPERS, "typed", "shelf"])
def test_a_wrapper_gives_its_old_records_also_once_saved_again(frozen, expected, name):
    loaded = Wrapper.load(frozen / f"{name}.wrapper")
    for wrapper in (loaded, Wrapper.from_bytes(loaded.to_bytes())):
        found = {url: wrapper.extract(expected["pages"][url]) for url in expected["wrappers"][name]}
        assert found == expected["wrappers"][name]


def test_a_classifier_gives_its_old_scores(frozen, expected):
    guide = Guide(classifier=str(frozen / "birds.topic"))
    for url, relevance in expected["classifier"].items():
        judged = guide.judge(Page(expected["pages"][url], url))
        assert judged.relevance == pytest.approx(relevance, abs=0.02)


@pytest.mark.parametrize("name", ["tagger-onnx", "tagger-torch"])
def test_a_tagger_gives_its_old_spans(frozen, expected, name):
    old = expected["taggers"][name]
    tagged = Tagger.load(frozen / name).tag(list(old))
    assert [[[s.start, s.end, s.label] for s in spans] for spans in tagged] == list(old.values())
    assert all(tagged)


def values(records):
    own = ({k: v for k, v in each.items() if k[0] != "_" or k == "_url"} for each in records)
    return sorted(own, key=lambda record: record["_url"])


@pytest.mark.parametrize("name", ["wrapper", "held", "taught"])
def test_a_killed_state_resumes_with_each_record_once(thaw, expected, feed, name):
    job, site = thaw(name)
    assert "Resuming run 1" in crawl(**job, feed=feed)
    records = expected["states"][name]["records"]
    assert values(exported(job["state"])) == values(records)
    # A worker's feed has only the records that were made for it.
    assert "://" in str(job["state"]) or values(read_lines(feed)) == values(records)
    assert len(site.fetched) < len(records) - 5


def test_a_finished_state_exports_and_is_the_baseline_of_the_next_run(thaw, expected, feed):
    (job, site), records = thaw("finished"), expected["states"]["finished"]["records"]
    assert values(exported(job["state"])) == values(records)
    assert run("report", job["state"], "-o", feed.with_name("r.html")).returncode == 0
    dearer, removed = records[:2]
    site.pages[dearer["_url"]] = site.pages[dearer["_url"]].replace(dearer["price"], "£99.00")
    del site.pages[removed["_url"]]
    crawl(**{**job, "changes": "all"}, feed=feed)
    assert [(r["title"], r["_change"], r.get("_was")) for r in read_lines(feed)] == [
        (dearer["title"], "changed", {"price": dearer["price"]}),
        (removed["title"], "gone", None),
    ]
