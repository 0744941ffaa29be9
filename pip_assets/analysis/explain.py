"""The way from a raw file to a PPP mean."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.auxiliary.tables import Origin
from pip_assets.engine.step import WORLD, Key
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import ANY_LINE, Estimate, Query
from pip_assets.model.auxiliary import DataLevel, Framework
from pip_assets.model.cleaning import DroppedRows
from pip_assets.model.decisions import Decision
from pip_assets.model.errors import NotBuiltError, PipAssetsError
from pip_assets.model.findings import Finding
from pip_assets.model.input_names import input_name
from pip_assets.model.nodes import Reason, Value
from pip_assets.stages.deflators import by_area
from pip_assets.store.state import State
from pip_assets.surveys.outputs import deflated_output
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import ACQUISITIONS, acquisition_key


class Cell(Struct, frozen=True):
    file: str
    row: int  # As a spreadsheet shows it.
    column: str | None


class Factor(Struct, frozen=True):
    """One operation on the mean. `source` is None for a constant, or a value that has left its table."""

    name: str
    operation: Literal["start", "multiply", "divide"]
    factor: float | None
    mean: float  # After this step.
    unit: str
    source: Cell | None = None


class Chain(Struct, frozen=True):
    """The mean of one area, or of the whole survey where nothing goes by area."""

    area: str
    steps: list[Factor]
    population: float | None
    population_source: Cell | None
    weight_factor: float | None  # What its weights were multiplied by, to add up to the population.


class Built(Struct, frozen=True):
    """One node behind an output, or after it."""

    stage: str
    entity_id: str
    built_at: datetime
    reasons: tuple[Reason, ...]
    inputs: dict[str, Value]
    figures: dict[str, Any]  # Of a step with plain facts.


class Explanation(Struct, frozen=True, kw_only=True):
    pip_id: str
    survey_id: str
    raw_file: str  # The store's copy, as delivered.
    raw_sha256: str
    validation: str
    delivery: list[str]  # For a dataset: how that file was made from what the provider sent.
    built_at: datetime
    framework: Framework
    framework_source: Cell | None
    distribution_type: str
    weight_column: str
    rows_read: int
    dropped: tuple[DroppedRows, ...]
    rows: int
    ppp_version: str
    chains: list[Chain]
    mean_ppp: float | None  # Of all the areas together.
    findings: list[Finding]
    nodes: list[Built]
    withheld: bool = False
    withheld_reason: str | None = None
    decisions: list[Decision] = []  # Those in force that bear on its survey.


def explain(project: Project, pip_id: str, ppp_year: int) -> Explanation:
    """The factors are those that the output was built with, whatever the tables hold now."""
    state = project.store.read()
    stored, snapshot = deflated_output(state, pip_id), StoreSnapshot("current", project, state)
    if (output := snapshot.outputs.get(stored.pip_id)) is None or stored.deflate is None:
        raise NotBuiltError(f"{stored.pip_id} is not up to date. `pip-assets run` builds it.")
    whole = snapshot.estimates(output, Query(ppp_year, ANY_LINE))
    areas = whole
    if output.framework.pop_data_level == "area":
        areas = [
            replace(row, group=row.reporting_level) for row in whole if row.reporting_level != "national"
        ]
    elif by_area(output.deflators):
        areas = snapshot.estimates(output, Query(ppp_year, ANY_LINE, by="area"))
    tracer, facts = _Tracer(project, output, ppp_year), stored.clean.facts
    chains = [tracer.chain(row, stored.deflate.facts.pop_factors) for row in areas]
    held = snapshot.withheld.get(stored.pip_id)
    return Explanation(
        pip_id=stored.pip_id,
        survey_id=output.survey_id,
        raw_file=str(project.store.path(stored.validation.facts.raw)),
        raw_sha256=output.raw_sha256,
        validation=stored.validation.facts.status,
        delivery=_delivery(project, state, output.survey_id),
        built_at=stored.deflate.created_at,
        framework=output.framework,
        framework_source=tracer.framework_source(),
        distribution_type=facts.distribution_type,
        weight_column=facts.weight_source,
        rows_read=facts.rows_read,
        dropped=facts.dropped,
        rows=facts.rows,
        ppp_version=output.ppp_version(ppp_year),
        chains=chains,
        mean_ppp=whole[0].mean_ppp,
        findings=[*facts.findings, *stored.deflate.facts.findings, *tracer.findings()],
        nodes=list(_nodes(snapshot, output)),
        withheld=held is not None,
        withheld_reason=held.message if held else None,
        decisions=snapshot.decisions.about(output.survey),
    )


def _nodes(snapshot: StoreSnapshot, output: Provenance) -> Iterator[Built]:
    survey, year = output.survey, output.framework.survey_year
    entities = {Key.SURVEY: survey.text, Key.PIP_ID: output.pip_id, Key.COUNTRY: survey.country_code}
    for step in snapshot.project.steps:
        entity = entities.get(step.keyed_by, WORLD)
        if receipt := snapshot.receipts.of(step.name).get(entity):
            about = (survey, year) if step.keyed_by.scope is Key.SURVEY else ()
            inputs = {
                input_name(step.name, part, *about): value for part, value in receipt.fingerprint.items()
            }
            figures = dict(step.summary(receipt, entity)) if step.has_plain_facts else {}
            yield Built(step.name, entity, receipt.created_at, receipt.reasons, inputs, figures)


def _delivery(project: Project, state: State, survey_id: str) -> list[str]:
    held = ACQUISITIONS.of(state).get(acquisition_key(project.settings.inventory, survey_id))
    if held is None or not held.facts.entry.is_dataset:
        return []
    from pip_assets.ingest.source.conversions import conversions

    return conversions(project.root, survey_id, held.facts.entry.checksum)


class _Tracer:
    def __init__(self, project: Project, output: Provenance, ppp_year: int) -> None:
        self._output, self._ppp_year = output, ppp_year
        self._origins: dict[tuple[str, str], Origin] = {}
        self._edited: dict[str, None] = {}
        self._is_framework_current = False
        with suppress(PipAssetsError):  # Tables that have been broken since can name no row.
            tables = project.auxiliary
            self._is_framework_current = output.framework in tables.frameworks(output.survey)
            self._origins = {(o.measure, o.key): o for o in tables.origins(output.survey, output.framework)}

    def framework_source(self) -> Cell | None:
        if self._is_framework_current and (origin := self._origins.get(("pfw", self._output.pip_id))):
            return Cell(origin.file, origin.row, None)
        self._edited["the price framework's row"] = None
        return None

    def chain(self, row: Estimate, pop_factors: dict[str, float]) -> Chain:
        output, area = self._output, row.group or "national"
        framework, daily = output.framework, row.mean_lcu or 0.0

        def level(data_level: DataLevel) -> str:
            return area if data_level == "area" else "national"

        steps = list(self._to_daily(area, daily))
        for table, key, unit in (
            ("cpi", f"{self._ppp_year}_{level(framework.cpi_data_level)}", f"{self._ppp_year} LCU a day"),
            ("ppp", f"{row.ppp_version}_{level(framework.ppp_data_level)}", f"{self._ppp_year} PPP $ a day"),
        ):
            factor = getattr(output.values, table)[key]
            steps.append(
                Factor(table.upper(), "divide", factor, steps[-1].mean / factor, unit, self._cell(table, key))
            )
        key = f"{framework.reporting_year}_{area}"
        is_tabled = key in output.values.pop and level(framework.pop_data_level) == area
        return Chain(
            area, steps, row.population, self._cell("pop", key) if is_tabled else None, pop_factors.get(area)
        )

    def findings(self) -> Iterator[Finding]:
        if (year := self._output.values.cpi_stand_in_year) is not None:
            message = (
                f"The CPI table has no row for {self._output.framework.survey_year:g}; {year:g} stands in."
            )
            yield Finding("warning", "cpi_stand_in", message)
        if self._edited:
            message = (
                f"The tables no longer hold what this output was built with: {', '.join(self._edited)}. "
                "`pip-assets plan` shows the edits, and `pip-assets run` applies them."
            )
            yield Finding("warning", "tables_edited", message)

    def _to_daily(self, area: str, daily: float) -> Iterator[Factor]:
        output = self._output
        if not output.survey.is_grouped:
            name = f"weighted mean of {output.framework.welfare_column}"
            yield Factor(name, "start", None, daily * 365, "LCU a year")
            yield Factor("days in a year", "divide", 365, daily, "LCU a day")
            return
        curve = area if area in output.areas else output.areas[0]
        if curve in output.values.gdm:
            yield Factor(
                "grouped mean",
                "start",
                None,
                output.values.gdm[curve],
                "LCU a month",
                self._cell("gdm", curve),
            )
        else:
            yield Factor("the file's own mean", "start", None, daily * 365 / 12, "LCU a month")
        yield Factor("12 months in 365 days", "multiply", 12 / 365, daily, "LCU a day")

    def _cell(self, table: str, key: str) -> Cell | None:
        origin = self._origins.get((table, key))
        if origin and origin.value == getattr(self._output.values, table)[key]:
            return Cell(origin.file, origin.row, origin.column)
        self._edited[f"{table} {key}"] = None
        return None
