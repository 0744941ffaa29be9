import pytest

from pip_assets.code_versions import hashing as code_versions
from pip_assets.estimates import measure
from pip_assets.model.errors import UsageError
from pip_assets.stages import deflate
from pip_assets.steps import STEPS
from pip_assets.surveys.project import Project
from pip_assets_tests.analysis.varied import (
    AREAS,
    AREAS_ID,
    GROUPS,
    GROUPS_ID,
    PLAIN,
    PLAIN_ID,
    causes,
    changes,
)


def rerun(built, **options):
    built.run()
    return built.workspace.diff(**options)


def scale_ppp(built, country, factor, level="national"):
    built.set_ppp(country, built.tables.ppp[country, level]["ppp_2017_v1_v2"] * factor, level=level)


def test_each_survey_shows_just_its_own_cause(built):
    old_cpi, mean = built.cpi(PLAIN), built.expected_mean_ppp(PLAIN_ID)
    built.set_cpi(PLAIN, old_cpi * 1.25)
    scale_ppp(built, "XAB", 0.9, "urban")
    diff = rerun(built)
    assert causes(diff) == {PLAIN_ID: {"cpi"}, AREAS_ID: {"ppp"}}
    assert not changes(diff, "rural") and not diff.added and not diff.removed
    change = changes(diff)[PLAIN_ID, "mean_ppp"]
    assert (change.old, change.new, change.remainder) == (
        pytest.approx(mean),
        pytest.approx(mean * 0.8),
        None,
    )
    [item] = change.inputs
    assert (item.input, item.old, item.new) == ("CPI XAA HBS 2018, 2017 base", old_cpi, old_cpi * 1.25)
    assert (PLAIN_ID, "gini") not in changes(diff)


def test_three_causes_share_a_change_as_the_average_over_orders(built):
    mean, table = built.expected_mean_ppp(PLAIN_ID), built.surveys[PLAIN]
    built.replace_survey(PLAIN, table.assign(welfare=table.welfare * 2))
    built.set_cpi(PLAIN, built.cpi(PLAIN) / 3)
    scale_ppp(built, "XAA", 1 / 5)
    found = changes(rerun(built))

    def share(own, a, b):
        return mean * (own - 1) * (2 + a + b + 2 * a * b) / 6

    expected = {"survey": share(2, 3, 5), "cpi": share(3, 2, 5), "ppp": share(5, 2, 3)}
    assert found[PLAIN_ID, "mean_ppp"].causes == pytest.approx(expected, rel=1e-12)
    assert set(found[PLAIN_ID, "mean_lcu"].causes) == {"survey"}


def test_a_population_moves_the_pooled_row_and_a_grouped_mean_is_survey_data(built):
    built.set_pop("XAB", 2016, 9_000_000, level="urban")
    built.set_grouped_mean(GROUPS, 1100)
    diff = rerun(built)
    assert causes(diff) == {AREAS_ID: {"population"}, GROUPS_ID: {"survey"}}
    assert list(changes(diff, "urban")) == [(AREAS_ID, "population")]
    assert changes(diff)[AREAS_ID, "mean_ppp"].new == pytest.approx(built.expected_mean_ppp(AREAS_ID))


def test_another_cpi_row_is_due_to_the_framework_that_chose_it(built):
    built.set_pfw(PLAIN, ref_year=2018.5)
    built.set_cpi(PLAIN, 2.0)
    diff = rerun(built)
    assert causes(diff) == {PLAIN_ID: {"framework"}}
    assert [item.new for item in diff.changed[0].inputs] == [2018.5, 2.0]


def test_levels_that_only_one_side_has_do_not_stop_the_split(built):
    built.set_pfw(AREAS, cpi_domain=1, pop_domain=1)
    built.set_cpi(AREAS, 1.4)
    for level in ("urban", "rural"):
        built.remove_cpi(AREAS, level=level)
    scale_ppp(built, "XAB", 2, "rural")
    diff = rerun(built)
    assert causes(diff) == {AREAS_ID: {"framework", "ppp"}}
    assert {change.remainder for change in diff.changed} == {None}
    assert [entry.reporting_level for entry in diff.removed] == ["rural", "urban"]


def test_old_code_gets_the_remainder_and_is_labelled(built, monkeypatch):
    mean, versions = (
        built.expected_mean_ppp(PLAIN_ID),
        code_versions.code_versions(STEPS) | {"deflate": "other"},
    )
    monkeypatch.setattr(Project, "code", versions)
    monkeypatch.setattr(code_versions, "_loaded_here", lambda _: versions)
    monkeypatch.setattr(deflate, "_to_ppp", lambda *given, real=deflate._to_ppp: 3 * real(*given))
    built.set_cpi(PLAIN, built.cpi(PLAIN) * 2)
    diff = rerun(built)
    assert causes(diff) == {PLAIN_ID: {"cpi", "code"}, AREAS_ID: {"code"}, GROUPS_ID: {"code"}}
    change = changes(diff)[PLAIN_ID, "mean_ppp"]
    assert (change.causes, change.remainder) == (
        pytest.approx({"cpi": -1.5 * mean, "code": 2 * mean}),
        "code",
    )


def test_a_change_in_the_estimating_code_shows_as_code(built, monkeypatch):
    versions, real = code_versions.code_versions(STEPS) | {"estimates": "other"}, measure._floats
    monkeypatch.setattr(Project, "code", versions)
    monkeypatch.setattr(code_versions, "_loaded_here", lambda _: versions)
    monkeypatch.setattr(measure, "_floats", lambda column: 2 * real(column))
    change = changes(rerun(built))[PLAIN_ID, "mean_ppp"]
    assert change.causes == pytest.approx({"code": built.expected_mean_ppp(PLAIN_ID)})


def test_a_switch_of_module_is_a_change_of_survey(built):
    [better] = built.add_survey(GROUPS.replace("GROUP", "GPWG"))
    built.set_cpi(GROUPS, built.cpi(GROUPS) * 1.1)
    diff = rerun(built)
    assert (causes(diff), diff.added, diff.removed) == ({better: {"survey", "cpi"}}, [], [])
    assert {change.old_pip_id for change in diff.changed} == {GROUPS_ID}


def test_added_and_removed_rows_give_their_reasons(built):
    [new] = built.add_survey("XAA_2019_HBS_V01_M_V01_A_GMD_GPWG")
    built.remove_cpi(PLAIN)
    built.set_cpi(GROUPS, None)
    diff = rerun(built)
    [added], reasons = diff.added, {entry.pip_id: entry.reason for entry in diff.removed}
    assert (added.pip_id, added.figures["mean_ppp"]) == (new, pytest.approx(built.expected_mean_ppp(new)))
    assert "cpi.csv has no row" in reasons[PLAIN_ID] and "no CPI for base year 2017" in reasons[GROUPS_ID]


def test_rows_are_ranked_by_people_and_small_moves_are_hidden(built):
    built.set_cpi(PLAIN, built.cpi(PLAIN) * 1.001)
    built.set_cpi(GROUPS, built.cpi(GROUPS) * 3)
    diff = rerun(built)
    poor = diff.changed[0]
    assert (poor.pip_id, poor.measure, diff.changed[-1].pip_id) == (GROUPS_ID, "headcount", PLAIN_ID)
    assert poor.people == pytest.approx((poor.new - poor.old) * built.tables.pop["XAC", 1995, "national"])
    coarse = built.workspace.diff(threshold=0.01)
    assert (set(causes(coarse)), coarse.hidden) == ({GROUPS_ID}, 3)
    narrow = built.workspace.diff(countries="xac", lines=[5, 9], measures="headcount,mean_ppp")
    assert [(c.measure, c.poverty_line) for c in narrow.changed] == [
        ("headcount", 5),
        ("mean_ppp", 5),
        ("headcount", 9),
    ]


def test_versions_are_the_ends_of_runs_that_changed_something(built):
    with pytest.raises(UsageError, match="no previous version"):
        built.workspace.diff()
    built.set_cpi(PLAIN, 2.0)
    built.run()
    built.run()
    later, first = built.workspace.versions()
    assert (first.deflated, later.deflated) == (3, 1)
    forwards, backwards = built.workspace.diff(first.version), built.workspace.diff("current", first.version)
    assert [(c.old, c.new) for c in forwards.changed] == [(c.new, c.old) for c in backwards.changed] != []
    assert built.workspace.diff(f"v{later.version}").changed == []
    for name in ("newest", 10**6, "-1"):
        with pytest.raises(UsageError, match="pip-assets versions"):
            built.workspace.diff(name)


def test_collected_records_are_reported_and_not_marked_as_damage(built):
    built.replace_survey(PLAIN)
    built.set_cpi(GROUPS, 2.0)
    built.run()
    built.workspace.collect_garbage(apply=True, keep=1)
    assert causes(built.workspace.diff()) == {GROUPS_ID: {"cpi"}, PLAIN_ID: {"survey"}}
    findings = built.workspace.diff(lines=9).findings  # No figures at this line were stored.
    assert [(each.severity, each.key) for each in findings] == [("error", PLAIN_ID), ("error", GROUPS_ID)]
    assert not list((built.root / "store/damaged").iterdir()) and not built.workspace.plan().nodes
