"""The figures of a side's outputs. With everything cached, no table is opened and no array library loaded."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from pip_assets.engine.basis import Basis, preferred
from pip_assets.engine.estimate_cache import Cache
from pip_assets.engine.fingerprints import digest
from pip_assets.engine.sides import Side, estimates_code
from pip_assets.estimates.question import Estimate, Question
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.store.store import Store

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[int, int], None]  # Outputs done, and in all.
_MAX_THREADS = 4
# These choose the records that the rules see, so an edit to them empties the cache too.
_FEEDING_CODE = digest([Path(__file__).with_name(name).read_bytes() for name in ("basis.py", "measuring.py")])


class Estimates(Struct, frozen=True):
    """A finding's `key` is its pip_id. An error means that the output's records were unreadable."""

    rows: list[Estimate]
    findings: list[Finding]


class Estimator:
    """Answers one question for any output of any side. With a store, it uses that store's cache."""

    def __init__(self, question: Question, store: Store | None = None) -> None:
        self.question = question
        topic = (question, estimates_code(), _FEEDING_CODE)
        self._cache = Cache(store.storage, "estimates", topic, list[Estimate]) if store else None

    def rows(self, side: Side, basis: Basis) -> list[Estimate]:
        """Raises `SurveyError`. `preferred` is left for the caller."""
        basis.ppp_version(self.question.ppp_year)
        if frozen := side.frozen_estimates(basis, self.question):
            return frozen
        if self._cache and (cached := self._cache.get(basis.pip_id, inputs_of(basis))):
            return cached
        from pip_assets.engine.measuring import measure, measured_columns

        rows = measure(side.records(basis, measured_columns(basis, self.question)), basis, self.question)
        if self._cache:
            self._cache.put(basis.pip_id, inputs_of(basis), rows)
        return rows

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Keeps what was computed, even after an interrupt."""
        try:
            yield
        finally:
            if self._cache:
                self._cache.save()


def inputs_of(basis: Basis) -> str:
    tables = basis.clean_hash, basis.deflated_hash
    return digest((basis.survey_id, tables, basis.framework, basis.values.pop))


def estimate_side(
    side: Side,
    question: Question,
    store: Store | None = None,
    pip_ids: Iterable[str] | None = None,
    progress: Progress | None = None,
) -> Estimates:
    """Of every output, or of `pip_ids`, in the order of their names. `store` only lends its cache."""
    estimator, result = Estimator(question, store), Estimates([], [])
    bases = [side.bases[pip_id] for pip_id in sorted(side.bases if pip_ids is None else pip_ids)]
    first_choices = {basis.pip_id for basis in preferred(side.bases.values()).values()}

    def answer(basis: Basis) -> list[Estimate] | Finding:
        try:
            return estimator.rows(side, basis)
        except SurveyError as error:
            return finding_of(error, basis)

    with estimator.saving():
        for basis, rows in zip(bases, in_parallel(answer, bases, progress), strict=True):
            if isinstance(rows, Finding):
                result.findings.append(rows)
                continue
            result.rows.extend(replace(row, preferred=basis.pip_id in first_choices) for row in rows)
            result.findings.extend(_remarks(basis, rows))
    return result


def finding_of(error: SurveyError, basis: Basis) -> Finding:
    is_gap = error.error_type == "missing_ppp_year"
    return Finding("warning" if is_gap else "error", error.error_type, str(error), key=basis.pip_id)


def in_parallel(work: Callable[[T], R], items: Sequence[T], progress: Progress | None = None) -> Iterator[R]:
    """In order. Threads will do, since reading, hashing and array arithmetic release the interpreter."""
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS), "estimate")
    try:
        for done, result in enumerate(threads.map(work, items), 1):
            if progress:
                progress(done, len(items))
            yield result
    finally:
        threads.shutdown(cancel_futures=True)


def _remarks(basis: Basis, rows: list[Estimate]) -> Iterator[Finding]:
    def remark(code: str, text: str) -> Finding:
        return Finding("warning", code, f"{basis.pip_id}: {text}", key=basis.pip_id)

    if basis.survey.is_grouped and (note := next((row.note for row in rows if row.note), None)):
        yield remark("no_valid_lorenz_curve", note)
    if lacking := sorted({row.reporting_level for row in rows} - set(basis.populations)):
        yield remark(
            "missing_population",
            f"the population table has no {' or '.join(lacking)} value for {basis.framework.reporting_year}. "
            "Add it, then run again.",
        )
    version = rows[0].ppp_version
    used = (key.rpartition("_")[0] for key in basis.deflators.ppp if key.startswith(version[:8]))
    if (newest := max(used, default=version)) != version:
        yield remark("older_ppp_version", f"{newest} lacks a level, so {version} was used. Complete ppp.csv.")
