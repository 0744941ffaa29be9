"""The estimates of a snapshot's outputs: those that are stored, and others on request."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import asdict, replace

from pip_assets.analysis.filters import Years, breakdown_column, choose, country_codes, no_such_year
from pip_assets.analysis.parallel import Progress, in_parallel
from pip_assets.analysis.series import Annotations
from pip_assets.analysis.snapshots import MISSING_COLUMN, Snapshot, StoreSnapshot
from pip_assets.auxiliary.files import has_table
from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.disclosure.estimates import protected, published
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.provenance import Provenance, preferred
from pip_assets.estimates.query import Estimate, Query
from pip_assets.estimates.stated_design import UNSTATED
from pip_assets.inventories.fields import ESTIMATES, SAMPLING_ERRORS, Fields, types_of
from pip_assets.inventories.tables import Table
from pip_assets.model.errors import SurveyError, TableError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of
from pip_assets.surveys.request import Names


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
        snapshot.outputs.get(pip_id) or snapshot.undeflated[pip_id]
        for pip_id in sorted(snapshot.outputs if pip_ids is None else pip_ids)
    ]
    annotations, result = Annotations(snapshot, query.ppp_year, tables), Estimates([], [])

    def estimate(output: Provenance) -> list[Estimate] | Finding:
        try:
            return snapshot.estimates(output, query)
        except SurveyError as error:
            return finding_of(error, output)

    for output, rows in zip(outputs, in_parallel(estimate, outputs, progress, snapshot.at_once), strict=True):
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
    undeflated = _undeflated(snapshot, query)
    outputs, findings, tables = choose(snapshot, surveys, countries, years, undeflated), list[Finding](), None
    if not outputs and (others := choose(snapshot, surveys, countries, None, undeflated)):
        findings.append(Finding("warning", "no_such_year", no_such_year(others)))
    if preferred_only:
        chosen = {**preferred(undeflated.values()), **snapshot.preferred()}
        outputs = [output for output in outputs if chosen[output.slot] is output]
    if isinstance(snapshot, StoreSnapshot):
        with suppress(TableError):  # The figures are those of the last run, whatever the tables hold now.
            tables = snapshot.project.auxiliary
    asked, lacking = outputs, list[str]()
    if (by := query.by) is not None:
        datasets = snapshot.project.datasets if snapshot.project else {}
        delivered = {output.pip_id for output in outputs if output.survey_id in datasets}
        query = replace(query, by=breakdown_column(by, outputs, bool(delivered)))
        lacking = [o.pip_id for o in outputs if query.by not in o.columns and o.pip_id not in delivered]
        outputs = [output for output in outputs if output.pip_id not in lacking]
    if surveys is None and isinstance(snapshot, StoreSnapshot):
        findings += _not_built(snapshot, undeflated, country_codes(countries, [snapshot]))
    result = estimate_outputs(snapshot, query, [output.pip_id for output in outputs], progress, tables)
    codes = {finding.code for finding in result.findings}
    if not result.rows and codes == {MISSING_COLUMN} and by and not query.line_columns:
        breakdown_column(by, asked)  # It says which columns there are.
    if not result.rows and codes in ({"missing_ppp_year"}, {MISSING_COLUMN}, {UNSTATED}):
        raise UsageError(result.findings[0].message, result.findings[0].code)
    lacking += [str(finding.key) for finding in result.findings if finding.code == MISSING_COLUMN]
    columns = " or ".join([*([query.by] if query.by else ()), *query.line_columns])
    findings += _left_out(MISSING_COLUMN, f"For lack of a column {columns}", lacking)
    # A release's figures and a breakdown are made to be passed on. The rest are for those with the records.
    # With standard errors a breakdown keeps what digits it can, to be set beside Stata's or R's.
    shown = protected if query.se and not snapshot.query else published
    rows = shown(result.rows, Policy(query.min_households if by or snapshot.query else 1))
    return Estimates(rows, [*findings, *(f for f in result.findings if f.code != MISSING_COLUMN)])


def estimates_table(rows: Iterable[Estimate], with_errors: bool = False) -> Table:
    return Table(types_of(estimate_fields(with_errors)), list(map(asdict, rows)))


def estimate_fields(with_errors: bool) -> Fields:
    return (*ESTIMATES, *SAMPLING_ERRORS) if with_errors else ESTIMATES


def _undeflated(snapshot: Snapshot, query: Query) -> Mapping[str, Provenance]:
    """Outputs without prices count for a line in local currency, or if the workspace has no prices at all."""
    return snapshot.undeflated if query.has_local_line or not _has_prices(snapshot) else {}


def _has_prices(snapshot: Snapshot) -> bool:
    if snapshot.outputs or not isinstance(snapshot, StoreSnapshot):
        return True
    return has_table(snapshot.project.path(snapshot.project.settings.auxiliary), "ppp")


def _not_built(
    snapshot: StoreSnapshot, undeflated: Mapping[str, Provenance], countries: Collection[str] | None
) -> Iterator[Finding]:
    unbuilt = {failure.survey_id for failure in snapshot.state.survey_failures().values()}
    unbuilt |= {
        each.survey.text for pip_id, each in snapshot.stored.items() if pip_id not in snapshot.outputs
    }
    unbuilt -= {output.survey_id for output in undeflated.values()}
    asked = sorted(name for name in unbuilt if countries is None or name[:3].upper() in countries)
    return _left_out("not_built", "As failed or not up to date (see `pip-assets log`)", asked)


def _left_out(code: str, why: str, names: list[str]) -> Iterator[Finding]:
    if names:
        message = f"{why}, these are left out: {some_of(names)}."
        yield Finding("warning", code, message, count=len(names))


def _warnings(output: Provenance, rows: list[Estimate]) -> Iterator[Finding]:
    def warning(code: str, text: str) -> Finding:
        return Finding("warning", code, f"{output.pip_id}: {text}", key=output.pip_id)

    if output.survey.is_grouped and (note := next((row.note for row in rows if row.note), None)):
        yield warning("no_valid_lorenz_curve", note)
    if not rows[0].ppp_version:
        return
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
