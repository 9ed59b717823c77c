"""WARC files of our own pages."""

import io

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter


def warc(*responses, compressed=False):
    """Each response is a path, a body and more headers; a body of None revisits the first."""
    writer = WARCWriter(file := io.BytesIO(), gzip=compressed)
    for path, body, *more in responses:
        headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html"), *more], "HTTP/1.1")
        url = f"http://shop.test{path}"
        if isinstance(body, bytes):
            record = writer.create_warc_record(
                url, "response", io.BytesIO(body), http_headers=headers
            )
        else:
            record = writer.create_revisit_record(
                url, "sha1:X", body, "2020-01-01T00:00:00Z", headers
            )
        writer.write_record(record)
    return file.getvalue()
