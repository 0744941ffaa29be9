"""The route `aux`: those of PIP's auxiliary tables that a release's public part can give."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import pyarrow as pa

from pip_assets.api.columns import COUNTRIES, as_table
from pip_assets.api.groups import last_years
from pip_assets.api.parameters import Parameters, Refusal
from pip_assets.api.release import Release
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.auxiliary import MEASURES

_LONG = ["country_code", "data_level", "year", "value"]
_ROW = "country_code reporting_year reporting_level welfare_type"
_FRAMEWORK = (
    "wb_region_code country_code pcn_region_code country_name year surveyid_year reporting_year survey_year "
    "survey_acronym survey_coverage welfare_type use_imputed use_microdata use_bin use_groupdata "
    "survey_comparability survey_time surv_title surv_producer"
)
_SURVEY_MEANS = (
    "survey_id cache_id pcn_region_code country_code survey_acronym survey_coverage survey_comparability "
    "comparable_spell surveyid_year reporting_year survey_year welfare_type survey_mean_lcu survey_mean_ppp "
    "reporting_pop ppp cpi reporting_level distribution_type"
)
_Tables = dict[str, Callable[[Release], pd.DataFrame]]


def tables_of(release: Release) -> _Tables:
    return dict(sorted((_OF_SURVEYS | (_OF_LINEUP if release.world else {})).items()))


def auxiliary_table(release: Release, asked: Parameters) -> pa.Table:
    tables = tables_of(release)
    if not (name := asked.choice("table", tables)):
        return pa.table({"tables": list(tables)})
    is_long = asked.flag("long_format", name in MEASURES)
    if is_long and name not in MEASURES:
        raise Refusal("long_format", f"{name} has no long form. Only the valid tables have one.", MEASURES)
    frame = tables[name](release)
    if name in MEASURES and not is_long:
        frame = frame.pivot(index=_LONG[:2], columns="year", values="value").rename(columns=str).reset_index()
    return as_table(frame)


def _only(frame: pd.DataFrame, names: str) -> pd.DataFrame:
    return frame.reindex(columns=names.split())


def _countries(release: Release) -> pd.DataFrame:
    names = "country_code country_name africa_split africa_split_code region region_code world world_code"
    return _only(release.countries[release.countries.country_code.isin(release.surveys.codes)], names)


def _regions(release: Release) -> pd.DataFrame:
    countries, found = release.countries, dict[str, tuple[object, str, str]]()
    for kind, column in (release.groupings | {"world": "world_code"}).items():
        for name, code in zip(countries.get(kind, countries[column]), countries[column], strict=True):
            if isinstance(code, str):
                found.setdefault(code, (name, code, kind))
    frame = pd.DataFrame(found.values(), columns=["region", "region_code", "grouping_type"], dtype=object)
    return frame.sort_values(["grouping_type", "region_code"])


def _framework(release: Release) -> pd.DataFrame:
    """Stata links to it by country, reporting year and welfare type, so those make a row."""
    rows = release.surveys.frame.sort_values("series", ascending=False, kind="stable")
    rows = rows.drop_duplicates(["country_code", "reporting_year", "welfare_type"]).sort_index()
    is_binned, kinds = rows.pip_id.str.endswith("_BIN"), rows.distribution_type
    uses = {
        "use_imputed": kinds == "imputed",
        "use_microdata": (kinds == "micro") & ~is_binned,
        "use_bin": is_binned,
        "use_groupdata": kinds.isin(["group", "synthetic"]),
    }
    rows = rows.assign(
        **{name: flags.astype(float) for name, flags in uses.items()},
        **dict.fromkeys(("survey_time", "surv_title", "surv_producer")),
        wb_region_code=rows.region_code,
        pcn_region_code=rows.region_code,
        year=rows.surveyid_year,
    )
    return _only(rows, _FRAMEWORK)


def _series(measure: str, release: Release) -> pd.DataFrame:
    """The values that the surveys were given, and for all but prices the whole series of the line-up."""
    outputs = release.surveys.frame.drop_duplicates("pip_id")[
        ["pip_id", "country_code", "reporting_year", "ppp_version"]
    ]
    own = (
        release.values[release.values.measure == measure]
        .merge(outputs)
        .rename(columns={"level": "data_level"})
    )
    base = release.manifest.ppp_year
    if measure == "cpi":
        own = own[own.series == str(base)].assign(year=lambda rows: rows.reporting_year)
    elif measure == "ppp":
        own = own[own.series == own.ppp_version].assign(year=base)
    else:
        own = own.assign(year=own.series.astype(int))
    known = {(code, level, year): value for code, level, year, value in own[_LONG].itertuples(index=False)}
    if (world := release.world) and measure in ("gdp", "pce", "pop"):
        series = [
            (code, level, values)
            for code, country in world.countries.items()
            for level, values in getattr(country.inputs, measure).items()
        ]
        series += [(e.code, "national", e.population) for e in world.economies.values() if measure == "pop"]
        known |= {(code, level, year): v for code, level, values in series for year, v in values.items()}
    return pd.DataFrame([(*key, value) for key, value in sorted(known.items())], columns=_LONG)


def _survey_means(release: Release) -> pd.DataFrame:
    names = {"pip_id": "cache_id", "region_code": "pcn_region_code", "mean": "survey_mean_ppp"}
    return _only(release.surveys.frame.rename(columns=names | {"mean_lcu": "survey_mean_lcu"}), _SURVEY_MEANS)


def _interpolated_means(release: Release) -> pd.DataFrame:
    names = (
        f"{_ROW} estimation_type cache_id survey_year relative_distance survey_mean_ppp predicted_mean_ppp"
    )
    rows = [
        (
            *(code, row.year, row.level, row.welfare_type, row.estimation_type),
            *(each.pip_id, each.survey_year, each.weight, each.survey_mean_ppp, each.predicted_mean_ppp),
        )
        for code, country in sorted(release.require_world().countries.items())
        for row in country.rows
        for each in row.surveys
    ]
    return pd.DataFrame(rows, columns=names.split())


def _of_totals(names: str, release: Release) -> pd.DataFrame:
    return _only(
        pd.DataFrame(
            {
                **dict.fromkeys(("region_code", "pcn_region_code"), each.group),
                "reporting_year": each.year,
                "reporting_pop": each.population if each.is_whole else None,
                "grouping_type": "world" if each.group == WORLD_CODE else "region",
                "coverage": each.coverage,
            }
            for each in release.require_world().stored.rows
        ),
        names,
    )


def _income_coverage(release: Release) -> pd.DataFrame:
    world = release.require_world()
    groups = "/".join(world.terms.method.coverage_income_groups)
    rows = [
        (each.year, groups, each.low_income_coverage)
        for each in world.stored.rows
        if each.group == WORLD_CODE
    ]
    return pd.DataFrame(rows, columns=["reporting_year", "incgroup_historical", "coverage"])


def _lineup_years(release: Release) -> pd.DataFrame:
    world = release.require_world()
    years = sorted(last_years(world.stored.rows, world.terms).items())
    return pd.DataFrame(years, columns=["region_code", "lineup_year"])


def _poverty_lines(release: Release) -> pd.DataFrame:
    """Those at which the figures are stored."""
    rows = [(f"{line:.2f}", line, line == release.default_line, True) for line in release.surveys.stored]
    return pd.DataFrame(rows, columns=["name", "poverty_line", "is_default", "is_visible"])


_OF_SURVEYS: _Tables = {
    "countries": _countries,
    "country_list": lambda release: release.countries,
    "regions": _regions,
    "framework": _framework,
    "dictionary": lambda _: pd.DataFrame(
        [(f.name, f.description) for f in COUNTRIES], columns=["variable", "definition"]
    ),
    "poverty_lines": _poverty_lines,
    "survey_means": _survey_means,
    "spr_svy": lambda release: _only(release.surveys.frame, f"{_ROW} spl spr median"),
    "pg_svy": lambda release: _only(release.surveys.frame, f"{_ROW} pg"),
    **{measure: partial(_series, measure) for measure in MEASURES},
}
_OF_LINEUP: _Tables = {
    "interpolated_means": _interpolated_means,
    "pop_region": partial(_of_totals, "region_code reporting_year reporting_pop grouping_type"),
    "region_coverage": partial(_of_totals, "reporting_year pcn_region_code coverage"),
    "incgrp_coverage": _income_coverage,
    "metaregion": _lineup_years,
    "spr_lnp": lambda release: _only(release.lineup.frame, f"{_ROW} spl spr median"),
    "pg_lnp": lambda release: _only(release.lineup.frame, f"{_ROW} pg"),
}
