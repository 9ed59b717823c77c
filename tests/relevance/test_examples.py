"""The user's own documents, and classifiers trained on examples."""

import re

import pytest
from rank_bm25 import BM25Plus

from examples import shop
from tests.relevance.walking import ROOT, Walk, html
from tests.support import crawl, read_lines, run
from wiescrapy.errors import InputError
from wiescrapy.page import Page
from wiescrapy.relevance import Guide
from wiescrapy.relevance.classifier import Classifier
from wiescrapy.relevance.documents import Document, read_documents
from wiescrapy.relevance.labelled_table import read_labelled_table
from wiescrapy.relevance.references import References
from wiescrapy.relevance.training import METHODS, train

SHOP, BOOKS = shop.make_pages(), shop.make_books()
BIRDS = {book.path for book in BOOKS if book.shelf == "birds"}
NOTES = {
    "owls.md": "# Owls\nOwls are birds of the night. A bird's plumage hides it at the nest.",
    "shore/gulls.txt": "Gulls are birds of the coast. Bird watchers know each species by its song.",
    "wrens.html": html("Wrens", "<nav>Recipes</nav>", "Wrens are small birds with a loud song."),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(folder)


def exported_books(guide):
    return {path for path in Walk(guide, SHOP).go(45).exported if path.startswith("/book/")}


def documents(wanted):
    """Books of two regions; those of the other two stay unseen."""
    seen = [book for book in BOOKS if book.path.endswith(("north", "coast"))]
    pages = [Page(SHOP[book.path]) for book in seen if (book.path in BIRDS) == wanted]
    return [Document("", page.text, page.title) for page in pages]


def test_references_alone_set_the_topic(tmp_path):
    assert exported_books(Guide(references=write(tmp_path, NOTES))) == BIRDS


def test_references_sharpen_an_ambiguous_topic(tmp_path):
    pages = [
        Page(html("Cranes", f"The crane {text}"), ROOT)
        for text in ("has grey plumage, a song and a nest.", "has steel cables, a hook and a cab.")
    ]
    guide = Guide("crane", references=write(tmp_path, NOTES))
    bird, machine = (guide.judge(page).relevance for page in pages)
    assert bird > machine + 0.2


def test_each_exported_page_names_its_best_documents(serve, feed, tmp_path):
    references = write(tmp_path / "notes", NOTES)
    crawl(start=serve(SHOP).url, references=references, budget=30, feed=feed)
    best = {
        item["title"].split()[0]: item["_references"][0]
        for item in read_lines(feed)
        if item["_references"]
    }
    assert (best["Owls"], best["Gulls"]) == ("owls.md", "shore/gulls.txt")


def test_scores_are_those_of_the_reference_bm25(tmp_path):
    folder = write(tmp_path, NOTES)
    corpus = [each.terms().all for each in read_documents(folder, "references")]
    query = Document("", "The song of gulls, and the song of small birds.").terms()
    expected = BM25Plus(corpus, delta=0).get_scores(query.all)
    assert References(folder).scores(query) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_documents_are_read_as_windows_saves_them(tmp_path, encoding):
    text = "Die Vögel überwintern im Süden, und die Störche kehren früh zurück.\r\n"
    [document] = read_documents(write(tmp_path, {"NOTE.TXT": text.encode(encoding)}), "references")
    assert document.text.strip() == text.strip()


def test_old_line_ends_and_a_stray_nul_do_no_harm(tmp_path):
    [document] = read_documents(write(tmp_path, {"a.md": "# Owls\rThey hoot.\0"}), "references")
    assert document.title == "Owls"


def test_other_files_are_skipped_with_a_warning(tmp_path, caplog):
    write(tmp_path, NOTES | {"scan.pdf": b"%PDF-1.4", ".DS_Store": b"\0\1"})
    assert len(References(tmp_path).names) == 3
    assert "such as scan.pdf" in caplog.text


@pytest.mark.parametrize(
    ("files", "message"),
    [({}, "no such file"), ({"a.pdf": "x"}, "found no text"), ({"a.txt": "the 1"}, "stop words")],
)
def test_useless_references_are_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        Guide(references=write(tmp_path / "notes", files))


@pytest.mark.parametrize("method", METHODS)
def test_a_classifier_guides_the_crawl_to_unseen_pages(tmp_path, method):
    classifier, scores = train(documents(True), documents(False), method)
    classifier.save(tmp_path / "birds.topic")
    assert scores.f1 > 0.95
    assert exported_books(Guide(classifier=str(tmp_path / "birds.topic"))) == BIRDS


def test_relevant_examples_alone_will_do(tmp_path):
    classifier, scores = train(documents(True))
    classifier.save(tmp_path / "birds.topic")
    assert scores.recall > 0.9 and scores.precision is scores.f1 is None
    assert exported_books(Guide(classifier=str(tmp_path / "birds.topic"))) == BIRDS


def test_train_topic_learns_from_folders_and_a_table_together(serve, feed, tmp_path):
    birds = write(
        tmp_path / "birds", {f"{path[6:]}.html": SHOP[path] for path in sorted(BIRDS)[::2]}
    )
    rows = "".join(f'"{each.text}";no\n' for each in documents(False))
    write(tmp_path, {"others.csv": f"Text;Label\n{rows}"})
    words = ["--relevant", birds, "--table", "others.csv", "-o", "birds.topic"]
    said = run("train-topic", *words, cwd=tmp_path).stdout
    assert "12 relevant and 48 irrelevant" in said
    assert re.search(r"precision 1\.000, recall 1\.000, F1 1\.000", said)
    crawl(start=serve(SHOP).url, classifier=tmp_path / "birds.topic", budget=32, feed=feed)
    assert sum("bird guide" in item["text"] for item in read_lines(feed)) >= 20


def test_train_topic_refuses_bad_input_and_keeps_the_old_file(tmp_path):
    write(tmp_path, {"one/a.txt": "Owls hunt at night.", "old.topic": "old"})
    done = run("train-topic", "--relevant", "one", "-o", "old.topic", cwd=tmp_path)
    assert done.returncode == 2 and "at least two" in done.stderr
    assert "Traceback" not in done.stderr and (tmp_path / "old.topic").read_text() == "old"


def test_a_tables_own_labels_are_chosen_not_guessed(tmp_path):
    table = tmp_path / "rows.csv"
    table.write_text("text,label\nOwls hoot,Birds\nPies bake,food\nLater,\n")
    relevant, irrelevant = read_labelled_table(table, ["birds"])
    assert [each.text for each in relevant + irrelevant] == ["Owls hoot", "Pies bake"]
    with pytest.raises(InputError, match=r"rows.csv:2: .* --label"):
        read_labelled_table(table)
    with pytest.raises(InputError, match="labels include: birds, food"):
        read_labelled_table(table, ["fish"])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data.replace(b"classifier 1", b"classifier 9"), "another version"),
        (lambda data: b"<html>", "not a topic classifier"),
    ],
)
def test_a_spoilt_classifier_is_refused(tmp_path, spoil, message):
    path = tmp_path / "birds.topic"
    train(documents(True))[0].save(path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        Classifier.load(path)
