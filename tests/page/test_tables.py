import openpyxl
import pytest

from wiescrapy.inputs.tables import read_table

ROWS = [{"page": "a.html", "price, net": "4,50"}, {"page": "b.html", "price, net": "1,20"}]


@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_the_separator_is_found_below_a_title(tmp_path, separator):
    lines = [
        "Prices, by shop, in euros",
        "",
        *map(separator.join, [ROWS[0], *map(dict.values, ROWS)]),
    ]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    assert read_table(tmp_path / "t.csv", ["page"]) == list(enumerate(ROWS, 4))


def test_a_value_that_holds_a_columns_name_is_no_header(tmp_path):
    (tmp_path / "t.csv").write_text("page;tags\na.html;book, page, ink\n")
    rows = read_table(tmp_path / "t.csv", ["page"])
    assert rows == [(2, {"page": "a.html", "tags": "book, page, ink"})]


def test_a_formatted_empty_cell_far_away_costs_nothing(tmp_path):
    book = openpyxl.Workbook()
    for row in (["page", "code"], ["a.html", 7], [None, 8]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active["B2"].number_format = "000"
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "t.xlsx")
    rows = read_table(tmp_path / "t.xlsx", ["page"])
    assert rows == [(2, {"page": "a.html", "code": "007"}), (3, {"page": "a.html", "code": "8"})]
