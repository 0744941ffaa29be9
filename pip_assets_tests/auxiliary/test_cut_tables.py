"""A table that a broken copy has cut off within its last number."""

import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.two_surveys import FIRST_OUTPUT, SECOND, SECOND_OUTPUT, two_surveys


@pytest.fixture
def builder(tmp_path):
    builder = two_surveys(tmp_path)
    builder.set_pfw(SECOND, ref_year=2016.25)
    builder.tables.cpi[("XAB", 2016.25, "LSMS", "national")] = builder.tables.cpi.pop(
        ("XAB", 2016, "LSMS", "national")
    )
    builder.set_cpi(SECOND, 1.2345)
    builder.set_ppp("XAB", 10.875)
    assert Workspace(tmp_path).run().outcome == "success"
    return builder


def ending_in(builder, table, column):
    """Saves the table with XAB's value of this column last, and without a final line end."""
    path = builder.root / "auxiliary" / f"{table}.csv"
    rows = pd.read_csv(path, dtype=str, keep_default_na=False).sort_values("code")
    path.write_bytes(rows[[*rows.columns.drop(column), column]].to_csv(index=False).rstrip().encode())
    return path


@pytest.mark.parametrize("cell", [("cpi", "cpi2017"), ("ppp", "ppp_2017_v1_v2"), ("pfw", "ref_year")])
def test_a_last_value_that_differs_is_questioned_until_its_line_is_ended(builder, cell):
    workspace, path = Workspace(builder.root), ending_in(builder, *cell)
    assert workspace.run().outcome == "no_work"

    path.write_bytes(path.read_bytes()[:-1])
    for _ in range(2):
        (failure,) = workspace.run().failures
        assert (failure.survey_id, failure.error_type) == (SECOND, "table_cut_off")
        assert f"{path.name}, row 3" in failure.condition_msg
    assert set(workspace.inventory().query("deflated").pip_id) == {FIRST_OUTPUT}

    path.write_bytes(path.read_bytes() + b"\r\n")
    assert workspace.run().outcome == "success"
    assert len(workspace.load(SECOND_OUTPUT)) == 20


def test_a_cut_population_is_questioned_with_both_values(builder):
    path = builder.root / "auxiliary" / "pop.csv"
    table = "country_code,data_level,year,pop\nXAA,national,2018,9000000\nXAB,national,2016,7654321"
    path.write_text(f"{table}\n")
    assert Workspace(builder.root).run().outcome == "success"
    path.write_text(table[:-3])
    (failure,) = Workspace(builder.root).run().failures
    assert "pop is 7654 where the last run had 7654321" in failure.condition_msg


def test_an_edit_elsewhere_in_such_a_file_is_taken(builder):
    builder.set_cpi(SECOND, 2.5, base_year=2011)
    ending_in(builder, "cpi", "cpi2017")
    assert Workspace(builder.root).run().outcome == "success"
    assert set(Workspace(builder.root).load(SECOND_OUTPUT).cpi2011) == {2.5}
