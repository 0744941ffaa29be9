import csv

import pandas as pd
import pytest

from pip_assets.config.loading import load_settings
from pip_assets.demo.generate import write_demo
from pip_assets.model.errors import UsageError
from pip_assets_tests.demo.pipeline import outputs_of, weighted_mean

INVALID = "XAF_2014_IHS_CON_GPWG"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo") / "new" / "folder")


@pytest.fixture(scope="module")
def outputs(root):
    return outputs_of(root)


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def national_value(root, table, pip_id):
    """From the published layout, for the year that the price framework reports."""
    country, year = pip_id.split("_")[:2]
    framework = pd.read_csv(root / "auxiliary" / "pfw.csv").set_index(["code", "surveyid_year"])
    rows = list(csv.reader((root / "auxiliary" / f"{table}.csv").read_text().splitlines()))
    [row] = [row for row in rows if row[0] == country and {"national", "SP.POP.TOTL"} & set(row)]
    return float(row[rows[0].index(str(framework.rep_year[country, int(year)]))])


def test_the_settings_load_without_a_warning(root):
    settings, findings = load_settings(root)
    assert (settings.identity, settings.source.type, findings) == ("TEST", "folder", [])


def test_there_is_one_of_each_kind(outputs):
    facts = [output.facts for output in outputs.values()]
    assert {fact.distribution_type for fact in facts} == {"micro", "imputed", "group", "aggregate"}
    assert {fact.gd_type for fact in facts} >= {"T01", "T02", "T05"}
    assert outputs.keys() >= {"XAD_2016_LSMS_CON_GPWG", "XAD_2016_LSMS_INC_GPWG", "XAE_2019_SILC_INC_BIN"}
    by_area = outputs["XAB_2014_NSS_CON_GPWG"].table
    assert by_area[["pop_fact", "cpi2017", "ppp_2017_01_02"]].nunique().tolist() == [2, 2, 2]


def test_one_survey_is_invalid_and_the_others_draw_no_warning(outputs):
    assert [pip_id for pip_id, output in outputs.items() if output.complaints] == [INVALID]
    assert [finding.code for finding in outputs[INVALID].complaints if finding.severity == "error"] == [
        "threshold"
    ]


def test_poverty_and_means_are_plausible(root, outputs):
    for pip_id, (table, _, _) in outputs.items():
        dollars = table.welfare_ppp_2017_01_02
        assert 0.05 < weighted_mean(table, dollars < 2.15) < 0.6, pip_id
        pce, gdp = (national_value(root, name, pip_id) for name in ("pce", "gdp"))
        assert 0.9 < 365 * weighted_mean(table, dollars) / pce < 1.3, pip_id
        assert 0.6 < pce / gdp < 0.8, pip_id


def test_the_weights_stand_for_the_population(root):
    for path in (root / "surveys").glob("*.dta"):
        if not path.stem.endswith("GROUP"):
            records = pd.read_stata(path)
            persons = records.weight.sum() / (records.sim.nunique() if "sim" in records else 1)
            assert persons == pytest.approx(national_value(root, "pop", path.stem), rel=0.03), path.name


@pytest.mark.parametrize("country", ["XAA", "XAB", "XAC"])
def test_three_countries_have_a_steady_trend(outputs, country):
    tables = [output.table for pip_id, output in outputs.items() if pip_id.startswith(country)]
    means = pd.Series([weighted_mean(table, table.welfare_ppp_2017_01_02) for table in tables])
    assert len(means) >= 3
    assert means.pct_change()[1:].between(0.05, 0.2).all()


def test_every_file_says_that_it_is_synthetic(root):
    for path in (root / "surveys").iterdir():
        with pd.read_stata(path, iterator=True) as reader:
            assert path.name.startswith("XA") and reader.data_label.startswith("SYNTHETIC")
    assert "synthetic" in (root / "pip-assets.yml").read_text()


def test_a_demo_that_was_cut_short_is_completed_to_the_same_bytes(root, tmp_path):
    write_demo(tmp_path)
    (tmp_path / "pip-assets.yml").unlink()
    next((tmp_path / "surveys").iterdir()).write_bytes(b"<stata")
    assert contents(write_demo(tmp_path)) == contents(root)


def test_a_second_call_keeps_the_users_edits(tmp_path):
    (tmp_path / ".DS_Store").touch()
    write_demo(tmp_path)
    (tmp_path / "auxiliary" / "cpi.csv").write_text("edited")
    before = contents(tmp_path)
    assert contents(write_demo(str(tmp_path))) == before


@pytest.mark.parametrize("name", ["thesis.docx", "pip-assets.yml", "SYNTHETIC.txt"])
def test_a_folder_that_holds_something_else_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match=f"already holds.*{name}"):
        write_demo(tmp_path)
    with pytest.raises(UsageError, match="is a file"):
        write_demo(tmp_path / name)
    with pytest.raises(UsageError, match="cannot be written"):
        write_demo(tmp_path / name / "demo")
    assert list(contents(tmp_path).values()) == [b"mine"]
