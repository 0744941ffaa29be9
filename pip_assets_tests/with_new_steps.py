"""What test_new_step.py runs, in a process that imports the copy of the package with the toy steps."""

import shutil

import dagster as dg
import pytest

from pip_assets.defs.sensors import stale_sensor
from pip_assets_tests.defs.site import Site, definitions
from pip_assets_tests.defs.test_sensors import Ticker
from pip_assets_tests.support.command import command
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

SURVEYS = A, EARLIER, B = [
    f"{stem}_HBS_V01_M_V01_A_GMD_GPWG" for stem in ("XAA_2018", "XAA_2012", "XAB_2016")
]
OUTPUTS = [f"{survey[:8]}_HBS_CON_GPWG" for survey in SURVEYS]
TOYS = ("spending", "national", "everywhere")
CHAIN = {("spending", OUTPUTS[0]), ("national", "XAA"), ("everywhere", "world")}


@pytest.fixture
def builder(tmp_path):
    builder = WorkspaceBuilder(tmp_path)
    builder.set_config("workers", 0)
    for survey, people in zip(SURVEYS, (1000, 200, 50), strict=True):
        builder.add_survey(survey)
        builder.set_pop(survey[:3], int(survey[4:8]), people)
    return builder


def expected(builder, people=(1000, 200, 50)):
    """Dollars for the first output, its country and the world."""
    parts = [count * builder.expected_mean_ppp(name) for name, count in zip(OUTPUTS, people, strict=True)]
    return pytest.approx({"spending": parts[0], "national": sum(parts[:2]), "everywhere": sum(parts)})


def test_the_commands(builder):
    def ask(*words, status=0):
        ended = command(builder.root, *words, "--json")
        assert ended.status == status, ended
        return ended.json

    def planned():
        toys = (node for node in ask("plan")["nodes"] if node["stage"] in TOYS)
        return {(node["stage"], node["entity_id"]): node["reasons"] for node in toys}

    def counts(end, *options):
        stages = ask("run", *options)["stages"]
        return [stages[name]["counts"][end] for name in TOYS]

    def explained():
        nodes = ask("explain", OUTPUTS[0])["nodes"]
        return {node["stage"]: node["figures"]["dollars"] for node in nodes if node["stage"] in TOYS}

    assert [reasons[0]["reason"] for reasons in planned().values()] == ["new_entity"] * 6
    assert counts("succeeded", "--workers", 1) == [3, 2, 1]
    assert (counts("cached"), planned()) == ([3, 2, 1], {})
    assert (before := explained()) == expected(builder)

    tables = builder.root / "auxiliary"
    shutil.copytree(tables, builder.root / "before")
    builder.set_pop("XAA", 2018, 3000)
    reasons = planned()
    assert set(reasons) == CHAIN
    assert [(r["reason"], r["old"], r["new"]) for r in reasons["spending", OUTPUTS[0]]] == [
        ("aux_pop_changed", 1000, 3000)
    ]
    tables.rename(builder.root / "revision")
    (builder.root / "before").rename(tables)
    rebuilt = [
        n for n in ask("what-if", "--auxiliary", builder.root / "revision")["rebuilt"] if n["stage"] in TOYS
    ]
    assert ({(n["stage"], n["entity_id"]) for n in rebuilt}, planned()) == (CHAIN, {})

    shutil.copytree(builder.root / "revision", tables, dirs_exist_ok=True)
    assert counts("succeeded") == [1, 1, 1]
    assert (after := explained()) == expected(builder, (3000, 200, 50))
    assert {n["stage"]: n["figures"]["dollars"] for n in rebuilt} == {t: [before[t], after[t]] for t in TOYS}

    assert ask("store", "verify")["passed"]
    [file] = (builder.root / "store" / "artifacts" / "spending").glob("XAB*")
    file.write_bytes(file.read_bytes()[::-1])
    [finding] = ask("store", "verify", status=1)["findings"]
    assert (finding["code"], finding["file"]) == ("output_drift", f"artifacts/spending/{file.name}")
    assert counts("succeeded") == [1, 0, 0]
    assert ask("store", "verify")["passed"]


def test_dagster(builder):
    def shown():
        places = zip(TOYS, (A, "XAA", None), strict=True)
        return {name: site.metadata(name, key)["dollars"] for name, key in places}

    def stale():
        return {(asset, key) for asset, key in site.stale() if asset in TOYS}

    specs = {spec.key.to_user_string(): spec for spec in definitions().resolve_all_asset_specs()}
    assert [getattr(specs[toy].partitions_def, "name", None) for toy in TOYS] == [
        "survey_id",
        "country",
        None,
    ]
    assert specs["spending"].description == "What everyone spends in a day."
    assert dg.AssetKey("deflated") in [dep.asset_key for dep in specs["spending"].deps]
    assert [dep.asset_key for dep in specs["national_inputs"].deps] == [dg.AssetKey("spending")]

    site = Site(builder)
    site.run()
    assert (shown(), site.stale()) == (expected(builder), set())
    assert site.instance.get_dynamic_partitions("country") == ["XAA", "XAB"]
    assert [site.check("spending", "findings", key).passed for key in (A, B)] == [True, False]

    builder.set_pop("XAA", 2018, 3000)
    site.observe()
    assert stale() == {("spending", A), ("national", "XAA"), ("everywhere", None)}
    assert site.materialize(["metadata", "estimates", "spending"], A).success
    assert stale() == {("national", "XAA"), ("everywhere", None)}
    assert site.materialize(["national"], "XAA", "XAB").success
    assert site.materialize(["everywhere"]).success
    assert (shown(), site.stale()) == (expected(builder, (3000, 200, 50)), set())

    ticker = Ticker(site, stale_sensor)
    builder.set_pop("XAA", 2018, 4000)
    assert (ticker.launch(), ticker.result.success) == ([A], True)
    assert (shown(), site.stale()) == (expected(builder, (4000, 200, 50)), set())
    builder.set_config("estimates.diff_threshold", 0.5)  # No survey uses it.
    assert (ticker.launch(), ticker.result.success) == ([], True)
    built = [e.partition for e in ticker.result.asset_materializations_for_node("refresh")]
    assert (built, site.stale(), ticker.tick()) == (["XAA", "XAB"], set(), None)

    (builder.root / "no-world").touch()
    assert site.materialize(["everywhere"]).success
    assert site.observed("everywhere") == "This workspace has no world."
