"""Writes values into a YAML file that people own, leaving their comments, layout and line endings alone."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from yaml import CollectionNode, MappingNode, Node, YAMLError

from pip_assets.config.document import Key, parse_yaml, read_document
from pip_assets.formats.atomic import read_bytes, write_atomically
from pip_assets.model.errors import ConfigError

# Text that needs no quotes. Other programs read the words left out as true, false or null.
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z_][A-Za-z0-9_./-]*")


def inline(value: object) -> str:
    """A value as one line of YAML."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, date) or (isinstance(value, str) and _PLAIN.fullmatch(value)):
        return str(value)
    return "".join(
        c if c.isprintable() else f"\\U{ord(c):08X}" for c in json.dumps(value, ensure_ascii=False)
    )


def set_values(path: Path, values: Mapping[Key, object]) -> None:
    """Sets keys of the top level or of its sections. Raises `ConfigError` if that would change any other."""
    expected, data = read_document(path).values, read_bytes(path)
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    for (section, *inner), value in values.items():
        held = expected.get(section)
        expected[section] = {**(held if isinstance(held, dict) else {}), inner[0]: value} if inner else value
        text = _with_value(text, section, inner[0] if inner else "", expected[section])
        with suppress(YAMLError):
            if parse_yaml(text)[1] == expected:
                continue
        raise ConfigError(f"{path} has a layout that cannot be edited safely. Set {section} by hand.")
    write_atomically(path, text.encode(encoding))


def _with_value(text: str, section: str, key: str, whole: Any) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    line = f"{key}: {inline(whole[key])}" if key else ""
    entry = _entry(parse_yaml(text)[0], section)
    if entry is None:
        ended = text if text.endswith("\n") or not text else text + newline
        return f"{ended}{section}:{f'{newline}  {line}' if key else f' {inline(whole)}'}{newline}"
    if inner := _entry(entry[1], key):
        return _replaced(text, inner, line)
    if key and isinstance(entry[1], MappingNode) and not entry[1].flow_style:
        first = entry[1].value[0][0].start_mark
        return f"{text[: first.index]}{line}{newline}{' ' * first.column}{text[first.index :]}"
    return _replaced(text, entry, f"{section}: {inline(whole)}")


def _entry(node: Node | None, key: str) -> tuple[Node, Node] | None:
    entries = node.value if isinstance(node, MappingNode) else ()
    return next((entry for entry in entries if entry[0].value == key), None)


def _replaced(text: str, entry: tuple[Node, Node], line: str) -> str:
    last = entry[1]
    # A block's own end lies past the comments that follow it.
    while isinstance(last, CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, MappingNode) else last.value[-1]
    end = len(text[: last.end_mark.index].rstrip())
    return text[: entry[0].start_mark.index] + line + text[end:]
