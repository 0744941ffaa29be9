"""Reads a YAML file and checks it against a model, giving every finding with its line."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from pip_assets.model.errors import ConfigError
from pip_assets.model.findings import Finding, Severity
from pip_assets.model.suggestions import did_you_mean

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
Key = tuple[str, ...]
M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Document:
    name: str
    values: dict[str, Any]
    lines: dict[Key, int]

    def finding(self, severity: Severity, code: str, key: Key, message: str) -> Finding:
        line = next((self.lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in self.lines), None)
        return Finding(severity, code, message, key=".".join(key), file=self.name, line=line)


def read_document(path: Path) -> Document:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path} is larger than {MAX_BYTES:,} bytes.", "config_parse_error")
        data = path.read_bytes()
        _refuse_aliases_and_depth(path, data)
        values, root = yaml.safe_load(data), yaml.compose(data, yaml.SafeLoader)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.", "missing_file") from error
    except ConfigError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise ConfigError(
            f"{path} is not valid YAML: {' '.join(str(error).split())} "
            "(Save it as UTF-8, indent with spaces, and put Windows paths in single quotes.)",
            "config_parse_error",
        ) from error
    if not isinstance(values, dict | None):
        raise ConfigError(f"{path} should hold `key: value` lines.", "invalid_config")
    return Document(path.name, values or {}, _lines(path, root, ()))


def check_document(document: Document, model: type[M]) -> tuple[M | None, list[Finding]]:
    findings = _unknown_keys(document, document.values, model, ())
    try:
        return model.model_validate(_without_blanks(document.values)), findings
    except ValidationError as error:
        for problem in error.errors():
            key = tuple(map(str, problem["loc"]))
            message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            findings.append(document.finding("error", "bad_value", key, f"{'.'.join(key)} {message}."))
        return None, findings


def _refuse_aliases_and_depth(path: Path, data: bytes) -> None:
    """Either can make a small file take unbounded time."""
    depth = 0
    for event in yaml.parse(data, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH or isinstance(event, yaml.AliasEvent):
            cause = f"nests deeper than {MAX_DEPTH} levels" if depth > MAX_DEPTH else "uses a YAML alias"
            raise ConfigError(f"{path} {cause}. Write the values out.", "config_parse_error")


def _lines(path: Path, node: yaml.Node | None, parent: Key) -> dict[Key, int]:
    lines: dict[Key, int] = {}
    for name, value in node.value if isinstance(node, yaml.MappingNode) else ():
        key, line = (*parent, str(name.value)), name.start_mark.line + 1
        if key in lines:  # YAML would keep the last in silence.
            raise ConfigError(
                f"{path} sets {'.'.join(key)} on line {lines[key]} and again on line {line}. Keep one.",
                "config_parse_error",
            )
        lines |= {key: line, **_lines(path, value, key)}
    return lines


def _without_blanks(values: Any) -> Any:
    """A key with nothing after it means the default."""
    if not isinstance(values, dict):
        return values
    return {key: _without_blanks(value) for key, value in values.items() if value is not None}


def _unknown_keys(document: Document, values: Any, model: type[BaseModel], parent: Key) -> list[Finding]:
    findings = []
    for name, value in values.items() if isinstance(values, dict) else ():
        key = (*parent, str(name))
        if name not in model.model_fields:
            message = f"{'.'.join(key)} is not a setting.{did_you_mean(str(name), model.model_fields)}"
            findings.append(document.finding("warning", "unknown_key", key, message))
        elif isinstance(inner := model.model_fields[name].annotation, type) and issubclass(inner, BaseModel):
            findings += _unknown_keys(document, value, inner, key)
    return findings
