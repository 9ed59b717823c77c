import json
import re

import pytest

from tests.support import crawl, read_lines, run
from tests.wrapper.pages import detail, first_middle_last, learn, listing
from wiescrapy import Page, Wrapper


def write_examples(folder, pages):
    lines = []
    for number, (html, records) in enumerate(pages):
        (folder / f"{number}.html").write_text(html)
        lines.append(json.dumps({"page": f"{number}.html", "records": records}))
    (folder / "examples.jsonl").write_text("\n".join(lines))
    return folder / "examples.jsonl"


def test_learn_fetches_urls_and_says_how_many_records_it_finds(tmp_path, serve):
    html, records = listing(0)
    url = serve({"/shelf": html}).url + "/shelf"
    rows = [",".join([url, *record.values()]) for record in first_middle_last(records)]
    (tmp_path / "e.csv").write_text("\n".join(["page,title,maker,price", *rows]))
    done = run("learn", "e.csv", "-o", "w.wrapper", "--type", "price=price", cwd=tmp_path)
    assert f"{url}: 9 records found, 3 labelled" in done.stdout, done.stderr
    [first, *_] = Wrapper.load(tmp_path / "w.wrapper").extract(html)
    assert first["price"] == {"amount": float(records[0]["price"][1:]), "currency": "$"}


@pytest.mark.parametrize(
    ("title", "options", "message"),
    [
        ("Not there", [], "is not on the page"),
        (detail(0)[1][0]["title"], ["--selector", "title=p.maker"], "does not read back"),
        (detail(0)[1][0]["title"], ["--selector", "title=h5"], "finds nothing"),
        (detail(0)[1][0]["title"], ["--selector", "title=h1[["], "neither CSS nor XPath"),
    ],
)
def test_a_failed_learn_leaves_the_old_wrapper(tmp_path, title, options, message):
    examples = write_examples(tmp_path, [(detail(0)[0], [{"title": title}])])
    (tmp_path / "w.wrapper").write_text("old")
    done = run("learn", examples, "-o", tmp_path / "w.wrapper", *options)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr
    assert (tmp_path / "w.wrapper").read_text() == "old"


def test_learn_says_where_fields_stand_and_learns_a_wrapper_again(tmp_path):
    examples = write_examples(tmp_path, [detail(0, "terms")])
    done = run("learn", examples, "-o", "1.wrapper", "--type", "price=price", cwd=tmp_path)
    assert re.search(r"^  maker +dd after 'made by'$", done.stdout, re.M), done
    run("learn", "1.wrapper", "-o", "2.wrapper", "--selector", "menu=nav a", cwd=tmp_path)
    [old], [new] = (
        Wrapper.load(tmp_path / f"{name}.wrapper").extract(detail(5, "terms")[0]) for name in "12"
    )
    assert new == old | {
        "menu": ["Front page", "New arrivals", "Special offers", "Help and advice"]
    }


def test_explain_shows_each_value_or_why_there_is_none(tmp_path, serve):
    learn(detail).save(tmp_path / "w.wrapper")
    html, [record] = detail(7)
    site = serve({"/item": html.replace(record["price"], "")})
    said = run("explain", tmp_path / "w.wrapper", f"{site.url}/item").stdout
    assert said.startswith(f"URL: {site.url}/item\nThe page fits (fit 0.")
    selector = re.search(rf"^  maker +'{record['maker']}' +(.+)$", said, re.M)[1]
    assert Page(html).selector.css(f"{selector}::text").getall() == [record["maker"]]
    assert "price  missing; every example had it at p.price" in said

    (tmp_path / "other.html").write_text("<p>Sign in</p>")
    said = run("explain", tmp_path / "w.wrapper", tmp_path / "other.html").stdout
    assert "does not fit, and gives no records" in said


def test_evaluate_scores_each_field_and_lists_the_misses(tmp_path):
    pages = [detail(seed) for seed in range(5)]
    true_price, pages[4][1][0]["price"] = pages[4][1][0]["price"], "$0.01"
    learn(detail).save(tmp_path / "w.wrapper")
    words = "evaluate", tmp_path / "w.wrapper", write_examples(tmp_path, pages), "--skip", 1
    table = run(*words).stdout
    assert re.search(r"^price +0\.750 +0\.750 +0\.750 +4 +4$", table, re.M)
    assert f"4.html: price: missing '$0.01'; wrong '{true_price}'" in table
    scores = json.loads(run(*words, "--json").stdout)
    assert (scores["value"]["f1"], scores["record"]["f1"]) == (0.9167, 0.75)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["evaluate", "missing.wrapper", "e.jsonl"], "cannot read the wrapper"),
        (["repair", "w.wrapper", "f.jsonl", "-o", "w.wrapper"], "would replace"),
    ],
)
def test_bad_input(tmp_path, words, message):
    (tmp_path / "w.wrapper").touch()
    done = run(*words, cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert message in done.stderr


def test_drift_ends_a_crawl_and_repair_mends_it(tmp_path, serve):
    old, new, before, after = (tmp_path / n for n in ("1.wrapper", "2.wrapper", "a.csv", "b.jsonl"))
    site = serve({f"/{seed}": detail(seed)[0] for seed in range(22)})
    start = " ".join(site.url + path for path in site.pages)
    learn(detail).save(old)
    crawl(start=start, wrapper=old, feed=before, budget=22)

    redesign = '<h1>{title}</h1><p class="maker">{maker}</p><p>Sent within two days.</p>'
    redesign += "<form><button>Buy for {price} now</button></form>"
    site.pages.update({f"/{seed}": detail(seed, redesign)[0] for seed in range(22)})
    assert "price came out empty" in crawl(start=start, wrapper=old, feed=after, status=1)
    assert len(read_lines(after)) == 22
    assert all(0 < record["_confidence"] < 0.8 for record in read_lines(after))

    done = run("repair", old, before, "-o", new)
    assert re.search(r"^price +0% +100% +p\.price -> part of button$", done.stdout, re.M), done
    html, records = detail(50, redesign)
    assert Wrapper.load(new).extract(html) == records


def test_evaluate_scores_a_tagger_too(tmp_path):
    spans = [{"start": 0, "end": 6, "label": "name"}, {"start": 8, "end": 23, "label": "address"}]
    line = {"text": "望江楼大酒店位于南京市鼓楼区中山北路200号，交通便利。", "spans": spans}
    (tmp_path / "text.jsonl").write_text(json.dumps(line))
    table = run("evaluate", "places-zh", tmp_path / "text.jsonl").stdout
    assert [row.split()[0] for row in table.splitlines()] == ["label", "address", "name", "all"]
