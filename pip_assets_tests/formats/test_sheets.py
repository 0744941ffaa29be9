import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font

from pip_assets.formats import sheets, workbooks
from pip_assets.model.errors import TableError


def read(path):
    return sheets.read_sheets(path, lambda cells: len({"code", "value"} & set(cells)))


@pytest.fixture
def workbook():
    workbook = openpyxl.Workbook()
    workbook.active["B3"], workbook.active["C3"], workbook.active["C4"] = "code", "value", 1.5
    return workbook


def test_the_header_decides_the_separator(tmp_path):
    (tmp_path / "t.csv").write_text("A title, with, commas\ncode;value\nAAA;1,5\n")
    [sheet] = read(tmp_path / "t.csv")
    assert (sheet.separator, sheet.header, sheet.rows[2]) == (";", 1, ["AAA", "1,5"])


def test_a_workbook_keeps_its_row_numbers_and_leaves_out_hidden_sheets(tmp_path, workbook):
    workbook.create_sheet("Hidden").sheet_state = "hidden"
    workbook.active["XFD1048576"].font = Font(bold=True)
    workbook.save(tmp_path / "t.xlsx")
    [sheet] = read(tmp_path / "t.xlsx")
    assert (sheet.header, sheet.rows[3], len(sheet.rows)) == (2, ["", "", 1.5], 4)


def test_a_stray_cell_in_the_far_corner_is_refused(tmp_path, workbook):
    workbook.active["XFD1048576"] = 1
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(TableError, match="column XFD and row 1048576, over the limit"):
        read(tmp_path / "t.xlsx")


def test_a_cut_off_workbook_and_another_kind_of_archive(tmp_path, workbook):
    path = tmp_path / "t.xlsx"
    workbook.save(path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(TableError, match=r"t\.xlsx is cut off"):
        read(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("t.csv", "code,value")
    with pytest.raises(TableError, match="not a workbook"):
        read(path)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"\xd0\xcf\x11\xe0\xa1\xb1", "has a password"), (b"<stata_dta>\0\0", "neither text")]
)
def test_other_formats(tmp_path, data, cause):
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(TableError, match=cause):
        read(tmp_path / "t.csv")


def test_a_file_that_cannot_be_opened(tmp_path):
    with pytest.raises(TableError, match="cannot be opened"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("data", "limit"),
    [(b"x" * 20_000_001, "20 MB"), (b"1\n" * 200_001, "200,000 rows")],
    ids=["bytes", "rows"],
)
def test_limits_of_text(tmp_path, data, limit):
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(TableError, match=f"limit of {limit}"):
        read(tmp_path / "t.csv")


def test_the_limit_of_an_unpacked_workbook(tmp_path, workbook, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1000)
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(TableError, match="unpacks to more than the limit"):
        read(tmp_path / "t.xlsx")
