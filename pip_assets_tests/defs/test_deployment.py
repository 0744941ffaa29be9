"""No Docker engine is needed: the file is checked, and its commands run as plain processes."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml
from dagster_shared.utils.config import discover_config_file, load_toml_as_dict

from pip_assets import Workspace
from pip_assets_tests.defs.compose import COMPOSE, REPOSITORY, Compose
from pip_assets_tests.defs.served import LOCATION, eventually
from pip_assets_tests.defs.site import small_workspace


def test_services_are_watched_unprivileged_and_reachable_from_this_machine_only():
    for name, service in COMPOSE["services"].items():
        assert "healthcheck" in service or service["restart"] == "no", name
        assert service["user"] in ("postgres", "${PIP_ASSETS_USER:-1000:1000}")
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
        for variable, value in service.get("environment", {}).items():
            assert not variable.endswith(("PASSWORD", "TOKEN")) or value == f"${{{variable}:-}}"


def test_the_image_can_publish_and_dask_leaves_memory_to_the_workspace():
    [extras] = re.findall(r"'\.\[(.*)\]'", (REPOSITORY / "Dockerfile").read_text("utf-8"))
    assert set(extras.split(",")) == {"postgres", "cluster", "s3"}
    command = COMPOSE["services"]["dask-worker"]["command"]
    assert command[command.index("--memory-limit") + 1] == "0"


def test_the_workspace_file_names_the_entry_point():
    [location] = yaml.safe_load((REPOSITORY / "workspace.yaml").read_text(encoding="utf-8"))["load_from"]
    assert location["python_module"]["module_name"] == LOCATION


def test_dg_finds_the_project():
    """`.ci/dagster-cli` runs dg itself, which is no dependency."""
    found = discover_config_file(REPOSITORY / "pip_assets", lambda dg: dg["directory_type"] == "project")
    assert found == REPOSITORY / "pyproject.toml"
    assert f"{load_toml_as_dict(found)['tool']['dg']['project']['root_module']}.definitions" == LOCATION


def test_compose_accepts_the_file():
    program = shutil.which("docker-compose") or pytest.skip("docker-compose is not on PATH")
    command = [program, "--profile", "cluster", "--profile", "api", "config", "--format", "json"]
    resolved = json.loads(subprocess.check_output(command, cwd=REPOSITORY, env={"PATH": os.environ["PATH"]}))
    assert set(resolved["services"]) == set(COMPOSE["services"])
    assert [port["host_ip"] for port in resolved["services"]["webserver"]["ports"]] == ["127.0.0.1"]


@pytest.mark.services
@pytest.mark.timeout(900)
def test_the_cluster_profile_does_the_work(tmp_path):
    builder = small_workspace(tmp_path / "workspace")
    compose = Compose(tmp_path / "home", builder.root, {})
    builder.set_config("cluster.address", f"tcp://127.0.0.1:{compose.ports['8786']}")
    with compose.service("dask-scheduler"), compose.service("dask-worker", "--host", "127.0.0.1"):
        for name in ("dask-scheduler", "dask-worker"):
            eventually(lambda name=name: compose.is_healthy(name), name)
        result = Workspace(builder.root).run()
    assert (result.outcome, result.stages["deflate"].counts["succeeded"]) == ("success", 4)
