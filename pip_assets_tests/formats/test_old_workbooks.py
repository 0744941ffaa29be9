from datetime import date

import pytest

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import ReadOptions
from pip_assets.formats.deliveries.read import read_delivery, read_header
from pip_assets_tests.auxiliary.sample import TEXTS, rows_of, slices
from pip_assets_tests.support.old_workbook import write_xls

TABLE = [
    ["code", "wt", "región", "day", "owns"],
    ["007", 1.234, "Côte", date(2024, 2, 1), True],
    ["012", 2, None, date(2024, 3, 4), False],
]


def test_an_xls_delivery_is_read(tmp_path):
    path = write_xls(tmp_path / "a.xls", ["Draft"], Data=[["Survey"], [], *TABLE], Draft=TABLE[:2])
    assert read_header(path).columns == TABLE[0]
    assert read_delivery(path).table.to_pydict() == {
        "code": ["007", "012"],
        "wt": [1.234, 2],
        "región": ["Côte", None],
        "day": [date(2024, 2, 1), date(2024, 3, 4)],
        "owns": [1, 0],
    }


def test_a_failed_formula_is_not_a_blank(tmp_path):
    path = write_xls(tmp_path / "a.xls", Data=[*TABLE, ["013", "#DIV/0!", *TABLE[1][2:]]])
    with pytest.raises(DeliveryError, match="column wt: the value in record 3 is not a number"):
        read_delivery(path, ReadOptions(types={"wt": "number"}))


@pytest.mark.parametrize("share", [0.01, 0.3, 0.6, 0.9])
def test_a_cut_file_is_refused(tmp_path, share):
    path = write_xls(tmp_path / "a.xls", Data=[TABLE[0], *[TABLE[1]] * 500])
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(DeliveryError, match="cut off"):
        read_delivery(path)


def test_auxiliary_tables_may_be_xls(tmp_path):
    for folder in ("csv", "xls"):
        (tmp_path / folder).mkdir()
    for name, text in TEXTS.items():
        (tmp_path / "csv" / f"{name}.csv").write_text(text, "utf-8")
        rows = [[float(c) if c.replace(".", "", 1).isdigit() else c for c in row] for row in rows_of(name)]
        write_xls(tmp_path / "xls" / f"{name}.xls", Data=rows)
    assert slices(AuxiliaryTables(tmp_path / "xls")) == slices(AuxiliaryTables(tmp_path / "csv"))
