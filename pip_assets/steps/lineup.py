"""The lineup step: each country's mean and poverty in every reference year."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from msgspec.structs import asdict, replace

from pip_assets.auxiliary.tables import require_uncut
from pip_assets.engine.step import Blocked, Key, Skipped
from pip_assets.estimates.query import query_of
from pip_assets.inventories.world_fields import LINEUP
from pip_assets.lineup.inputs import CountryInputs, Series
from pip_assets.lineup.results import CountryLineup, Terms
from pip_assets.model.auxiliary import LEVELS
from pip_assets.model.errors import SurveyError
from pip_assets.model.input_names import country_input_name
from pip_assets.model.nodes import Fingerprint
from pip_assets.model.wording import some_of
from pip_assets.steps.failed_surveys import awaited_surveys, unestimated_surveys
from pip_assets.store.receipts import Receipt
from pip_assets.surveys.node import Node
from pip_assets.surveys.project import Project
from pip_assets.surveys.step import Step

FIRST_YEAR = 1981
# No country's figures use these settings.
OF_TOTALS = (
    "coverage_threshold",
    "coverage_income_groups",
    "projected_from",
    "accounts_final_in",
    "region_column",
)


class Lineup(Step):
    """A country's mean and poverty in every reference year, carried from its surveys by national accounts.

    `pip-assets lineup` gives every column.
    """

    name, keyed_by = "lineup", Key.COUNTRY
    reads, after = ("estimates",), ("validate",)  # An invalid survey is withheld.
    stores, holds_records, facts, fields = "lineup", False, CountryLineup, LINEUP
    table_assets = ("country_list", "income_groups", "gdp", "pce", "pop", "missing_countries")

    def why_disabled(self, project: Project) -> str | None:
        return (
            None
            if project.has_country_list()
            else "The line-up needs country_list among the auxiliary tables."
        )

    def own_entities(self, project: Project) -> set[str]:
        table = project.auxiliary.missing_countries if project.method.models_missing else None
        return {code for code in table.countries() if project.auxiliary.models(code)} if table else set()

    def inputs(self, node: Node) -> Fingerprint:
        planner = node.scope.planner
        outputs = node.parents("estimates")
        if node.entity_id not in planner.changing["estimates"]:
            require_no_failed_survey(node, node.entity_id)
            if outputs or node.receipt:
                require_estimates(node, node.entity_id)
        is_modelled = planner.project.method.models_missing and planner.project.auxiliary.models(
            node.entity_id
        )
        if not (outputs or is_modelled or node.entity_id in planner.changing["estimates"]):
            raise Skipped("no_estimates", f"{node.entity_id} has no estimates to line up.", alone=True)
        terms = terms_of(planner.project)
        country = _table_values(node, terms)
        return {
            **settings_used(terms, OF_TOTALS),
            **{f"decision.{pip_id}": "withheld" for pip_id in outputs if pip_id in planner.withheld},
            **{
                f"{table}.{year}_{level}": value
                for table in ("gdp", "pce", "pop")
                for level, series in getattr(country, table).items()
                for year, value in series.items()
            },
            **{
                f"missing_countries.{year}_{column}": value
                for year, model in country.models.items()
                for column, value in model.columns.items()
            },
            "country_list.region": country.region or None,
            "income_groups": spans_of(country.income_groups),
        }

    def label(self, node: Node, part: str) -> str:
        return country_input_name(self.name, node.entity_id, part)

    def compute(self, node: Node) -> Receipt:
        import pyarrow as pa

        from pip_assets.lineup.distributions import distributions_in
        from pip_assets.lineup.means import line_up
        from pip_assets.lineup.poverty import measured

        planner, outputs = node.scope.planner, node.parents("estimates")
        terms, withheld = (
            terms_of(planner.project),
            [pip_id for pip_id in outputs if pip_id in planner.withheld],
        )
        means = {pip_id: receipt.facts.means for pip_id, receipt in outputs.items() if pip_id not in withheld}
        country = replace(
            _table_values(node, terms), surveys=[each for own in means.values() for each in own]
        )
        rows, findings = line_up(country, terms)
        # They are copied into one file, so that a new line opens one for each country and not each survey.
        table = pa.concat_tables([node.read("estimates", of=pip_id) for pip_id in means]) if means else None
        rows = measured(rows, distributions_in(table, country.grouped) if table else {}, terms)
        facts = CountryLineup(inputs=country, rows=rows, withheld=withheld)
        return node.result(facts, table, findings)

    def summary(self, receipt: Receipt, entity_id: str) -> dict[str, Any]:
        from pip_assets.lineup.totals import averaged

        facts: CountryLineup = receipt.facts
        year = max((row.year for row in facts.rows if row.in_totals), default=None)
        figures = averaged([row for row in facts.rows if row.year == year and row.in_totals])
        shown: dict[str, Any] = {
            "method": receipt.fingerprint["setting.lineup.method"],
            "years": len({row.year for row in facts.rows}),
        }
        if figures:
            line = float(str(receipt.fingerprint["setting.lines"]).partition(",")[0])
            shown |= {"reporting_year": year, "poverty_line": line}
            shown["headcount"] = figures["poverty"][0].headcount
            shown["estimation_type"] = next(row.estimation_type for row in facts.rows if row.year == year)
        return shown


def require_no_failed_survey(node: Node, country: str = "") -> None:
    """Figures without a survey that merely failed would look right and be wrong."""
    planner = node.scope.planner
    if failed := awaited_surveys(planner.project, planner.state, planner.context.decisions, country):
        raise Blocked(f"it waits for {some_of(failed, 3)} to be mended or withheld", "survey_awaited")


def require_estimates(node: Node, country: str = "") -> None:
    planner = node.scope.planner
    project, decisions = planner.project, planner.context.decisions
    if behind := unestimated_surveys(project, planner.state, decisions, planner.current, country):
        raise Blocked(f"the estimates of {some_of(behind, 3)} are not current")


def terms_of(project: Project) -> Terms:
    settings, own = project.settings, project.settings.lineup
    lines = tuple(line.amount for line in query_of(settings).lines)
    if own.years:
        first, last = map(int, own.years.split("-"))
    elif (year := project.auxiliary.last_year_of_accounts) is not None:
        first, last = min(FIRST_YEAR, year), year
    else:
        raise SurveyError(
            "The line-up needs national accounts, and the auxiliary folder has no gdp or pce values. Add "
            "them, or remove country_list to do without the line-up.",
            "missing_national_accounts",
        )
    method, release = project.method, str(settings.release or "99991231")
    _require_regions(project)
    projected = own.projected_from or int(release[:4]) - (int(release[4:6]) < method.accounts_final_in)
    return Terms(
        method=method,
        ppp_year=settings.ppp_year,
        lines=lines,
        first_year=first,
        last_year=last,
        projected_from=projected if projected <= last else None,
        min_households=settings.estimates.min_households,
    )


def _require_regions(project: Project) -> None:
    """A rule for a region that nobody is in would silently miss its countries. Without PCE it is idle."""
    method = project.method
    if (
        method.gdp_only_regions
        and project.auxiliary.has_values("pce")
        and (listed := project.auxiliary.country_list)
    ):
        regions = set(map(listed.region_of, listed.groups)) - {""}
        if absent := [region for region in method.gdp_only_regions if region not in regions]:
            raise SurveyError(
                f"Under {method.name} the means of {some_of(absent)} follow GDP, but no economy of "
                f"{listed.path.name} is in that region. Its regions are {some_of(sorted(regions), 10)}. Name "
                "the right ones in `lineup.gdp_only_regions`, or give [] for none. Then run again.",
                "unknown_region",
            )


def settings_used(terms: Terms, but: tuple[str, ...] = ()) -> Fingerprint:
    method = asdict(terms.method)
    named = {
        "method": method.pop("name"),
        **method,
        "years": f"{terms.first_year}-{terms.last_year}",
        "projected_from": terms.projected_from,
    }
    parts = {f"setting.lineup.{name}": value for name, value in named.items() if name not in but}
    parts |= {f"setting.{name}": getattr(terms, name) for name in ("ppp_year", "lines", "min_households")}
    return {
        name: ", ".join(map(str, value)) if isinstance(value, tuple) else value
        for name, value in parts.items()
    }


def spans_of(groups: dict[int, str]) -> str | None:
    """Such as "LIC 1981-1997, LMIC 1998-2019"."""

    def spans() -> Iterator[str]:
        for (group, _), run in groupby(enumerate(sorted(groups)), lambda at: (groups[at[1]], at[1] - at[0])):
            first, *others = (year for _, year in run)
            yield f"{group} {first}-{others[-1]}" if others else f"{group} {first}"

    return ", ".join(spans()) or None


def series_of(node: Node, table: str, country: str, level: str, years: range | None = None) -> Series:
    """Raises `SurveyError` for a faulty row, or a last cell that was cut off since the node was built."""
    cells = node.scope.planner.project.auxiliary.series(table, country, level)
    cells = {year: cell for year, cell in cells.items() if years is None or year in years}
    for year, cell in cells.items():
        if cell.may_be_cut and node.receipt:
            name = (
                f"{table}.{year}_{level}"
                if country == node.entity_id
                else f"{table}.{country}.{year}_{level}"
            )
            require_uncut(country, cell, node.receipt.fingerprint.get(name))
    return {year: cell.value for year, cell in cells.items()}


def _table_values(node: Node, terms: Terms) -> CountryInputs:
    tables, code, method = node.scope.planner.project.auxiliary, node.entity_id, terms.method
    assert tables.country_list is not None
    by_area = any(
        each.fingerprint.get("pfw.pop_data_level") == "area" for each in node.parents("estimates").values()
    )

    def by_level(table: str, years: range | None = None) -> dict[str, Series]:
        found = {
            level: series_of(node, table, code, level, years) for level in (LEVELS if by_area else LEVELS[:1])
        }
        return {level: series for level, series in found.items() if series}

    return CountryInputs(
        code=code,
        gdp=by_level("gdp"),
        pce=by_level("pce"),
        pop=by_level("pop", terms.years),
        region=tables.country_list.region_of(code) if method.gdp_only_regions else "",
        income_groups=tables.income_groups(code) if method.gdp_income_groups else {},
        models={
            y: each for y, each in tables.models(code).items() if y in terms.years and method.models_missing
        },
    )
