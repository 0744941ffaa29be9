"""Says in words how a dataset's welfare and weights were made from its delivery."""

from pathlib import Path

from pip_assets.config.dataset import MAIN
from pip_assets.config.dataset_parts import Welfare
from pip_assets.ingest.dataset_file.checks import check_datasets
from pip_assets.ingest.harmonise.units import PERIODS_PER_YEAR
from pip_assets.ingest.source.checksum import has_crosswalk

_POOLED = {
    None: "members' amounts are added up and shared equally, if they differ in most households",
    True: "members' amounts are added up and shared equally",
    False: "members keep their own amounts",
}


def conversions(root: Path, survey_id: str, ingested_checksum: str) -> list[str]:
    checked = next((each for each in check_datasets(root) if each.survey_id == survey_id), None)
    dataset = checked.dataset if checked else None
    if not (checked and dataset and has_crosswalk(ingested_checksum, dataset, checked.dictionary)):
        return ["Its dataset file has changed since it was ingested. `pip-assets run` applies that."]
    welfare, weight = dataset.welfare, dataset.weight
    size = dataset.size.column if dataset.size else "the members counted"
    total = f"({' + '.join(welfare.parts)})" if len(welfare.parts) > 1 else welfare.parts[0]
    for index in welfare.divide_by:
        total += f" / {index.column}" if index.base == 1 else f" / ({index.column} / {index.base:g})"
    annual = f"{total} x {PERIODS_PER_YEAR[welfare.period]:g} (a {welfare.period}'s amount)"
    has_members = dataset.rows_are_persons or any(
        table.key != table.joins for table in dataset.tables.values()
    )
    people = "1 for each person"
    if weight:
        is_multiplied = weight.per == "household" and not dataset.rows_are_persons
        people = f"{weight.column} x {size}" if is_multiplied else weight.column
        if weight.stacked == "average" and (count := len(dataset.files[MAIN][0])) > 1:
            people += " / the files that keep rows" if dataset.keep_rows else f" / {count} files"
    return [
        f"{', '.join(dataset.paths)}, by datasets/{dataset.dataset_name}.yml",
        *([f"rows are kept by {', '.join(dataset.keep_rows)}"] if dataset.keep_rows else []),
        *([_POOLED[welfare.pooled]] if has_members and welfare.per == "person" else []),
        f"welfare = {annual}" + (f" / {size}" if welfare.per == "household" else ""),
        *(["negative welfare is set to 0"] if welfare.counts_negatives else []),
        *([f"welfare_own = {_own(welfare, size)}"] if welfare.own_columns else []),
        f"weight = {people}",
    ]


def _own(welfare: Welfare, size: str) -> str:
    scale = welfare.scale
    adults = f"the {scale} scale" if isinstance(scale, str) else scale.column
    scaled = "welfare" if scale == "per_capita" else f"welfare x {size} / {adults}"
    return scaled + (", with negative values kept" if welfare.negative == "keep" else "")
