"""The estimates of a snapshot's outputs: those that are stored, and others on request."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import asdict, replace

from pip_assets.analysis.filters import Years, breakdown_column, choose, country_codes, no_such_year
from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.analysis.series import Annotations
from pip_assets.analysis.snapshots import Snapshot, StoreSnapshot
from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.engine.planning.request import Names
from pip_assets.engine.results.fields import ESTIMATES, types_of
from pip_assets.engine.results.inventories import Table
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate, Query
from pip_assets.model.errors import SurveyError, TableError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of


class Estimates(Struct, frozen=True):
    """A finding's `key` is its pip_id. An error means that the output's records were unreadable."""

    rows: list[Estimate]
    findings: list[Finding]


def estimate_outputs(
    snapshot: Snapshot,
    query: Query,
    pip_ids: Iterable[str] | None = None,
    progress: Progress | None = None,
    tables: AuxiliaryTables | None = None,
) -> Estimates:
    """Of every output, or of `pip_ids`, in the order of their names. `tables` give names and spells."""
    outputs = [
        snapshot.outputs[pip_id] for pip_id in sorted(snapshot.outputs if pip_ids is None else pip_ids)
    ]
    annotations, result = Annotations(snapshot, query.ppp_year, tables), Estimates([], [])

    def estimate(output: Provenance) -> list[Estimate] | Finding:
        try:
            return snapshot.estimates(output, query)
        except SurveyError as error:
            return finding_of(error, output)

    for output, rows in zip(outputs, in_parallel(estimate, outputs, progress), strict=True):
        if isinstance(rows, Finding):
            result.findings.append(rows)
        else:
            result.rows.extend(annotations.add(output, row) for row in rows)
            result.findings.extend(_warnings(output, rows))
    return result


def finding_of(error: SurveyError, output: Provenance) -> Finding:
    is_gap = error.error_type == "missing_ppp_year"
    return Finding("warning" if is_gap else "error", error.error_type, str(error), key=output.pip_id)


def chosen_estimates(
    snapshot: Snapshot,
    query: Query,
    surveys: Names = None,
    countries: Names = None,
    years: Years = None,
    preferred_only: bool = False,
    progress: Progress | None = None,
) -> Estimates:
    """Of the outputs that a caller's options select."""
    outputs, findings, tables = choose(snapshot, surveys, countries, years), list[Finding](), None
    if not outputs and (others := choose(snapshot, surveys, countries)):
        findings.append(Finding("warning", "no_such_year", no_such_year(others)))
    if preferred_only:
        chosen = snapshot.preferred()
        outputs = [output for output in outputs if chosen[output.slot] is output]
    if isinstance(snapshot, StoreSnapshot):
        with suppress(TableError):  # The figures are those of the last run, whatever the tables hold now.
            tables = snapshot.project.auxiliary
    if query.by is not None:
        query = replace(query, by=breakdown_column(query.by, outputs))
        lacking = [output.pip_id for output in outputs if query.by not in output.columns]
        findings += _left_out("missing_column", f"For lack of a column {query.by}", lacking)
        outputs = [output for output in outputs if query.by in output.columns]
    if surveys is None and isinstance(snapshot, StoreSnapshot):
        codes = country_codes(countries, [snapshot])
        unbuilt = {failure.survey_id for failure in snapshot.state.survey_failures().values()}
        unbuilt |= {
            each.survey.text for pip_id, each in snapshot.stored.items() if pip_id not in snapshot.outputs
        }
        asked = sorted(name for name in unbuilt if codes is None or name[:3].upper() in codes)
        findings += _left_out("not_built", "As failed or not up to date (see `pip-assets log`)", asked)
    result = estimate_outputs(snapshot, query, [output.pip_id for output in outputs], progress, tables)
    if result.findings and not result.rows and {f.code for f in result.findings} == {"missing_ppp_year"}:
        raise UsageError(result.findings[0].message, "missing_ppp_year")
    return Estimates(result.rows, [*findings, *result.findings])


def estimates_table(rows: Iterable[Estimate]) -> Table:
    return Table(types_of(ESTIMATES), list(map(asdict, rows)))


def _left_out(code: str, why: str, names: list[str]) -> Iterator[Finding]:
    if names:
        message = f"{why}, these are left out: {some_of(names)}."
        yield Finding("warning", code, message, count=len(names))


def _warnings(output: Provenance, rows: list[Estimate]) -> Iterator[Finding]:
    def warning(code: str, text: str) -> Finding:
        return Finding("warning", code, f"{output.pip_id}: {text}", key=output.pip_id)

    if output.survey.is_grouped and (note := next((row.note for row in rows if row.note), None)):
        yield warning("no_valid_lorenz_curve", note)
    if lacking := sorted({row.reporting_level for row in rows} - set(output.populations)):
        yield warning(
            "missing_population",
            f"the population table has no {' or '.join(lacking)} value for "
            f"{output.framework.reporting_year}. Add it, then run again.",
        )
    version = rows[0].ppp_version
    used = (key.rpartition("_")[0] for key in output.deflators.ppp if key.startswith(version[:8]))
    if (newest := max(used, default=version)) != version:
        yield warning(
            "older_ppp_version", f"{newest} lacks a level, so {version} was used. Complete ppp.csv."
        )
