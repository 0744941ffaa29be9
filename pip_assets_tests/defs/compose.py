"""The services of docker-compose.yml as plain processes: its commands, settings and health checks."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml

from pip_assets_tests.defs.served import Api, eventually, free_port, process
from pip_assets_tests.support.postgres import PASSWORD, postgres, postgres_programs

REPOSITORY = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((REPOSITORY / "docker-compose.yml").read_text(encoding="utf-8"))


class Compose:
    """Every host becomes 127.0.0.1, and every port a free one."""

    def __init__(self, home, workspace, environment):
        self.ports = {port: str(free_port()) for port in ("3000", "4000", "5432", "8786", "8787", "8790")}
        self._home = home
        self._programs = postgres_programs()
        self._environment = {
            **environment,
            "PATH": os.pathsep.join(
                [str(Path(sys.executable).parent), str(self._programs), os.environ["PATH"]]
            ),
            "DAGSTER_HOME": str(home),
            "PIP_ASSETS_WORKSPACE": str(workspace),
            "POSTGRES_PASSWORD": PASSWORD,
        }
        home.mkdir()
        for config in COMPOSE["services"]["code"]["configs"]:
            content = self._local(COMPOSE["configs"][config["source"]]["content"])
            (home / Path(config["target"]).name).write_text(content, encoding="utf-8")

    def _local(self, text):
        hosts = r"0\.0\.0\.0|dask-scheduler|(?<=hostname: )postgres|(?<=host: )code"
        text = re.sub(hosts, "127.0.0.1", text)
        return re.sub(r"\b\d{4}\b", lambda port: self.ports[port[0]], text)

    def call(self, command):
        environment = {**os.environ, **self._environment}
        return subprocess.run(list(map(self._local, command)), env=environment, cwd=self._home, check=False)

    def is_healthy(self, service):
        return self.call(COMPOSE["services"][service]["healthcheck"]["test"][1:]).returncode == 0

    def service(self, name, *more):
        command = [*map(self._local, COMPOSE["services"][name]["command"]), *more]
        return process(command, self._environment, cwd=self._home)

    @contextmanager
    def up(self):
        with ExitStack() as stack:
            stack.enter_context(postgres(self.ports["5432"]))
            assert self.is_healthy("postgres")
            assert self.call(COMPOSE["services"]["restore"]["command"]).returncode == 0
            for name in ("code", "webserver", "daemon"):
                stack.enter_context(self.service(name))
                eventually(lambda name=name: self.is_healthy(name), name)
            yield Api(self.ports["3000"])
