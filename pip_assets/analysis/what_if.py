"""A run on other inputs, against a copy of the manifest. It writes nothing to the store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from pip_assets.analysis.candidate import Candidate
from pip_assets.analysis.diff.changes import RENAME_AWAITED, Entry, Rebuilt
from pip_assets.analysis.parallel import THREADS
from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.analysis.versions import CURRENT
from pip_assets.analysis.world.stored import blocking_surveys, stored_world
from pip_assets.analysis.world.world import World
from pip_assets.engine.execution.checkpoints import Checkpoints, Observer
from pip_assets.engine.execution.compute import compute
from pip_assets.engine.execution.executor import Executor
from pip_assets.engine.staleness import next_node
from pip_assets.engine.step import Key, Place
from pip_assets.formats.atomic import as_store_error, open_to_read
from pip_assets.formats.local_file import LocalFile, chunks_of
from pip_assets.model.catalog import CatalogEntry
from pip_assets.model.errors import NotBuiltError
from pip_assets.model.findings import Finding
from pip_assets.store.artifacts import ReadOnlyArtifacts, entity_of, folder_of
from pip_assets.store.receipts import Artifact
from pip_assets.store.state import State
from pip_assets.store.storage import Storage
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.decisions.pinned_files import last_acquisition
from pip_assets.surveys.planner import Planner
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import ACQUISITIONS, acquisition, acquisition_key, held_in
from pip_assets.surveys.request import Request
from pip_assets.surveys.scope import Scope, phases


class _InMemory(ReadOnlyArtifacts):
    """Reads from the store, and keeps what is written to it."""

    def __init__(self, storage: Storage, held: dict[str, LocalFile] | None = None) -> None:
        super().__init__(storage)
        self.written = dict(held or {})

    def put(self, kind: str, entity_id: str, file: LocalFile, content_hash: str | None = None) -> Artifact:
        content_hash = content_hash or file.sha256()
        path = f"artifacts/{kind}/{entity_id}-trial{content_hash[:20]}"
        self.written[path] = file
        return Artifact(path, len(file), content_hash if kind == "raw" else "", content_hash)

    def copy(self, artifact: Artifact) -> LocalFile:
        return self.written[artifact.path] if artifact.path in self.written else super().copy(artifact)

    def sizes(self, kinds: Iterable[str]) -> dict[str, int]:
        kinds = list(kinds)
        return super().sizes(kinds) | {
            p: len(data) for p, data in list(self.written.items()) if folder_of(p) in kinds
        }


class _Scratch(_InMemory):
    """Tables of records could fill the memory, so it drops them, and builds one again when it is read."""

    def __init__(self, planner: Planner, delivered: dict[str, LocalFile]) -> None:
        super().__init__(planner.project.store.storage, delivered)
        self._planner, self._delivered = planner, delivered
        self._families = {pip_id: family for family in planner.families for pip_id in family.pip_ids}
        self._dropped = {step.stores for step in planner.context.steps if step.holds_records}
        self._built_again = lru_cache(maxsize=THREADS)(self._build)

    def put(self, kind: str, entity_id: str, file: LocalFile, content_hash: str | None = None) -> Artifact:
        artifact = super().put(kind, entity_id, file, content_hash)
        if kind in self._dropped and entity_id in self._families:
            del self.written[artifact.path]
        return artifact

    def copy(self, artifact: Artifact) -> LocalFile:
        if artifact.sha256 or artifact.path in self.written:
            return super().copy(artifact)
        return self._built_again(entity_of(artifact.path))[artifact.path]

    def _build(self, pip_id: str) -> dict[str, LocalFile]:
        family, files = self._families[pip_id], _InMemory(self._storage, self._delivered)
        scope = Scope(self._planner, Key.SURVEY, family.name, family)
        while next_node(scope):
            compute(scope, Place.WORKER, files)
        return files.written


def snapshots_of(
    project: Project, state: State, candidate: Candidate, countries: tuple[str, ...] | None = None
) -> tuple[StoreSnapshot, "Trial"]:
    """The store as the last run left it, and as the next would leave it with this candidate."""
    tried = candidate.applied_to(project)
    if not ACQUISITIONS.of(state):
        raise NotBuiltError("There are no figures to compare with yet. `pip-assets run` builds them.")
    for decision in candidate.decisions:
        is_given = any(path.stem.upper() == decision.survey_id.upper() for path in candidate.surveys)
        if (
            decision.decision == "use"
            and not is_given
            and not last_acquisition(project.store, state, decision.survey_id)
        ):
            raise NotBuiltError(
                f"{decision.survey_id} is not in the store, so it cannot be tried. Run `pip-assets acquire`."
            )
    artifacts, recorded = ReadOnlyArtifacts(project.store.storage), Decisions(state.decisions.values())
    current = StoreSnapshot(CURRENT, project, state, artifacts, decisions=recorded)
    # A country's part in a total depends on the others, so with a line-up all are tried.
    return current, Trial(tried, state, None if tried.has_country_list() else countries, candidate.surveys)


def _with_pinned_files(project: Project, before: State) -> State:
    """A copy. A run takes a pinned version back from the store after its file has left the source."""
    state = before.only()
    for pin in project.decisions(before).pins:
        if held := last_acquisition(project.store, before, pin.survey_id):
            key = acquisition_key(project.settings.inventory, held.facts.entry.survey_id)
            if key not in ACQUISITIONS.of(state):
                state.update(ACQUISITIONS.setting(key, held))
    return state


def _deliver(path: Path, state: State, inventory: str, files: _InMemory) -> None:
    """Puts a survey's file in a copy of the manifest, as acquiring it would."""
    known = {name.upper(): name for name in held_in(state, inventory)}
    survey_id = known.get(path.stem.upper(), path.stem)
    with as_store_error(path), open_to_read(path) as file:
        raw = files.put("raw", survey_id.upper(), LocalFile.of(chunks_of(file)))
    entry = CatalogEntry(survey_id, path.name, raw.content_hash)
    state.update(ACQUISITIONS.setting(acquisition_key(inventory, survey_id), acquisition(entry, raw)))


class Trial(StoreSnapshot):
    """The outputs that `run` would give with this project's inputs. Other files are as last acquired."""

    def __init__(
        self,
        project: Project,
        before: State,
        countries: tuple[str, ...] | None = None,
        surveys: Iterable[Path] = (),
    ) -> None:
        stages = tuple(step.name for step in project.steps if step.name != "acquire")
        request, state = Request(stages, countries=countries, workers=0), _with_pinned_files(project, before)
        delivered = _InMemory(project.store.storage)
        for path in surveys:
            _deliver(path, state, project.settings.inventory, delivered)
        scratch = _Scratch(Planner(project, request, state.only(), None, delivered), delivered.written)
        checkpoints = Checkpoints(
            state.update, Observer(), request.checkpoint_size, request.checkpoint_seconds
        )
        planner = Planner(project, request, state, None, scratch)
        with planner.pools(THREADS) as pools:
            list(Executor(pools, checkpoints).run(phases(planner)))
        self._before, self._nodes = before, checkpoints.outcomes.values()
        super().__init__("the candidate", project, state, scratch)

    @cached_property
    def world(self) -> World | None:
        """Totals that wait for a survey are left from an earlier run, and say nothing of the candidate."""
        return None if blocking_surveys(self) else stored_world(self)

    def rebuilt(self) -> Iterator[Rebuilt]:
        """The nodes that the run computed, in the order of the steps."""
        for step in self.project.steps:
            for node in self._nodes:
                if node.stage == step.name and node.end in ("succeeded", "failed"):
                    receipts = (
                        step.receipts.of(state).get(node.entity_id) for state in (self._before, self.state)
                    )
                    old, new = (
                        step.summary(r, node.entity_id) if r and step.has_plain_facts else {}
                        for r in receipts
                    )
                    figures = {name: (old.get(name), new[name]) for name in new if old.get(name) != new[name]}
                    yield Rebuilt(step.name, node.entity_id, node.end, node.reasons, figures)


def table_faults(trial: Trial, folder: Path) -> Iterator[Finding]:
    """The faulty rows of the candidate tables. They are warnings here, as they stop no comparison."""
    files = {path.name for path in folder.iterdir()}
    faults = (f for f in trial.project.auxiliary.findings if f.file in files and f.severity != "note")
    return (Finding("warning", f.code, f.message, key=f.key) for f in faults)


def awaited_renames(current: StoreSnapshot, trial: Trial, removed: Iterable[Entry]) -> Iterator[Finding]:
    """Surveys that the candidate framework lists under an acronym that no file has yet."""
    built = {output.survey.key for output in trial.outputs.values()}
    unbuilt = defaultdict(list)
    for key, rows in trial.project.auxiliary.selected_surveys().items():
        for row in () if isinstance(rows, str) or key in built else rows:
            unbuilt[key.country_code, row.reporting_year, row.welfare_type].append(key)
    for pip_id in dict.fromkeys(entry.pip_id for entry in removed):
        output = current.outputs[pip_id]
        keys = unbuilt[
            output.survey.country_code, output.framework.reporting_year, output.framework.welfare_type
        ]
        if trial.absence_codes.get(pip_id) == "not_selected" and len(keys) == 1:
            message = (
                f"The candidate framework has {'_'.join(map(str, keys[0]))} in the place of {pip_id}. "
                "Its figures are removed until the source has a file of the new name."
            )
            yield Finding("warning", RENAME_AWAITED, message, key=pip_id)
