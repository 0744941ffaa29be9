"""Writes the reference pages and JSON Schemas that come from the code. Run `python docs/generate.py`."""

import ast
import dataclasses
import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer

import pip_assets
from pip_assets import Workspace
from pip_assets.cli.main import app
from pip_assets.config.dataset_parts import Reading
from pip_assets.config.key_checks import ANY_NAME
from pip_assets.config.schemas import MODELS, Schema, json_schema, model_schema
from pip_assets.ingest.fields import STANDARD_FIELDS
from pip_assets.inventories.fields import TABLES, TYPE_NAMES, Fields
from pip_assets.inventories.published_fields import BINS, FURTHER_MEASURES, INDICATORS, PERCENTILES
from pip_assets.steps import STEPS

DOCS = Path(__file__).parent
# Methods of `Workspace` that exist for the command and for Dagster. Every other public one is promised.
NOT_PROMISED = re.compile(
    r"_.*|.*_rows|project|execute|start|catalog|plan_from|check_and_report|(check|repair)_inventories"
)
_WORDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}
_BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to"}
_KEY_COLUMNS = ("Key", "Value", "Default", "Meaning")


def generated_files() -> dict[str, str]:
    """The text of each file, by its path within docs/."""
    return {
        "reference/commands.md": _commands_page(),
        "reference/python.md": _python_page(),
        "reference/settings.md": _settings_page(),
        "reference/dataset-keys.md": _dataset_keys_page(),
        "reference/columns.md": _columns_page(),
        **{f"schemas/{kind}.json": json.dumps(json_schema(kind), indent=2) + "\n" for kind in MODELS},
    }


def _page(title: str, *paragraphs: str) -> str:
    notice = "<!-- Made from the code by `python docs/generate.py`. Do not edit it by hand. -->"
    return "\n\n".join(filter(None, (f"# {title}", notice, *paragraphs))) + "\n"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if lines[1:] else ""


def _listed(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _commands_page() -> str:
    root = typer.main.get_command(app)
    commands = dict(_commands(root))
    summary = (
        (f"[`{name}`](#{name.replace(' ', '-')})", " ".join(command.help.partition("\n\n")[0].split()))
        for name, command in commands.items()
    )
    return _page(
        "Commands",
        "`pip-assets COMMAND --help` prints the same at the terminal. "
        "[Results](results.md) explains exit statuses and JSON.",
        _table(("Command", "What it does"), summary),
        "These options belong to `pip-assets` itself.",
        _options(root),
        *(part for name, command in commands.items() for part in _command_section(name, command)),
    )


def _commands(group: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{path}{name} ")
        elif not command.hidden:
            yield f"{path}{name}", command


def _command_section(name: str, command: Any) -> tuple[str, ...]:
    needed = (_spelled(each) for each in command.params if each.required or _is_argument(each))
    return f"## {name}", f"    {' '.join(('pip-assets', name, *needed))}", command.help, _options(command)


def _is_argument(parameter: Any) -> bool:
    return parameter.param_type_name == "argument"


def _spelled(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if _is_argument(parameter):
        return value if parameter.required or value.startswith("[") else f"[{value}]"
    names = " / ".join((*parameter.opts, *parameter.secondary_opts))
    return names if parameter.is_flag else f"{names} {value}"


def _options(command: Any) -> str:
    hints, rows = get_type_hints(command.callback), []
    for each in command.params:
        kinds = (hints[each.name], *get_args(hints[each.name]))
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
        default = each.opts[0] if each.default is True else each.default
        sentences = [
            each.help,
            choices and f"One of {_listed(choices)}.",
            default and f"The default is `{default}`.",
        ]
        if not each.hidden and (any(sentences) or not _is_argument(each)):
            rows.append((f"`{_spelled(each)}`", " ".join(filter(None, sentences))))
    return _table(("Argument or option", "Meaning"), rows)


def _python_page() -> str:
    methods = {
        name: method
        for part in Workspace.__mro__
        for name, method in vars(part).items()
        if inspect.isfunction(method) and not NOT_PROMISED.fullmatch(name)
    }
    exported = (getattr(pip_assets, name) for name in pip_assets.__all__)
    errors = [
        (f"`{each.__name__}`", _listed(base.__name__ for base in each.__bases__), inspect.getdoc(each) or "")
        for each in exported
        if isinstance(each, type) and issubclass(each, Exception)
    ]
    return _page(
        "Python",
        '```python\nfrom pip_assets import Workspace\n\nworkspace = Workspace("path")\n```',
        inspect.getdoc(Workspace.__init__) or "",
        "Later versions keep what this page lists, and `pip_assets.definitions` and `pip_assets.defs.frames` "
        "for Dagster.\nOther methods and modules may change. An argument means the same as the "
        "[command's option](commands.md) of that name, and\n"
        "several names may be given as a list or as text with commas.",
        *(part for name, method in methods.items() for part in _method_section(name, method)),
        "## Schemas",
        "`survey_schema`, `dataset_schema`, `table_schema` and `release_schema` give\n"
        "[pandera schemas](../methods/validation.md#check-a-file-before-you-deposit-it).",
        "## Errors",
        _table(("Error", "Is a", "Meaning"), errors),
    )


def _method_section(name: str, method: Callable[..., Any]) -> tuple[str, ...]:
    parameters = list(inspect.signature(method).parameters.values())[1:]
    call = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return f"## {name}", f"`workspace.{name}{call}`", inspect.getdoc(method) or "", _result(method)


def _result(method: Callable[..., Any]) -> str:
    """The returned type and its attributes. The source is read, as most types are imported only for mypy."""
    module = inspect.getmodule(method)
    assert module is not None
    annotation = method.__annotations__["return"]
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    text = re.sub(r"(\w+\.)+", "", text)
    origins = {
        alias.name: node.module or ""
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    for name in re.findall(r"\w+", text):
        if origins.get(name, "").startswith("pip_assets"):
            kind = resolve_name(f"{origins[name]}:{name}")
            if dataclasses.is_dataclass(kind):
                attributes = [field.name for field in dataclasses.fields(kind)]
            else:
                attributes = getattr(kind, "__struct_fields__", None) or getattr(kind, "_fields", [])
            if attributes:
                return f"It returns `{text}`, with {_listed(attributes)}."
    return f"It returns `{text}`."


def _settings_page() -> str:
    return _page(
        "Settings",
        "These are the keys of `pip-assets.yml`. `source.path` means the key `path`, indented under "
        "`source:`.\nA relative path starts from the workspace. "
        "[Input formats](input-formats.md#yaml-files) says how to write and check the file.",
        _table(_KEY_COLUMNS, _keys(model_schema("workspace"))),
    )


def _dataset_keys_page() -> str:
    rows = list(_keys(model_schema("dataset")))
    within = f"tables.{ANY_NAME}."
    own = [row for row in rows if row[0].strip("`").removeprefix(within) not in Reading.model_fields]
    return _page(
        "Dataset keys",
        "These are the keys of `datasets/NAME.yml`, which describes "
        "[a survey of your own](../how-to/bring-in-your-own-survey.md).\n"
        "A key within a section is required only if that section is present.",
        _table(_KEY_COLUMNS, own),
        "## Reading a file",
        f"These apply to `current_file`, and again under `tables.{ANY_NAME}`.",
        _table(_KEY_COLUMNS, (row for row in rows if row[0].strip("`") in Reading.model_fields)),
        "## Standard fields",
        "These can be named under `columns`. A synonym is a name that `dataset explore` recognizes.",
        _table(("Field", "Type", "Values", "Meaning", "Synonyms"), _standard_fields()),
    )


def _keys(schema: Schema, parent: str = "") -> Iterator[tuple[str, str, str, str]]:
    for name, part in schema["properties"].items():
        shape = next(option for option in part.get("anyOf", [part]) if option.get("type") != "null")
        default = part.get("default")
        if name in schema.get("required", ()):
            shown = "required"
        elif default in (None, "", [], {}):
            shown = ""
        else:
            shown = f"`{default if type(default) is str else json.dumps(default)}`"
        yield f"`{parent}{name}`", _kind(part), shown, part["description"]
        sections = (each.get("items", each) for each in part.get("anyOf", [part]))
        if section := next((each for each in sections if "properties" in each), None):
            yield from _keys(section, f"{parent}{name}.")
        elif "properties" in (inner := shape.get("additionalProperties", {})):
            yield from _keys(inner, f"{parent}{name}.{ANY_NAME}.")


def _kind(schema: Schema) -> str:
    if "anyOf" in schema:
        kinds = [_kind(option) for option in schema["anyOf"] if option.get("type") != "null"]
        return " or ".join(kind for kind in kinds if kind != "whole number" or "number" not in kinds)
    if "enum" in schema:
        return _listed(schema["enum"])
    if "properties" in schema:
        return "section"
    if schema["type"] == "array":
        return f"list ({_kind(schema['items'])})"
    if schema["type"] == "object":
        return f"map ({_kind(schema['additionalProperties'])})"
    bounds = (f"{word} {schema[name]:g}" for name, word in _BOUNDS.items() if name in schema)
    return " ".join((_WORDS[schema["type"]], *bounds))


def _standard_fields() -> Iterator[tuple[str, ...]]:
    for field in STANDARD_FIELDS:
        ends = (("from", field.min), ("up to", field.max))
        bounds = " ".join(f"{word} {end:g}" for word, end in ends if end not in (None, float("inf")))
        codes = "; ".join(f"{code} {label}" for code, label in field.codes.items())
        meaning = field.description + (f" ({field.unit})" if field.unit else "")
        yield f"`{field.name}`", field.type, codes or bounds, meaning, ", ".join(field.synonyms)


def _columns_page() -> str:
    tables = TABLES | {
        step.asset or step.name: step.fields
        for step in STEPS
        if step.fields and step.fields not in TABLES.values()
    }
    tables |= {
        "estimates, in a release only": FURTHER_MEASURES,
        "distributions": BINS,
        "percentiles": PERCENTILES,
        "indicators": INDICATORS,
    }
    return _page(
        "Columns",
        "The columns in bold together identify a row. The acquisition inventory also keeps the server's "
        "other\ncolumns, and a survey's own tables have [more]"
        "(../methods/cleaning-and-deflation.md) than those that all share. A frozen release\n"
        "describes its tables in its `public/README.md`.",
        *(part for name, fields in tables.items() for part in (f"## {name}", _columns(fields))),
    )


def _columns(fields: Fields) -> str:
    rows = (
        (
            f"**`{field.name}`**" if field.key else f"`{field.name}`",
            (_listed(field.allowed) or TYPE_NAMES[field.type]) + (" or blank" if field.nullable else ""),
            field.description,
        )
        for field in fields
    )
    return _table(("Column", "Holds", "Meaning"), rows)


if __name__ == "__main__":
    for name, text in generated_files().items():
        (DOCS / name).write_text(text, encoding="utf-8", newline="\n")
