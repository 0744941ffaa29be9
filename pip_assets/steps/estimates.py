"""The estimates step: each output's mean, inequality and poverty at the configured lines."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct, field

from pip_assets.config.poverty_lines import require_same_year
from pip_assets.disclosure.estimates import published
from pip_assets.disclosure.policy import Policy
from pip_assets.engine.step import Key, Skipped
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate, Query, query_of
from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.inventories.fields import ESTIMATES
from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.fingerprints import cells, pfw_fields
from pip_assets.model.nodes import Fingerprint
from pip_assets.quality.plausibility.subject import CleanSummary
from pip_assets.store.receipts import Receipt
from pip_assets.store.state import State
from pip_assets.surveys.node import Node
from pip_assets.surveys.project import Project
from pip_assets.surveys.step import Step

if TYPE_CHECKING:
    from pip_assets.model.columns import Columns

_FIELDS = ("reporting_year", "survey_year", "imputed", "pop_data_level", "gdp_data_level", "pce_data_level")
_SHOWN = ("reporting_level", "ppp_version", "population", "mean_ppp", "median_ppp", "gini")
_SHOWN_BY_LINE = ("poverty_line", "headcount", "poverty_gap")


class EstimateFacts(Struct, frozen=True):
    """Kept in the manifest, so it is a stored format: add fields with defaults, and rename none."""

    query: Query
    rows: list[Estimate]
    clean_summary: CleanSummary = field(name="profile")  # For the plausibility checks.
    means: list[SurveyMean] = []  # Those of the distributions in its file.


class Estimates(Step):
    """Mean, median, Gini and poverty in the survey's own year, for each pip_id and reporting level.

    `pip-assets estimates` gives every column.
    """

    name, keyed_by = "estimates", Key.PIP_ID
    reads, facts, fields = ("clean", "deflate"), EstimateFacts, ESTIMATES
    stores, holds_records = "quantiles", False

    def check_settings(self, project: Project, state: State) -> None:
        settings = project.settings
        query_of(settings)
        used = (each.fingerprint for each in self.receipts.of(state).values())
        built = {(str(each["setting.ppp_year"]), str(each["setting.lines"])) for each in used}
        require_same_year(
            settings.estimates.lines,
            settings.ppp_year,
            ((int(year), tuple(map(float, lines.split(",")))) for year, lines in sorted(built)),
        )

    def inputs(self, node: Node) -> Fingerprint:
        query = query_of(node.settings)
        return {
            **identity(node.survey_id, node.framework, node.values),
            "setting.ppp_year": query.ppp_year,
            "setting.lines": ", ".join(repr(line.amount) for line in query.lines),
            "setting.floor": query.floor,
            "setting.lineup.floor": node.settings.lineup_floor,
            "setting.min_households": query.min_households,  # For what Dagster shows.
        }

    def review(self, node: Node) -> None:
        is_known = not node.scope.nodes_before(node, "clean")[0].may_change
        if is_known and (why := _provenance(node).lacks(node.settings.ppp_year)):
            raise Skipped("missing_ppp_year", why)

    def compute(self, node: Node) -> Receipt:
        from pip_assets.estimates.measure import measure_sample, measured_columns, sample_of
        from pip_assets.estimates.quantiles import quantiles_of
        from pip_assets.quality.plausibility.clean_summary import summarise_clean, summary_columns

        query, output, facts = query_of(node.settings), _provenance(node), node.clean_facts
        clean_summary = summarise_clean(node.columns("clean", summary_columns(facts)), facts)
        sample = sample_of(_records(node, measured_columns(output, query)), output, query)
        rows = measure_sample(sample, output, query)
        means, quantiles = quantiles_of(sample, output, node.settings.lineup_floor)
        return node.result(EstimateFacts(query, rows, clean_summary, means), quantiles)

    def summary(self, receipt: Receipt, entity_id: str) -> dict[str, Any]:
        """The first row's figures stand alone, so that Dagster can plot them."""
        facts: EstimateFacts = receipt.facts
        # Rows that earlier code stored cannot be judged, and are shown once a run has computed them again.
        judged = (row for row in facts.rows if row.exposure or row.households is None)
        rows = [
            {name: value for name in (*_SHOWN, *_SHOWN_BY_LINE) if (value := getattr(row, name)) is not None}
            for row in published(judged, Policy(facts.query.min_households))
        ]
        return {**(rows[0] if rows else {}), "all_rows": rows if len(rows) > 1 else []}


def identity(survey_id: str, framework: Framework, values: AuxiliaryValues) -> Fingerprint:
    """What the rows take from the tables, besides what deflation used."""
    stand_in = {"cpi.stand_in_year": values.cpi_stand_in_year} if values.cpi_stand_in_year else {}
    return {"survey_id": survey_id, **pfw_fields(framework, _FIELDS), **cells(values, ["pop"]), **stand_in}


def _records(node: Node, columns: list[str]) -> "Columns":
    table = node.columns("deflate", [name for name in columns if name != "hhid"])
    return table.adding(node.columns("clean", ["hhid"]).makers) if "hhid" in columns else table


def _provenance(node: Node) -> Provenance:
    facts = node.clean_facts
    return Provenance(
        survey_id=node.survey_id,
        columns=facts.columns,
        areas=facts.areas,
        framework=node.framework,
        values=node.values,
    )
