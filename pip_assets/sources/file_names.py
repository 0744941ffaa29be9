"""Tells which file names are those of surveys."""

from pip_assets.model.findings import Finding
from pip_assets.model.ids import ID_EXAMPLE, is_survey_id

_SHOWN_CHARACTERS = 300


def survey_id_of(file_name: str) -> str | None:
    stem, extension = file_name[:-4], file_name[-4:]
    return stem if extension.lower() == ".dta" and is_survey_id(stem) else None


def printable(text: str) -> str:
    """Outside text, shortened and without control characters, for use in a message."""
    shown = "".join(character if character.isprintable() else "?" for character in text[:_SHOWN_CHARACTERS])
    return shown if len(text) <= _SHOWN_CHARACTERS else shown + "..."


def misnamed(location: str) -> Finding:
    shown = printable(location)
    return Finding(
        severity="warning",
        code="not_a_survey_name",
        message=f"{shown} was left out: it is not named like {ID_EXAMPLE}.dta. "
        "If it is a survey, have it renamed.",
        description="Stata files are named as surveys",
        file=shown,
    )
