"""Generates the JSON Schemas and the reference page from the models that check the files.

`python -m pip_assets.config.reference docs` writes them again.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pip_assets.config.dataset import Dataset
from pip_assets.config.dataset_parts import Reading
from pip_assets.config.key_checks import ANY_NAME
from pip_assets.config.settings import Settings

MODELS: dict[str, type[BaseModel]] = {"workspace": Settings, "dataset": Dataset}
Schema = dict[str, Any]

_TITLES = {"workspace": "pip-assets.yml", "dataset": "datasets/NAME.yml"}
_WORDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}
_BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to"}
_INTRODUCTION = """\
# Configuration reference

Every key of the two kinds of file. [Configuration](configuration.md) says how they are checked, and how
a dataset is ingested. `python -m pip_assets.config.reference docs` generates this page.
"""


def json_schema(kind: str) -> Schema:
    """A file's schema. It allows numbers as text, one item without brackets, and blanks for defaults."""
    schema = _as_typed(_model_schema(kind))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": _TITLES[kind]}


def reference_page() -> str:
    dataset = list(_rows(_model_schema("dataset")))
    reading = [row for row in dataset if row[0] in Reading.model_fields]
    own = [row for row in dataset if row[0].removeprefix(f"tables.{ANY_NAME}.") not in Reading.model_fields]
    return "\n".join(
        [
            _INTRODUCTION,
            _table(_TITLES["workspace"], "", list(_rows(_model_schema("workspace")))),
            _table(
                _TITLES["dataset"],
                "A key within a section is required only if that section is present.",
                own,
            ),
            _table(
                "Reading a file",
                f"These apply to `current_file`, and again under `tables.{ANY_NAME}`.",
                reading,
            ),
        ]
    )


def generated_files() -> dict[str, str]:
    """The text of each file, by its path within docs/."""
    schemas = {f"schemas/{kind}.json": json.dumps(json_schema(kind), indent=2) + "\n" for kind in MODELS}
    return {"configuration-reference.md": reference_page(), **schemas}


def _model_schema(kind: str) -> Schema:
    """Pydantic's schema, with each `$ref` replaced by what it names."""
    schema = MODELS[kind].model_json_schema()
    definitions = schema.pop("$defs", {})

    def expanded(part: Any) -> Any:
        if isinstance(part, list):
            return [expanded(item) for item in part]
        if not isinstance(part, dict):
            return part
        target = definitions[part["$ref"].rpartition("/")[2]] if "$ref" in part else {}
        merged = {**target, **part}
        return {
            k: expanded(v) for k, v in merged.items() if k != "$ref" and not (k == "title" and type(v) is str)
        }

    return dict(expanded(schema))


def _as_typed(schema: Schema) -> Schema:
    result = dict(schema)
    if "anyOf" in schema:
        result["anyOf"] = [_as_typed(option) for option in schema["anyOf"]]
    for name in ("items", "additionalProperties"):
        if isinstance(schema.get(name), dict):
            result[name] = _as_typed(schema[name])
    if "properties" in schema:
        required = schema.get("required", ())
        result["additionalProperties"] = False
        result["properties"] = {
            name: _as_typed(part) if name in required else _or(_as_typed(part), {"type": "null"})
            for name, part in schema["properties"].items()
        }
    if schema.get("type") == "string" and "enum" not in schema:
        result["type"] = ["string", "number"]
    if result.pop("short", False):
        return _or(result, result.get("items", {"type": "string"}))
    return result


def _or(schema: Schema, other: Schema) -> Schema:
    notes: Schema = {name: schema[name] for name in ("description", "default") if name in schema}
    options = schema.get("anyOf") or [{name: part for name, part in schema.items() if name not in notes}]
    return {**notes, "anyOf": options if other in options else [*options, other]}


def _rows(schema: Schema, parent: str = "") -> Iterator[tuple[str, str, str, str]]:
    for name, part in schema["properties"].items():
        shape = next(option for option in part.get("anyOf", [part]) if option.get("type") != "null")
        default = part.get("default")
        shown = (
            ""
            if default in (None, "", [], {})
            else f"`{default if type(default) is str else json.dumps(default)}`"
        )
        if name in schema.get("required", ()):
            shown = "required"
        yield f"{parent}{name}", _kind(part), shown, part["description"]
        if "properties" in shape:
            yield from _rows(shape, f"{parent}{name}.")
        elif "properties" in (inner := shape.get("additionalProperties", {})):
            yield from _rows(inner, f"{parent}{name}.{ANY_NAME}.")


def _kind(schema: Schema) -> str:
    if "anyOf" in schema:
        kinds = [_kind(option) for option in schema["anyOf"] if option.get("type") != "null"]
        return " or ".join(kind for kind in kinds if kind != "whole number" or "number" not in kinds)
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "properties" in schema:
        return "section"
    if schema["type"] == "array":
        return f"list ({_kind(schema['items'])})"
    if schema["type"] == "object":
        return f"map ({_kind(schema['additionalProperties'])})"
    bounds = (f"{word} {schema[name]:g}" for name, word in _BOUNDS.items() if name in schema)
    return " ".join((_WORDS[schema["type"]], *bounds))


def _table(title: str, remark: str, rows: list[tuple[str, str, str, str]]) -> str:
    lines = [f"| `{key}` | {kind} | {default} | {meaning} |" for key, kind, default, meaning in rows]
    head = [f"## {title}", "", *([remark, ""] if remark else []), "| Key | Value | Default | Meaning |"]
    return "\n".join([*head, "|---|---|---|---|", *lines, ""])


if __name__ == "__main__":
    for name, text in generated_files().items():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
