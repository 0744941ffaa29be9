"""Turns the difference between two fingerprints into reasons that people can read."""

from pip_assets.model.catalog import DATASET_MARK
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import Fingerprint, Reason, Stage

_CODES = {
    "checksum": "dlw_changed",
    "raw": "dlw_changed",
    "survey_id": "dlw_changed",
    "delivery": "delivery_changed",
    "crosswalk": "crosswalk_changed",
    "ingest": "ingest_code_changed",
    "mistakes": "dataset_file_changed",
    "pfw": "pfw_changed",
    "recode_spec": "recode_spec_changed",
    "setting": "setting_changed",
    "clean": "upstream_output_changed",
}
_INPUTS = {
    "checksum": "catalog checksum",
    "raw": "survey file",
    "survey_id": "survey version",
    "delivery": "delivered files",
    "crosswalk": "crosswalk",
    "ingest": "ingest version",
    "mistakes": "mistakes in the dataset file",
    "recode_spec": "recode table",
    "clean": "clean table",
    "clean.facts": "cleaning summary",
    "code.reader": "Stata reader version",
    "code.writer": "Parquet writer version",
}
_TABLES = {"pop": "Population", "gdp": "GDP", "pce": "PCE", "gdm": "Grouped mean"}


def differences(
    stage: Stage, survey: SurveyId, old: Fingerprint, new: Fingerprint, survey_year: float | None = None
) -> list[Reason]:
    """A part that is absent on one side, such as a CPI row that came late, is None there."""
    if old == new:
        return []
    old, new = _in_parts(old, new), _in_parts(new, old)
    year = survey_year or survey.surveyid_year
    return [
        Reason(_code(stage, part), describe_input(stage, survey, part, year), old.get(part), new.get(part))
        for part in {**old, **new}
        if old.get(part) != new.get(part)
    ]


def _in_parts(fingerprint: Fingerprint, other: Fingerprint) -> Fingerprint:
    """A dataset's checksum is made of named parts. While its file has mistakes, only they are known."""
    checksum, counterpart = str(fingerprint.get("checksum")), str(other.get("checksum"))
    if not (checksum.startswith(DATASET_MARK) and counterpart.startswith(DATASET_MARK)):
        return fingerprint
    parts = dict(part.split("=") for part in checksum.removeprefix(DATASET_MARK).split())
    if "mistakes=" in counterpart and "mistakes" not in parts:
        parts = {}
    return {
        **{name: value for name, value in fingerprint.items() if name not in ("checksum", "raw")},
        **parts,
    }


def _code(stage: Stage, part: str) -> str:
    kind = part.partition(".")[0]
    return f"{stage}_code_changed" if kind == "code" else _CODES.get(kind, f"aux_{kind}_changed")


def describe_input(stage: Stage, survey: SurveyId, part: str, survey_year: object) -> str:
    if part in _INPUTS:
        return _INPUTS[part]
    kind, _, key = part.partition(".")
    country, acronym = survey.country_code, survey.survey_acronym
    if kind == "code":
        return f"{stage} rules"
    if kind == "setting":
        return key
    if kind == "pfw":
        return f"PFW {country} {acronym} {survey.surveyid_year}, {key.replace('.', ' ')}"
    row = f"{country} {acronym} {survey_year:g}"
    if key == "stand_in_year":
        return f"CPI {row}, year that stands in"
    name, _, level = key.rpartition("_")
    level = "" if level == "national" else f", {level}"
    if kind == "cpi":
        return f"CPI {row}, {name} base{level}"
    if kind == "ppp":
        return f"PPP {country}, {name}{level}"
    return f"{_TABLES.get(kind, kind)} {country} {name or format(survey_year, 'g')}{level}"
