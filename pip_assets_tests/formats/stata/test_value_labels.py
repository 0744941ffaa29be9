import pandas as pd
import pytest

from pip_assets.formats.stata.value_labels import read_value_labels, read_variables
from pip_assets.formats.stata.variable import Variable


@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_the_labels_of_the_chosen_columns_are_read(tmp_path, version, order):
    labels = {"a": {-9: "Refusé", 1: "Rural"}, "c": {999999: "Don't know"}, "d": {1: "Unasked"}}
    frame = pd.DataFrame(dict.fromkeys("abcd", (1, 2)))
    frame.to_stata(path := tmp_path / "a.dta", version=version, byteorder=order, value_labels=labels)
    assert read_value_labels(path.read_bytes(), "a.dta", {"a", "b", "c"}) == {
        "a": labels["a"],
        "c": labels["c"],
    }


@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_variable_labels_and_date_formats_are_read(tmp_path, version):
    days = pd.to_datetime(["2018-03-04"])
    pd.DataFrame({"text": ["x"], "day": days, "month": days, "zone": [1]}).to_stata(
        path := tmp_path / "a.dta",
        version=version,
        write_index=False,
        convert_dates={"day": "td", "month": "tm"},
        variable_labels={"zone": "Région", "text": "x" * 80},
        value_labels={"zone": {1: "Côte"}},
    )
    assert read_variables(path.read_bytes(), "a.dta") == {
        "text": Variable("x" * 80),
        "day": Variable(format="%td"),
        "month": Variable(format="%tm"),
        "zone": Variable("Région", {1: "Côte"}),
    }
