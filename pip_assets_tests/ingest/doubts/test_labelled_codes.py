"""Value labels in Stata and SPSS files: codes among amounts, and labels against the standard codes."""

import pandas as pd
import pyreadstat
import pytest

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.harmonise.harmonise import harmonise
from pip_assets_tests.support.delivered_survey import describe, load_dataset

HOMES = pd.DataFrame(
    {
        "code": [1, 2, 3],
        "zone": [1, 0, 1],
        "size": [2, 4, 1],
        "wt": [10, 20, 30],
        "spend": [100, 0, 300],
        **{name: [1, 1, 1] for name in ("index", "adults", "kids", "years")},
    }
)
WELFARE = {"column": "spend", "period": "year", "per": "household"}
# By column: the keys that use it, given what is declared about its codes.
USES = {
    "spend": lambda codes: {"welfare": WELFARE | codes},
    "wt": lambda codes: {"weight": {"column": "wt", "per": "household"} | codes},
    "size": lambda codes: {"household_size": {"column": "size"} | codes},
    "index": lambda codes: {"welfare": WELFARE | {"divide_by": [{"column": "index"} | codes]}},
    "adults": lambda codes: {"welfare": WELFARE | {"scale": {"column": "adults"} | codes}},
    "kids": lambda codes: {"welfare": WELFARE | {"scale": "oecd", "children": {"column": "kids"} | codes}},
    "years": lambda codes: {"columns": {"age": {"from": "years"} | codes}},
}


def labelled(root, frame, labels, format="dta", **keys):
    write = pyreadstat.write_dta if format == "dta" else pyreadstat.write_sav
    write(frame, root / f"hh.{format}", variable_value_labels=labels)
    describe(root, **{"current_file": f"hh.{format}", "welfare": WELFARE, "columns": None} | keys)
    return harmonise(root, load_dataset(root, "lcs"))


@pytest.mark.parametrize("format", ["dta", "sav"])
@pytest.mark.parametrize("name", USES)
def test_a_labelled_code_in_any_amount_stops_the_ingest_until_it_is_declared(tmp_path, name, format):
    frame = HOMES.assign(**{name: [*HOMES[name][:2], 98]})
    labels = {name: {98: "Don't know", 99: "Refused"}}
    with pytest.raises(DeliveryError, match=rf"column {name} is an amount.* 98 \(Don't know\) in 1 row\. "):
        labelled(tmp_path, frame, labels, format, **USES[name]({}))
    table = labelled(tmp_path, frame, labels, format, **USES[name]({"missing_values": [98]})).table
    assert table[{"wt": "weight", "years": "age"}.get(name, "welfare")].is_null().to_pylist() == [0, 0, 1]


@pytest.mark.parametrize("real", [[0, 300], "all"])
def test_a_label_may_be_declared_a_true_amount(tmp_path, real):
    labels = {"spend": {0: "None", 100: "100", 300: "300 or more"}}
    with pytest.raises(DeliveryError, match=r"code: 300 \(300 or more\) in 1 row\."):
        labelled(tmp_path, HOMES, labels, welfare=WELFARE | {"real_values": 0})
    result = labelled(tmp_path, HOMES, labels, welfare=WELFARE | {"real_values": real})
    assert result.table["welfare"].to_pylist() == [50, 0, 300]


def test_codes_that_the_file_s_keys_already_delete_need_no_more(tmp_path):
    frame = HOMES.assign(spend=[100, 999998, 300], years=[30, 40, 999])
    labels = {"spend": {999998: "Refused"}, "years": {999: "Unknown"}}
    keys = {"missing_values": [999998], "columns": {"age": "years"}, "rules": {"drop_out_of_bounds": True}}
    table = labelled(tmp_path, frame, labels, **keys).table
    assert (table["welfare"].to_pylist(), table["age"].to_pylist()) == ([50, None, 300], [30, 40, None])


@pytest.mark.parametrize("format", ["dta", "sav"])
@pytest.mark.parametrize(
    ("field", "label"),
    [("urban", "1. Rural"), ("urban", "Rural area"), ("male", "Femme"), ("electricity", "Non")],
)
def test_labels_that_contradict_the_standard_codes_are_an_error(tmp_path, field, label, format):
    with pytest.raises(DeliveryError, match=f"labels 1(.0)? as {label}, which is 0 in {field}"):
        labelled(tmp_path, HOMES, {"zone": {1: label}}, format, columns={field: "zone"})


@pytest.mark.parametrize(
    ("values", "warned"), [({1: 0, 0: 1}, 0), ({1: "rural", 0: "urban"}, 0), ({1: 1, 0: 0}, 2)]
)
def test_values_that_overrule_the_labels_are_reported(tmp_path, values, warned):
    columns = {"urban": {"from": "zone", "values": values}}
    result = labelled(tmp_path, HOMES, {"zone": {1: "Rural", 0: "Urbain"}}, columns=columns)
    assert [finding.code for finding in result.facts.findings] == ["labels_overruled"] * warned
