"""A version for each step: a hash of its `compute` method and of the rules that this calls.

Comments, docstrings, annotations, text that is marked as a message and the file that a rule is in are left
out, and nothing depends on the Python version.
"""

import ast
import gc
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import cache_from_source, resolve_name
from pathlib import Path
from typing import NamedTuple

import msgspec

from pip_assets.code_versions.equivalent import EQUIVALENT
from pip_assets.code_versions.syntax import spell_out
from pip_assets.engine.step import Step
from pip_assets.formats.versions import READER_VERSION, WRITER_VERSION
from pip_assets.model.errors import StoreError

CodeVersions = dict[str, str | int]  # By stage, and the other names that `Step.versions` can hold.

_PACKAGE_FOLDER = Path(__file__).parents[1]
_RULE_PACKAGES = ("steps", "stages", "quality", "estimates", "lineup", "disclosure", "model")
# Of these only the definitions that are used count. Of any other module, all of it does.
_BY_DEFINITION = ("pip_assets.model.", "pip_assets.steps.")
# The recode table has a version of its own. It is left out of the hash of a step that depends on that.
_RECODE_SPEC = "pip_assets.stages.recode_spec"
_WORDING = "pip_assets.model.wording"  # All of it is for messages.
_WHOLE = "*"
_CACHE = Path(cache_from_source(__file__)).with_suffix(".json")
_OWN_SOURCES = [Path(__file__).with_name(name).read_bytes() for name in ("hashing.py", "syntax.py")]

Use = tuple[str, str]  # A module, and a name in it or _WHOLE.


class _Entry(NamedTuple):
    """The name of a version, where its code begins, and the modules that do not count."""

    name: str
    start: Use
    left_out: tuple[str, ...] = ()


class _Part(NamedTuple):
    statements: list[str]
    uses: set[Use]


def code_versions(steps: Iterable[Step], folder: Path = _PACKAGE_FOLDER) -> CodeVersions:
    """Of the files as they are now, whatever this process imported earlier."""
    sources, entries = _sources(folder), _entries(steps)
    return dict(_loaded_here(entries)) if sources == _SOURCES_AT_IMPORT else _versions(sources, entries)


def compute_versions(steps: Iterable[Step]) -> None:
    """Does the work once and for all, so that no thread of a run has to parse the rules."""
    _loaded_here(_entries(steps))


def require_loaded(planned: CodeVersions, steps: Iterable[Step]) -> None:
    """Refuses to work in a process whose rules are not those that the receipt would name."""
    if not _loaded_here(_entries(steps)).items() <= planned.items():
        raise StoreError(
            "The survey rules that were planned with are not those loaded in this Python or in a worker. "
            "Install the same pip-assets everywhere, restart Python and the workers, then run again.",
            "code_mismatch",
        )


def _entries(steps: Iterable[Step]) -> tuple[_Entry, ...]:
    return tuple(
        _Entry(
            step.name,
            (type(step).__module__, f"{type(step).__name__}.compute"),
            (_WORDING, _RECODE_SPEC) if "recode_spec" in step.versions else (_WORDING,),
        )
        for step in steps
        if "code" in step.versions
    )


@cache
def _loaded_here(entries: tuple[_Entry, ...]) -> CodeVersions:
    return _versions(_SOURCES_AT_IMPORT, entries)


def _versions(sources: dict[str, bytes], entries: Iterable[_Entry]) -> CodeVersions:
    hashes = _cached_hashes(sources, (*entries, _Entry("recode_spec", (_RECODE_SPEC, _WHOLE))))
    versions = {name: EQUIVALENT.get(name, {}).get(found, found) for name, found in hashes.items()}
    return {**versions, "code.reader": READER_VERSION, "code.writer": WRITER_VERSION}


def _cached_hashes(sources: dict[str, bytes], entries: tuple[_Entry, ...]) -> dict[str, str]:
    """Parsing would slow every command and worker, so the hashes are kept beside the bytecode."""
    key = hashlib.sha256(msgspec.msgpack.encode((sorted(sources.items()), entries, _OWN_SOURCES))).hexdigest()
    with suppress(OSError, msgspec.DecodeError):
        if hashes := msgspec.json.decode(_CACHE.read_bytes(), type=dict[str, dict[str, str]]).get(key):
            return hashes
    hashes = {entry.name: _hash(sources, entry) for entry in entries}
    with suppress(OSError):  # A file that is half written does not decode.
        _CACHE.write_bytes(msgspec.json.encode({key: hashes}))
    return hashes


def _sources(folder: Path) -> dict[str, bytes]:
    """By module. A package's own file is its `__init__`."""
    return {
        ".".join(("pip_assets", *path.relative_to(folder).with_suffix("").parts)): path.read_bytes()
        for package in _RULE_PACKAGES
        for path in (folder / package).rglob("[a-z_]*.py")
    }


def _hash(sources: dict[str, bytes], entry: _Entry) -> str:
    statements = sorted(text for part in _covered(sources, entry).values() for text in part.statements)
    return hashlib.sha256(ascii(statements).encode()).hexdigest()[:16]


def _covered(sources: dict[str, bytes], entry: _Entry) -> dict[Use, _Part]:
    """The modules and definitions that count in a version."""
    if (first := entry.start[0]) not in sources:
        raise FileNotFoundError(f"The source of {first} is not installed, or is outside pip_assets.steps.")
    queue, parts = [entry.start], dict[Use, _Part]()
    while queue:
        module, name = queue.pop()
        module = module if module in sources else f"{module}.__init__"
        use = module, name if module.startswith(_BY_DEFINITION) else _WHOLE
        if use not in parts and module in sources and (part := _parts(module, sources[module]).get(use[1])):
            parts[use] = part
            queue += (used for used in part.uses if used[0] not in entry.left_out)
    return parts


def _parse(source: bytes) -> ast.Module:
    """Python 3.11 raises SystemError if a garbage collection lets other code parse meanwhile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return ast.parse(source)
    finally:
        if was_enabled:
            gc.enable()


@lru_cache(maxsize=256)
def _parts(module: str, source: bytes) -> dict[str, _Part]:
    """The whole module, or the statements behind each of its names."""
    body = _parse(source).body
    groups = defaultdict[str, list[ast.stmt]](list)
    for statement in body:
        for name, binding in (
            _bindings(statement) if module.startswith(_BY_DEFINITION) else [(_WHOLE, statement)]
        ):
            groups[name].append(binding)
    parts = {}
    for name, statements in groups.items():
        seen: list[ast.AST] = []
        texts = [spell_out(statement, seen) for statement in statements]
        uses = {use for node in seen for use in _uses(module, name, node)}
        parts[name] = _Part([text for text in texts if text], uses)
    if module.startswith(_BY_DEFINITION):
        parts[_WHOLE] = _Part([], {(module, name) for name in parts})
    return parts


def _bindings(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    if isinstance(statement, ast.ClassDef) and any(ast.unparse(base) == "Step" for base in statement.bases):
        methods = (each for each in statement.body if isinstance(each, ast.FunctionDef))
        yield from ((f"{statement.name}.{method.name}", method) for method in methods)
    elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name, statement
    elif isinstance(statement, ast.ImportFrom):
        for alias in statement.names:
            yield alias.asname or alias.name, ast.ImportFrom(statement.module, [alias], statement.level)
    else:
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id, statement


def _uses(module: str, within: str, node: ast.AST) -> Iterator[Use]:
    if isinstance(node, ast.Name) and within != _WHOLE:
        yield module, node.id
    elif isinstance(node, ast.Attribute) and "." in within:  # A step's method may call another.
        yield module, f"{within.partition('.')[0]}.{node.attr}"
    elif isinstance(node, ast.Import):
        yield from ((alias.name, _WHOLE) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
        for alias in node.names:
            yield from ((origin, alias.name), (f"{origin}.{alias.name}", _WHOLE))


# Read now, since a notebook goes on running these rules after their files are edited.
_SOURCES_AT_IMPORT = _sources(_PACKAGE_FOLDER)
