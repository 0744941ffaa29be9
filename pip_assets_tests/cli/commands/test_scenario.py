"""Scenarios of a small world. At $2, XAB is 20% poor and XAD 10%; XAE is modelled, and XAC has neither."""

import math
import shutil

import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.chromium import chromium_page
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import YEARS, WorldBuilder

FIGURES = ("population", "poor", "headcount", "poverty_gap", "poverty_severity", "watts", "mean_ppp")
CAUSES = ("growth", "inequality", "population")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    world = WorldBuilder(tmp_path_factory.mktemp("ahead"), "pip-2025")
    for code, region, people in (("XAB", "NTH", 3), ("XAC", "NTH", 1), ("XAD", "STH", 2), ("XAE", "STH", 1)):
        world.add_economy(code, region, people * 1_000_000)
    world.add_even_survey("XAB", 2016, 10, rows=1000)
    world.add_even_survey("XAD", 2015, 20, rows=1000)
    world.write_models({("XAE", year): (math.log(4), 0.5) for year in YEARS})
    assert Workspace(world.root).run(workers=1).outcome == "success"
    return world


def ahead(world, *options, growth="10%"):
    return command(world.root, "scenario", "--to", 2020, "--growth", growth, *options)


def rates(found, year=2020):
    rows = (row for row in found["lineup"] + found["totals"] if row["reporting_year"] == year)
    return {row.get("group") or row["country_code"]: row["headcount"] for row in rows}


def assert_repeats(world, *options):
    found = ahead(world, "--json", *options, growth="0%").json
    for name in ("lineup", "totals"):
        base = command(world.root, name, "--years", 2016, "--json", *options).json
        assert [row for row in found[name] if row["reporting_year"] == 2016] == base
        last = [row for row in found[name] if row["reporting_year"] == 2020]
        assert [[row[n] for n in FIGURES] for row in last] == [[row[n] for n in FIGURES] for row in base]
    assert not any(row[cause] for row in found["decomposition"] for cause in CAUSES)


@pytest.mark.parametrize("options", [(), ("--line", 3.33, "--line", 2)])
def test_without_change_it_repeats_the_base_year(built, options):
    assert_repeats(built, *options)


def test_known_distributions_give_their_answers_and_nothing_is_stored(built):
    before = {path: path.stat().st_mtime_ns for path in (built.root / "store").rglob("*")}

    found = ahead(built, "--json").json

    line = 2 / 1.07**4
    xab, xad, xae = line / 10, line / 20, 1 / (1 + (4 / line) ** 2)
    south = (2 * xad + xae) / 3
    expected = {
        "XAB": xab,
        "XAD": xad,
        "XAE": xae,
        "NTH": xab,
        "STH": south,
        "WLD": (4 * xab + 3 * south) / 7,
    }
    assert rates(found) == pytest.approx(expected, abs=6e-4)
    later = [row for row in found["lineup"] + found["totals"] if row["reporting_year"] > 2016]
    assert {row["estimate_type"] for row in later} == {"projection"}
    assert {row["estimation_type"] for row in later if row.get("country_code") == "XAE"} == {"modelled"}
    assert (found["assumptions"]["modelled"], found["assumptions"]["at_regional_rate"]) == (["XAE"], ["XAC"])
    assert before == {path: path.stat().st_mtime_ns for path in (built.root / "store").rglob("*")}


def test_files_and_a_falling_gini_are_split_among_the_causes(built, tmp_path):
    (growth := tmp_path / "g.csv").write_text(
        "country_code,2017,2018,2019,2020\nXAB,50,0,-10,0\nXAD,1,1,1,1\nXAE,1,1,1,1\n"
    )
    (people := tmp_path / "p.csv").write_text("country_code,2017,2018,2019,2020\nXAB,3e6,3e6,4e6,6e6\n")

    ended = ahead(built, "--gini-change", "-5%", "--population", people, "--json", growth=growth)

    def poor(grows, evens, people):
        kept = 0.95**4 if evens else 1
        return people * (2 / (1.35 * 0.93 if grows else 1) - (1 - kept) * 5.003) / kept / 10

    rate_change = sum(poor(g, e, 1) * w for g, e, w in ((0, 0, 2), (1, 0, 1), (0, 1, 1), (1, 1, 2))) / 6
    (xab,) = (row for row in ended.json["decomposition"] if row["code"] == "XAB")
    assert (xab["new"], xab["population"]) == pytest.approx((poor(1, 1, 6e6), 3e6 * rate_change), abs=4000)
    assert all(sum(row[c] for c in CAUSES) == row["new"] - row["old"] for row in ended.json["decomposition"])
    assert ended.json["decomposition"][0]["new"] == ended.json["totals"][-1]["poor"]
    assert ended.json["totals"][-1]["population"] == 10e6
    assert "p.csv lacks XAC, XAD, XAE" in ended.err
    people.write_text("country_code,2017,2018,2019,2020\nXAB,3000,3000,4000,6000\n")
    assert "not thousands or millions" in ahead(built, "--population", people).err


def test_the_workspace_s_later_populations_are_used_and_then_held(built, tmp_path):
    world = built.copy(tmp_path / "world")
    world.tables.pop["XAB", 2017, "national"] = 3_500_000
    world.add_economy("XAB", "NTH", 3_000_000)

    found = ahead(world, "--json").json

    assert [row["population"] for row in found["totals"] if row["group"] == "WLD"] == [7e6, *[7.5e6] * 4]
    assert "held constant: 3 economies at 2016, 1 economy at 2017" in ahead(world).out
    assert ahead(world, "--population", "constant", "--json").json["totals"][-1]["population"] == 7e6


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--growth", "0.02"), "could mean 0.02% or 2%"),
        (("--growth", "2"), "could mean 2% or 200%"),
        (("--growth", "25%"), "over the limit of 20%"),
        (("--growth", "lost.csv"), "There is no file lost.csv"),
        (("--gini-change", "-0.01"), "could mean -0.01% or -1%"),
        (("--gini-change", "10%", "--to", 2030), "more than double"),
        (("--to", 2101), "up to 2100"),
        (("--to", 2016), "after the base year, 2016"),
        (("--from", 2018), "no total in 2018. It has 2010-2016"),
        (("--out", "ahead.pdf"), "or .html"),
        (("XAB",), "put --countries before"),
    ],
)
def test_a_doubtful_request_is_refused(built, options, said):
    ended = ahead(built, *options)
    assert (ended.status, said in ended.err) == (2, True), ended.err


def test_the_screen_the_table_and_python_agree(built, tmp_path):
    with pytest.warns(UserWarning, match="region's rate: XAC"):
        tables = Workspace(built.root).scenario(to_year=2020, growth="10%", countries=["XAE"])
    ahead(built, "--countries", "XAE", "--out", tmp_path / "ahead.csv")

    assert pd.read_csv(tmp_path / "ahead.csv").poor.tolist() == tables.lineup.poor.tolist()
    assert "XAE *" in ahead(built, "--countries").out
    assert f"{tables.totals.poor.iloc[-1] / 1e6:.2f} million people would" in ahead(built).out
    long = ahead(built, "--to", 2100, *(f"--line={line}" for line in range(1, 70)))
    assert len((long.out + long.err).splitlines()) <= 60


def test_a_release_s_public_part_will_do(built, tmp_path):
    world = built.copy(tmp_path / "world")
    exact = rates(ahead(world, "--gini-change", "-1%", "--json").json)
    frozen = command(world.root, "release", "freeze")
    assert frozen.status == 0, frozen.out + frozen.err
    (folder,) = (world.root / "releases").glob("2*")
    shutil.rmtree(folder / "microdata")
    shutil.rmtree(world.root / "auxiliary")

    found = ahead(world, "--gini-change", "-1%", "--release", folder.name, "--json").json

    assert rates(found) == pytest.approx(exact, abs=2e-3)
    assert found["assumptions"]["from_public_bins"]
    assert_repeats(world, "--release", folder.name)


def test_the_page_has_no_amount_of_welfare_and_keeps_text_as_text(built, tmp_path):
    (growth := tmp_path / "a&lt;b.csv").write_text("country_code,2017\nXAB,1\nXAD,1\nXAE,1\n")

    assert ahead(built, "--to", 2017, "--out", tmp_path / "a.html", growth=growth).status == 0

    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "a&amp;lt;b.csv" in page
    assert str(tmp_path) not in page
    assert {word.rstrip(",.") for word in page.split() if word.startswith("$")} == {"$2.00", "$0.25"}


@pytest.mark.services
def test_the_page_fits_a_phone(built, tmp_path):
    ahead(built, "--out", tmp_path / "a.html")
    with chromium_page(width=375) as page:
        page.goto((tmp_path / "a.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert page.locator("rect.assumed").count() == 2 * 4
