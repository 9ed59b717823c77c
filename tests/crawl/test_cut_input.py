import gzip
import random
import zipfile
import zlib
from email.message import EmailMessage

import brotli
import pytest
from backports import zstd

from tests.archives import warc
from tests.support import crawl, page, read_lines, summary_of, titles
from wiescrapy import archives
from wiescrapy.errors import CutShort, LimitExceeded
from wiescrapy.inputs.compression import decompress

CODINGS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress}
CODINGS["zstd"] = zstd.compress


def long_page(title):
    draw = random.Random(title)
    return page(title, text=" ".join(str(draw.random()) for _ in range(20))).encode()


@pytest.mark.parametrize("coding", CODINGS)
def test_a_stream_that_is_cut_anywhere_is_refused(coding):
    whole = CODINGS[coding](body := long_page("Owls"))
    assert decompress(whole, coding) == body
    for length in range(1, len(whole)):
        with pytest.raises(CutShort):
            decompress(whole[:length], coding)
    with pytest.raises(LimitExceeded, match="size limit"):
        decompress(CODINGS[coding](bytes(2**20)), coding, 1000)


def test_streams_that_are_whole_but_odd_are_read():
    assert decompress(gzip.compress(b"owl") + b"<!-- 3 ms -->", "gzip") == b"owl"
    assert decompress(zlib.compress(b"owl", wbits=-15), "deflate") == b"owl"
    assert decompress(brotli.compress(gzip.compress(b"owl")), "GZIP, br") == b"owl"


def test_cut_responses_and_sitemaps_are_failed_pages(serve, feed):
    pages = {}
    for name, compress in CODINGS.items():
        pages[f"/{name}"] = (200, {"Content-Encoding": name}, compress(long_page(name)))
        pages[f"/cut-{name}"] = (200, {"Content-Encoding": name}, compress(long_page("Cut"))[:-40])
    site = serve(pages)
    sitemap = f"<urlset>{f'<url><loc>{site.url}/never</loc></url>' * 9}</urlset>".encode()
    pages |= {"/cut.xml": sitemap[:-30], "/cut.xml.gz": gzip.compress(sitemap)[:-12]}
    crawl(start=" ".join(site.url + path for path in pages), feed=feed)
    assert titles(feed) == sorted(CODINGS)
    failed = {row["url"].removeprefix(site.url) for row in summary_of(feed)["failed_pages"]}
    assert (failed, "/never" in site.fetched) == ({p for p in pages if "cut" in p}, False)


def read_all(path):
    found = []
    for _, file, offset, member in archives.captures([path]):
        try:
            found.append(archives.read_saved(file, offset, 0, member).body)
        except CutShort:
            found.append(None)
    return found


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_an_archive_that_is_cut_anywhere_gives_whole_pages_and_a_failure(tmp_path, name):
    bodies, path, compressed = [long_page("A"), long_page("B")], tmp_path / name, "gz" in name
    first, second = (warc(("/", body), compressed=compressed) for body in bodies)
    path.write_bytes(first + second)
    assert read_all(path) == bodies
    for length in range(1, len(second) - 4, 3):
        path.write_bytes(first + second[:length])
        assert read_all(path) in ([bodies[0], None], [*bodies, None]), length


@pytest.mark.parametrize("coding", ["Chunked", "CHUNKED", "gzip, chunked", "GZip,Chunked"])
def test_an_archives_transfer_codings_are_undone_in_any_spelling(tmp_path, coding):
    body, path = long_page("Owls"), tmp_path / "a.warc"
    sent = gzip.compress(body) if "," in coding else body
    chunks, header = b"%X\r\n%s\r\n0\r\n\r\n" % (len(sent), sent), ("transfer-encoding", coding)
    path.write_bytes(warc(("/", chunks, header), ("/cut", chunks[:-20], header)))
    assert read_all(path) == [body, None]


def test_every_kind_of_saved_page_is_read(tmp_path, feed):
    (folder := tmp_path / "saved").mkdir()
    coded = [(f"/{c}", CODINGS[c](long_page(c)), ("Content-Encoding", c)) for c in CODINGS]
    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(long_page("chunked")), long_page("chunked"))
    coded += [("/chunked", chunks, ("Transfer-Encoding", "chunked"))]
    coded += [("/decoded", long_page("decoded"), ("Content-Encoding", "gzip"))]
    coded += [("/short", long_page("Cut"), ("Content-Length", "99999"))]
    (folder / "b.warc").write_bytes(warc(*coded))
    revisits = [("/again", "http://shop.test/br"), ("/lost", "http://shop.test/elsewhere")]
    (folder / "a.warc").write_bytes(warc(*revisits))
    with zipfile.ZipFile(folder / "c.wacz", "w") as wacz:
        wacz.writestr("archive/1.warc.gz", warc(("/1", long_page("stored")), compressed=True))
        wacz.writestr("archive/2.warc", warc(("/2", long_page("deflated"))), zipfile.ZIP_DEFLATED)
    mail = EmailMessage()
    mail["Snapshot-Content-Location"] = "http://shop.test/mhtml"
    mail.add_related(page("mhtml é", text="long " * 99), "html", cte="quoted-printable")
    (folder / "d.mhtml").write_bytes(bytes(mail))
    (folder / "cut.mhtml").write_bytes(bytes(mail)[:-200])
    (folder / "e.html.gz").write_bytes(gzip.compress(long_page("gzipped")))
    (folder / "f.html").write_bytes(long_page("framed"))
    for parts in ("f_files", "other_files"):
        (folder / parts).mkdir()
        (folder / parts / "frame.html").write_bytes(long_page(parts))
    crawl("saved", path=folder, feed=feed)
    others = ["chunked", "decoded", "stored", "deflated", "mhtml é", "gzipped", "framed"]
    assert titles(feed) == sorted([*CODINGS, *others, "other_files"])
    assert "http://shop.test/mhtml" in [record["_url"] for record in read_lines(feed)]
    assert (summary_of(feed)["duplicates"], summary_of(feed)["failed"]) == (
        1,
        {
            "a capture that ends early": 1,
            "a revisit of a capture that is not here": 1,
            "cut or damaged MHTML file": 1,
        },
    )
