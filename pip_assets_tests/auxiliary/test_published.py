"""PIP's real tables, against the figures that PIP published from them."""

import csv
import re
import shutil

import pytest
from python_calamine import CalamineWorkbook

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.model.ids import parse_survey_id
from pip_assets_tests.auxiliary.sample import header_rows, slices
from pip_assets_tests.auxiliary.test_saved_forms import FORMS


def survey_of(row):
    return parse_survey_id(row["survey_id"].replace("_PIP_PC-", "_GMD_"))


def pip_id_of(row):
    return re.sub(r"_D\d_", "_", row["cache_id"])


@pytest.fixture(scope="module")
def published(shared):
    with (shared / "data/published/survey_means.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def surveys(published):
    return list(dict.fromkeys(map(survey_of, published)))


@pytest.fixture(scope="module")
def of_2022(shared, surveys):
    tables = AuxiliaryTables(shared / "data/auxiliary-2022")
    assert tables.findings == []
    return slices(tables, surveys)


@pytest.fixture
def copy(shared, tmp_path):
    for path in (shared / "data/auxiliary-2022").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    return tmp_path


def test_every_published_cpi_ppp_and_population(published, of_2022):
    priced = 0
    for row in published:
        framework, values = of_2022[pip_id_of(row)]
        level = row["reporting_level"]
        assert framework.welfare_type == row["welfare_type"]
        assert (values.cpi_stand_in_year or framework.survey_year) == float(row["survey_year"])
        population = values.pop[f"{row['reporting_year']}_{level}"]
        assert population == pytest.approx(float(row["reporting_pop"]), rel=1e-9), row["cache_id"]
        # A national row that pools an urban and a rural one has no prices of its own.
        if row["cpi"]:
            priced += 1
            at = {name: level if by == "area" else "national" for name, by in framework.data_levels().items()}
            assert values.cpi[f"2017_{at['cpi']}"] == pytest.approx(float(row["cpi"]), rel=1e-9)
            assert values.ppp[f"ppp_2017_01_02_{at['ppp']}"] == pytest.approx(float(row["ppp"]), rel=1e-9)
    assert (len(published), priced) == (2194, 2138)


def test_every_published_grouped_mean(published, of_2022):
    grouped = [row for row in published if row["cpi"] and survey_of(row).is_grouped]
    assert len(grouped) == 189
    for row in grouped:
        monthly = of_2022[pip_id_of(row)][1].gdm[row["reporting_level"]]
        assert monthly * 12 / 365 == pytest.approx(float(row["survey_mean_lcu"]), rel=1e-9)


def test_one_survey_needs_a_cpi_stand_in(of_2022):
    stand_ins = [pip_id for pip_id, (_, values) in of_2022.items() if values.cpi_stand_in_year]
    assert [pip_id[:12] for pip_id in stand_ins] == ["NGA_1996_NCS"]


def test_new_vintage_labels_change_nothing(copy, surveys, of_2022):
    for path in (copy / "cpi.csv", copy / "pfw.csv"):
        relabelled, count = re.subn(rb"CPI_v07_M", b"CPI_v99_M", path.read_bytes())
        assert count > 2000
        path.write_bytes(relabelled)
    assert slices(AuxiliaryTables(copy), surveys) == of_2022


def test_the_2023_revision(shared, copy, surveys):
    revision = shared / "data/auxiliary-2023"
    what_if = slices(AuxiliaryTables(copy, revision), surveys)
    for path in revision.iterdir():
        shutil.copyfile(path, copy / path.name)
    tables = AuxiliaryTables(copy)
    assert tables.findings == []
    assert slices(tables, surveys) == what_if
    with (revision / "cpi.csv").open(encoding="utf-8", newline="") as file:
        cpi = {
            (row["code"], row["survname"], float(row["ref_year"]), row["cpi_data_level"]): row["cpi2017"]
            for row in csv.DictReader(file)
        }
    assert len(what_if) > 2000
    for pip_id, (framework, values) in what_if.items():
        country, _, acronym, *_ = pip_id.split("_")
        level, code = ("urban", "1") if framework.cpi_data_level == "area" else ("national", "2")
        assert values.cpi[f"2017_{level}"] == float(cpi[country, acronym, framework.survey_year, code])


@pytest.mark.parametrize(
    "form",
    [
        "decimal commas",
        "thousands points",
        "thousands commas",
        "utf-16 tabs",
        "windows-1252",
        "rows reversed",
    ],
)
def test_the_real_tables_saved_again(copy, surveys, of_2022, form):
    for path in list(copy.iterdir()):
        if path.suffix == ".xlsx":
            with CalamineWorkbook.from_path(path) as workbook:
                cells = workbook.get_sheet_by_index(0).to_python()
            rows = [[str(cell).removesuffix(".0") for cell in row] for row in cells]
        else:
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.reader(file))
        path.unlink()
        FORMS[form](path.with_suffix(".csv"), rows, header_rows(path.stem))
    tables = AuxiliaryTables(copy)
    assert slices(tables, surveys) == of_2022
    assert tables.findings == []
