"""Stata files of many surveys, from the store and from a release."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from pip_assets import Workspace
from pip_assets.inventories.fields import ESTIMATES
from pip_assets.release.contents.fields import standard_column
from pip_assets.stages.recode_spec import FLAGS, GROUPS, LABELS
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import OwnSurvey, households
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

NAME = "20220909_2017_TEST"
SURVEYS = [f"XA{letter}_{2010 + n}_HBS_V01_M_V01_A_GMD_GPWG" for n, letter in enumerate("ABCDEFGHIJ")]
GROUPED = "XAK_2012_HIES_V01_M_V01_A_GMD_GROUP"
APPEND_IN_R = """
files <- list.files(commandArgs(TRUE), "GPWG[.]dta$", full.names = TRUE)
options(warn = 2)  # Such as for value labels that conflict.
all <- do.call(vctrs::vec_rbind, lapply(files, haven::read_dta))
counts <- table(
  area = haven::as_factor(all$area), sex = haven::as_factor(all$male),
  urban = as.numeric(all$area), male = as.numeric(all$male)
)
write.csv(subset(as.data.frame(counts), Freq > 0), row.names = FALSE)
"""


def varied(n, survey_id):
    """Some surveys have one area or one sex only, and some hold their ids and regions as numbers."""
    table, person = survey_table(survey_id, rows=40 + 4 * n), np.arange(40 + 4 * n)
    table["urban"] = np.int8(n) if n < 2 else (person // 4 % (n + 1) > 0).astype("int8")
    table["male"] = np.int8(n - 2) if n in (2, 3) else (person % (n + 2) > 0).astype("int8")
    table["lstatus"], table["school"] = 1 + (person + n) % 3, person % 2
    table["educ_own"] = "Primary" if n % 2 else 7
    return table if n % 2 else table.assign(hhid=person // 4 + 10**12, subnatid1=person % 3)


@pytest.fixture(scope="module")
def ten(tmp_path_factory):
    builder = WorkspaceBuilder(tmp_path_factory.mktemp("ten"))
    builder.set_config("workers", 0)
    for n, survey_id in enumerate(SURVEYS):
        builder.add_survey(survey_id, varied(n, survey_id))
    builder.add_survey(GROUPED)
    assert Workspace(builder.root).run().outcome == "success"
    Workspace(builder.root).freeze_release(stata=True)
    for folder, options in (("of_store", ["--all"]), ("of_release", ["--release", NAME])):
        assert (
            command(
                builder.root, "export", *options, "--format", "dta", "--out", builder.root / folder
            ).status
            == 0
        )
    return builder


@pytest.fixture(params=["of_store", "of_release", f"releases/{NAME}/microdata/_stata"])
def folder(ten, request):
    return ten.root / request.param


@pytest.mark.skipif(not shutil.which("Rscript"), reason="It needs R with haven.")
def test_ten_surveys_appended_in_r_tabulate_area_and_male(ten, folder):
    done = subprocess.run(["Rscript", "-e", APPEND_IN_R, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    counts = pd.read_csv(io.StringIO(done.stdout)).set_index(["area", "sex", "urban", "male"]).Freq
    delivered = pd.concat(ten.surveys[survey_id] for survey_id in SURVEYS).value_counts(["urban", "male"])
    assert counts.to_dict() == {
        (("rural", "urban")[urban], ("female", "male")[male], urban, male): count
        for (urban, male), count in delivered.items()
    }


def test_codes_are_those_delivered_and_each_variable_has_one_type_and_its_label(ten, folder):
    kinds = set()
    for survey_id in SURVEYS:
        (pip_id,) = ten.pip_ids(survey_id)
        table, meta = pyreadstat.read_dta(str(folder / f"{pip_id}.dta"))
        raw = ten.surveys[survey_id].sort_values("welfare")
        for ours, theirs in (("area", "urban"), ("gender", "male"), ("lstatus",) * 2, ("school",) * 2):
            assert list(table[ours]) == list(raw[theirs])
        assert list(table.unemployed) == list(raw.lstatus == 2)
        assert list(table.age_group) == list(1 + np.searchsorted([15, 25, 65], raw.age, "right"))
        assert list(table.hhid) == list(raw.hhid.astype(str))
        assert {*zip(table.pip_id, table.reporting_year, strict=True)} == {(pip_id, int(pip_id[4:8]))}
        assert np.average(table.welfare_ppp, weights=table.weight) == pytest.approx(
            ten.expected_mean_ppp(pip_id)
        )
        assert meta.variable_value_labels["school"] == {0: "no", 1: "yes"}
        assert all(meta.column_labels)
        assert meta.column_names_to_labels["welfare_ppp"] == "Welfare (2017 PPP dollars per person per day)"
        assert meta.column_names_to_labels["age"] == "Age (years)"
        kinds |= {(name, kind == "string") for name, kind in meta.readstat_variable_types.items()}
    assert len(kinds) == len(dict(kinds))
    groups, meta = pyreadstat.read_dta(str(folder / "XAK_2012_HIES_CON_GROUP.dta"))
    assert groups.area.isna().all() and meta.variable_value_labels["area"] == {0: "rural", 1: "urban"}


def test_no_label_is_cut_short_and_variants_can_be_told_apart():
    names = [*LABELS, *GROUPS, *FLAGS, "weight", "welfare", "hsize", "welfare_ppp_2017_01_02"]
    labels = {column.label or column.description for column in map(standard_column, names)}
    assert len(labels) == len(names) and max(map(len, labels)) <= 80


def test_outputs_are_chosen_by_name_country_and_year(ten, tmp_path):
    def exported(*words):
        return [
            path[-25:][:8]
            for path in command(ten.root, "export", *words, "--out", tmp_path, "--json").json["files"]
        ]

    assert exported(SURVEYS[1], "xaa_2010_hbs_con_gpwg", "--format", "csv") == ["XAA_2010", "XAB_2011"]
    assert exported("--countries", "XAC,XAJ", "--years", "2012-2015", "--format", "dta") == ["XAC_2012"]
    assert exported(SURVEYS[3], "--release", NAME, "--format", "csv") == ["XAD_2013"]
    for words in ([], ["--years", "1990"], ["--all", "--out", tmp_path / "all.dta"]):
        assert command(ten.root, "export", *words).status == 2
    done = []
    Workspace(ten.root).export_many(years=2012, out=tmp_path, progress=lambda *count: done.append(count))
    assert done == [(1, 2), (2, 2)]


def test_a_release_gives_its_own_files_without_the_store_and_a_failed_survey_is_named(root, tmp_path):
    (survey,) = (root / "surveys").glob("XAB*")
    survey.write_bytes(b"")
    Workspace(root).run()
    assert Workspace(root).export_many(out=tmp_path / "store").left_out == [survey.stem]
    shutil.rmtree(root / "store")
    assert len(Workspace(root).export_many(release="latest", format="dta", out=tmp_path / "old").files) == 3


def test_a_datasets_shared_codes_are_the_dictionarys(tmp_path):
    builder, own = WorkspaceBuilder(tmp_path), OwnSurvey(tmp_path)
    builder.add_survey(SURVEYS[0], rows=40)
    builder.set_pop("XTU", 2024, 25_000)
    builder.set_ppp("XTU", 1.0)
    (tmp_path / "registry").mkdir()
    (tmp_path / "registry/dictionary.csv").write_text("name,type,codes\ntenure,code,3=Rents; 7=Owns\n")
    own.deliver([row | {"home": 7 if n else 3} for n, row in enumerate(households())])
    framework = {"welfare_type": "income", "survey_year": 2024}
    own.describe(
        columns={"age": "age", "tenure": "home"}, framework=framework, cpi={2017: 1}, in_release=True
    )
    assert own.workspace.run().outcome == "success"
    own.workspace.freeze_release()
    for release in (None, "20260401"):
        path = own.workspace.export("XTU_2024_BUDGET_INC_ALL", out=tmp_path / "own.dta", release=release)
        table, meta = pyreadstat.read_dta(str(path))
        assert table.tenure.value_counts().to_dict() == {7: 119, 3: 1}
        assert meta.variable_value_labels["tenure"] == {3: "Rents", 7: "Owns"}


def test_estimates_are_a_labelled_stata_file_in_a_release_and_on_request(ten, tmp_path):
    public = ten.root / "releases" / NAME / "public"
    assert command(ten.root, "estimates", "--out", tmp_path / "mine.dta").status == 0
    for path in (public / "estimates.dta", tmp_path / "mine.dta"):
        table, meta = pyreadstat.read_dta(str(path))
        assert list(table.mean_ppp) == list(pd.read_parquet(public / "estimates.parquet").mean_ppp)
        assert set(table.preferred) == {1}
        assert meta.column_names_to_labels["mean_ppp"] == "Mean welfare, in PPP dollars per person per day"
        for field in ESTIMATES:  # None is cut short.
            assert f"{meta.column_names_to_labels[field.name]}." in field.description


def test_the_description_of_weight_says_what_it_holds(root):
    folder = root / "releases" / NAME
    description = pd.read_parquet(folder / "public/fields.parquet").set_index("field").description["weight"]
    assert "With pop_fact, each area's weights add up to its population" in description
    values = pd.read_parquet(folder / "public/auxiliary_values.parquet").query("measure == 'pop'")
    rescaled = pd.read_parquet(folder / "microdata").dropna(subset="pop_fact")
    sums = rescaled.groupby(["pip_id", "area"]).weight.sum()
    assert len(sums) == 2
    assert list(sums) == pytest.approx(list(values.set_index(["pip_id", "level"]).value[sums.index]))
