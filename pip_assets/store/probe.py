"""Tests that the store's file system gives the guarantees that the store needs."""

import os
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from msgspec import Struct

from pip_assets.formats.atomic import discard_folder
from pip_assets.model.errors import StoreError
from pip_assets.model.findings import Finding
from pip_assets.store.receipts import new_id, now
from pip_assets.store.sealed import seal, unseal
from pip_assets.store.storage import DRAFTS, Storage
from pip_assets.store.store import Store

RECORD = "probe.result"
_RIVALS = 8
_ROUNDS = 25
_PAYLOAD_BYTES = 256 * 1024


class ProbeResult(Struct, frozen=True):
    passed: bool
    findings: list[Finding]
    store: str  # A store that is moved may be on another kind of share.
    host: str
    probed_at: datetime


def has_passed_probe(store: Store) -> bool:
    result = unseal(store.storage.read(RECORD), ProbeResult, RECORD)
    return result is not None and result.passed and result.store == str(store.root)


def probe(store: Store) -> ProbeResult:
    """Runs the tests in a folder of their own, so no lease is needed."""
    store.prepare()
    scratch = Storage(store.root / f"probe-{new_id()}")
    try:
        scratch.make_folder(DRAFTS)
        findings = [_try(scratch, code, claim, test) for code, claim, test in _TESTS]
    finally:
        discard_folder(scratch.root)
    passed = all(finding.severity == "success" for finding in findings)
    result = ProbeResult(passed, findings, str(store.root), socket.gethostname(), now())
    store.storage.write(RECORD, seal(result))
    return result


def _try(storage: Storage, code: str, claim: str, test: Callable[[Storage], str | None]) -> Finding:
    try:
        fault = test(storage)
    except StoreError as error:
        fault = str(error)
    return Finding("error" if fault else "success", code, fault or "", claim)


def _taken_name_is_refused(storage: Storage) -> str | None:
    if not storage.create("taken", b"first"):
        return "A free name was refused."
    if storage.create("taken", b"second") or storage.read("taken") != b"first":
        return "A second writer replaced the file, so two runs could overwrite each other's records."
    return None


def _one_rival_wins(storage: Storage) -> str | None:
    start = threading.Barrier(_RIVALS)

    def contend(name: str, rival: int) -> bool:
        try:
            with storage.draft() as draft:
                draft.write(bytes([rival]))
                start.wait()
                return draft.claim(name)
        except threading.BrokenBarrierError:
            return False
        except StoreError:
            start.abort()
            raise

    with ThreadPoolExecutor(_RIVALS) as rivals:
        for name in (f"race-{number}" for number in range(_ROUNDS)):
            won = list(rivals.map(contend, [name] * _RIVALS, range(_RIVALS)))
            if sum(won) != 1 or storage.read(name) != bytes([won.index(True)]):
                return f"{sum(won)} of {_RIVALS} writers were told that they had created the same file."
    return None


def _rename_shows_whole_files(storage: Storage) -> str | None:
    payloads = [os.urandom(_PAYLOAD_BYTES) for _ in range(_ROUNDS)]

    def write_all() -> None:
        for number, payload in enumerate(payloads):
            storage.write(f"whole-{number}", payload)

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(write_all)
        for number, payload in enumerate(payloads):
            while (seen := storage.read(f"whole-{number}")) is None and not writing.done():
                time.sleep(0)
            if seen not in (None, payload):
                return "A reader saw part of a file that was being renamed into place."
        writing.result()
    return None


def _rename_replaces(storage: Storage) -> str | None:
    for content in (b"old content", b"new"):
        storage.write("replaced", content)
        storage.sync_folder("")
        if storage.read("replaced") != content or storage.sizes("").get("/replaced") != len(content):
            return "After a rename, the file or the folder's listing still showed what was there before."
    return None


def _heartbeat_advances(storage: Storage) -> str | None:
    storage.touch("beat")
    first, deadline = storage.modified("beat"), time.monotonic() + 5
    while time.monotonic() < deadline:
        time.sleep(0.05)
        storage.touch("beat")
        if storage.modified("beat") != first:
            return None
    return "Writing a file did not change its time, so a writer at work would look dead."


_TESTS = (
    ("exclusive_creation", "A name that is taken cannot be created again", _taken_name_is_refused),
    ("exclusive_race", "Of several writers that create one name at once, one wins", _one_rival_wins),
    ("atomic_rename", "A renamed file is seen whole or not at all", _rename_shows_whole_files),
    ("rename_replaces", "A rename replaces a file, and is seen at once", _rename_replaces),
    ("heartbeat", "Writing a file advances its time", _heartbeat_advances),
)
