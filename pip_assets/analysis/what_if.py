"""A run on other inputs, against a copy of the manifest. It writes nothing to the store."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache

from pip_assets.analysis.diff.changes import Rebuilt
from pip_assets.analysis.parallel import THREADS
from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.engine.execution.checkpoints import Checkpoints, Observer
from pip_assets.engine.execution.compute import compute
from pip_assets.engine.execution.executor import Executor
from pip_assets.engine.execution.pools import Pools
from pip_assets.engine.planning.planner import Planner
from pip_assets.engine.planning.request import Request
from pip_assets.engine.planning.scope import Scope
from pip_assets.engine.project import Project
from pip_assets.engine.step import Key, Place
from pip_assets.store.artifacts import ReadOnlyArtifacts, entity_of
from pip_assets.store.receipts import Artifact
from pip_assets.store.state import State
from pip_assets.store.storage import Bytes, Storage


class _InMemory(ReadOnlyArtifacts):
    """Reads from the store, and keeps what is written to it."""

    def __init__(self, storage: Storage) -> None:
        super().__init__(storage)
        self.written: dict[str, memoryview] = {}

    def put(self, kind: str, entity_id: str, data: Bytes, content_hash: str | None = None) -> Artifact:
        content_hash = content_hash or hashlib.sha256(data).hexdigest()
        path = f"artifacts/{kind}/{entity_id}-trial{content_hash[:20]}"
        self.written[path] = memoryview(data)
        return Artifact(path, len(data), "", content_hash)

    def read(self, artifact: Artifact) -> bytes | memoryview:
        return super().read(artifact) if artifact.sha256 else self.written[artifact.path]


class _Scratch(_InMemory):
    """Tables of records could fill the memory, so it drops them, and builds one again when it is read."""

    def __init__(self, planner: Planner) -> None:
        super().__init__(planner.project.store.storage)
        self._planner = planner
        self._families = {pip_id: family for family in planner.families for pip_id in family.pip_ids}
        self._dropped = {step.stores for step in planner.context.steps if step.holds_records}
        self._built_again = lru_cache(maxsize=THREADS)(self._build)

    def put(self, kind: str, entity_id: str, data: Bytes, content_hash: str | None = None) -> Artifact:
        artifact = super().put(kind, entity_id, data, content_hash)
        if kind in self._dropped and entity_id in self._families:
            del self.written[artifact.path]
        return artifact

    def read(self, artifact: Artifact) -> bytes | memoryview:
        if artifact.sha256 or artifact.path in self.written:
            return super().read(artifact)
        return self._built_again(entity_of(artifact.path))[artifact.path]

    def _build(self, pip_id: str) -> dict[str, memoryview]:
        family, files = self._families[pip_id], _InMemory(self._storage)
        scope = Scope(self._planner, Key.SURVEY, family.name, family)
        while scope.next_node():
            compute(scope, Place.WORKER, files)
        return files.written


class Trial(StoreSnapshot):
    """The outputs that `run` would give with this project's inputs. Files are as last acquired."""

    def __init__(self, project: Project, before: State, countries: tuple[str, ...] | None = None) -> None:
        stages = tuple(step.name for step in project.steps if step.name != "acquire")
        request, state = Request(stages, countries=countries), before.only()
        scratch = _Scratch(Planner(project, request, before, None, ReadOnlyArtifacts(project.store.storage)))
        checkpoints = Checkpoints(state.update, request, Observer())
        with Pools(project.settings, 0, THREADS) as pools:
            list(Executor(Planner(project, request, state, None, scratch), pools, checkpoints).run())
        self._before, self._nodes = before, checkpoints.outcomes.values()
        super().__init__("the candidate", project, state, scratch)

    def rebuilt(self) -> Iterator[Rebuilt]:
        """The nodes that the run computed, in the order of the steps."""
        for step in self.project.steps:
            for node in self._nodes:
                if node.stage == step.name and node.end in ("succeeded", "failed"):
                    receipts = (
                        state.receipts.get(step.slot(node.entity_id)) for state in (self._before, self.state)
                    )
                    old, new = (
                        step.summary(r, node.entity_id) if r and step.has_plain_facts else {}
                        for r in receipts
                    )
                    figures = {name: (old.get(name), new[name]) for name in new if old.get(name) != new[name]}
                    yield Rebuilt(step.name, node.entity_id, node.end, node.reasons, figures)
