import asyncio
import datetime
import gzip
import socket
import ssl
import struct
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support import (
    crawl,
    finish,
    page,
    read_lines,
    run,
    start_crawl,
    summary_of,
    titles,
    tree,
    wait_for,
)
from wiescrapy.crawl.addresses import leads_inward
from wiescrapy.crawl.scope import Scope
from wiescrapy.options import Options


def mean_gap(hits):
    return (hits[-1].time - hits[0].time) / (len(hits) - 1)


def test_the_default_rate_is_polite(serve, feed):
    site = serve(tree(4))
    assert run("crawl", "focused", "-a", f"start={site.url}/0", "-O", feed).returncode == 0
    assert mean_gap(site.hits) > 0.45


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")
def test_a_crawl_listens_on_no_port(serve, feed):
    site = serve({"/": lambda request: request.server.closing.wait(60) and None})
    process = start_crawl(start=site.url, feed=feed)
    try:
        wait_for(lambda: site.fetched)
        own = {str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir()}
        rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    finally:
        process.kill()
        finish(process)
    established = "01"
    assert {row[3] for row in rows if f"socket:[{row[9]}]" in own} == {established}


def test_robots_rules_crawl_delay_and_nofollow_are_obeyed(serve, feed):
    pages = tree(14)
    pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.3\nDisallow: /4"
    pages["/0"] += '<a rel="nofollow" href="/paid">ad</a>'
    pages["/1"] = '<meta name="robots" content="nofollow">' + pages["/1"]
    pages["/2"] = (200, {"X-Robots-Tag": "noarchive, nofollow"}, pages["/2"])
    site = serve(pages)
    crawl(start=f"{site.url}/0", settings={"AUTOTHROTTLE_ENABLED": 1}, feed=feed)
    assert sorted(site.fetched) == ["/0", "/1", "/13", "/2", "/3"]
    assert mean_gap(site.hits) > 0.27


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_the_host(serve, feed, status):
    answers = iter([(status, {"Retry-After": "1"}, ""), page("Patience")])
    site = serve(
        {"/": page("Home", "/busy", "/other"), "/busy": lambda _: next(answers), "/other": "x"}
    )
    crawl(start=site.url, settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 1}, feed=feed)
    assert site.fetched == ["/", "/busy", "/busy", "/other"]
    assert [b.time - a.time for a, b in pairwise(site.hits)][2] >= 1
    assert "Patience" in titles(feed)


def test_stalled_hosts_do_not_hold_up_the_others(serve, feed):
    def stall(request):
        request.server.closing.wait(90)

    links = [f"/{n}" for n in range(20)]
    pages = {"/": page("Slow", *links), **dict.fromkeys(links, stall)}
    stalled = [serve(pages, host=f"127.0.0.{n}") for n in range(2, 8)]
    brisk = serve(tree(60))
    process = start_crawl(start=" ".join([*(s.url for s in stalled), f"{brisk.url}/0"]), feed=feed)
    try:
        wait_for(lambda: len(brisk.fetched) == 60, seconds=50)
    finally:
        process.kill()
        finish(process)


def test_a_hostile_server_costs_only_its_bad_pages_which_can_be_retried(serve, feed, tmp_path):
    def reset(request):
        request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        request.connection.close()

    def lie(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n<html>cut")

    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        while not request.server.closing.wait(0.2):
            request.wfile.write(b" ")

    (local := tmp_path / "local.html").write_text(page("Local"))
    bad = {
        "/reset": (reset, "connection broken"),
        "/stall": (lambda request: request.server.closing.wait(60) and None, "timed out"),
        "/drip": (drip, "timed out"),
        "/loop": ((302, {"Location": "/loop"}, ""), "too many redirects"),
        "/lie": (lie, "shorter than announced"),
        "/bomb": (
            (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2**26))),
            "over the size limit",
        ),
        "/huge": ((200, {"Content-Length": 2**40}, "x"), "over the size limit"),
        "/deep": ("<div>" * 100_000, "over the nesting limit"),
        "/links": ("<a href=/x>x</a>" * 20_001, "over the limit of links"),
        "/file": ((302, {"Location": local.as_uri()}, ""), "HTTP 302"),
        "/error": ((500, {}, ""), "HTTP 500"),
    }
    site = serve({**tree(20), "/": page("Home", *bad, "/0"), **{k: v[0] for k, v in bad.items()}})
    settings = {"DOWNLOAD_TIMEOUT": 3, "RETRY_TIMES": 1}
    job = {"start": site.url, "state": tmp_path / "state", "settings": settings, "feed": feed}
    crawl(**job)
    assert len(read_lines(feed)) == 21
    expected = {site.url + path: cause for path, (_, cause) in bad.items()}
    assert {row["url"]: row["cause"] for row in summary_of(feed)["failed_pages"]} == expected
    assert len(run("export", job["state"], "--failed").stdout.splitlines()) == len(bad)

    site.pages |= {path: page(path) for path in bad}
    site.hits.clear()
    crawl(**job, retry=True)
    assert sorted(site.fetched) == sorted(bad)
    assert len(read_lines(feed)) == 21 + len(bad)


def test_an_untrusted_certificate_is_refused(serve, feed, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now, now + datetime.timedelta(1)
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "site.pem").write_bytes(
        private + builder.sign(key, hashes.SHA256()).public_bytes(pem)
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "site.pem")
    site = serve({"/": page("Home")}, tls=tls)
    assert "certificate" in crawl(start=site.url, feed=feed, status=1)
    assert site.hits == []


NAMES = {"shop.test": "93.184.216.34", "blog.test": "93.184.216.35", "intranet.test": "10.1.2.3"}


@pytest.mark.parametrize(
    ("source", "target", "refused"),
    [
        ("http://shop.test/", "http://blog.test/", False),
        ("http://shop.test/", "http://unknown.test/", False),
        ("http://shop.test/", "file:///notes.html", True),
        ("http://shop.test/", "http://intranet.test/", True),
        ("http://shop.test/", "http://a.localhost/", True),
        ("http://shop.test/", "http://127.0.0.1:6800/", True),
        ("http://shop.test/", "http://0x7f.1/", True),
        ("http://shop.test/", "http://169.254.1.1/", True),
        ("http://shop.test/", "http://[::1]/", True),
        ("http://shop.test/", "http://[::ffff:192.168.0.1]/", True),
        ("http://shop.test/", "http://127.0.0.1:8000/named-by-the-user", False),
        ("http://intranet.test/", "http://10.9.9.9/", False),
    ],
)
def test_a_public_site_cannot_lead_to_a_local_address(source, target, refused):
    """Decided on addresses alone: nothing is looked up, and nothing connects."""

    async def resolve(host):
        return NAMES.get(host)

    scope = Scope(Options(start=("http://shop.test/", "http://127.0.0.1:8000/"), scope=("any",)))
    assert asyncio.run(leads_inward(source, target, scope, resolve)) == refused
