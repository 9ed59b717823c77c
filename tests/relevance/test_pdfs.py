import os
import random
from contextlib import suppress

import pytest

from tests.relevance.pdfs import encrypted, pdf
from tests.support import ROOT, crawl, crawl_words, page, read_lines, run
from wiescrapy.errors import InputError, LimitExceeded
from wiescrapy.inputs import documents
from wiescrapy.inputs.documents import UnreadableDocument, is_pdf, read_pdf
from wiescrapy.page import Page
from wiescrapy.relevance import Guide

URL = "http://site.test/tenders/road%20works.pdf"
TENDER = pdf(
    ["Invitation to tender", "Bids for the café's <b>roof</b> & gutters", "Terms of the contract"],
    ["Questions go to http://site.test/desk by May."],
    title="Tender № 7",
    links={"Terms of the contract": "../terms.html"},
)


def test_a_pdf_gives_its_title_text_and_links():
    read = read_pdf(TENDER, URL)
    assert read.title == "Tender № 7"
    assert read.text == (
        "Invitation to tender Bids for the café's <b>roof</b> & gutters Terms of the contract "
        "Questions go to http://site.test/desk by May."
    )
    terms, desk = read.links
    assert (terms.url, terms.anchor) == ("http://site.test/terms.html", "Terms of the contract")
    assert terms.before.endswith("gutters")
    assert desk.url == "http://site.test/desk"


@pytest.mark.parametrize(
    ("title", "first_line", "expected"),
    [
        (None, "Road works", "Road works"),
        ("Microsoft Word - draft3.docx", "Road works", "Road works"),
        (None, "1", "road works"),
    ],
)
def test_a_missing_title_is_the_first_line_or_the_files_name(title, first_line, expected):
    assert read_pdf(pdf([first_line, "Bids close."], title=title), URL).title == expected


def test_a_pdf_is_told_by_its_signature():
    assert is_pdf(TENDER) and is_pdf(b"\xef\xbb\xbf\r\n" + TENDER)
    assert read_pdf(b"\xef\xbb\xbf\r\n" + TENDER).title == "Tender № 7"
    assert not is_pdf(b"<p>Files begin with %PDF-1.4")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (encrypted(["Secret"]), "an encrypted PDF"),
        (TENDER[:200], "a damaged PDF"),
        (b"", "a damaged PDF"),
        (pdf([]), "a PDF without text"),
    ],
)
def test_an_unreadable_pdf_names_its_cause(body, cause):
    with pytest.raises(UnreadableDocument, match=cause):
        read_pdf(body)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_PAGES", "MAX_CHARACTERS", "MAX_LINKS"])
def test_each_limit_holds(monkeypatch, limit):
    monkeypatch.setattr(documents, limit, 1)
    with pytest.raises(LimitExceeded, match="limit"):
        read_pdf(TENDER)


def test_a_spoilt_pdf_is_read_or_refused_plainly():
    draw, read = random.Random(0), 0
    for _ in range(150):
        body = bytearray(TENDER)
        for _ in range(draw.randint(1, 6)):
            body[draw.randrange(len(body))] = draw.randrange(256)
        with suppress(UnreadableDocument):
            read += bool(read_pdf(bytes(body), URL).text)
    assert 50 < read < 150


def test_a_pdf_serves_as_a_reference(tmp_path, caplog):
    (tmp_path / "roof.PDF").write_bytes(TENDER)
    (tmp_path / "locked.pdf").write_bytes(encrypted(["Secret"]))
    guide = Guide(references=str(tmp_path))
    judgement = guide.judge(Page("<title>Tender</title>Bids for a roof and gutters.", URL))
    assert judgement.references == ["roof.PDF"] and judgement.relevance > guide.default_threshold
    assert "locked.pdf (an encrypted PDF)" in caplog.text
    with pytest.raises(InputError, match="an encrypted PDF"):
        Guide(references=str(tmp_path / "locked.pdf"))


def test_a_crawl_judges_follows_and_exports_pdfs(serve, feed):
    def served(*lines, **options):
        return 200, {"Content-Type": "application/pdf"}, pdf(lines, **options)

    site = serve(
        {
            "/": page("Notices", "/1.pdf", "/2.pdf"),
            "/1.pdf": served("Roof tender", "Annex", links={"Annex": "/annex"}),
            "/2.pdf": served("Lunch menu", "Soup and bread"),
            "/annex": page("Annex to the roof tender", text="The tender for the roof."),
        }
    )
    crawl(start=site.url, topic="roof tender", documents="true", feed=feed)
    assert [item["title"] for item in read_lines(feed)] == [
        "Roof tender",
        "Annex to the roof tender",
    ]


@pytest.mark.parametrize("argument", ["documents", "references"])
def test_without_the_pdf_extra_no_request_is_made(serve, feed, tmp_path, argument):
    (tmp_path / "pypdfium2.py").write_text("raise ModuleNotFoundError(name='pypdfium2')")
    (tmp_path / "tender.pdf").write_bytes(TENDER)
    core = {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}
    site, value = serve({}), {"documents": True, "references": tmp_path / "tender.pdf"}[argument]
    done = run(*crawl_words(start=site.url, feed=feed, **{argument: value}), env=core)
    assert (done.returncode, done.stderr.count("\n"), site.hits) == (2, 1, [])
    assert "pip install '.[pdf]'" in done.stderr
