"""The store's tables. A change here needs a new format version and a step in `migrations.py`."""

from __future__ import annotations

from wiescrapy.errors import InputError
from wiescrapy.store.database import Database

FORMAT = 3

WAITING = 0
"""The `status` of a waiting URL. That of a leased one is 1, and 2 when it is done."""
THIS_RUN = "(SELECT max(id) FROM runs)"

FORMAT_1 = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value {blob} NOT NULL);
CREATE TABLE runs (
    id BIGINT PRIMARY KEY, job TEXT NOT NULL, budget BIGINT, taken BIGINT NOT NULL,
    finished INTEGER NOT NULL, started DOUBLE PRECISION NOT NULL);
CREATE TABLE workers (id BIGINT PRIMARY KEY, seen DOUBLE PRECISION NOT NULL);

CREATE TABLE hosts (
    name TEXT PRIMARY KEY, best DOUBLE PRECISION, first BIGINT, worker BIGINT,
    ready DOUBLE PRECISION NOT NULL DEFAULT 0);
CREATE INDEX hosts_with_work ON hosts (best DESC, first) WHERE best IS NOT NULL;

-- `via` is the lease under which a redirect's other end was fetched.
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

FORMAT_2 = """
-- `runs.taken` is the budget that workers have reserved, and `spare` what one has not spent.
ALTER TABLE workers ADD COLUMN spare BIGINT NOT NULL DEFAULT 0;
-- `seat` is the worker index.
ALTER TABLE workers ADD COLUMN seat INTEGER;
ALTER TABLE runs ADD COLUMN cut_short INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pages ADD COLUMN found INTEGER;
ALTER TABLE pages ADD COLUMN media TEXT;
CREATE UNIQUE INDEX pages_exported ON pages (digest) WHERE outcome = 'relevant';
ALTER TABLE records ADD COLUMN stage INTEGER NOT NULL DEFAULT 0;

-- Links to hosts that another worker owns, until the owner takes them in.
CREATE TABLE inbox (
    id {serial}, key {blob} NOT NULL, host TEXT NOT NULL, url TEXT NOT NULL,
    score DOUBLE PRECISION NOT NULL, boost DOUBLE PRECISION NOT NULL, depth INTEGER NOT NULL,
    parent TEXT, evidence {blob}, request TEXT);
CREATE INDEX inbox_by_host ON inbox (host);

-- The records of this run as they were extracted, and what was last seen of each before it.
CREATE TABLE sightings (
    identity {blob} NOT NULL, digest {blob} NOT NULL, data TEXT, link {blob}, lease BIGINT,
    stage INTEGER NOT NULL);
CREATE INDEX sightings_by_identity ON sightings (identity);
CREATE TABLE baseline (
    id {serial}, identity {blob} NOT NULL, digest {blob} NOT NULL, data TEXT, link {blob},
    page {blob}, url TEXT, doubts INTEGER NOT NULL DEFAULT 0, kept INTEGER NOT NULL DEFAULT 0,
    carried INTEGER NOT NULL DEFAULT 0);
CREATE INDEX baseline_by_identity ON baseline (identity);
CREATE INDEX baseline_by_page ON baseline (page);
CREATE INDEX baseline_by_link ON baseline (link) WHERE link IS NOT NULL;

-- Responses with an ETag or a date, to stand in for a 304.
CREATE TABLE copies (
    key {blob} PRIMARY KEY, run BIGINT NOT NULL, headers TEXT NOT NULL,
    body {blob} NOT NULL);

-- What `follow` joins: a list's record, and the records of the page that it links to.
CREATE TABLE list_records (
    id {serial}, lease BIGINT NOT NULL, link {blob}, worker BIGINT, data TEXT NOT NULL,
    cause TEXT);
CREATE INDEX list_records_by_link ON list_records (link);
CREATE INDEX list_records_waiting ON list_records (worker, id) WHERE cause IS NULL;
CREATE TABLE own_pages (lease BIGINT PRIMARY KEY, data TEXT NOT NULL, joined INTEGER NOT NULL)
"""

FORMAT_3 = """
-- The lists that the run pages through, each known by the lease of its first page.
CREATE TABLE list_pages (
    lease BIGINT PRIMARY KEY, list BIGINT NOT NULL, fresh INTEGER NOT NULL,
    is_gap INTEGER NOT NULL, total BIGINT, shortfall TEXT);
CREATE TABLE list_rows (
    list BIGINT NOT NULL, digest {blob} NOT NULL, lease BIGINT NOT NULL,
    PRIMARY KEY (list, digest));
-- For a whole site: the links that are kept in reserve, and what came of each page.
CREATE TABLE leads (
    id {serial}, key {blob} NOT NULL UNIQUE, url TEXT NOT NULL, family TEXT NOT NULL,
    source INTEGER NOT NULL, depth INTEGER NOT NULL, parent TEXT, reach BIGINT NOT NULL);
CREATE TABLE thing_names (name {blob} PRIMARY KEY, key {blob} NOT NULL);
CREATE INDEX leads_by_family ON leads (family);
CREATE TABLE site_pages (
    lease BIGINT PRIMARY KEY, family TEXT NOT NULL, is_lead INTEGER NOT NULL,
    is_thing INTEGER NOT NULL, fruit INTEGER NOT NULL, total BIGINT, sample TEXT)
"""


def run_script(db: Database, script: str) -> None:
    for statement in script.format(**db.types).split(";"):
        db.run(statement)


def stored_format(db: Database) -> int:
    found = int(db.value("SELECT value FROM meta WHERE name = 'format'"))
    if found > FORMAT:
        raise InputError(
            f"the state {db.name} has format {found}, and this version reads {FORMAT}. "
            "Upgrade wiescrapy."
        )
    return found
