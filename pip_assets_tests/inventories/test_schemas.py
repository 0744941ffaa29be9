from typing import get_args, get_type_hints

import pyarrow as pa
import pytest

from pip_assets import Workspace
from pip_assets.analysis.estimates import estimates_table
from pip_assets.estimates.query import Estimate
from pip_assets.inventories import fields
from pip_assets.inventories.schemas import schema_problems
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    builder = WorkspaceBuilder(tmp_path_factory.mktemp("schemas"))
    builder.set_config("workers", 0)
    builder.add_survey("XAB_2016_LSMS_V01_M_V01_A_GMD_GPWG", two_measures=True, urban_rural=True)
    builder.add_survey(gone := "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG")
    builder.add_survey(undeflated := "XAC_2012_HIES_V01_M_V01_A_GMD_GROUP")
    builder.add_survey("XAF_2019_LFS_V01_M_V01_A_GMD_OTHER", in_pfw=False)
    builder.remove_cpi(undeflated)
    (workspace := Workspace(builder.root)).run()
    builder.remove_survey(gone)
    workspace.run()
    estimates = workspace.estimate_rows({}, None, None, None, None, False)[0]
    found = {
        f"{k}_inventory": workspace.inventory_rows(k) for k in ("acquisition", "validation", "pip", "retired")
    }
    found |= {
        "validation_report": workspace.finding_rows(None, False),
        "estimates": estimates_table(estimates.rows),
    }
    return {name: table.to_arrow() for name, table in found.items()}


@pytest.mark.parametrize("name", fields.TABLES)
def test_what_a_run_gives_fits_the_dictionary(tables, name):
    table, key = tables[name], list(fields.key_of(fields.TABLES[name]))
    assert table.num_rows
    assert list(schema_problems(table, fields.TABLES[name])) == []
    assert not key or not table.to_pandas().duplicated(key).any()
    assert all(field.description.endswith(".") for field in fields.TABLES[name])


def test_each_kind_of_breach_is_named(tables):
    table = tables["retired_inventory"].drop_columns(["path_data", "reason", "pip_id", "retired_at"])
    for name, values in {"reason": ["lost"], "pip_id": pa.nulls(1, pa.string()), "retired_at": [1]}.items():
        table = table.append_column(name, [values])
    assert sorted(schema_problems(table, fields.RETIRED)) == [
        "the column path_data is missing",
        "the column pip_id has blanks",
        "the column reason has a value other than superseded, output_removed",
        "the column retired_at holds int64, not timestamp[us, tz=UTC]",
    ]
    twice = table.append_column("reason", [["lost"]])
    assert list(schema_problems(twice, fields.RETIRED)) == ["the column reason is there twice"]


def test_the_dictionary_has_each_field_of_an_estimate():
    hints = get_type_hints(Estimate)
    del hints["exposure"]  # It is for the disclosure policy, and is in no table that users get.
    assert sorted(field.name for field in fields.ESTIMATES) == sorted(hints)
    for field in fields.ESTIMATES:
        allowed = get_args(hints[field.name])
        assert field.nullable == (type(None) in allowed)
        assert field.type in (hints[field.name], *allowed) or field.allowed == allowed
