"""Gathers the figures of a poverty profile."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from numbers import Real
from typing import Literal

from msgspec.structs import replace

from pip_assets.analysis.filters import breakdown_column
from pip_assets.analysis.poverty_profile.breakdown import Measured, breakdowns, figure_of
from pip_assets.analysis.poverty_profile.choice import cautions_about, earlier_output
from pip_assets.analysis.poverty_profile.contents import Figure, Headline, PovertyProfile
from pip_assets.analysis.poverty_profile.country import country_name
from pip_assets.analysis.poverty_profile.curves import Draw, histogram, lorenz
from pip_assets.analysis.poverty_profile.draws import NO_CURVE, draws_of
from pip_assets.analysis.poverty_profile.growth import growth_since
from pip_assets.analysis.snapshots import MISSING_COLUMN, StoreSnapshot
from pip_assets.analysis.source_columns import column_labels, records_for
from pip_assets.disclosure.estimates import published
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.lines import applied_lines
from pip_assets.estimates.measure import in_comparable_prices, measure_sample, sample_and_design
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import DAYS_PER_YEAR, Estimate, EstimateWithErrors, Query, RelativeLine
from pip_assets.estimates.sample import Sample
from pip_assets.model.cleaning import EQUIVALENT_SIZE
from pip_assets.model.errors import SurveyError, TableError, UsageError
from pip_assets.model.wording import counted

DEFAULT_COLUMNS = ("area", "subnatid1")
_WHY_NOT = {
    "histogram": "All but a few households fall in one bin. Check the unit of the line.",
    "lorenz": "The survey has too few households, one that outweighs the rest, or no welfare.",
}


def build_profile(
    snapshot: StoreSnapshot,
    output: Provenance,
    query: Query,
    by: Sequence[str] | None = None,
    against: str | None = None,
    price_ratio: float | None = None,
) -> PovertyProfile:
    """`query` has one line, and asks for standard errors."""
    policy = Policy(query.min_households)
    comparability = {}
    with suppress(TableError):  # A profile needs no table.
        comparability = dict(snapshot.project.auxiliary.comparability_spells())
    earlier = earlier_output(snapshot, output, against, comparability)
    query = in_comparable_prices(query, output)
    _check(output, query, earlier, price_ratio)

    sample, (row,) = _measured(snapshot, output, query)
    assert isinstance(row, EstimateWithErrors)
    if policy.are_too_few(households := sample.count_households()):
        raise UsageError(
            f"{output.pip_id} has {counted(households or 0, 'household')}, and a profile needs "
            f"{policy.min_households} (the setting estimates.min_households)."
        )
    drawn = [(draw, applied_lines(draw, query)[0]) for draw in draws_of(sample, query.floor)]
    if row.headcount is None or not all(line.daily > 0 for _, line in drawn):
        raise UsageError(f"{output.pip_id} has no poverty rate. {row.note or 'The line is not above zero.'}")
    in_lines = [Draw(line.welfare(d) / line.threshold(d), d.weight, d.households) for d, line in drawn]
    is_local, asked = query.has_local_line, query.lines[0]
    is_own = not sample.has_dollars or (is_local and sample.welfare_own is not None)
    by_weights = row.weighted_poor is not None and (is_local or row.population is None)
    headline = _headline(row, figure_of(row, "weighted_poor") if by_weights else None)
    cautions = [re.sub("^Its ", "The ", row.note).replace("It has", "The survey has")] if row.note else []
    if math.isnan(amount := row.poverty_line):
        raise UsageError(
            f"{output.pip_id}: one household has most of the people or welfare, and this line would show it. "
            "Check the survey, or give a fixed line."
        )
    is_rounded = isinstance(asked, RelativeLine) and policy.is_on and row.households is not None

    bars = histogram(in_lines, amount, policy) if drawn else None
    # The welfare that the Gini is of.
    spread = [Draw(d.welfare_local if is_own else d.welfare_ppp, d.weight, d.households) for d, _ in drawn]
    curve = lorenz(spread, policy) if drawn else None
    left_out = {
        part: _WHY_NOT[part] if drawn else NO_CURVE.format(output.pip_id)
        for part, found in (("histogram", bars), ("lorenz", curve))
        if found is None
    }
    growth = growth_since(snapshot, earlier, output, query, price_ratio, policy)
    if isinstance(growth, str):
        left_out["growth"], earlier = growth, None
    negatives, dataset = snapshot.negatives(output), snapshot.project.datasets.get(output.survey_id)
    tables = list(_tables(snapshot, output, query, by))
    return PovertyProfile(
        pip_id=output.pip_id,
        survey_id=output.survey_id,
        country=country_name(snapshot.project, output.survey.country_code),
        survey=output.survey.survey_acronym,
        year=row.reporting_year,
        welfare_type=row.welfare_type,
        level=row.reporting_level,
        data=_kind_of_data(output),
        observations=row.observations,
        households=row.households,
        has_household_ids="hhid" in output.columns,
        households_are_known="hhid" in output.columns or _has_a_row_a_household(snapshot, output),
        citation=dataset.metadata.citation if dataset else "",
        poverty_line=amount,
        line_unit=row.line_unit,
        line_rule=row.line_rule,
        line_is_rounded=is_rounded,
        line_varies=sample.own_lines is not None and bool(sample.own_lines.min() < sample.own_lines.max()),
        ppp_year=query.ppp_year,
        floor=query.floor if sample.has_dollars and not output.survey.is_grouped else 0.0,
        is_equivalised=is_own and EQUIVALENT_SIZE in output.columns,
        poor_counted_by="weights" if by_weights else "population",
        design=row.design or "",
        degrees_of_freedom=row.degrees_of_freedom,
        negative_rows=negatives.rows if negatives else 0,
        negative_share=negatives.weight_share if negatives else 0.0,
        negative_treatment=negatives.treatment if negatives else None,
        min_households=policy.min_households,
        headline=headline,
        breakdowns=list(breakdowns(tables, sample, policy, headline.poor.value, by_weights)),
        histogram=bars,
        lorenz=curve,
        growth=None if isinstance(growth, str) else growth,
        left_out=left_out,
        cautions=[*cautions, *cautions_about(snapshot, output, earlier, comparability)],
    )


def _check(output: Provenance, query: Query, earlier: Provenance | None, price_ratio: object) -> None:
    if len(query.lines) > 1:
        raise UsageError(f"A profile has one poverty line, and {len(query.lines)} were given. Give one.")
    if not output.is_deflated and not query.has_local_line:
        raise UsageError(
            f"{output.pip_id} has no PPP prices, so its line must be in local currency. "
            "Give --line-lcu, --line-column or --line-relative."
        )
    if price_ratio is None:
        return
    if not isinstance(price_ratio, Real) or not 0 < float(price_ratio) < math.inf:
        raise UsageError(f"--price-ratio should be a number above 0, not {price_ratio!r}.")
    if earlier is None:
        raise UsageError(f"--price-ratio: {output.pip_id} has no earlier comparable survey. Add --against.")


def _measured(snapshot: StoreSnapshot, output: Provenance, query: Query) -> tuple[Sample, list[Estimate]]:
    """The rows are those that may be shown of the output's widest reporting level."""
    try:
        sample, design = sample_and_design(records_for(snapshot, output, query), output, query)
    except SurveyError as error:
        if error.error_type in (MISSING_COLUMN, "missing_ppp_year", "design_unstated"):
            raise UsageError(str(error), error.error_type) from error
        raise
    rows = published(measure_sample(sample, output, query, design), Policy(query.min_households))
    if _has_a_row_a_household(snapshot, output):  # Only now, so that the policy errs on the safe side.
        rows = [replace(row, households=row.observations) for row in rows]
    return sample, [row for row in rows if row.reporting_level == rows[0].reporting_level]


def _headline(row: Estimate, weighted_poor: Figure | None) -> Headline:
    rate, is_local = figure_of(row, "headcount"), row.line_unit == "lcu_per_year"
    return Headline(
        rate,
        figure_of(row, "poverty_gap"),
        figure_of(row, "poverty_severity"),
        figure_of(row, "mean_lcu").times(DAYS_PER_YEAR) if is_local else figure_of(row, "mean_ppp"),
        figure_of(row, "gini"),
        weighted_poor or (rate.times(row.population) if row.population else Figure()),
    )


def _tables(
    snapshot: StoreSnapshot, output: Provenance, query: Query, by: Sequence[str] | None
) -> Iterator[Measured]:
    is_dataset = output.survey_id in snapshot.project.datasets
    typed = by or [name for name in DEFAULT_COLUMNS if name in output.columns]
    columns = list(dict.fromkeys(breakdown_column(name, [output], is_dataset) for name in typed))
    labels = column_labels(snapshot, output, columns)
    for column in columns:
        sample, rows = _measured(snapshot, output, replace(query, by=column))
        assert sample.groups is not None
        if by or len(rows) > 2:  # One group and the total say nothing new.
            yield Measured(column, labels.get(column, ""), sample.groups, rows)


def _has_a_row_a_household(snapshot: StoreSnapshot, output: Provenance) -> bool:
    """Whether it has no ids of households, and its dataset file says that each row is one."""
    files = snapshot.project.dataset_files
    checked = files.by_survey.get(output.survey_id) if files else None
    if "hhid" in output.columns or not (checked and (dataset := checked.dataset)):
        return False
    is_said = dataset.size is not None or dataset.row_unit == "household"
    return is_said and not (dataset.rows_are_persons or dataset.tables)


def _kind_of_data(output: Provenance) -> Literal["records", "imputed", "binned", "grouped"]:
    if output.survey.is_grouped:
        return "grouped"
    return "binned" if output.survey.module == "BIN" else "imputed" if output.is_imputed else "records"
