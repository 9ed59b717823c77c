"""The links that a crawl of a whole site keeps in reserve, and what came of those that it took."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from wiescrapy.site.families import name_in
from wiescrapy.store.database import Part, reads, writes
from wiescrapy.urls import digest


class Source(IntEnum):
    LINK = 0
    SITEMAP = 1
    LIST = 2
    """A record of a page's main list links to it."""


class Lead(NamedTuple):
    key: bytes
    url: str
    family: str
    source: int
    depth: int
    parent: str | None
    reach: int = 0
    """How many records the list that has it seems to hold."""


class SitePage(NamedTuple):
    family: str
    """That of the lead which it came from, be it through a list's pager."""
    is_lead: bool
    is_thing: bool
    fruit: int
    """How many new things it linked to."""
    total: int | None = None
    """How many things it says that its list has."""
    sample: str | None = None


class Yield(NamedTuple):
    taken: int = 0
    hits: int = 0
    """Its pages that were things, or linked to new ones."""
    things: int = 0


_WAITS = "NOT EXISTS (SELECT 1 FROM urls WHERE urls.key = leads.key)"
_LEAD = ", ".join(Lead._fields)


class Leads(Part):
    def add(self, leads: Sequence[Lead]) -> None:
        best = {lead.key: lead for lead in sorted(leads, key=lambda lead: lead.source)}
        self.db.insert(
            "leads",
            Lead._fields,
            [best[key] for key in sorted(best)],  # in one order, so that workers cannot deadlock
            "ON CONFLICT (key) DO UPDATE SET family = excluded.family, source = excluded.source,"
            " reach = excluded.reach WHERE excluded.source > leads.source",
        )

    def add_page(self, lease: int, page: SitePage) -> None:
        row = [int(value) if isinstance(value, bool) else value for value in page]
        self.db.run("DELETE FROM site_pages WHERE lease = ?", lease)
        self.db.insert("site_pages", ("lease", *SitePage._fields), [(lease, *row)])

    @reads
    def known(self, keys: Collection[bytes]) -> set[bytes]:
        sql = "SELECT key FROM {table} WHERE {{among}}"
        tables = (sql.format(table=table) for table in ("leads", "urls"))
        return {key for each in tables for (key,) in self.db.rows_among(each, "key", keys)}

    @writes
    def namesakes(self, leads: Sequence[Lead], claim: bool) -> set[bytes]:
        """Return the keys of those leads whose URL ends as that of another thing does.

        With `claim` they are things, and the first of each name is noted.
        """
        names = {lead.key: digest(name_in(lead.url)) for lead in leads}
        if claim:
            rows = sorted(((name, key) for key, name in names.items()), key=lambda row: row[0])
            self.db.insert("thing_names", ("name", "key"), rows, "ON CONFLICT DO NOTHING")
        sql = "SELECT name, key FROM thing_names WHERE {among}"
        owners: dict[bytes, bytes] = dict(self.db.rows_among(sql, "name", set(names.values())))
        return {key for key, name in names.items() if owners.get(name, key) != key}

    @writes
    def regroup(self, keys: Collection[bytes], family: str) -> None:
        self.db.run_many("UPDATE leads SET family = ? WHERE key = ?", [(family, k) for k in keys])

    @reads
    def families(self) -> dict[str, int]:
        """Return how many leads of each family the frontier has not had."""
        sql = f"SELECT family, count(*) FROM leads WHERE {_WAITS} GROUP BY family"
        return dict(self.db.rows(sql))

    @reads
    def of_families(self, families: Collection[str]) -> list[Lead]:
        """Return their waiting leads, and the lists of things that the survey has seen."""
        sql = f"SELECT {_LEAD} FROM leads WHERE {_WAITS} AND "
        rows = [*self.db.rows_among(sql + "{among}", "family", families)]
        rows += self.db.rows(sql + "source = 0 AND reach > 0")
        return sorted({Lead(*row) for row in rows})

    def waiting(self) -> Iterator[Lead]:
        """Yield the leads that the frontier has not had."""
        sql = f"SELECT id, {_LEAD} FROM leads WHERE id > ? AND {_WAITS} ORDER BY id"
        return (Lead(*row[1:]) for row in self.db.stream(sql))

    @writes
    def remove(self, keys: Collection[bytes]) -> None:
        self.db.run_many("DELETE FROM leads WHERE key = ?", [(key,) for key in keys])

    @reads
    def sizes(self) -> dict[str, int]:
        """Return how many pages each family has, of those that lists and sitemaps name."""
        sql = "SELECT family, count(*), max(reach) FROM leads WHERE source > 0 GROUP BY family"
        return {family: max(count, reach) for family, count, reach in self.db.rows(sql)}

    @reads
    def yields(self) -> dict[str, Yield]:
        rows = self.db.rows(
            "SELECT family, sum(is_lead), sum(CASE WHEN is_lead = 1 AND is_thing + fruit > 0"
            " THEN 1 ELSE 0 END), sum(is_thing) FROM site_pages"
            " WHERE sample IS NULL GROUP BY family"
        )
        return {family: Yield(*map(int, counts)) for family, *counts in rows}

    @reads
    def totals(self) -> tuple[int, int, int]:
        """Return the things known of, the other pages fetched, and the largest total stated."""
        ((fruit, things, pages, total),) = self.db.rows(
            "SELECT sum(fruit), sum(is_thing), count(*), max(total) FROM site_pages"
        )
        return int(max(fruit or 0, things or 0)), int(pages - (things or 0)), total or 0

    @reads
    def samples(self) -> list[tuple[int, str, str]]:
        """Return the lease, the family and the sample of each page of the survey."""
        return self.db.rows(
            "SELECT site_pages.lease, family, sample FROM site_pages JOIN urls ON urls.id = lease"
            " WHERE sample IS NOT NULL ORDER BY depth, url"
        )

    @writes
    def forget_visits(self, leases: Collection[int]) -> None:
        """Let some pages be fetched once more. What was noted of them stays."""
        for column in "id", "via":
            rows = self.db.rows_among("SELECT id, key FROM urls WHERE {among}", column, leases)
            renamed = [(digest(key + b"surveyed"), number) for number, key in rows]
            self.db.run_many("UPDATE urls SET key = ? WHERE id = ?", renamed)
        self.db.run_many("UPDATE pages SET digest = NULL WHERE lease = ?", [(n,) for n in leases])
