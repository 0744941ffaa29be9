"""Changes, runs and reads a small world."""

from pip_assets import Workspace
from pip_assets_tests.support.command import command


def run(world):
    return Workspace(world.root).run(workers=1)


def warnings_of(world):
    """Runs, and gives the messages by code and country."""
    return {(each.code, each.key): each.message for each in run(world).warnings}


def totals(world, year, column="poor", *options):
    rows = command(world.root, "totals", "--json", "--years", year, *options).json
    return {row["group"]: row[column] for row in rows}


def by_year(world, country, column, *options):
    rows = command(world.root, "lineup", "--json", "--countries", country, *options).json
    return {row["reporting_year"]: row[column] for row in rows}


def edit(world, table, old, new):
    path = world.root / "auxiliary" / f"{table}.csv"
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
