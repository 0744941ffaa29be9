"""The dagster-pandas types of the tables that your own assets can take as inputs.

They check the names and types of columns. The rules on values are pandera's, in the asset checks, because
dagster-pandas quotes the offending rows in Dagster's log.
"""

import warnings
from datetime import datetime

import dagster as dg
from dagster_pandas import PandasColumn, constraints, create_dagster_pandas_dataframe_type
from pandas import CategoricalDtype
from pandas.api import types

from pip_assets.inventories import fields, world_fields


def _is_text(dtype: object) -> bool:
    return isinstance(dtype, CategoricalDtype) or types.is_string_dtype(dtype)  # type: ignore[arg-type]


_DTYPE_TESTS = {
    str: _is_text,
    int: types.is_numeric_dtype,  # pandas holds whole numbers with blanks as floats.
    float: types.is_float_dtype,
    bool: types.is_bool_dtype,
    datetime: types.is_datetime64_any_dtype,
}


def _frame_type(name: str, columns: fields.Fields) -> dg.DagsterType:
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        checked = [
            PandasColumn(field.name, [constraints.ColumnDTypeFnConstraint(_DTYPE_TESTS[field.type])])
            for field in columns
            if "YYYY" not in field.name  # It stands for one column for each PPP version.
        ]
        frame_type: dg.DagsterType = create_dagster_pandas_dataframe_type(name, columns=checked)
    return frame_type


AcquisitionInventory = _frame_type("AcquisitionInventory", fields.TABLES["acquisition_inventory"])
ValidationReport = _frame_type("ValidationReport", fields.TABLES["validation_report"])
ValidationInventory = _frame_type("ValidationInventory", fields.TABLES["validation_inventory"])
PipInventory = _frame_type("PipInventory", fields.TABLES["pip_inventory"])
Deflated = _frame_type("Deflated", fields.DEFLATED)
Estimates = _frame_type("Estimates", fields.ESTIMATES)
Lineup = _frame_type("Lineup", world_fields.LINEUP)
Totals = _frame_type("Totals", world_fields.TOTALS)
