"""A version for each stage, computed from the rules that it runs.

Comments, docstrings, annotations and layout are left out, and nothing depends on the Python version.
"""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import resolve_name
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from pip_assets.formats.versions import READER_VERSION, WRITER_VERSION
from pip_assets.model.errors import StoreError

_PACKAGE_FOLDER = Path(__file__).parent.parent
_RULE_PACKAGES = ("stages", "quality", "estimates", "ingest", "model")
# Everything shares the model, so of it only the definitions that a stage imports count.
_MODEL = "pip_assets.model."
_RECODE_SPEC = "pip_assets.stages.recode_spec"
_WITHOUT_EFFECT = frozenset({"annotation", "returns", "type_comment", "type_ignores", "kind", "ctx"})
_WHOLE = "*"

Use = tuple[str, str]  # A module, and a name in it or _WHOLE.


class CodeVersions(NamedTuple):
    validate: str
    clean: str
    recode_spec: str
    metadata: str
    deflate: str
    formats: str = f"{READER_VERSION}.{WRITER_VERSION}"


class _Part(NamedTuple):
    text: str
    uses: list[Use]


def code_versions(folder: Path = _PACKAGE_FOLDER) -> CodeVersions:
    """Of the files as they are now, whatever this process imported earlier."""
    return _versions(_sources(folder))


def version_of(*entries: str, folder: Path = _PACKAGE_FOLDER) -> str:
    """Covers these modules and all the rules that they import. The recode table stands apart."""
    return _version(_sources(folder), *entries)


def require_loaded(planned: CodeVersions) -> None:
    """Refuses to work in a process whose rules are not those that the receipt would name."""
    if planned != _loaded_here():
        raise StoreError(
            "The survey rules that were planned with are not those loaded in this Python or in a worker. "
            "Install the same pip-assets everywhere, restart Python and the workers, then run again.",
            "code_mismatch",
        )


@cache
def _loaded_here() -> CodeVersions:
    return _versions(_SOURCES_AT_IMPORT)


def _versions(sources: dict[str, bytes]) -> CodeVersions:
    return CodeVersions(
        validate=_version(
            sources, "quality.validation.validate", "quality.geography", "quality.geography_match"
        ),
        clean=_version(sources, "stages.clean", "stages.framework_fields"),
        recode_spec=_version(sources, "stages.recode_spec"),
        metadata=_version(sources, "stages.metadata"),
        deflate=_version(sources, "stages.deflate"),
    )


def _sources(folder: Path) -> dict[str, bytes]:
    """By module. A package's own file is its `__init__`."""
    return {
        ".".join(("pip_assets", *path.relative_to(folder).with_suffix("").parts)): path.read_bytes()
        for package in _RULE_PACKAGES
        for path in (folder / package).rglob("[a-z_]*.py")
    }


def _version(sources: dict[str, bytes], *entries: str) -> str:
    queue = [(f"pip_assets.{entry}", _WHOLE) for entry in entries]
    if absent := [module for module, _ in queue if not {module, f"{module}.__init__"} & sources.keys()]:
        raise FileNotFoundError(f"The source of {', '.join(absent)} is not installed.")
    texts: dict[Use, str] = {}
    while queue:
        module, name = queue.pop()
        module = module if module in sources else f"{module}.__init__"
        use = module, name if module.startswith(_MODEL) else _WHOLE
        if use in texts or module not in sources:
            continue
        if part := _parts(module, sources[module]).get(use[1]):
            texts[use] = part.text
            queue += [used for used in part.uses if used[0] != _RECODE_SPEC]
    return hashlib.sha256(ascii(sorted(texts.items())).encode()).hexdigest()[:16]


@lru_cache(maxsize=256)
def _parts(module: str, source: bytes) -> dict[str, _Part]:
    """The whole module and, in the model, the statements behind each of its names."""
    body = ast.parse(source).body
    groups = defaultdict(list, {_WHOLE: body})
    for statement in body if module.startswith(_MODEL) else ():
        for name, binding in _bindings(statement):
            groups[name].append(binding)
    parts = {}
    for name, statements in groups.items():
        seen: list[ast.AST] = []
        text = _spell_out(statements, seen)
        parts[name] = _Part(text, list({use for node in seen for use in _uses(module, node)}))
    return parts


def _bindings(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name, statement
    elif isinstance(statement, ast.ImportFrom):
        for alias in statement.names:
            yield alias.asname or alias.name, ast.ImportFrom(statement.module, [alias], statement.level)
    else:
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id, statement


def _uses(module: str, node: ast.AST) -> Iterator[Use]:
    if isinstance(node, ast.Name) and module.startswith(_MODEL):
        yield module, node.id
    elif isinstance(node, ast.Import):
        yield from ((alias.name, _WHOLE) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
        for alias in node.names:
            yield from ((origin, alias.name), (f"{origin}.{alias.name}", _WHOLE))


def _spell_out(node: object, seen: list[ast.AST]) -> str:
    """Like `ast.dump`, whose output changes between Python versions."""
    if isinstance(node, list):
        return f"[{','.join(_spell_out(item, seen) for item in node if not _is_inert(item))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.JoinedStr):
        return f"f{_spell_out(list(_joined_parts(node)), seen)}"
    seen.append(node)
    fields = (
        f"{name}={_spell_out(value, seen)}"
        for name, value in sorted(ast.iter_fields(node))
        if name not in _WITHOUT_EFFECT and value is not None and value != []
    )
    return f"{type(node).__name__}({','.join(fields)})"


def _is_inert(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _joined_parts(node: ast.JoinedStr) -> Iterator[object]:
    """Python versions split an f-string's plain text differently."""
    for is_text, parts in groupby(node.values, lambda part: isinstance(part, ast.Constant)):
        if not is_text:
            yield from parts
        elif text := "".join(str(part.value) for part in parts if isinstance(part, ast.Constant)):
            yield text


# Read now, since a notebook goes on running these rules after their files are edited.
_SOURCES_AT_IMPORT = _sources(_PACKAGE_FOLDER)
