"""Reads a YAML file, keeping the line of each key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from yaml import CollectionNode, MappingNode, MarkedYAMLError, Node, SafeLoader, SequenceNode, YAMLError

from pip_assets.model.errors import ConfigError
from pip_assets.model.findings import Finding, Severity

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000
Key = tuple[str, ...]  # An item of a list goes by its index.

TODO = "TODO"

_TAG = "tag:yaml.org,2002:"
_PLAIN_FORMS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]{0,29})",
    "float": r"[-+]?[0-9]*\.[0-9]+",
    "timestamp": r"\d{4}-\d\d-\d\d",
}


class _Loader(SafeLoader):
    """Leaves as text what YAML 1.1 would misread: 010 as eight, `no` as false, 1:30 as ninety."""

    yaml_implicit_resolvers = {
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
        """The value as written, or None."""
        value: Any = self.values
        for part in key:
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def entries(self, *key: object) -> dict[Any, Any]:
        value = self.at(*key)
        return value if isinstance(value, dict) else {}


def parse_yaml(text: str | bytes) -> tuple[Node | None, Any]:
    """The tree of nodes, which know their positions in the text, and the values that it stands for."""
    loader = _Loader(text)
    root = loader.get_single_node()
    _count_values(root, {})
    return root, loader.construct_document(root) if root else None


def read_document(path: Path, name: str | None = None) -> Document:
    """Reads a YAML file, which findings call `name`. Raises `ConfigError`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise OverflowError(f"is larger than {MAX_BYTES:,} bytes")
        root, values = parse_yaml(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.", "missing_file") from error
    except (YAMLError, ValueError, OverflowError, RecursionError) as error:
        raise ConfigError(f"{path} {_cause(error)}.", "config_parse_error") from error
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
    if isinstance(error, OverflowError):
        return str(error)
    if isinstance(error, RecursionError):
        return f"nests deeper than {MAX_DEPTH} levels"
    cause = " ".join(str(error).split())
    if isinstance(error, MarkedYAMLError) and error.problem_mark:
        context = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        cause = f"on line {error.problem_mark.line + 1}, {error.problem}{context}"
    advice = "Save it as UTF-8, indent with spaces, and put Windows paths in single quotes"
    return f"is not valid YAML: {cause}. {advice}"


def _count_values(node: Node | None, reusable: dict[int, int], depth: int = 0) -> int:
    """The size with aliases written out. Aliases within aliases could make a small file take forever."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if id(node) in reusable:
        return reusable[id(node)]
    reusable[id(node)], known = MAX_VALUES, len(reusable)
    items = node.value if isinstance(node, CollectionNode) else ()
    children = chain.from_iterable(items) if isinstance(node, MappingNode) else items
    if (size := 1 + sum(_count_values(child, reusable, depth + 1) for child in children)) > MAX_VALUES:
        raise OverflowError(
            f"has over {MAX_VALUES:,} values, or an alias within another. Write it out plainly"
        )
    if size == len(reusable) - known:  # Each of its values was new, so it holds no alias.
        reusable[id(node)] = size
    return size


def _note_lines(document: Document, node: Node | None, parent: Key) -> None:
    for index, item in enumerate(node.value if isinstance(node, SequenceNode) else ()):
        document.lines[(*parent, str(index))] = item.start_mark.line + 1
        _note_lines(document, item, (*parent, str(index)))
    seen: dict[Key, int] = {}
    for name, value in node.value if isinstance(node, MappingNode) else ():
        key = (*parent, str(name.value))
        document.lines[key] = name.start_mark.line + 1
        if key in seen:
            message = f"{'.'.join(key)} is set on line {seen[key]} already. Keep one."
            document.mistakes.append(document.finding("error", "duplicate_key", key, message))
        elif _lacks_colon(node, name, value):
            message = (  # `{2017: 1,31}` is valid YAML, for 2017: 1 and a key 31.
                f"{'.'.join(parent) or 'The file'} has `{name.value}` without a value. Between braces, write "
                "decimals with a point, put a space after each colon, and quote text that holds a comma."
            )
            document.mistakes.append(document.finding("error", "stray_key", key, message))
        seen[key] = document.lines[key]
        _note_lines(document, value, key)


def _lacks_colon(mapping: Any, name: Node, value: Node) -> bool:
    if not mapping.flow_style or value.value != "" or value.tag != f"{_TAG}null":
        return False
    between = name.end_mark.buffer[name.end_mark.pointer : value.end_mark.pointer]  # type: ignore[index]
    return ":" not in between
