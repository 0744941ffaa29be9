import compileall
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
# Without keys, publishing refuses a bucket before it connects. The tests that need one start a server.
for inherited in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
    del os.environ[inherited]
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads spin, in each process that a test starts.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
for inherited in ("DAGSTER_HOME", "DATALIBWEB_TOKEN", "PIP_ASSETS_WORKSPACE"):
    os.environ.pop(inherited, None)

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")

pytest.register_assert_rewrite("pip_assets_tests.support.pipeline")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_configure(config):
    from pip_assets.engine.execution.garbage_collection import collect_garbage_rarely

    collect_garbage_rarely()  # As the command does.
    if not hasattr(config, "workerinput"):
        # Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile the package again.
        compileall.compile_dir(Path(__file__).parents[1] / "pip_assets", quiet=2)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that uses the browser needs no marker of its own."""
    for item in items:
        if "browser_page" in item.fixturenames:
            item.add_marker(pytest.mark.services)


@pytest.fixture(scope="session", autouse=True)
def _local_data(tmp_path_factory):
    """Dagster's homes go there, and not among the data of whoever runs the tests."""
    folder = str(tmp_path_factory.mktemp("local"))
    os.environ.update(XDG_STATE_HOME=folder, WIN_PD_OVERRIDE_LOCAL_APPDATA=folder)


@pytest.fixture(scope="session")
def shared():
    """The reference data, which is not ours to ship."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the reference data is not in ../shared")
    return SHARED


@pytest.fixture
def unbuilt(tmp_path):
    from pip_assets_tests.support.pipeline import three_surveys

    return three_surveys(tmp_path / "workspace")


@pytest.fixture(scope="session")
def pipeline_once(tmp_path_factory):
    """A fixture whose name ends in `_once` is built once. Copy it, and never change it."""
    from pip_assets_tests.support.pipeline import three_surveys

    pipeline = three_surveys(tmp_path_factory.mktemp("pipeline"))
    assert pipeline.run().outcome == "success"
    return pipeline


@pytest.fixture
def pipeline(pipeline_once, tmp_path):
    return pipeline_once.copy(tmp_path / "workspace")


@pytest.fixture(scope="session")
def two_surveys_once(tmp_path_factory):
    from pip_assets_tests.support.command import command
    from pip_assets_tests.support.two_surveys import two_surveys

    builder = two_surveys(tmp_path_factory.mktemp("two"))
    assert command(builder.root, "run").status == 0
    return builder


@pytest.fixture(scope="session")
def world_once(tmp_path_factory):
    from pip_assets import Workspace
    from pip_assets_tests.support.world_builder import small_world

    world = small_world(tmp_path_factory.mktemp("world"))
    assert Workspace(world.root).run().outcome == "success"
    return world


@pytest.fixture(scope="session")
def released_once(tmp_path_factory):
    from pip_assets_tests.release.gates.released import Released

    return Released(tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="session", autouse=True)
def _no_wait_for_the_disk():
    """Flushing guards against a loss of power, which no test can cause."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)  # It still refuses a file that is closed.
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_wait_for_fresh_files():
    """A test has finished writing its files before it runs."""
    from pip_assets.sources import settling

    settling.QUIET_SECONDS = 0
