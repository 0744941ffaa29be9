"""Assigns each row's area, which decides the prices and the population that apply to it."""

import numpy as np

from pip_assets.model.auxiliary import Framework
from pip_assets.stages.codes import ABSENT, UNLISTED, Codes
from pip_assets.stages.recode import label_codes
from pip_assets.stages.recode_spec import LABELS
from pip_assets.stages.source_table import SourceTable, rows

AREAS = LABELS["area"]
NATIONAL = 2
GROUPED_AREAS = {NATIONAL: "national", **AREAS}


def read_areas(source: SourceTable, framework: Framework) -> Codes:
    """Reads each row's area as a code of `AREAS`, or of `GROUPED_AREAS` for grouped data."""
    grouped = source.survey.is_grouped
    codes = label_codes(source, "area")
    if codes is None:
        codes = Codes(np.full(len(source), ABSENT, np.uint8))
    covered = next((code for code, label in AREAS.items() if label == framework.coverage), None)
    if covered is not None:
        _warn_of_other_areas(source, codes, covered)
    default = NATIONAL if grouped and covered is None else covered
    if default is not None:
        codes = Codes(np.where(codes.values == ABSENT, np.uint8(default), codes.values))
    _require_areas(source, codes, framework)
    return codes


def areas_present(codes: Codes) -> tuple[str, ...]:
    return tuple(sorted(label for code, label in GROUPED_AREAS.items() if codes.count(code)))


def _warn_of_other_areas(source: SourceTable, codes: Codes, covered: int) -> None:
    if outside := sum(codes.count(code) for code in AREAS if code != covered):
        message = (
            f"The price framework says that the survey is {AREAS[covered]} only, but the file puts "
            f"{rows(outside)} in the other area. Correct urban or survey_coverage."
        )
        source.warn("outside_coverage", "urban", message, outside)


def _require_areas(source: SourceTable, codes: Codes, framework: Framework) -> None:
    levels = {
        "cpi": framework.cpi_data_level,
        "ppp": framework.ppp_data_level,
        "pop": framework.pop_data_level,
    }
    domains = [f"{measure}_domain" for measure, level in levels.items() if level == "area"]
    if domains and (unplaced := codes.count(UNLISTED) + codes.count(ABSENT)):
        raise source.error(
            "missing_area",
            f"the area is unknown in {rows(unplaced)}, and the price framework asks for urban and rural "
            f"values ({', '.join(domains)})",
            "Give every row an urban of 1 or 0, or correct the price framework, then run again",
        )
