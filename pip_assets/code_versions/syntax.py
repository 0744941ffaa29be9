"""Writes out what a Python statement does, without what cannot change a result."""

import ast
from itertools import groupby

_WITHOUT_EFFECT = frozenset({"annotation", "returns", "type_comment", "type_ignores", "kind", "ctx"})
_MESSAGE = "message"


def spell_out(node: object, seen: list[ast.AST], is_marked: bool = False) -> str:
    """Like `ast.dump`, whose output changes between Python versions. Adds each node met to `seen`.

    Every word counts, except the wording of text that is marked as a message: an error's, and
    what is named `message` or `..._message`.
    """
    if isinstance(node, list):
        return f"[{','.join(filter(None, (spell_out(item, seen, is_marked) for item in node)))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    seen.append(node)
    if _is_inert(node):
        seen += ast.walk(node)
        return ""
    if is_marked and _is_wording(node):
        return _MESSAGE
    if isinstance(node, ast.Raise) and isinstance(call := node.exc, ast.Call):
        return f"raise{spell_out([call.func, *call.args, *call.keywords], seen, is_marked=True)}"
    if isinstance(node, ast.JoinedStr):
        return f"f{spell_out(_joined_parts(node), seen)}"
    fields = (
        f"{name}={spell_out(value, seen, _marks(node, name, is_marked))}"
        for name, value in sorted(ast.iter_fields(node))
        if name not in _WITHOUT_EFFECT and value is not None and value != []
    )
    return f"{type(node).__name__}({','.join(fields)})"


def _marks(node: ast.AST, field: str, is_marked: bool) -> bool:
    """Whether this field holds a message. The mark reaches no condition, and no call's arguments."""
    match node, field:
        case (ast.Assign(targets=[ast.Name(id=name)]) | ast.keyword(arg=str(name)), "value"):
            return name.lower().rpartition("_")[2] == _MESSAGE
        case (ast.IfExp(), "body" | "orelse") | (ast.BinOp(), _):
            return is_marked
    return False


def _is_inert(node: ast.AST) -> bool:
    """A docstring, an import, or a block of imports for annotations."""
    if isinstance(node, ast.If):
        return isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING"
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Import | ast.ImportFrom)


def _is_wording(node: ast.AST) -> bool:
    """Text with a space between words. An error's code has none."""
    if isinstance(node, ast.JoinedStr):
        return any(isinstance(part, ast.Constant) and " " in str(part.value) for part in node.values)
    text = node.value if isinstance(node, ast.Constant) else None
    return isinstance(text, str) and " " in text and not text.isspace()


def _joined_parts(node: ast.JoinedStr) -> list[object]:
    """Python versions split an f-string's plain text differently."""
    joined: list[object] = []
    for is_text, parts in groupby(node.values, lambda part: isinstance(part, ast.Constant)):
        if not is_text:
            joined += parts
        elif text := "".join(str(part.value) for part in parts if isinstance(part, ast.Constant)):
            joined.append(text)
    return joined
