"""The store's tables. A change here needs a new format version and a migration."""

from __future__ import annotations

from wiescrapy.errors import InputError
from wiescrapy.store.database import Database

FORMAT = 1

WAITING, LEASED, DONE = range(3)

_TABLES = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value {blob} NOT NULL);
CREATE TABLE runs (
    id BIGINT PRIMARY KEY, job TEXT NOT NULL, budget BIGINT, taken BIGINT NOT NULL,
    finished INTEGER NOT NULL, started DOUBLE PRECISION NOT NULL);
CREATE TABLE workers (id BIGINT PRIMARY KEY, seen DOUBLE PRECISION NOT NULL);

CREATE TABLE hosts (
    name TEXT PRIMARY KEY, best DOUBLE PRECISION, first BIGINT, worker BIGINT,
    ready DOUBLE PRECISION NOT NULL DEFAULT 0);
CREATE INDEX hosts_with_work ON hosts (best DESC, first) WHERE best IS NOT NULL;

CREATE TABLE urls (
    id {serial}, key {blob} NOT NULL UNIQUE, host TEXT NOT NULL, url TEXT NOT NULL,
    priority DOUBLE PRECISION NOT NULL, boost DOUBLE PRECISION NOT NULL, depth INTEGER NOT NULL,
    parent TEXT, evidence {blob}, request TEXT,
    status INTEGER NOT NULL DEFAULT 0, worker BIGINT, via BIGINT, value DOUBLE PRECISION);
CREATE INDEX urls_waiting ON urls (host, priority DESC, id) WHERE status = 0;
CREATE INDEX urls_leased ON urls (worker) WHERE status = 1;

CREATE TABLE pages (
    id {serial}, lease BIGINT NOT NULL, url TEXT NOT NULL, outcome TEXT NOT NULL, cause TEXT,
    counted INTEGER NOT NULL, title TEXT, relevance DOUBLE PRECISION, records INTEGER NOT NULL,
    template TEXT, parent TEXT, evidence TEXT, digest {blob});
CREATE INDEX pages_by_lease ON pages (lease);
CREATE INDEX pages_by_digest ON pages (digest);

CREATE TABLE held (
    lease BIGINT PRIMARY KEY, host TEXT NOT NULL, worker BIGINT, url TEXT NOT NULL,
    added TEXT NOT NULL, html {blob} NOT NULL);

CREATE TABLE records (
    id {serial}, run BIGINT NOT NULL, feed TEXT NOT NULL, unchanged INTEGER NOT NULL,
    data TEXT NOT NULL);
CREATE TABLE marks (
    run BIGINT NOT NULL, identity {blob} NOT NULL, digest {blob} NOT NULL,
    PRIMARY KEY (run, identity, digest))
"""


def prepare(db: Database, *, create: bool) -> None:
    """Check the format of the store, or make its tables."""
    if not db.has_tables():
        if not create:
            raise InputError(f"{db.name} holds no crawl. Give the state of one.")
        for statement in _TABLES.format(**db.types).split(";"):
            db.run(statement)
        db.run("INSERT INTO meta VALUES ('format', ?)", str(FORMAT).encode())
    found = int(db.value("SELECT value FROM meta WHERE name = 'format'"))
    if found != FORMAT:
        raise InputError(
            f"the state {db.name} has format {found}, and this version reads {FORMAT}. "
            "Upgrade wiescrapy."
        )
