"""What the command says of a faulty table."""

import pytest

from pip_assets_tests.auxiliary.sample import append, replace
from pip_assets_tests.support.intake import A, B, C, in_folder

site = pytest.fixture(in_folder)


def deflated(site):
    return list(site.workspace.inventory("pip").query("deflated").survey_id)


@pytest.mark.parametrize(("value", "cause"), [(0, "must be above zero"), (-1.2, "is negative")])
def test_a_cpi_that_is_not_positive_fails_its_survey_by_file_and_row(site, value, cause):
    site.set_cpi(B, value)
    ended = site.command("run", "--json")
    (failure,) = ended.json["stages"]["metadata"]["failures"]
    assert (ended.status, failure["survey_id"], deflated(site)) == (3, B, [A, C])
    assert "cpi.csv, row 3: cpi2017" in failure["condition_msg"] and cause in failure["condition_msg"]


def test_a_duplicate_key_names_both_rows(site):
    site.set_cpi(A, 1.25)
    first = (site.root / "auxiliary/cpi.csv").read_text(encoding="utf-8").splitlines()[1]
    append(site.root / "auxiliary", "cpi", first.replace("1.25", "1.5"))
    ended = site.command("run")
    assert (ended.status, deflated(site)) == (3, [B, C])
    assert "cpi.csv, row 5: XAA, HBS, 2018, national is also in row 2" in ended.out


def test_a_missing_column_stops_the_command_before_any_work(site):
    replace(site.root / "auxiliary", "cpi", "survname", "survey")
    ended = site.command("run")
    assert ended.status == 2 and "cpi.csv, row 1: the header has no column survname" in ended.err
    assert not (site.root / "store").exists()


def test_what_fails_no_survey_is_still_told(site):
    site.set_gdp("XAA", 2018, 0)
    site.add_survey(of_base_year := A.replace("2018", "2017"))
    site.set_cpi(of_base_year, 100)
    ended = site.command("run")
    assert (
        ended.status == 0 and "error: gdp.csv, row 2: " in ended.out and "warning: cpi.csv, row" in ended.out
    )
    assert [found.code for found in site.workspace.plan().warnings] == [
        "cpi_index_of_100",
        "bad_auxiliary_row",
    ]
    assert site.command("validate", "--json").json["warnings"] == []
