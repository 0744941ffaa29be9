"""How the screens and the report mark projections, nowcasts and modelled figures."""

import pytest

from pip_assets import Workspace
from pip_assets.demo.generate import write_demo
from pip_assets_tests.support.command import command


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    root = write_demo(tmp_path_factory.mktemp("marks"))
    assert command(root, "run", "--workers", 0).status == 0
    return root


def lines(root, *arguments):
    ended = command(root, *arguments)
    assert ended.status == 0, ended
    assert "quote" not in ended.out and "withheld" not in ended.out
    return [" ".join(line.split()) for line in ended.out.splitlines()]


def row(shown, start):
    return next(line for line in shown if line.startswith(start))


def test_totals_lead_with_the_last_actual_year_and_explain_each_mark_once(demo):
    shown = lines(demo, "totals")
    assert shown[0].endswith("in 2019: 30.35% of the world.")
    assert shown[1] == "1.30 million of them are in modelled economies."
    last_cells = [row(shown, f"WLD {year}").split()[-1] for year in (2018, 2024, 2025)]
    assert last_cells == ["98.9%", "projection", "nowcast"]
    for mark in ("projection", "nowcast", "modelled"):
        assert sum(line.startswith(f"{mark}: ") for line in shown) == 1


@pytest.mark.parametrize(("year", "mark"), [(2024, "[projection]"), (2025, "[nowcast]")])
def test_a_headline_that_is_not_actual_is_marked(demo, year, mark):
    assert mark in lines(demo, "totals", "--years", year)[0]
    assert mark in lines(demo, "explain", "STH", "--year", year)[0]


def test_a_modelled_economy_is_marked_and_traced_to_its_cells(demo):
    assert row(lines(demo, "lineup", "--countries", "XAG", "--years", 2025), "XAG 2025n modelled")
    assert row(lines(demo, "explain", "STH"), "XAG").endswith("modelled")
    shown = lines(demo, "explain", "XAG")
    assert shown[0].endswith("[modelled]")
    assert row(shown, "missing_countries XAG 2019, t1_qf").endswith("(missing_countries.csv, row 16, t1_qf)")


def test_coefficients_are_listed_after_an_edit_but_not_after_a_change_of_method(demo, tmp_path):
    shown = lines(demo, "what-if", "--method", "pip-2024")
    assert row(shown, "XAG").endswith("*54.54% no data")
    assert not any("t1_comp1" in line for line in shown)
    table = (demo / "auxiliary" / "missing_countries.csv").read_text()
    (tmp_path / "missing_countries.csv").write_text(table.replace("1.0334", "1.2"))
    assert "missing_countries XAG 2019, t1_comp1: 1.0334 -> 1.2" in lines(
        demo, "what-if", "--auxiliary", tmp_path
    )


def test_a_modelled_economy_can_be_chosen_in_a_what_if(demo):
    shown = lines(demo, "what-if", "--method", "pip-2024", "--countries", "xag")
    assert row(shown, "XAG").endswith("*54.54% no data")
    assert "no output is from XAG" in command(demo, "estimates", "--countries", "XAG").err


def test_the_report_counts_the_modelled_poor(demo, tmp_path):
    page = Workspace(demo).report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "1.3 million are in <i>modelled</i> economies" in page
