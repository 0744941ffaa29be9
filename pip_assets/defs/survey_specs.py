"""How the partitioned assets present themselves, written for the data's users."""

import warnings

import dagster as dg

from pip_assets.analysis.snapshots import estimates_code
from pip_assets.defs import graph
from pip_assets.defs.projection import estimates
from pip_assets.engine.planning.code_versions import code_versions

GROUP = "surveys"
SURVEYS = dg.DynamicPartitionsDefinition(name=graph.PARTITIONS)

_ABOUT = {
    graph.FRAMEWORK: (
        "The survey's rows of the price framework (PFW), as far as cleaning reads them: welfare type and "
        "column, years, coverage and data levels. Materialize it to look for edits; that builds nothing."
    ),
    graph.AUXILIARY: (
        "The survey's own CPI, PPP, population, GDP, consumption and grouped means. An edit to another "
        "survey's rows leaves it as it is. Materialize it to look for edits; that builds nothing."
    ),
    "acquired": ("The survey's Stata file, kept in the store byte for byte as it was delivered."),
    "validated": (
        "The file, checked against the rules of its module and classified as valid or invalid. "
        "`pip-assets findings` lists what was found."
    ),
    "clean": (
        "One table for each welfare measure (pip_id): usable rows, standard variables and daily welfare in "
        "local currency. A survey that is superseded or not in the price framework is skipped."
    ),
    "metadata": (
        "One JSON record for each pip_id: identity, data levels, rows dropped and the auxiliary values that "
        "apply to it."
    ),
    "deflated": (
        "Welfare in PPP dollars per person per day, for each usable PPP version, in the clean table's row "
        "order."
    ),
    graph.ESTIMATES: (
        "Mean, median, Gini and poverty in the survey's own year, for each pip_id and reporting level. "
        "`pip-assets estimates` gives every column."
    ),
}
_WEIGHT = ("weight", "float64", "The persons that the row stands for.")
_AREA = ("area", "string", "Urban or rural, where the survey tells.")
_COLUMNS = {
    "clean": [
        ("welfare", "float64", "Local currency per person per day. Grouped data keeps its own form."),
        _WEIGHT,
        _AREA,
    ],
    "deflated": [
        ("welfare_lcu", "float64", "Local currency per person per day."),
        _WEIGHT,
        _AREA,
        ("welfare_ppp_YYYY_RR_AA", "float64", "PPP dollars per person per day; one for each PPP version."),
    ],
}
_KINDS = {"acquired": {"stata"}, "clean": {"parquet"}, "metadata": {"json"}, "deflated": {"parquet"}}
_CHECKS = {
    "validated": "No rule of the survey's module is broken. An invalid survey is cleaned only if admitted.",
    "clean": "Cleaning gave at least one row, finite welfare, usable weights and the areas that prices need.",
    graph.ESTIMATES: "The mean, the Gini and the weights fit the country's other surveys and its tables.",
}


def asset_specs() -> list[dg.AssetSpec]:
    code = code_versions()
    versions = {asset: graph.code_version(asset, code) for asset in graph.DEPENDENCIES}
    versions[graph.ESTIMATES] = estimates_code()
    return [
        dg.AssetSpec(
            asset,
            deps=parents,
            group_name=GROUP,
            description=_ABOUT[asset],
            code_version=versions[asset],
            partitions_def=SURVEYS,
            skippable=True,
            kinds=_KINDS.get(asset),
            metadata=_schema(asset),
        )
        for asset, parents in {**graph.DEPENDENCIES, graph.ESTIMATES: estimates.PARENTS}.items()
    ]


def check_specs() -> list[dg.AssetCheckSpec]:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):  # Of partitioned checks.
        return [
            dg.AssetCheckSpec(name, asset=asset, description=_CHECKS[asset], partitions_def=SURVEYS)
            for asset, name in {**graph.SURVEY_CHECKS, graph.ESTIMATES: graph.PLAUSIBILITY_CHECK}.items()
        ]


def _schema(asset: str) -> dict[str, dg.TableSchema]:
    columns = [dg.TableColumn(*column) for column in _COLUMNS.get(asset, ())]
    return {"dagster/column_schema": dg.TableSchema(columns)} if columns else {}
