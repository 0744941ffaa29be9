"""Writes out what a Python statement does, without what cannot change a result."""

import ast
from itertools import groupby

_WITHOUT_EFFECT = frozenset({"annotation", "returns", "type_comment", "type_ignores", "kind", "ctx"})
_MESSAGE = "message"


def spell_out(node: object, seen: list[ast.AST], keep_messages: bool = False) -> str:
    """Like `ast.dump`, whose output changes between Python versions. Adds each node met to `seen`.

    Text with a space between words is a message, unless it is compared, split or given to `re`.
    """
    if isinstance(node, list):
        return f"[{','.join(filter(None, (spell_out(item, seen, keep_messages) for item in node)))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    seen.append(node)
    if _is_inert(node):
        seen += ast.walk(node)
        return ""
    if not keep_messages and _is_message(node):
        return _MESSAGE
    if isinstance(node, ast.JoinedStr):
        return f"f{spell_out(_joined_parts(node), seen, keep_messages)}"
    keep_messages = keep_messages or _uses_text_as_data(node)
    fields = (
        f"{name}={spell_out(value, seen, keep_messages)}"
        for name, value in sorted(ast.iter_fields(node))
        if name not in _WITHOUT_EFFECT and value is not None and value != []
    )
    return f"{type(node).__name__}({','.join(fields)})"


def _is_inert(node: ast.AST) -> bool:
    """A docstring, an import, or a block of imports for annotations."""
    if isinstance(node, ast.If):
        return isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING"
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Import | ast.ImportFrom)


def _is_message(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _is_message(node.left) or _is_message(node.right)
    if isinstance(node, ast.JoinedStr):
        return any(isinstance(part, ast.Constant) and " " in str(part.value) for part in node.values)
    text = node.value if isinstance(node, ast.Constant) else None
    return isinstance(text, str) and " " in text and not text.isspace()


def _uses_text_as_data(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and isinstance(function := node.func, ast.Attribute):
        return function.attr == "split" or (
            isinstance(function.value, ast.Name) and function.value.id == "re"
        )
    return isinstance(node, ast.Compare)


def _joined_parts(node: ast.JoinedStr) -> list[object]:
    """Python versions split an f-string's plain text differently."""
    joined: list[object] = []
    for is_text, parts in groupby(node.values, lambda part: isinstance(part, ast.Constant)):
        if not is_text:
            joined += parts
        elif text := "".join(str(part.value) for part in parts if isinstance(part, ast.Constant)):
            joined.append(text)
    return joined
