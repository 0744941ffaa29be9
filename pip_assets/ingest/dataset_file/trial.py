"""Tries an unfinished dataset file on its delivery, to find the doubts that ingesting would have."""

from pathlib import Path
from typing import Any

from pip_assets.config.dataset import check_dataset
from pip_assets.config.document import Document, is_todo, todo_keys
from pip_assets.ingest.doubts.doubt import Doubt
from pip_assets.ingest.harmonise.harmonise import examine
from pip_assets.model.errors import ConfigError, SurveyError
from pip_assets.model.ids import ID_EXAMPLE

# These convert least, and so raise no doubt of their own.
_STAND_INS = {("welfare", "period"): "year", ("welfare", "per"): "person", ("weight", "per"): "person"}
_NEED_UNITS = ("weight.per", "poverty_line")


def doubts_about(root: Path, name: str, values: dict[Any, Any]) -> list[Doubt]:
    """Empty if the file is too unfinished to try. While a unit is TODO, the answers get no figures."""
    filled = {key: _decided(value) for key, value in values.items() if not is_todo(value)}
    filled["survey_id"] = ID_EXAMPLE
    for section in ("columns", "tables"):
        if isinstance(entries := values.get(section), dict):
            filled[section] = {key: entry for key, entry in entries.items() if not todo_keys(entry)}
    if not isinstance(filled.get("weight"), dict) or "column" not in filled["weight"]:
        filled.pop("weight", None)
    undecided = [key for key in _STAND_INS if ".".join(key) in todo_keys(values)]
    for section, key in (key for key in undecided if key[0] in filled):
        filled[section][key] = _STAND_INS[section, key]
    if (dataset := check_dataset(Document(f"{name}.yml", filled))[0]) is None:
        return []
    try:
        doubts = examine(root, dataset).doubts
    except (SurveyError, ConfigError):
        return []  # Ingesting says what is wrong.
    if not undecided:
        return doubts
    return [
        doubt._replace(answers=[answer._replace(gives="") for answer in doubt.answers])
        for doubt in doubts
        if doubt.key not in _NEED_UNITS
    ]


def _decided(value: Any) -> Any:
    return (
        {key: item for key, item in value.items() if not is_todo(item)} if isinstance(value, dict) else value
    )
