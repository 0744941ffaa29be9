"""PIP's real tables of 2022 and its real revision of 2023, under the surveys that it published."""

import csv
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict

import pytest

from pip_assets.model.errors import NotBuiltError
from pip_assets.runs.plan import plan
from pip_assets.runs.run import run
from pip_assets.steps import open_project
from pip_assets.surveys.outputs import deflated_output
from pip_assets.surveys.request import Request
from pip_assets.surveys.verify import verify
from pip_assets_tests.support.pipeline import (
    build_afresh,
    built,
    ended,
    keys,
    offered,
    project_of,
    reasons,
)

FRAMEWORK = re.compile(r"survey_coverage|datatype|use_imputed|re[pf]_year|inpovcal|oth_welfare1_.*|.*_domain")


def values_by_key(folder, table, key, columns):
    values = defaultdict(set)
    with (folder / f"{table}.csv").open(encoding="utf-8-sig", errors="replace", newline="") as file:
        for row in csv.DictReader(file):
            level = row.get("cpi_data_level") or row.get("CoverageType")
            for name in filter(columns.fullmatch, row):
                if cell := row[name].strip():
                    values[key(row)].add(
                        (level, name, float(cell) if re.fullmatch(r"[\d.]+", cell) else cell)
                    )
    return values


def rows_by_survey(root):
    """Straight from the CSV files: the cells of PFW, CPI and PPP that belong to each survey."""
    folder = root / "auxiliary"
    pfw = values_by_key(
        folder, "pfw", lambda r: (r["code"], r["surveyid_year"], r["survname"].upper()), FRAMEWORK
    )
    cpi = values_by_key(
        folder,
        "cpi",
        lambda r: (r["code"], r["survname"].upper(), int(float(r["ref_year"] or r["year"]))),
        re.compile(r"cpi\d{4}|ref_year"),
    )
    ppp = values_by_key(folder, "ppp", lambda r: r["code"], re.compile(r"ppp_\d{4}_v\d+_v\d+"))
    rows = {}
    for path in (root / "surveys").iterdir():
        country, year, acronym, *_ = path.stem.upper().split("_")
        framework = pfw[country, year, acronym]
        years = [int(value) for _, name, value in framework if name == "ref_year"]
        rows[path.stem] = framework, [cpi[country, acronym, year] for year in years], ppp[country]
    return rows


def run_in(root):
    return run(open_project(root), Request(workers=0))


@pytest.fixture(
    scope="module", params=["AUS,KIR,NGA,SOM,SYC,TLS", pytest.param("", marks=pytest.mark.thorough)]
)
def of_2022(request, shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus") / "workspace"
    countries = ["--countries", request.param] if request.param else []
    subprocess.run([sys.executable, shared / "tools/make_corpus.py", root, *countries], check=True)
    result = run_in(root)
    print("2022:", Counter(failure.error_type for failure in result.failures), len(built(result)), "built")
    return root, ended(result, "failed")


def revise(shared, of_2022, folder, tables):
    root = shutil.copytree(of_2022[0], folder / "workspace")
    for table in tables:
        (path := root / f"auxiliary/{table}.csv").unlink()
        shutil.copyfile(shared / f"data/auxiliary-2023/{table}.csv", path)
    return root


@pytest.mark.timeout(0)
def test_only_affected_surveys_rebuild_and_the_outputs_equal_a_fresh_builds(shared, of_2022, tmp_path):
    root = revise(shared, of_2022, tmp_path, ["cpi", "pfw", "ppp"])
    before, after = rows_by_survey(of_2022[0]), rows_by_survey(root)
    affected = {survey_id for survey_id in before if before[survey_id] != after[survey_id]}
    planned = plan(open_project(root), Request())

    result = run_in(root)

    rebuilt = {node.survey_id for node in result.nodes if node.end == "succeeded"}
    assert set() < rebuilt <= affected < before.keys()
    assert keys(planned.nodes) == ended(result, "succeeded", "failed")
    fresh_result, fresh = build_afresh(root)
    store = open_project(root).store
    assert (offered(store), result.failures) == (fresh, fresh_result.failures)
    assert verify(project_of(store)).passed
    assert built(run_in(root)) == set()
    print(f"{len(before)} surveys, {len(affected)} affected, {len(rebuilt)} rebuilt, {len(fresh)} outputs")
    print(Counter((n.stage, n.end, n.code) for n in result.nodes if n.end != "cached"), result.failures)


@pytest.mark.timeout(0)
def test_a_survey_that_has_lost_its_cpi_fails_by_name_and_is_no_longer_offered(shared, of_2022, tmp_path):
    """The revision renames some surveys, so its CPI table alone leaves them without a row."""
    root = revise(shared, of_2022, tmp_path, ["cpi"])
    before, after = rows_by_survey(of_2022[0]), rows_by_survey(root)
    lost = {survey_id for survey_id in before if any(before[survey_id][1]) and not any(after[survey_id][1])}

    failed = [n for n in run_in(root).nodes if n.end == "failed" and keys([n]) - of_2022[1]]

    assert set() < lost == {node.survey_id for node in failed}
    state = open_project(root).store.read()
    for node in failed:
        assert node.message.startswith(f"{node.survey_id}: cpi.csv has no ")
        with pytest.raises(NotBuiltError, match=node.survey_id):
            deflated_output(state, node.entity_id)
    print(f"{len(lost)} lost their CPI")


@pytest.mark.thorough
@pytest.mark.parametrize("of_2022", ["COL"], indirect=True)
def test_one_edited_cpi_row_of_the_real_table_prices_one_survey_again(of_2022, tmp_path):
    root = shutil.copytree(of_2022[0], tmp_path / "workspace")
    with (path := root / "auxiliary/cpi.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["cpi_id"] = "CPI_v99_M_v01_A"
        if (row["code"], row["year"]) == ("COL", "2018"):
            row["cpi2017"] = "1.1429"
    path.unlink()
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in reversed(rows))])

    result = run_in(root)

    assert reasons(result.nodes) == {
        "metadata:COL_2018_GEIH_INC_GPWG": {"aux_cpi_changed"},
        "deflate:COL_2018_GEIH_INC_GPWG": {"aux_cpi_changed"},
        "estimates:COL_2018_GEIH_INC_GPWG": {"upstream_output_changed"},
    }
    assert run_in(root).outcome == "no_work"
