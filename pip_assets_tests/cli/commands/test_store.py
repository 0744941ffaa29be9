from pathlib import Path

from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST


def test_verify_fails_on_damage_until_a_run_repairs_it(built):
    path = Path(command(built.root, "inventory", "--json").json[0]["path_deflated"])
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[::-1])
    ended = command(built.root, "store", "verify")
    assert ended.status == 1
    assert path.name in ended.out
    command(built.root, "run")
    assert command(built.root, "store", "verify", "--readers", "--json").json["passed"]


def test_gc_deletes_only_when_told(built):
    built.set_cpi(FIRST, 2.5)
    command(built.root, "run")
    unneeded = command(built.root, "store", "gc", "--keep", 1, "--json").json["files"]
    paths = [built.root / "store" / name for name in unneeded]
    assert sorted(path.parts[path.parts.index("artifacts") + 1] for path in paths if path.exists()) == [
        "deflated",
        "metadata",
        "quantiles",
    ]
    assert "Deleted 3 files" in command(built.root, "store", "gc", "--keep", 1, "--apply").out
    assert not any(path.exists() for path in paths)


def test_a_prod_run_warns_until_the_probe_has_passed(built):
    built.set_config("identity", "PROD")
    assert "store probe" in command(built.root, "run").out
    assert command(built.root, "store", "probe").status == 0
    assert "store probe" not in command(built.root, "run").out
