"""Compares a file's geography with its name, and with the survey's previous file."""

from collections.abc import Iterator

from pip_assets.model.findings import Finding
from pip_assets.model.geography import Geography
from pip_assets.model.ids import SurveyId

_CHECK_THE_FILE = "Check that this is the right file."


def compare_geography(survey: SurveyId, new: Geography, earlier: Geography | None) -> Iterator[Finding]:
    """One finding for each thing that could be compared."""
    if new.countries:
        wrong = new.countries != (survey.country_code,)
        message = f"The file's country code is {', '.join(new.countries[:5])}, not {survey.country_code}."
        yield _finding("country", f"{message} {_CHECK_THE_FILE}" if wrong else "")
    if earlier is None:
        return
    if earlier.areas:
        message = f"It covers {_areas(new)}, where the previous file covered {_areas(earlier)}."
        yield _finding("areas", f"{message} {_CHECK_THE_FILE}" if new.areas != earlier.areas else "")
    for column in earlier.units:
        yield _compare_units(column, new, earlier)
    if earlier.box and new.box:
        yield _compare_boxes(new.box, earlier.box)


def matches(survey: SurveyId, new: Geography, earlier: Geography | None) -> bool:
    return all(finding.severity != "error" for finding in compare_geography(survey, new, earlier))


def _compare_units(column: str, new: Geography, earlier: Geography) -> Finding:
    before, after = set(earlier.units[column].split()), set(new.units.get(column, "").split())
    if before == after:
        return _finding(column, "")
    if not after:
        message = f"{column} is absent, empty or too detailed to compare; it had {len(before)} units before."
        return _finding(column, f"{message} {_CHECK_THE_FILE}")
    message = (
        f"Of the previous file's {len(before)} units in {column}, {len(before - after)} are gone, and "
        f"{len(after - before)} are new."
    )
    # A revision often adds or renames a few units; another survey shares few with this one.
    if len(before & after) * 2 > max(len(before), len(after)):
        return Finding("warning", "bbox_match", f"{message} Check that the change is meant.", key=column)
    return _finding(column, f"{message} {_CHECK_THE_FILE}")


def _compare_boxes(new: tuple[int, int, int, int], earlier: tuple[int, int, int, int]) -> Finding:
    beyond = max(earlier[0] - new[0], new[1] - earlier[1], earlier[2] - new[2], new[3] - earlier[3])
    message = (
        "Some coordinates lie more than a degree outside the previous file's bounding box. "
        "Check for swapped columns, a lost sign or another survey."
    )
    return _finding("coordinates", message if beyond > 1 else "")


def _areas(geography: Geography) -> str:
    return f"{' and '.join(geography.areas)} areas" if geography.areas else "no known area"


def _finding(key: str, mismatch: str) -> Finding:
    return Finding("error" if mismatch else "success", "bbox_match", mismatch, key=key)
