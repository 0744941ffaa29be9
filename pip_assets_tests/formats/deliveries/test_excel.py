import openpyxl
import pytest

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import ReadOptions
from pip_assets.formats.deliveries.read import read_delivery, read_header

TABLE = [["code", "wt", "spend"], ["007", 1.234, 1200.5], ["012", 2, 750]]
VALUES = {"code": ["007", "012"], "wt": [1.234, 2], "spend": [1200.5, 750]}


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def test_the_table_is_found_behind_a_cover_sheet_and_below_titles(tmp_path):
    rows = [["Living conditions"], [], *([None, *row] for row in TABLE), [], [None, "Total", 3.234, 1950.5]]
    path = workbook(tmp_path, Cover=[["Read me"], ["Version", 2]], Data=rows)
    assert read_delivery(path).table.to_pydict() == VALUES
    assert read_header(path).columns == ["column_1", *VALUES]


def test_two_sheets_that_fit_need_a_choice(tmp_path):
    path = workbook(tmp_path, Draft=TABLE[:2], Final=TABLE)
    with pytest.raises(DeliveryError, match="Set `sheet` to one of: Draft, Final"):
        read_delivery(path, ReadOptions(expected=["spend"]))
    assert read_delivery(path, ReadOptions(sheet="final")).table.to_pydict() == VALUES


@pytest.mark.parametrize(("typed", "decimal"), [("1200,5", None), ("1.200,5", None), ("1.200,5", ",")])
def test_a_number_typed_as_text_is_read_beside_real_ones(tmp_path, typed, decimal):
    path = workbook(tmp_path, Data=[TABLE[0], ["007", 1.234, typed], TABLE[2]])
    assert read_delivery(path, ReadOptions(decimal=decimal)).table.to_pydict() == VALUES


@pytest.mark.parametrize("cell", ["#DIV/0!", "=B2*2"])
def test_a_failed_or_uncalculated_formula_is_not_taken_for_a_blank(tmp_path, cell):
    path = workbook(tmp_path, Data=[*TABLE, ["100", 3, cell]])
    with pytest.raises(DeliveryError, match="column spend: the value in record 3 is not a number"):
        read_delivery(path, ReadOptions(types={"spend": "number"}))


def test_a_second_sheet_of_records_is_not_passed_over_for_lack_of_a_column(tmp_path):
    path = workbook(tmp_path, Urban=[[*row, "region"] for row in TABLE], Rural=TABLE)
    with pytest.raises(DeliveryError, match="Set `sheet` to one of: Urban, Rural"):
        read_delivery(path, ReadOptions(expected=["spend", "region"]))
