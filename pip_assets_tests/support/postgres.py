"""A PostgreSQL server on 127.0.0.1, with the user and the database `dagster`."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "only-for-this-test"


def postgres_programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None or os.name == "nt":
        pytest.skip("PostgreSQL is not installed")
    return Path(found).resolve().parent


@contextmanager
def postgres(port, zone="Asia/Tokyo"):
    """Yields its URL, as people write it."""
    programs = postgres_programs()
    # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:

        def call(program, *arguments):
            options = {"user": user, "cwd": folder, "env": {**os.environ, "PGPASSWORD": PASSWORD}}
            subprocess.run([programs / program, *arguments], check=True, capture_output=True, **options)

        Path(folder, "password").write_text(PASSWORD, encoding="utf-8")
        if user:
            shutil.chown(folder, user)
        call("initdb", "-D", "data", "-U", "dagster", "-A", "scram-sha-256", "--no-sync", "--pwfile=password")
        settings = f"-h 127.0.0.1 -p {port} -k {folder} -c timezone={zone} -c fsync=off"
        call("pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings)
        try:
            call("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "dagster", "dagster")
            yield f"postgresql://dagster:{PASSWORD}@127.0.0.1:{port}/dagster"
        finally:
            call("pg_ctl", "stop", "-D", "data", "-m", "immediate")
