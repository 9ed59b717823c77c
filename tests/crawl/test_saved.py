import io

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support import crawl, page, read_lines, summary_of, titles


def test_a_folder_is_read_without_a_request_to_any_host(serve, tmp_path, feed):
    site, folder = serve({}), tmp_path / "saved pages"
    (folder / "deeper").mkdir(parents=True)
    refresh = f'<base href="{site.url}/"><meta http-equiv=refresh content="0;url={site.url}/x">'
    (folder / "a #1.html").write_text(refresh + page("A", "/b"))
    (folder / "deeper" / "北京").write_bytes(page("北京的图书馆每天早上开门").encode("gbk"))
    (folder / "logo.png").write_bytes(b"\x89PNG")
    crawl("saved", path=folder, feed=feed)
    assert {record["title"]: record["_url"] for record in read_lines(feed)} == {
        "A": (folder / "a #1.html").as_uri(),
        "北京的图书馆每天早上开门": (folder / "deeper" / "北京").as_uri(),
    }
    assert summary_of(feed)["skipped"] == {"not HTML": 1}
    assert site.hits == []


def test_a_warc_gives_each_capture_up_to_where_it_is_damaged(serve, tmp_path, feed):
    site, archive = serve({}), tmp_path / "site.warc.gz"
    with archive.open("wb") as file:
        writer = WARCWriter(file)
        for path, status, title in [("/a", 200, "Old"), ("/a", 200, "New"), ("/b", 404, "Gone")]:
            headers = StatusAndHeaders(f"{status} X", [("Content-Type", "text/html")], "HTTP/1.1")
            body = io.BytesIO(page(title).encode())
            writer.write_record(
                writer.create_warc_record(site.url + path, "response", body, http_headers=headers)
            )
        file.write(b"not a record\r\n\r\n")
    crawl("saved", path=archive, feed=feed)
    assert titles(feed) == ["New", "Old"]
    assert read_lines(feed)[0]["_url"] == f"{site.url}/a"
    assert summary_of(feed)["failed"] == {"HTTP 404": 1, "damaged WARC file": 1}
    assert site.hits == []
