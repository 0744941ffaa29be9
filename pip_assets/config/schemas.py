"""The JSON Schemas of pip-assets.yml and of dataset files, made from the models that check them."""

from typing import Any

from pydantic import BaseModel

from pip_assets.config.dataset import Dataset
from pip_assets.config.settings import Settings

MODELS: dict[str, type[BaseModel]] = {"workspace": Settings, "dataset": Dataset}
Schema = dict[str, Any]

_TITLES = {"workspace": "pip-assets.yml", "dataset": "datasets/NAME.yml"}


def json_schema(kind: str) -> Schema:
    """A file's schema. It allows numbers as text, one item without brackets, and blanks for defaults."""
    schema = _as_typed(model_schema(kind))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": _TITLES[kind]}


def model_schema(kind: str) -> Schema:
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
