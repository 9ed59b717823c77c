"""A run as one self-contained HTML page."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from urllib.parse import unquote

import jinja2

from wiescrapy.crawl.summary import counted
from wiescrapy.files import write_atomically
from wiescrapy.store import Store
from wiescrapy.ui.report.chart import harvest_chart
from wiescrapy.ui.report.findings import Findings, shown_value
from wiescrapy.urls import is_web_url, redact


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if 0.99 < share < 1 or 0 < share < 0.01:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def write_report(store: Store, path: str | os.PathLike[str]) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        finalize=lambda value: redact(value) if type(value) is str else value,  # not our markup
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "noun": lambda number, noun: counted(number, noun).partition(" ")[2],
        "percent": _percent,
        "unquote": unquote,
        "value": shown_value,
    }
    environment.tests["web_url"] = is_web_url
    findings = Findings(store)
    html = environment.get_template("report.html").render(
        run=findings,
        chart=harvest_chart(findings.hits) if findings.has_topic or any(findings.hits) else None,
        started=f"{datetime.fromtimestamp(findings.started, UTC):%Y-%m-%d %H:%M} UTC",
    )
    write_atomically(path, html.encode(errors="replace"))
