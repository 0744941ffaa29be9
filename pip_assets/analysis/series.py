"""Adds to rows of estimates what depends on other surveys and on the tables: flags, names and spells."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from pip_assets.analysis.snapshots import Snapshot
from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate
from pip_assets.model.errors import TableError
from pip_assets.model.ids import WELFARE_MODULES, SurveyKey


class Annotations:
    """Looks at all of a snapshot's outputs, so a row is the same whichever others were asked for."""

    def __init__(self, snapshot: Snapshot, ppp_year: int, tables: AuxiliaryTables | None) -> None:
        self._withheld, self._negatives, self._ppp_year = snapshot.withheld, snapshot.negatives, ppp_year
        self._preferred = {output.pip_id: output for output in snapshot.preferred().values()}
        included = [output for pip_id, output in self._preferred.items() if pip_id not in self._withheld]
        self._series = {
            (output.survey.country_code, output.framework.reporting_year, level): output.pip_id
            for output in sorted(included, key=_rank, reverse=True)
            if not output.lacks(ppp_year)
            for level in output.levels
        }
        self._countries = tables.countries() if tables else {}
        self._comparability = tables.comparability_spells() if tables else {}
        self._spells = dict(_spells(included, self._comparability)) if tables else None

    def add(self, output: Provenance, row: Estimate) -> Estimate:
        level = row.reporting_level
        known: dict[str, Any] = {
            "preferred": row.pip_id in self._preferred or not output.is_deflated,
            "withheld": row.pip_id in self._withheld,
            "ppp_year": self._ppp_year if row.ppp_version else None,
            "series": self._series.get((row.country_code, row.reporting_year, level)) == row.pip_id,
            "poor": None
            if row.headcount is None or row.population is None
            else round(row.headcount * row.population),
        }
        if negatives := self._negatives(output):
            known |= {"negative_rows": negatives.rows, "negative_share": negatives.weight_share}
            known["negative_treatment"] = negatives.treatment
        if self._spells is not None:  # Or else the row keeps those that it was published with.
            country = self._countries.get(row.country_code)
            known |= {
                "country_name": country.name if country else None,
                "region_code": (country and country.region) or None,
                "survey_comparability": self._comparability.get(output.survey.key),
                "comparable_spell": self._spells.get(spell_of(output, self._comparability)),
            }
        return replace(row, **known)


def surveys_before(snapshot: Snapshot) -> Iterator[tuple[Provenance, Provenance]]:
    """Each preferred output that has an earlier one of its spell and coverage, after the latest of those."""
    comparability: Mapping[SurveyKey, str] = {}
    with suppress(TableError):
        comparability = snapshot.project.auxiliary.comparability_spells() if snapshot.project else {}
    last: dict[tuple[str, ...], Provenance] = {}
    for output in sorted(snapshot.preferred().values(), key=lambda o: (o.framework.survey_year, o.pip_id)):
        spell = (*spell_of(output, comparability), output.framework.coverage)
        if spell in last and last[spell].framework.survey_year < output.framework.survey_year:
            yield last[spell], output
        if output.pip_id not in snapshot.withheld:
            last[spell] = output


def _rank(output: Provenance) -> tuple[object, ...]:
    """Consumption comes before income, as in PIP's line-up; then the better module, and the later survey."""
    framework = output.framework
    module = WELFARE_MODULES.index(output.survey.module)
    return framework.welfare_type != "consumption", module, -framework.survey_year, output.pip_id


def spell_of(output: Provenance, comparability: Mapping[SurveyKey, str]) -> tuple[str, ...]:
    """Without a comparability in the price framework, surveys of one name make a spell."""
    survey = output.survey
    return (
        survey.country_code,
        output.framework.welfare_type,
        comparability.get(survey.key, survey.survey_acronym),
    )


def _spells(
    outputs: list[Provenance], comparability: Mapping[SurveyKey, str]
) -> Iterator[tuple[tuple[str, ...], str]]:
    years = defaultdict(set)
    for output in outputs:
        years[spell_of(output, comparability)].add(output.framework.reporting_year)
    for spell, own in years.items():
        yield spell, " - ".join(map(str, sorted({min(own), max(own)})))
