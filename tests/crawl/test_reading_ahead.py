"""Detail pages are read by one table, also where other processes read with a copy of it."""

from tests.paged_sites import scrape
from tests.support import read_lines
from tests.whole_sites import Shop


def test_pages_that_arrive_together_share_a_table_and_a_late_field_is_kept(serve, feed, tmp_path):
    shop = Shop(products=70)
    shop._lists["/aisle/all"] = shop._slugs
    usual, late = shop._product, shop._slugs[60:]
    row = "<tr><th>Origin</th><td>Peru</td></tr></table>"
    shop._product = lambda slug: usual(slug).replace(
        "</table>", row if slug in late else "</table>"
    )
    words = ["--follow", "-a", "processes=2", "-a", f"taught={tmp_path}/taught"]
    assert scrape(f"{serve(shop).url}/aisle/all", feed, *words).returncode == 0
    rows = read_lines(feed)
    assert [row["sku"] for row in rows] == [f"D-{number:05}" for number in range(70)]
    assert [row.get("origin") for row in rows] == [None] * 60 + ["Peru"] * 10
    assert len(list(tmp_path.glob("taught/*-own.wrapper"))) == 1
