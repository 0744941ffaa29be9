from pip_assets.model.release_check import GATES
from pip_assets.release.frozen.contract import CLAUSES
from pip_assets_tests.defs.site import A, definitions

NAME = "20220909_2017_TEST"


def publish(site):
    return site.execute(definitions().resolve_job_def("publish_release"))


def test_a_gate_stops_the_job_before_anything_is_frozen(built):
    built.builder.set_cpi(A, 1.9)
    assert not publish(built).success
    assert [gate for gate in GATES if not built.check("release_candidate", gate).passed] == ["current"]
    assert A in built.check("release_candidate", "current").description
    assert (built.builder.root / "report.html").is_file()
    assert not (built.builder.root / "releases" / NAME).exists()


def test_a_backfill_does_not_freeze(built):
    assert not built.materialize(["frozen_release"], tags={"dagster/backfill": "abcdefgh"}).success
    assert not (built.builder.root / "releases").exists()


def test_the_job_freezes_tests_and_promotes_and_a_breach_fails_its_check(built):
    releases = built.builder.root / "releases"
    assert publish(built).success
    assert (
        (releases / "latest.txt").read_text().strip() == built.metadata("promoted_release")["release"] == NAME
    )
    assert built.metadata("frozen_release")["outputs"] == 4
    assert all(built.check("frozen_release", clause).passed for clause in CLAUSES)

    (releases / NAME / "public" / "README.md").unlink()
    assert not built.execute(definitions().resolve_job_def("test_release")).success
    assert [clause for clause in CLAUSES if not built.check("frozen_release", clause).passed] == ["checksums"]
    assert not built.materialize(["promoted_release"]).success
