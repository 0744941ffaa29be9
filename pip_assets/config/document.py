"""Reads a YAML file, keeping the line of each key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from pip_assets.formats.atomic import read_bytes
from pip_assets.formats.file_errors import why
from pip_assets.model.errors import ConfigError
from pip_assets.model.findings import Finding, Severity

TODO = "TODO"
MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000
Key = tuple[str, ...]  # An item of a list goes by its index.

_TAG = "tag:yaml.org,2002:"
_PLAIN_FORMS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,29})",
    "float": r"[-+]?[0-9]*\.[0-9]+",
    "timestamp": r"\d{4}-\d\d-\d\d",
}


class _Loader(yaml.SafeLoader):
    """Leaves as text what YAML 1.1 would misread: 010 as eight, `no` as false, 1:30 as ninety."""

    yaml_implicit_resolvers: dict[Any, Any] = {
        None: [(_TAG + name, re.compile(f"({form})$")) for name, form in _PLAIN_FORMS.items()]
    }


@dataclass
class Document:
    """A YAML file's values, and the line of each key."""

    name: str
    values: dict[str, Any]
    lines: dict[Key, int] = field(default_factory=dict)
    mistakes: list[Finding] = field(default_factory=list)  # Valid YAML that cannot have been meant.

    def finding(self, severity: Severity, code: str, key: Key, message: str) -> Finding:
        line = next((self.lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self.lines), None)
        return Finding(severity, code, message, key=".".join(key), file=self.name, line=line)

    def at(self, *key: object) -> Any:
        """The value at a nested key, as written, or None."""
        value: Any = self.values
        for part in key:
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def entries(self, *key: object) -> dict[Any, Any]:
        value = self.at(*key)
        return value if isinstance(value, dict) else {}


def parse_yaml(text: str | bytes) -> tuple[yaml.Node | None, Any]:
    """The tree of nodes, which know their positions in the text, and the values that it stands for."""
    loader = _Loader(text)
    root = loader.get_single_node()
    return root, loader.construct_document(root) if root else None


def read_document(path: Path, name: str | None = None) -> Document:
    """Reads a YAML file, which findings call `name`. Raises `ConfigError`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path} is larger than {MAX_BYTES:,} bytes.", "config_parse_error")
        data = read_bytes(path)
        _check_limits(path, data)
        root, values = parse_yaml(data)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {why(error)}.", "missing_file") from error
    except ConfigError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise ConfigError(
            f"{path} is not valid YAML: {_cause(error)}. "
            "Save it as UTF-8, indent with spaces, and put Windows paths in single quotes.",
            "config_parse_error",
        ) from error
    if not isinstance(values, dict | None):
        raise ConfigError(f"{path} should hold `key: value` lines.", "invalid_config")
    document = Document(name or path.name, values or {})
    _note_lines(document, root, ())
    return document


def scalars(value: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from scalars(inner, (*key, str(name)))
    else:
        yield key, value


def is_todo(value: object) -> bool:
    return isinstance(value, str) and bool(re.match(rf"\s*{TODO}\b", value))


def todo_keys(value: object, key: Key = ()) -> list[str]:
    """The dotted keys whose value, or an item of it, is still TODO."""
    if isinstance(value, dict):
        return [found for name, inner in value.items() for found in todo_keys(inner, (*key, str(name)))]
    return [".".join(key)] if any(map(is_todo, value if isinstance(value, list) else [value])) else []


def _cause(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        begun = error.context_mark
        context = f", {error.context} from line {begun.line + 1}" if begun else ""
        return f"on line {error.problem_mark.line + 1}, {error.problem}{context}"
    return " ".join(str(error).split())


@lru_cache(maxsize=32)  # A workspace's settings are read again for each call on it.
def _check_limits(path: Path, data: bytes) -> None:
    """Refuses deep nesting and aliases within aliases, with which a small file could take forever."""
    values = aliases = 0
    sizes: dict[str | None, int] = {}  # Of each anchored value that is complete and holds no alias itself.
    enclosing: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(data, yaml.SafeLoader):
        values += 1
        if isinstance(event, yaml.AliasEvent):
            values, aliases = values + sizes.get(event.anchor, MAX_VALUES), aliases + 1
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1
        elif isinstance(event, yaml.CollectionStartEvent):
            enclosing.append((event.anchor, values, aliases))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, aliases_before = enclosing.pop()
            sizes[anchor] = values - values_before if aliases == aliases_before else MAX_VALUES
        if len(enclosing) > MAX_DEPTH or values > MAX_VALUES:
            raise ConfigError(
                f"{path} nests deeper than {MAX_DEPTH} levels, has over {MAX_VALUES:,} values, or has a YAML "
                "alias that is undefined or within another. Write it out plainly.",
                "config_parse_error",
            )


def _note_lines(document: Document, node: yaml.Node | None, parent: Key) -> None:
    for index, item in enumerate(node.value if isinstance(node, yaml.SequenceNode) else ()):
        document.lines[(*parent, str(index))] = item.start_mark.line + 1
        _note_lines(document, item, (*parent, str(index)))
    seen: dict[Key, int] = {}
    for name, value in node.value if isinstance(node, yaml.MappingNode) else ():
        key = (*parent, str(name.value))
        document.lines[key] = name.start_mark.line + 1
        if key in seen:
            message = f"{'.'.join(key)} is set on line {seen[key]} already. Keep one."
            document.mistakes.append(document.finding("error", "duplicate_key", key, message))
        elif _lacks_colon(node, name, value):
            message = (
                f"{'.'.join(parent) or 'The file'} has `{name.value}` without a value. Between braces, write "
                "decimals with a point, put a space after each colon, and quote text that holds a comma."
            )
            document.mistakes.append(document.finding("error", "stray_key", key, message))
        seen[key] = document.lines[key]
        _note_lines(document, value, key)


def _lacks_colon(mapping: Any, name: yaml.Node, value: yaml.Node) -> bool:
    """Whether a key between braces has no colon: `{2017: 1,31}` means 2017: 1 and a key 31."""
    if not mapping.flow_style or value.value != "" or value.tag != f"{_TAG}null":
        return False
    between = name.end_mark.buffer[name.end_mark.pointer : value.end_mark.pointer]  # type: ignore[index]
    return ":" not in between
