"""Checks the keys and values of a YAML file against a pydantic model, giving every finding at once."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from typing import TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from pip_assets.config.document import Document, Key, is_todo, scalars
from pip_assets.config.settings import REMOVED
from pip_assets.model.findings import Finding
from pip_assets.model.wording import did_you_mean

M = TypeVar("M", bound=BaseModel)
ANY_NAME = "NAME"

# A rule in the wrong place would be a check that never runs, which a warning is too weak for.
_RULES = ("rules", "column_rules")
# These only describe, so a placeholder in them stops nothing.
_DESCRIPTIVE = ("metadata", "provider")
# Stricter than within a section: there are many more keys to resemble, and users keep notes at the top level.
_CLOSE = 0.8
_SHOULD_BE = {
    "missing": "is required. Add it",
    "model_type": "should hold `key: value` pairs",
    "dict_type": "should hold `key: value` pairs",
    "list_type": "should be a list, such as [a, b]",
    "string_type": "should be text",
    "string_too_short": "should not be empty",
    "too_short": "should not be empty",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "should be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "should be a number, with a point for decimals"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "should be true or false"),
}


def check_document(document: Document, model: type[M]) -> tuple[M | None, list[Finding]]:
    """The parsed model, or None if any finding is an error, and all the findings."""
    findings = [*document.mistakes, *_placeholders(document)]
    explained = {finding.key for finding in findings}
    findings += [
        f for f in _unknown_keys(document, model, document.values, model, ()) if f.key not in explained
    ]
    explained |= {finding.key for finding in findings}
    parsed = None
    try:
        parsed = model.model_validate(_without_blanks(document.values, model))
    except ValidationError as error:
        for problem in error.errors():
            key = _key_of(problem["loc"], document)
            if not any(".".join(key[:n]) in explained for n in range(1, len(key) + 1)):
                explained.add(".".join(key))
                findings.append(document.finding("error", "bad_value", key, _message(key, problem)))
    return None if has_errors(findings) else parsed, by_line(findings)


def has_errors(findings: list[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def is_slip(finding: Finding) -> bool:
    """Whether a warning is about a key that was meant as a setting, and has no effect."""
    is_descriptive = str(finding.key).partition(".")[0] in _DESCRIPTIVE and finding.code == "misspelt_key"
    is_meant = finding.code in ("misspelt_key", "misplaced_key")
    return finding.severity == "warning" and is_meant and not is_descriptive


def by_line(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.line or 0)


@cache
def keys_of(model: type[BaseModel]) -> dict[str, FieldInfo]:
    return {info.alias or name: info for name, info in model.model_fields.items()}


def section_in(annotation: object) -> tuple[type[BaseModel] | None, bool]:
    """The section that a key holds, and whether it holds one under each of the user's names."""
    if get_origin(annotation) is dict:
        return section_in(get_args(annotation)[1])[0], True
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation, False
    return next((found for part in get_args(annotation) if (found := section_in(part))[0]), (None, False))


def all_keys(model: type[BaseModel], parent: Key = ()) -> Iterator[tuple[Key, FieldInfo]]:
    for name, info in keys_of(model).items():
        yield (*parent, name), info
        section, by_name = section_in(info.annotation)
        if section:
            yield from all_keys(section, (*parent, name, ANY_NAME) if by_name else (*parent, name))


def _placeholders(document: Document) -> Iterator[Finding]:
    for key, value in scalars(document.values):
        if is_todo(value) or any(map(is_todo, key)):
            message = f"{'.'.join(key)} is still TODO. Fill it in, or delete it if it does not apply."
            yield document.finding("warning" if key[0] in _DESCRIPTIVE else "error", "todo", key, message)


def _without_blanks(values: object, model: type[BaseModel] | None) -> object:
    """Leaves out keys that are blank, unknown or still TODO, so that they take their defaults."""
    if model is None or not isinstance(values, dict):
        return _truth_as_text(values)
    kept: dict[str, object] = {}
    for name, value in values.items():
        if isinstance(value, list):
            value = [item for item in value if not is_todo(item)]
        if value is not None and name in keys_of(model) and not is_todo(value):
            section, by_name = section_in(keys_of(model)[name].annotation)
            if by_name and isinstance(value, dict):
                kept[name] = {key: _without_blanks(inner, section) for key, inner in value.items()}
            else:
                kept[name] = _without_blanks(value, section)
    return kept


def _truth_as_text(value: object) -> object:
    """Spells out true and false, which pydantic would otherwise accept as the numbers 1 and 0."""
    if isinstance(value, dict):
        return {_truth_as_text(key): _truth_as_text(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_truth_as_text, value))
    return str(value).lower() if isinstance(value, bool) else value


def _unknown_keys(
    document: Document, top: type[BaseModel], values: object, model: type[BaseModel], parent: Key
) -> Iterator[Finding]:
    for place, item in enumerate(values) if isinstance(values, list) else ():
        yield from _unknown_keys(document, top, item, model, (*parent, str(place)))
    for name, value in values.items() if isinstance(values, dict) else ():
        key = (*parent, str(name))
        if name not in keys_of(model):
            yield _unknown_key(document, top, model, key)
            continue
        section, by_name = section_in(keys_of(model)[name].annotation)
        if section and not by_name:
            yield from _unknown_keys(document, top, value, section, key)
        elif section and isinstance(value, dict):
            for own_name, inner in value.items():
                if name in _RULES and not isinstance(inner, dict) and _sections_with(top, str(own_name)):
                    yield _unknown_key(document, top, section, (*key, str(own_name)))
                yield from _unknown_keys(document, top, inner, section, (*key, str(own_name)))


def _sections_with(top: type[BaseModel], name: str) -> list[Key]:
    """The sections that have a key of this name, those of rules first."""
    sections = [key[:-1] for key, _ in all_keys(top) if key[-1] == name]
    return sorted(sections, key=lambda section: not (section and section[0] in _RULES))


def _unknown_key(document: Document, top: type[BaseModel], model: type[BaseModel], key: Key) -> Finding:
    dotted = ".".join(key)
    if dotted in REMOVED:
        message = f"{dotted} has been removed, so it has no effect. {REMOVED[dotted]}. Delete the key."
        return document.finding("warning", "removed_key", key, message)
    if not (sections := _sections_with(top, key[-1])):
        is_in_section = dotted.partition(".")[0] in keys_of(top)
        near = get_close_matches(key[-1].casefold()[:200], keys_of(model), 1, _CLOSE)
        hint = did_you_mean(key[-1], keys_of(model) if is_in_section else near)
        hint = hint or _hint_from_elsewhere(top, key[-1])
        message = f"{dotted} is not a setting, so it has no effect.{hint}"
        code = "misspelt_key" if hint or is_in_section else "unknown_key"
        return document.finding("warning", code, key, message)
    is_rule = bool(sections[0]) and sections[0][0] in _RULES
    message = f"{dotted} is in the wrong place, so it has no effect. Move {key[-1]} {_place(sections[0])}."
    return document.finding("error" if is_rule else "warning", "misplaced_key", key, message)


def _hint_from_elsewhere(top: type[BaseModel], name: str) -> str:
    """For a key of another section, or one written with its section as `estimates.lines`."""
    places = {spelling: key for key, _ in all_keys(top) for spelling in (key[-1], ".".join(key))}
    if not (close := get_close_matches(name.casefold()[:200], places, 1, _CLOSE)):
        return ""
    *section, meant = places[close[0]]
    return f" Did you mean {meant}, {_place(section)}?"


def _place(section: Sequence[str]) -> str:
    return f"under {'.'.join(section)}" if section else "at the start of a line"


def _key_of(location: tuple[int | str, ...], document: Document) -> Key:
    """The key that an error is about, without the steps that pydantic adds for unions and names."""
    key = tuple(map(str, location))
    leaves = {leaf for leaf, value in scalars(document.values) if value is not None}
    key = next((key[:n] for n in range(1, len(key)) if key[:n] in leaves), key)
    return key[: key.index("[key]")] if "[key]" in key else key


def _message(key: Key, problem: ErrorDetails) -> str:
    cause = _SHOULD_BE.get(problem["type"]) or re.sub("^(Value error,|Input|String) ", "", problem["msg"])
    hint = ""
    if problem["type"] == "literal_error":
        hint = did_you_mean(str(problem["input"]), re.findall("'([^']+)'", problem["ctx"]["expected"]))
    subject = "The name " if "[key]" in problem["loc"] else ""
    return f"{subject}{'.'.join(key)} {cause}.{hint}"
