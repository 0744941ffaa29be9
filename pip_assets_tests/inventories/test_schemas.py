from typing import get_args, get_type_hints

import pandas as pd
import pyarrow as pa
import pytest
from pandera.config import config_context
from pandera.errors import SchemaError, SchemaErrors

from pip_assets import UsageError, Workspace, table_schema
from pip_assets.analysis.estimates import estimates_table
from pip_assets.estimates.query import Estimate
from pip_assets.inventories import fields
from pip_assets.inventories.schemas import breaches, schema_problems, typed_column, typed_schema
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
        "a row has a blank in survey_id, pip_id",
        "the column path_data is missing",
        "the column pip_id has blanks",
        "the column reason has a value other than superseded, output_removed",
        "the column retired_at holds int64, not timestamp[us, tz=UTC]",
    ]
    twice = table.append_column("reason", [["lost"]])
    assert list(schema_problems(twice, fields.RETIRED)) == ["the column reason is there twice"]


@pytest.mark.parametrize("name", fields.TABLES)
def test_a_frame_with_the_ordinary_types_of_pandas_fits(tables, name):
    frame = tables[name].to_pandas()
    assert len(table_schema(name).validate(frame)) == len(frame)
    assert frame.equals(tables[name].to_pandas())


def test_a_users_frame_is_not_coerced_into_fitting(tables):
    frame = tables["validation_inventory"].to_pandas().assign(surveyid_year=2018.5, module=1, status="fine")
    with pytest.raises(SchemaErrors) as raised:
        table_schema("validation_inventory").validate(frame, lazy=True)
    assert set(raised.value.failure_cases["column"]) == {"surveyid_year", "module", "status"}
    with pytest.raises(UsageError, match="Choose one of acquisition_inventory"):
        table_schema("inventory")


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("kind", [pa.string(), pa.float64(), pa.bool_()])
def test_an_exception_holds_no_value_of_the_wrong_type(kind, lazy):
    frame = pd.DataFrame({"welfare": [1234.5, "1234.5x"]})
    with pytest.raises((SchemaError, SchemaErrors), match="welfare") as raised:
        typed_schema("records", {"welfare": typed_column(kind, [])}, []).validate(frame, lazy=lazy)
    errors = [raised.value, *getattr(raised.value, "schema_errors", [])]
    assert "1234" not in str([(error, vars(error), str(error.failure_cases)) for error in errors])


@pytest.mark.parametrize("setting", [{}, {"validation_enabled": False}, {"validation_depth": "SCHEMA_ONLY"}])
def test_each_named_check_fails_however_pandera_is_set(tables, setting):
    table = tables["acquisition_inventory"]
    copy = table.slice(0, 1).set_column(table.column_names.index("Checksum"), "Checksum", [["abc"]])
    with config_context(**setting):
        found = breaches(table_schema("acquisition_inventory"), pa.concat_tables([table, copy]))
    assert [finding.code for finding in found] == ["unique_keys", "one_checksum_per_file"]


def test_a_rule_that_cannot_run_does_not_pass(tables):
    found = breaches(table_schema("pip_inventory"), tables["pip_inventory"].drop_columns("pip_id"))
    assert [(finding.code, finding.message) for finding in found] == [
        ("schema", "the column pip_id is missing"),
        ("unique_keys", "it could not be checked that pip_inventory must have one row for each pip_id"),
    ]


def test_the_dictionary_has_each_field_of_an_estimate():
    hints = get_type_hints(Estimate)
    del hints["exposure"]  # It is for the disclosure policy, and is in no table that users get.
    assert sorted(field.name for field in fields.ESTIMATES) == sorted(hints)
    for field in fields.ESTIMATES:
        allowed = get_args(hints[field.name])
        assert field.nullable == (type(None) in allowed)
        assert field.type in (hints[field.name], *allowed) or field.allowed == allowed
