"""Computes a scope's nodes for as long as they can run in one place. Workers call this."""

import sys
import traceback
from pathlib import Path

from pip_assets.engine.execution.files import Files
from pip_assets.engine.node import Node
from pip_assets.engine.scope import Scope
from pip_assets.engine.staleness import next_node
from pip_assets.engine.step import Blocked, NotHere, Place, Skipped
from pip_assets.model.errors import ConfigError, PipAssetsError, StoreError
from pip_assets.model.outcomes import Problem
from pip_assets.store.artifacts import Artifacts, folder_of
from pip_assets.store.storage import Storage
from pip_assets.store.store import MARKER

# A raw file and a clean table can both be damaged, and each is found only when it is read.
_MOST_RESTARTS = 3
_PEAK_PER_STATA_BYTE, _PEAK_PER_PARQUET_BYTE = 3, 6


def compute(scope: Scope, place: Place, artifacts: Artifacts, threads: int = 1) -> Scope:
    """Returns when a node has to run elsewhere, or the scope has to start over. A `StoreError` is raised."""
    scope.files, restarts = Files(artifacts, scope.local, scope.context.memory, threads), scope.restarts
    try:
        while scope.restarts == restarts and (node := next_node(scope)):
            if node.place not in (place, Place.ANYWHERE):
                break
            scope.context.require_same_code()
            _compute_node(scope, node)
    finally:
        scope.local = scope.files.local if place is Place.THREAD else {}
        del scope.files
    return scope


def compute_in_worker(scope: Scope, store: str, threads: int = 1) -> Scope:
    storage = Storage(Path(store))
    if storage.modified(MARKER) is None:  # Or else every file in it would be taken for damaged.
        raise StoreError(
            f"A worker finds no store at {store}. Check that the share is mounted on every machine, "
            "or set cluster.store to its path on the workers, then run again.",
            "store_unreachable",
        )
    try:
        return compute(scope, Place.WORKER, Artifacts(storage), threads)
    finally:
        if arrow := sys.modules.get("pyarrow"):
            arrow.default_memory_pool().release_unused()


def peak_memory(scope: Scope, node: Node) -> int:
    """A generous estimate, in bytes, from the files that the node starts from."""
    parents = (each for stage in node.step.parents for each in scope.nodes_before(node, stage))
    return scope.bytes_to_fetch(node) * _PEAK_PER_STATA_BYTE + sum(
        (file.uncompressed_size or file.size)
        * (_PEAK_PER_PARQUET_BYTE if file.path.endswith(".parquet") else _PEAK_PER_STATA_BYTE)
        for parent in parents
        for file in (parent.receipt.artifacts() if parent.receipt else ())
    )


def _compute_node(scope: Scope, node: Node) -> None:
    try:
        node.receipt = node.step.compute(node)
    except NotHere:
        return None
    except (Skipped, Blocked) as why:
        return scope.stop(node, why)
    except (StoreError, ConfigError):
        raise
    except Exception as error:
        problem = problem_of(error, node.survey_id or node.entity_id)
        if _can_be_rebuilt(scope, problem.damaged_path):
            return scope.restart(problem.damaged_path)
        return scope.fail(node, problem)
    return scope.end(node, "succeeded")


def _can_be_rebuilt(scope: Scope, path: str) -> bool:
    rebuilt = [step.stores for step in scope.steps if step.name in scope.context.stages]
    return bool(path) and folder_of(path) in rebuilt and scope.restarts < _MOST_RESTARTS


def problem_of(error: Exception, subject: str) -> Problem:
    if isinstance(error, PipAssetsError):
        return Problem.of(error)
    if isinstance(error, MemoryError):
        return Problem(
            "out_of_memory",
            f"{subject}: memory ran out. Run again with fewer --workers, or a lower memory_gb.",
        )
    # The text of a foreign error may quote a household's value, so only its place is told.
    frames = [f for f in traceback.extract_tb(error.__traceback__) if "pip_assets" in f.filename]
    place = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else "a library"
    message = f"{subject}: unexpected {type(error).__name__} in {place}. Report it; other surveys go on."
    return Problem("unexpected", message)
