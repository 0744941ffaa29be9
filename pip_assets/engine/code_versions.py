"""A version for each stage, computed from the rules that it runs.

Comments, docstrings, annotations and layout are left out, and nothing depends on the Python version.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

_PACKAGE_FOLDER = Path(__file__).parent.parent
_RULE_PACKAGES = ("pip_assets.stages", "pip_assets.quality", "pip_assets.estimates", "pip_assets.ingest")
_RECODE_SPEC = "pip_assets.stages.recode_spec"
_WITHOUT_EFFECT = frozenset({"annotation", "returns", "type_comment", "type_ignores", "kind", "ctx"})


class CodeVersions(NamedTuple):
    validate: str
    clean: str
    recode_spec: str
    metadata: str
    deflate: str


def code_versions(folder: Path = _PACKAGE_FOLDER) -> CodeVersions:
    """Of the files as they are now, whatever this process imported earlier."""
    return CodeVersions(
        validate=version_of("quality.validation.validate", "quality.geography", folder=folder),
        clean=version_of("stages.clean", "stages.framework_fields", folder=folder),
        recode_spec=version_of("stages.recode_spec", folder=folder),
        metadata=version_of("stages.metadata", folder=folder),
        deflate=version_of("stages.deflate", folder=folder),
    )


def version_of(*entries: str, folder: Path = _PACKAGE_FOLDER) -> str:
    """Covers these modules and every module of rules that they import. The recode table stands apart."""
    digests: dict[str, str] = {}
    queue = [f"pip_assets.{entry}" for entry in entries]
    while queue:
        module = queue.pop()
        path = folder.joinpath(*module.split(".")[1:]).with_suffix(".py")
        if module not in digests and path.is_file():
            digests[module], imported = _examine(path.read_bytes())
            queue += [name for name in imported if name.startswith(_RULE_PACKAGES) and name != _RECODE_SPEC]
    if not digests:
        raise FileNotFoundError(f"The source of {', '.join(entries)} is not in {folder}.")
    return hashlib.sha256(ascii(sorted(digests.items())).encode()).hexdigest()[:16]


@lru_cache(maxsize=256)
def _examine(source: bytes) -> tuple[str, tuple[str, ...]]:
    imported: list[str] = []
    text = _spell_out(ast.parse(source), imported)
    return hashlib.sha256(text.encode()).hexdigest(), tuple(imported)


def _spell_out(node: object, imported: list[str]) -> str:
    """Like `ast.dump`, whose output changes between Python versions."""
    if isinstance(node, list):
        return f"[{','.join(_spell_out(item, imported) for item in node if not _is_inert(item))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.JoinedStr):
        return f"f{_spell_out(list(_joined_parts(node)), imported)}"
    if isinstance(node, ast.Import):
        imported += [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        imported += [node.module or "", *(f"{node.module}.{alias.name}" for alias in node.names)]
    fields = (
        f"{name}={_spell_out(value, imported)}"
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
