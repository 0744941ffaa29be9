"""The totals step: poverty in each region and in the world."""

from typing import Any

from pip_assets.engine.step import Blocked, Key, Skipped
from pip_assets.inventories.world_fields import TOTALS
from pip_assets.lineup.inputs import MOST_LACKING, Economy, Series
from pip_assets.lineup.results import Terms, WorldTotals
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.input_names import country_input_name
from pip_assets.model.nodes import Fingerprint, node_key
from pip_assets.model.wording import some_of
from pip_assets.steps.lineup import (
    OF_TOTALS,
    Lineup,
    require_estimates,
    require_no_failed_survey,
    series_of,
    settings_used,
    spans_of,
    terms_of,
)
from pip_assets.store.receipts import Receipt
from pip_assets.surveys.node import Node
from pip_assets.surveys.project import Project
from pip_assets.surveys.step import Step


class Totals(Step):
    """Poverty and its coverage in each region and in the world, in every reference year.

    `pip-assets totals` gives every column.
    """

    name, keyed_by = "totals", Key.NOTHING
    reads, facts, fields = ("lineup",), WorldTotals, TOTALS
    table_assets = ("country_list", "income_groups", "pop")

    def why_disabled(self, project: Project) -> str | None:
        return Lineup().why_disabled(project)

    def inputs(self, node: Node) -> Fingerprint:
        planner, prefix = node.scope.planner, node_key("lineup", "")
        terms = terms_of(planner.project)
        _require_readable_keys(planner.project)
        if not planner.changing["lineup"]:
            _require_whole(
                node, terms, [k.removeprefix(prefix) for k in planner.state.failures if k.startswith(prefix)]
            )
        parts, economies = settings_used(terms), _economies(node, terms)
        surveyed = node.scope.planner.current.countries("estimates") & node.parents("lineup").keys()
        if slips := planner.project.auxiliary.mistyped_countries(surveyed):
            raise SurveyError(
                f"There are no totals while a country's code looks mistyped. {some_of(slips, 3, ' ')} Then "
                "run again.",
                "mistyped_country",
            )
        parts["unlisted_economies"] = ", ".join(_unlisted(planner.project, economies)) or None
        for economy in economies:
            code = economy.code
            parts |= {f"country_list.{code}.{column}": group for column, group in economy.groups.items()}
            parts |= {f"pop.{code}.{year}_national": people for year, people in economy.population.items()}
            parts |= {f"pop.{code}.{year}_nearest": n for year, n in economy.nearest_population.items()}
            parts[f"income_groups.{code}"] = spans_of(economy.income_groups)
        return parts

    def label(self, node: Node, part: str) -> str:
        kind, code, *rest = *part.split(".", 2), ""
        if kind in ("pop", "country_list", "income_groups"):
            return country_input_name(self.name, code, f"{kind}.{rest[0]}".rstrip("."))
        return country_input_name(self.name, "", part)

    def compute(self, node: Node) -> Receipt:
        from pip_assets.lineup.totals import gaps, require_areas, totals

        terms = terms_of(node.scope.planner.project)
        rows = {code: receipt.facts.rows for code, receipt in node.parents("lineup").items()}
        economies = _economies(node, terms)
        results = totals(economies, rows, terms)
        require_areas(economies, rows, results)
        facts = WorldTotals(terms=terms, economies=economies, rows=results)
        findings = list(gaps(economies, rows, results, terms))
        if unlisted := [c for c in _unlisted(node.scope.planner.project, economies) if c not in rows]:
            message = (
                f"pop has people in {some_of(unlisted)}, which country_list lacks, so no total counts them. "
                "Add a row for each that is an economy, then run again."
            )
            findings.append(Finding("warning", "people_not_listed", message, count=len(unlisted)))
        return node.result(facts, None, findings)

    def summary(self, receipt: Receipt, entity_id: str) -> dict[str, Any]:
        facts: WorldTotals = receipt.facts
        if (world := facts.headline()) is None:
            return {"method": facts.terms.method.name}
        return {
            "method": facts.terms.method.name,
            "reporting_year": world.year,
            "poverty_line": facts.terms.lines[0],
            "poor": world.poor(0),
            "headcount": world.poverty[0].headcount,
            "coverage": world.coverage,
            "estimate_type": facts.terms.estimate_type(world),
        }


def _require_readable_keys(project: Project) -> None:
    """A row that no lookup can find looks like a missing one, for which other values stand in."""
    if faults := project.auxiliary.unreadable_keys():
        raise SurveyError(
            f"There are no totals while a table has a key that cannot be read. "
            f"{some_of([each.message for each in faults], 3, ' ')} Then run again.",
            faults[0].code,
        )


def _require_whole(node: Node, terms: Terms, failed: list[str]) -> None:
    """A world without some of its countries, or with some on other terms, would look right and be wrong."""
    require_no_failed_survey(node)
    if failed:
        raise Blocked(f"the line-up of {some_of(sorted(failed))} failed")
    if not (countries := node.parents("lineup")):
        raise Skipped("no_lineup", "No country is lined up.")
    require_estimates(node)
    planner, wanted = node.scope.planner, settings_used(terms, OF_TOTALS)
    behind = {pip_id[:3] for pip_id in planner.current.of("estimates")}
    behind = (behind | Lineup().own_entities(planner.project)) - countries.keys()
    behind |= {
        code
        for code, each in countries.items()
        if any(each.fingerprint.get(n) != v for n, v in wanted.items())
    }
    if behind:
        raise Blocked(f"the line-up of {some_of(sorted(behind))} is not current")


def _economies(node: Node, terms: Terms) -> list[Economy]:
    tables = node.scope.planner.project.auxiliary
    assert tables.country_list is not None
    economies, column = [], tables.country_list.region_column
    for code, groups in sorted(tables.country_list.groups.items()):
        known = series_of(node, "pop", code, "national")
        if not known or column not in groups:
            lack = f"no {column}" if known else "no national population in pop, in any year"
            raise SurveyError(
                f"{tables.country_list.path.name}, row {tables.country_list.rows[code]}: {code} has {lack}, "
                "so the world would leave its people out. Add it or correct the code, then run again.",
                "missing_region" if known else "missing_population",
            )
        economies.append(
            Economy(
                code=code,
                groups=groups,
                population={year: known[year] for year in terms.years if year in known},
                nearest_population={year: _nearest(known, year) for year in terms.years if year not in known},
                income_groups=tables.income_groups(code),
                region_column=column,
            )
        )
    return economies


def _unlisted(project: Project, economies: list[Economy]) -> list[str]:
    """The largest first, unless they are few people in all, as the territories in PIP's table are."""
    if (year := max((year for each in economies for year in each.population), default=None)) is None:
        return []
    people = project.auxiliary.unlisted_populations(year)
    is_many = sum(people.values()) > MOST_LACKING * sum(each.people(year) for each in economies)
    return sorted(people, key=lambda code: -people[code]) if is_many else []


def _nearest(series: Series, year: int) -> float:
    return series[min(series, key=lambda other: (abs(other - year), other))]
