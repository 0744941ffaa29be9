"""One cell, key, row or file of a released workspace is broken at random. No wrong total may be green."""

import csv
import random
import shutil

import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import YEARS, WorldBuilder, survey_id

# Region and people. XAC and XAE have no survey, and XAE and XAF are each under 1% of the world.
ECONOMIES = {
    "XAA": ("NTH", 1_000_000),
    "XAB": ("NTH", 3_000_000),
    "XAC": ("NTH", 1_000_000),
    "XAD": ("STH", 2_000_000),
    "XAE": ("STH", 10_000),
    "XAF": ("STH", 15_000),
}
GROUPED = "XAF_2012_HIES_V01_M_V01_A_GMD_GROUP"
WITHHELD = survey_id("XAB", 2012)
# The surveys behind each country's figures, by year.
SURVEYS = {"XAA": {2010, 2016}, "XAB": {2014}, "XAD": {2011, 2015}, "XAF": {2012}}
TABLES = ("pfw", "cpi", "ppp", "pop", "spop", "gdp", "pce", "gdm", "country_list", "income_groups")
SPOP = "country,year,data_level,pop\nXAC,2016,national,1000000\n"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    world = WorldBuilder(tmp_path_factory.mktemp("world"), "pip-2024")
    world.add_survey(GROUPED)
    world.add_even_survey("XAA", 2010, 4)
    world.add_even_survey("XAA", 2016, 8)
    world.add_even_survey("XAB", 2012, 9)
    world.add_even_survey("XAB", 2014, 10)
    world.add_even_survey("XAD", 2011, 20)
    world.add_survey(survey_id("XAD", 2015), rows=100, urban_rural=True)
    world.tables.pop.clear()
    world.tables.gdp.clear()
    world.tables.pce = {(code, y, "national"): 600 * 1.01 ** (y - 2010) for code in SURVEYS for y in YEARS}
    for level, share in (("urban", 0.4), ("rural", 0.6)):
        for year in YEARS:
            world.tables.pop["XAD", year, level] = ECONOMIES["XAD"][1] * share
            world.tables.gdp["XAD", year, level] = 1000 * 1.03 ** (year - 2010)
    for code, (region, people) in ECONOMIES.items():
        world.add_economy(code, region, people, growth=0.03)
    world.set_pce("XAA", 2010, 600)
    (world.root / "auxiliary" / "spop.csv").write_text(SPOP, encoding="utf-8")
    world.set_config("workers", 0)
    # A small country's loss moves no rate by much, so the limits on moves must not be what stops it.
    world.set_config("releases", {"max_world_move": 100, "max_region_move": 100})
    workspace = Workspace(world.root)
    workspace.run()
    workspace.decide(WITHHELD, "withhold", reason="Under review", author="ana")
    assert workspace.run().outcome == "success"
    workspace.freeze_release()
    workspace.promote_release()
    world.set_config("release", "20230101")
    return world.root


def break_something(root, rng):
    """Says what it did."""
    target = rng.choice([*TABLES, "pop", "gdp", "country_list", "survey", "decisions"])
    if target == "survey":
        return break_file(rng.choice(sorted((root / "surveys").iterdir())), rng)
    path = root / ("decisions.csv" if target == "decisions" else f"auxiliary/{target}.csv")
    kind = rng.choice(["key", "key", "cell", "cell", "row", "file"])
    if kind == "file":
        return break_file(path, rng)
    rows = list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))
    at = rng.randrange(len(rows))
    row = rows[at]
    if kind == "row":
        how = rng.choice(["removed", "repeated", "shortened", "shifted"])
        rows[at : at + 1] = {"removed": [], "repeated": [row, row], "shortened": [row[:-1]]}.get(
            how, [["", *row]]
        )
    else:
        filled = [place for place, cell in enumerate(row) if cell]
        place = rng.choice([place for place in filled if kind == "cell" or is_key(row[place])] or filled)
        cell = row[place]
        # Only keys are transposed, as no rule can tell a wrong but likely number from a revision.
        typos = [f"{cell}*", "", f"{cell[:-1]}Z", f"-{cell}", "n/a", "0", f"{cell[:-2]}{cell[:-3:-1]}"]
        row[place] = rng.choice(typos if is_key(cell) else typos[:-1])
        how = f"{cell!r} became {row[place]!r}"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return f"{path.name}, row {at + 1}: {how}"


def is_key(cell):
    words = ("NTH", "STH", "HBS", "HIES", "national", "urban", "rural", *map(str, YEARS))
    return cell.startswith(("XA", "SP.")) or cell in words


def break_file(path, rng):
    whole, how = path.read_bytes(), rng.choice(["removed", "empty", "cut off", "not a table", "renamed"])
    if how == "removed":
        path.unlink()
    elif how == "renamed":
        path.rename(path.with_name(f"{path.name[0]}Z{path.name[2:]}"))
    else:
        path.write_bytes({"empty": b"", "cut off": whole[: rng.randrange(len(whole))]}.get(how, b"<html>"))
    return f"{path.name}: {how}"


def figures(shown):
    return [(row["group"], row["reporting_year"], row["poor"]) for row in shown.json]


def check(released, tmp_path, seed):
    root = shutil.copytree(released, tmp_path / "broken")
    broken = break_something(root, random.Random(seed))
    if command(root, "run").status != 0 or command(root, "release", "check").status != 0:
        return
    shown = command(root, "totals", "--json")
    fresh = shutil.copytree(
        root, tmp_path / "fresh", ignore=shutil.ignore_patterns("store", "releases", ".*")
    )
    assert command(fresh, "run").status == 0, broken
    assert shown.json == command(fresh, "totals", "--json").json, broken

    if not broken.startswith("decisions"):  # Deleting its row is how a decision is taken back.
        assert figures(shown) == figures(command(released, "totals", "--json")), broken

    told = [each.message for each in Workspace(root).check_release().findings]
    given = {(row["group"], row["reporting_year"]): row for row in shown.json if row["poor"] is not None}
    for (group, year), row in given.items():
        members = {code: n for code, (region, n) in ECONOMIES.items() if group in (region, "WLD")}
        named = [n for code, n in members.items() if any(code in m and str(year) in m for m in told)]
        lacking = sum(members.values()) - row["population"]
        assert lacking == 0 or lacking in named, f"{broken}: {group} lacks {lacking} people in {year}"
        assert lacking <= 0.01 * sum(members.values()), broken
    assert {year for group, year in given if group == "WLD"} == set(YEARS), broken

    rows = [row for row in command(root, "lineup", "--json").json if row["in_totals"]]
    for code, years in SURVEYS.items():
        own = [row for row in rows if row["country_code"] == code]
        people = [sum(row["population"] for row in own if row["reporting_year"] == year) for year in YEARS]
        assert people == [ECONOMIES[code][1]] * len(YEARS), f"{broken}: {code} lost its own figure"
        used = {int(each["pip_id"][4:8]) for row in own for each in row["surveys"]}
        assert used >= years, f"{broken}: {code} lost a survey"


@pytest.mark.parametrize("seed", range(4, 8))
def test_a_few_breaks(released, tmp_path, seed):
    check(released, tmp_path, seed)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(8, 150))
def test_many_breaks(released, tmp_path, seed):
    check(released, tmp_path, seed)
