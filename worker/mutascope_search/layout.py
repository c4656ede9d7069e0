"""Breaks long statements as ruff's formatter would leave them: a trailing comma keeps a bracket open."""

import ast

from .syntax import pretty

WIDTH = 88
INDENT = "    "


def items_of(node: ast.expr) -> tuple[str, list[tuple[str, ast.expr]], str] | None:
    """What opens it, each item with what comes before that, and what closes it."""
    if isinstance(node, ast.Call) and not any(isinstance(it, ast.Call) for it in ast.walk(node.func)):
        return (
            f"{pretty(node.func)}(",
            [("", it) for it in node.args] + [(f"{it.arg}=", it.value) for it in node.keywords],
            ")",
        )
    if isinstance(node, ast.Dict):
        return (
            "{",
            [(f"{pretty(key)}: ", it) for key, it in zip(node.keys, node.values, strict=True) if key],
            "}",
        )
    if isinstance(node, ast.List | ast.Set) or (isinstance(node, ast.Tuple) and len(node.elts) > 1):
        brackets = {ast.List: "[]", ast.Set: "{}", ast.Tuple: "()"}[type(node)]
        return brackets[0], [("", it) for it in node.elts], brackets[1]
    return None


def broken(before: str, node: ast.expr, after: str, depth: int) -> list[str] | None:
    line = f"{INDENT * depth}{before}{pretty(node)}{after}"
    # A string that is an item can't be broken, and the formatter leaves it.
    if width(line) <= WIDTH or (isinstance(node, ast.Constant) and after == "," and width(line) <= 120):
        return [line]
    opening, items, closing = items_of(node) or ("", [], "")
    head = f"{INDENT * depth}{before}{opening}"
    inner = [broken(lead, item, ",", depth + 1) for lead, item in items]
    if not items or not all(inner) or width(head) > WIDTH:
        return None
    return [head, *(line for lines in inner for line in lines or ()), f"{INDENT * depth}{closing}{after}"]


def width(line: str) -> int:
    """At most; letters of East Asia and emoji take two columns."""
    return len(line) + sum(ord(letter) >= 0x1100 for letter in line)


def lay_out(statement: str, depth: int) -> list[str] | None:
    """None if it can't be made to fit."""
    (node,) = ast.parse(statement).body
    if isinstance(node, ast.Expr):
        return broken("", node.value, "", depth)
    if isinstance(node, ast.Assign):
        return broken(f"{pretty(node.targets[0])} = ", node.value, "", depth)
    if isinstance(node, ast.With):
        *outer, inner = (it.context_expr for it in node.items)
        head = broken("with " + "".join(f"{pretty(it)}, " for it in outer), inner, ":", depth)
        body = lay_out(ast.unparse(node.body[0]), depth + 1)
        return head + body if head and body and (len(head) == 1 or not outer) else None
    assert isinstance(node, ast.Assert) and isinstance(node.test, ast.Compare)
    line = INDENT * depth + pretty(node)
    if width(line) <= WIDTH:
        return [line]
    if isinstance(node.test.ops[0], ast.In):
        return None
    expected = broken("expected = ", node.test.comparators[0], "", depth)
    return expected and [*expected, f"{INDENT * depth}assert {pretty(node.test.left)} == expected"]
