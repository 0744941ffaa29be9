"""Writes values into YAML that people own: their comments, order and line endings stay."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from pip_assets.config.document import Key, read_document
from pip_assets.config.vocabulary import PLACEHOLDER
from pip_assets.formats.atomic import write_atomically
from pip_assets.model.errors import ConfigError

TODO = "TODO"

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_./-]*")
_READ_AS_TRUTH = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


def inline(value: object) -> str:
    """A value on one line, as YAML reads it back."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return yaml.safe_dump(value).split("\n")[0]
    if _PLAIN.fullmatch(value) and value.lower() not in _READ_AS_TRUTH:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).strip()


def value_at(values: Any, key: Key) -> Any:
    for part in key:
        values = values.get(part) if isinstance(values, dict) else None
    return values


def is_todo(value: object) -> bool:
    return isinstance(value, str) and bool(PLACEHOLDER.match(value))


def todo_keys(values: Mapping[str, Any]) -> list[str]:
    return [".".join(key) for key in _todo_keys(values, ())]


def _todo_keys(value: Any, key: Key) -> Iterator[Key]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _todo_keys(inner, (*key, str(name)))
    elif any(map(is_todo, value if isinstance(value, list) else [value])):
        yield key


def set_values(path: Path, values: Mapping[Key, object]) -> None:
    """Set keys of the top level or of its sections, and touch nothing else."""
    read_document(path)  # For its limits and messages.
    data = path.read_bytes()
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    expected = yaml.safe_load(text) or {}
    newline = "\r\n" if "\r\n" in text else "\n"
    for (section, *inner), value in values.items():
        held = expected.get(section)
        expected[section] = {**(held if isinstance(held, dict) else {}), inner[0]: value} if inner else value
        edited = _with_value(text, section, inner[0] if inner else "", expected[section], newline)
        if not _reads_as(edited, expected):
            raise ConfigError(f"{path} has a layout that cannot be edited safely. Set {section} by hand.")
        text = edited
    write_atomically(path, text.encode(encoding))


def _reads_as(text: str, expected: object) -> bool:
    try:
        return bool(yaml.safe_load(text) == expected)
    except yaml.YAMLError:
        return False


def _with_value(text: str, section: str, key: str, whole: Any, newline: str) -> str:
    line = f"{key}: {inline(whole[key])}" if key else ""
    entry = _entry(yaml.compose(text, yaml.SafeLoader), section)
    if entry is None:
        ended = text if text.endswith("\n") or not text else text + newline
        return f"{ended}{section}:{f'{newline}  {line}' if key else f' {inline(whole)}'}{newline}"
    if inner := _entry(entry[1], key):
        return _replaced(text, inner, line)
    if key and isinstance(entry[1], yaml.MappingNode) and not entry[1].flow_style:
        first = entry[1].value[0][0].start_mark
        return f"{text[: first.index]}{line}{newline}{' ' * first.column}{text[first.index :]}"
    return _replaced(text, entry, f"{section}: {inline(whole)}")


def _entry(node: yaml.Node | None, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    entries = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((entry for entry in entries if entry[0].value == key), None)


def _replaced(text: str, entry: tuple[yaml.Node, yaml.Node], line: str) -> str:
    last = entry[1]
    # A block's own end lies past the comments that follow it.
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    end = len(text[: last.end_mark.index].rstrip())
    return text[: entry[0].start_mark.index] + line + text[end:]
