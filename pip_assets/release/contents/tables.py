"""The tables of a release."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from pip_assets.analysis.estimates import estimates_table
from pip_assets.analysis.world.tables import totals_figures
from pip_assets.disclosure.survey_year import Details
from pip_assets.estimates.provenance import Provenance, preferred
from pip_assets.estimates.query import Estimate
from pip_assets.inventories import tables as inventories
from pip_assets.inventories.fields import ESTIMATES, types_of
from pip_assets.inventories.published_fields import FURTHER_MEASURES
from pip_assets.inventories.tables import Row, Schema, Table
from pip_assets.model.auxiliary import MEASURES
from pip_assets.model.release_check import ReleaseCheck
from pip_assets.release.contents.details import min_households
from pip_assets.release.contents.distributions import table_of_bins, table_of_percentiles
from pip_assets.release.contents.indicators import table_of_indicators
from pip_assets.release.contents.microdata import Written, records_path
from pip_assets.release.contents.public_table import COPIES, PublicTable
from pip_assets.release.contents.world import WorldWithBins
from pip_assets.release.contents.world_tables import bins_of_models, economy_tables, world_tables
from pip_assets.release.frozen.manifest import Reference
from pip_assets.release.gates.candidate import Candidate
from pip_assets.release.review import Review
from pip_assets.runs.warnings import findings_of_output

_OF_SURVEYS = (Reference("pip_id", "surveys"),)
_TYPES: Schema = {
    **dict.fromkeys(
        ("surveyid_year", "reporting_year", "rows", "rows_read", "filled", "matched", "count"), int
    ),
    **dict.fromkeys(("success", "failure", "warning", "total", "observations"), int),
    **dict.fromkeys(("survey_year", "value", "success_rate", "threshold", "population"), float),
    **dict.fromkeys(("preferred", "imputed", "required", "waived", "passed"), bool),
}


class Side(NamedTuple):
    """What a release's internal part holds whole, or its public part as the disclosure policy leaves it."""

    is_public: bool
    estimates: list[Estimate]
    details: dict[str, Details]  # By pip_id.
    check: ReleaseCheck
    world: WorldWithBins | None


def tables_of_side(side: Side, candidate: Candidate) -> Iterator[PublicTable]:
    ppp_year, estimates = candidate.query.ppp_year, _estimates(side)
    yield _table_of_estimates(estimates, side.is_public)
    bins = {(pip_id, level): own for pip_id, each in side.details.items() for level, own in each.bins.items()}
    models, totals = {}, []
    if side.world:
        yield from world_tables(*side.world, side.is_public)
        bins, models = bins | side.world.bins, bins_of_models(side.world.world)
        totals = totals_figures(side.world.world).rows
    yield table_of_bins(bins, models, ppp_year, min_households(candidate))
    if side.is_public:
        yield table_of_percentiles(side.estimates, side.details)
        yield table_of_indicators(estimates.rows, totals, side.details, candidate.snapshot.outputs, ppp_year)
    yield from _of_check(side)


def common_tables(review: Review, written: Written) -> Iterator[PublicTable]:
    """Those that are public whole."""
    yield from stated_tables(review)
    yield from _of_outputs(review, written)
    if world := review.snapshot.world:
        yield from economy_tables(world)
    yield from _inventories(review)
    yield PublicTable(
        "links",
        "Each link between the source tables, as measured, with its orphans.",
        _table("name child parent on required rows matched orphans", review.check.links),
    )
    yield PublicTable(
        "controls",
        "The quality controls, over every survey in the release.",
        _table(
            "control_id state success failure warning total success_rate threshold passed",
            review.check.controls,
        ),
    )


def _estimates(side: Side) -> Table:
    table = estimates_table(side.estimates)
    rows = [
        row | side.details[row["pip_id"]].measures[row["reporting_level"], row["poverty_line"]]._asdict()
        for row in table.rows
    ]
    return Table(table.schema | types_of(FURTHER_MEASURES), rows)


def _table_of_estimates(table: Table, is_public: bool) -> PublicTable:
    if not is_public:
        exposed = (row | {"exposure": _as_json(row["exposure"])} for row in table.rows)
        table = Table({**table.schema, "exposure": str}, list(exposed))
    return PublicTable(
        "estimates",
        "Figures for each output, reporting level and poverty line. `series` marks the one to quote.",
        table,
        ("pip_id", "reporting_level", "poverty_line"),
        _OF_SURVEYS,
        (*ESTIMATES, *FURTHER_MEASURES),
        COPIES,
    )


def _as_json(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None


def stated_tables(review: Review) -> Iterator[PublicTable]:
    """Those that the records have to bear out, besides the estimates."""
    snapshot = review.snapshot
    surveys = list(_surveys(review))
    yield PublicTable(
        "surveys",
        "Each output: its framework, its file of records, and what its dataset file says of it.",
        _table(" ".join(surveys[0]), surveys),
        ("pip_id",),
        (Reference("survey_id", "validation_inventory"),),
    )
    yield PublicTable(
        "auxiliary_values",
        "The CPI, PPP, population, GDP, consumption and grouped means that each output was given.",
        _table(
            "pip_id measure series level value", (r for b in snapshot.outputs.values() for r in _values(b))
        ),
        ("pip_id", "measure", "series", "level"),
        _OF_SURVEYS,
    )


def _of_outputs(review: Review, written: Written) -> Iterator[PublicTable]:
    snapshot, candidate = review.snapshot, review.candidate
    fields = (
        {
            "field": n,
            "type": c.kind,
            "description": c.description,
            "codes": json.dumps(c.codes) if c.codes else None,
        }
        for n, c in written.columns.items()
    )
    yield PublicTable(
        "fields",
        "The columns of the records. `codes` gives, as JSON, each category's number in Stata files.",
        _table("field type description codes", fields),
        ("field",),
    )
    filled = (
        {"pip_id": pip_id, "field": name, "rows": counts["pip_id"], "filled": count}
        for pip_id, counts in written.filled.items()
        for name, count in counts.items()
    )
    yield PublicTable(
        "field_coverage",
        "The fields that each output has, and in how many of its rows they are filled.",
        _table("pip_id field rows filled", filled),
        ("pip_id", "field"),
        (*_OF_SURVEYS, Reference("field", "fields")),
    )
    notes = (
        {"pip_id": pip_id, **asdict(finding)}
        for pip_id, output in snapshot.outputs.items()
        for finding in findings_of_output(candidate.state, output.survey_id, pip_id, candidate.query.ppp_year)
    )
    yield PublicTable(
        "processing_findings",
        "What cleaning and deflation had to say of each output.",
        _table("pip_id severity code key count message", notes),
        references=_OF_SURVEYS,
    )


def _surveys(review: Review) -> Iterator[Row]:
    preferred_outputs = preferred(review.snapshot.outputs.values())
    versions = {row.pip_id: row.ppp_version for row in review.candidate.estimates.rows}
    for pip_id, output in review.snapshot.outputs.items():
        facts = review.snapshot.stored[pip_id].clean.facts
        dataset = review.candidate.project.datasets.get(output.survey_id)
        told = dataset.metadata.model_dump() if dataset else {}
        yield {
            "pip_id": pip_id,
            "survey_id": output.survey_id,
            **output.survey.parts(),
            **asdict(output.framework),
            "preferred": preferred_outputs[output.slot] is output,
            "ppp_version": versions.get(pip_id),
            "distribution_type": facts.distribution_type,
            "areas": output.areas,
            "rows_read": facts.rows_read,
            "rows": facts.rows,
            "weight_source": facts.weight_source,
            "raw_sha256": output.raw_sha256,
            "path": records_path(output),
            "dataset": dataset and dataset.name,
            "provider": dataset and dataset.provider,
            **{name: told.get(name) for name in ("abstract", "creators", "citation", "licence")},
        }


def _values(output: Provenance) -> Iterator[Row]:
    for measure in (*MEASURES, "gdm"):
        for key, value in getattr(output.values, measure).items():
            series, _, level = key.rpartition("_")
            names = {"measure": measure, "series": series or "monthly_mean", "level": level}
            yield {"pip_id": output.pip_id, **names, "value": value}


def _inventories(review: Review) -> Iterator[PublicTable]:
    """As of the version that was checked. Paths in the store, and the server's own columns, stay out."""
    state, settings = review.candidate.state, review.candidate.project.settings

    def kept(table: Table, rows: list[Row]) -> Table:
        return Table({name: kind for name, kind in table.schema.items() if "path" not in name}, rows)

    pip = inventories.pip_inventory(state, settings.release_name)
    yield PublicTable(
        "pip_inventory",
        "The versions and hashes of each output's tables.",
        kept(pip, [row for row in pip.rows if row["pip_id"] in review.snapshot.outputs]),
        ("pip_id",),
        _OF_SURVEYS,
    )
    validated = inventories.validation_inventory(state)
    yield PublicTable(
        "validation_inventory",
        "Each file that was validated.",
        kept(validated, validated.rows),
        ("survey_id",),
    )
    report = inventories.validation_report(state)
    yield PublicTable(
        "validation_report",
        "Each validation check of each file.",
        Table(
            {"survey_id": str, **report.schema}, [{"survey_id": r["table_name"], **r} for r in report.rows]
        ),
        references=(Reference("survey_id", "validation_inventory"),),
    )
    acquired = Table(
        inventories.ACQUISITION, inventories.acquisition_inventory(state, settings.inventory).rows
    )
    yield PublicTable("acquisition_inventory", "Each file that the source listed.", acquired)


def _of_check(side: Side) -> Iterator[PublicTable]:
    check, levels = side.check, defaultdict(list)
    for row in side.estimates:
        levels[row.pip_id].append(row)
    coverage = []
    for each in check.expected:
        rows = levels.get(each.pip_id or "", [])
        measured = {"observations": rows[0].observations, "population": rows[0].population} if rows else {}
        coverage.append({**asdict(each), **measured, "levels": sorted({row.reporting_level for row in rows})})
    survey = "country_code surveyid_year survey_acronym welfare_type reporting_year"
    yield PublicTable(
        "coverage",
        "Each survey that the price framework expects, what became of it, and whom it covers.",
        _table(f"{survey} status pip_id levels observations population message", coverage),
        references=_OF_SURVEYS,
    )
    findings = ({**asdict(f), "waived": f.waiver is not None} for f in check.findings)
    for name, description, public, internal, records in (
        (
            "findings",
            "What the gates found.",
            "gate code subject severity waived message",
            "evidence",
            findings,
        ),
        (
            "waivers",
            "The waivers used.",
            "gate code subject public_note",
            "evidence reason who given expires",
            check.waivers_used,
        ),
        (
            "decisions",
            "What the team decided about single surveys.",
            "survey_id decision status public_note",
            "reason author date until",
            check.decisions,
        ),
        ("withheld", "Surveys left out on purpose.", "survey_id pip_ids reason message", "", check.withheld),
    ):
        yield PublicTable(
            name, description, _table(public if side.is_public else f"{public} {internal}", records)
        )


def _table(columns: str, records: Iterable[Row | Struct]) -> Table:
    schema = {name: _TYPES.get(name, str) for name in columns.split()}

    def cell(name: str, value: object) -> object:
        if value is None or schema[name] is not str:
            return value
        return "; ".join(value) if isinstance(value, list | tuple) else str(value)

    rows = (asdict(record) if isinstance(record, Struct) else record for record in records)
    return Table(schema, [{name: cell(name, row.get(name)) for name in schema} for row in rows])
