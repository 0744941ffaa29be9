import pytest

from pip_assets.config.poverty_lines import lines_in, paired_lines
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import small_world


@pytest.mark.parametrize(
    ("stated", "year", "lines"),
    [
        ((2.15, 3.65, 6.85), 2021, (3.00, 4.20, 8.30)),
        ((6.85, 2.15), 2011, (5.50, 1.90)),
        ((3.00, 4.20, 8.30), 2017, (2.15, 3.65, 6.85)),
        ((4.20,), 2017, (4.20,)),
        ((2.15, 3.00), 2017, (2.15, 3.00)),
        ({2021: (2.15, 10)}, 2021, (2.15, 10)),
        ((2.15, 10), 2017, (2.15, 10)),
        ({2017: (10,), 2021: (12,)}, 2021, (12,)),
    ],
)
def test_lines_are_in_the_ppp_years_dollars(stated, year, lines):
    assert lines_in(stated, year, year) == lines


def test_a_standard_line_is_compared_with_its_like_wherever_it_stands():
    assert paired_lines((2.15, 10, 6.85), 2017, (8.30, 3.00, 12, 20), 2021) == (
        (6.85, 2.15, 10),
        (8.30, 3.00, 12),
    )


@pytest.fixture
def world(tmp_path):
    builder = small_world(tmp_path)
    for name in builder.surveys:
        builder.set_cpi(name, 1.0, base_year=2021)
        builder.set_ppp(name[:3], 1.0, version="ppp_2021_v1_v1")
    builder.set_config("workers", 0)
    return builder


def lines_of(root, table):
    return sorted({(row["ppp_year"], row["poverty_line"]) for row in command(root, table, "--json").json})


def test_a_new_workspaces_lines_follow_its_ppp_year(world):
    settings = world.root / "pip-assets.yml"
    settings.unlink()
    assert command(None, "init", world.root).status == 0
    settings.write_text(settings.read_text().replace("ppp_year: 2017", "ppp_year: 2021"))
    assert command(world.root, "run", "--workers", 0).status == 0
    assert (
        lines_of(world.root, "totals") == lines_of(world.root, "lineup") == [(2021, z) for z in (3, 4.2, 8.3)]
    )
    # XAB's dollars are spread evenly up to 10.
    rows = command(world.root, "estimates", "--countries", "XAB", "--json").json
    assert [row["headcount"] for row in rows] == pytest.approx([0.30, 0.42, 0.83])


def test_a_teams_own_lines_are_not_read_in_another_years_dollars(world):
    command(world.root, "run")
    world.set_config("ppp_year", 2021)
    for words in (["run"], ["plan"], ["estimates"], ["what-if", "--method", "pip-2024"]):
        refused = command(world.root, *words)
        assert (refused.status, "{2017: [2], 2021: [...]}" in refused.err) == (2, True)
    world.set_config("estimates.lines", {2017: [2.0], 2021: 2.5})
    assert command(world.root, "run").status == 0
    assert lines_of(world.root, "totals") == [(2021, 2.5)]
    earlier = command(world.root, "estimates", "--ppp-year", 2017, "--json").json
    assert {row["poverty_line"] for row in earlier} == {2.0}


@pytest.mark.parametrize(
    ("ppp_year", "lines", "cause"),
    [
        (2017, list(range(1, 102)), "estimates.lines has 101 lines"),
        (2017, {2017: [2, -1]}, "estimates.lines.2017.1 should be greater than 0"),
        (2021, {2017: [2]}, "no lines for 2021"),
        (2021, [2.15, 3.65, 6.85, 10], "in 2017 PPP dollars, and ppp_year is 2021"),
        (2021, [2.15, 10], "{2017: [2.15, 10], 2021: [...]}"),
        (2017, [3], "{2021: [3], 2017: [...]}"),
        (2017, [1.9, 2.15, 3.2, 3.65, 5.5, 6.85], "{2011: [1.9, 3.2, 5.5], 2017: [2.15, 3.65, 6.85]}"),
        (1993, [], "No international poverty line"),
    ],
)
def test_lines_that_cannot_be_used_stop_a_run_before_any_work(world, ppp_year, lines, cause):
    world.set_config("ppp_year", ppp_year)
    world.set_config("estimates.lines", lines)
    refused = command(world.root, "run")
    assert refused.status == 2
    assert cause in " ".join(refused.err.split())
    assert not list(world.root.glob("store/artifacts/*/*"))


def test_commands_that_need_no_line_work_whatever_the_lines(world):
    command(world.root, "run")
    world.set_config("estimates.lines", [1.9, 10])
    for words in (["inventory"], ["store", "verify"], ["versions"], ["log"], ["acquire"]):
        assert command(world.root, *words).status == 0, words
    for words in (["run"], ["totals"], ["estimates"], ["release", "check"]):
        assert command(world.root, *words).status == 2, words
