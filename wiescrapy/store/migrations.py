"""Makes a store's tables, or brings those of an earlier release up to date in one transaction."""

from __future__ import annotations

import json

from wiescrapy.errors import InputError
from wiescrapy.store.database import Database
from wiescrapy.store.history import sighting_of
from wiescrapy.store.schema import FORMAT, FORMAT_1, FORMAT_2, FORMAT_3, run_script, stored_format
from wiescrapy.urls import locate


def prepare(db: Database, *, create: bool) -> None:
    """Check a store's format. A reader changes nothing: what it reads is in every format."""
    if not db.has_tables():
        if not create:
            raise InputError(f"{db.name} holds no crawl. Give the state of one.")
        run_script(db, FORMAT_1)
        db.run("INSERT INTO meta VALUES ('format', ?)", b"1")
    if (found := stored_format(db)) < FORMAT and create:
        if found == 1:
            run_script(db, FORMAT_2)
            _from_format_1(db)
        run_script(db, FORMAT_3)
        db.run("UPDATE meta SET value = ? WHERE name = 'format'", str(FORMAT).encode())


def _from_format_1(db: Database) -> None:
    db.run("UPDATE pages SET found = records WHERE records > 0")
    latest = db.value("SELECT max(id) FROM runs") or 0
    leases: dict[str | None, int] = dict(db.rows("SELECT url, lease FROM pages"))
    db.insert(
        "sightings",
        ("identity", "digest", "data", "lease", "stage"),
        [(*sighting, leases.get(url), 0) for *sighting, url in _sightings_with_records(db, latest)],
    )
    db.insert(
        "baseline",
        ("identity", "digest", "data", "url", "page"),
        [
            (*sighting, sighting[3] and locate(sighting[3]).key)
            for sighting in _sightings_with_records(db, latest - 1)
        ],
    )
    db.run("DROP TABLE marks")


def _sightings_with_records(
    db: Database, run: int
) -> list[tuple[bytes, bytes, str | None, str | None]]:
    """Format 1 kept only digests. A record that no pipeline altered is found again by its own."""
    records = {}
    for (data,) in db.rows("SELECT data FROM records WHERE run = ?", run):
        record = json.loads(data)
        sighting = sighting_of(record, None)
        records[sighting.digest] = (sighting.data, record.get("_url"))
    sightings = db.rows("SELECT identity, digest FROM marks WHERE run = ?", run)
    return [
        (identity, digest, *records.get(digest, (None, None))) for identity, digest in sightings
    ]
