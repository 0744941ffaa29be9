"""The metadata stage: one record per output. It reads no household data."""

import msgspec

from pip_assets.model.auxiliary import MEASURES, AuxiliaryValues, Framework
from pip_assets.model.cleaning import CleanFacts
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId

FORMAT_VERSION = 1


def build_metadata(
    survey: SurveyId,
    framework: Framework,
    facts: CleanFacts,
    values: AuxiliaryValues,
    recode_spec_version: str,
) -> dict[str, object]:
    """Builds an output's metadata record as plain JSON values. A measure without values has no key."""
    levels = framework.data_levels()
    maps = {name: dict(sorted(getattr(values, name).items())) for name in (*MEASURES, "gdm")}
    findings = [*facts.findings, *cpi_stand_in(framework, values), *_unmatched_rounds(values)]
    return {
        "format_version": FORMAT_VERSION,
        "survey_id": survey.text,
        "pip_id": survey.pip_id(framework.welfare_type),
        **survey.parts(),
        "welfare_type": framework.welfare_type,
        "welfare_column": framework.welfare_column,
        "survey_year": framework.survey_year,
        "reporting_year": framework.reporting_year,
        "survey_coverage": framework.coverage,
        "reporting_level": "2" if "area" in levels.values() else "1",
        **{f"{measure}_data_level": level for measure, level in levels.items()},
        "aux_data_levels": "same" if len(set(levels.values())) == 1 else "different",
        "distribution_type": facts.distribution_type,
        **(
            {"gd_type": facts.gd_type}
            if survey.is_grouped
            else {"recode_spec_version_id": recode_spec_version}
        ),
        "columns": list(facts.columns),
        "areas": list(facts.areas),
        "rows_read": facts.rows_read,
        "rows": facts.rows,
        "dropped": [msgspec.to_builtins(dropped) for dropped in facts.dropped],
        "weight_source": facts.weight_source,
        **{name: found for name, found in maps.items() if found},
        "findings": [msgspec.to_builtins(finding) for finding in findings],
    }


def cpi_stand_in(framework: Framework, values: AuxiliaryValues) -> list[Finding]:
    if values.cpi_stand_in_year is None:
        return []
    message = (
        f"The CPI table has no row for {framework.survey_year:g}, so the row for "
        f"{values.cpi_stand_in_year:g} stands in. "
        "Make ref_year agree in the CPI table and the price framework."
    )
    return [Finding("warning", "cpi_stand_in", message, key="cpi")]


def _unmatched_rounds(values: AuxiliaryValues) -> list[Finding]:
    """A note for each base year that has a CPI but no PPP, or a PPP but no CPI.

    It is reported here because deflation is not given those years, so that editing one deflates nothing.
    """
    years = {"cpi": {key[:4] for key in values.cpi}, "ppp": {key.split("_")[1] for key in values.ppp}}
    return [
        Finding(
            "note",
            "ppp_round_skipped",
            f"There is a {held.upper()} but no {lacking.upper()} for base year {year}, so that round has no "
            f"welfare column. Add the {lacking.upper()} if you need it.",
            key=f"{lacking}_{year}",
        )
        for held, lacking in (("ppp", "cpi"), ("cpi", "ppp"))
        for year in sorted(years[held] - years[lacking])
    ]
