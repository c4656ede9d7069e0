"""Reads and writes cases."""

import ast
import keyword
import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import Any

SUBJECT, RESULT = "subject", "result"
WIDTH = 88


class Signs(ast.NodeTransformer):
    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        number = node.operand.value if isinstance(node.operand, ast.Constant) else None
        if isinstance(node.op, ast.USub) and isinstance(number, int | float):
            return ast.copy_location(ast.Constant(-number), node)
        return self.generic_visit(node)


def parse(case: str) -> ast.Module:
    """A negative number is one constant."""
    tree = ast.parse(case)
    return Signs().visit(tree) if "-" in case else tree


@cache
def tree_of_file(source: bytes) -> ast.Module:
    """It is shared, so nothing may change it."""
    return ast.parse(source)


def expression(text: str) -> ast.expr:
    return last(parse(text))


def last(tree: ast.Module) -> ast.expr:
    statement = tree.body[-1]
    assert isinstance(statement, ast.Expr)
    return statement.value


def literal(value: Any) -> str:
    if type(value) is float and not math.isfinite(value):
        return f'float("{value}")'
    text = repr(value)
    if type(value) not in (str, bytes):
        return text.replace("e+", "e")
    if type(value) is str and value.isprintable() and "\\" in value and not re.search(r'"|\\$', value):
        return f'r"{value}"'
    start = text.index(text[-1])
    if text[-1] == '"' or text.count('"') > text.count("\\'"):
        return text
    inside = text[start + 1 : -1].replace("\\'", "'").replace('"', '\\"')
    return f'{text[:start]}"{inside}"'


class Spelled(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Name("..." if node.value is ... else literal(node.value))


def pretty(node: ast.AST) -> str:
    return ast.unparse(Spelled().visit(parse(ast.unparse(node))))


def import_text(node: ast.stmt) -> str:
    line = ast.unparse(node)
    if len(line) <= WIDTH or not isinstance(node, ast.ImportFrom) or line.endswith("*"):
        return f"{line}\n"
    names = "".join(f"    {ast.unparse(it)},\n" for it in node.names)
    return f"{line.partition(' import ')[0]} import (\n{names})\n"


Slot = tuple[ast.AST, str, int | None]


def slots(node: ast.AST) -> Iterator[tuple[ast.expr, Slot]]:
    """Each expression that is an input, and where it is held. Callees and lambdas' insides are not."""
    for field, held in ast.iter_fields(node):
        for index, child in enumerate(held) if isinstance(held, list) else [(None, held)]:
            if isinstance(child, ast.AST) and field != "targets":
                is_input = field != "func" and not isinstance(node, ast.Expr | ast.Assign | ast.Attribute)
                if is_input and isinstance(child, ast.expr):
                    yield child, (node, field, index)
                if not isinstance(child, ast.Lambda):
                    yield from slots(child)


def put(slot: Slot, new: ast.expr) -> None:
    parent, field, index = slot
    if index is None:
        setattr(parent, field, new)
    else:
        getattr(parent, field)[index] = new


def is_name(text: object) -> bool:
    """`setattr` and `**` take any string, but source can say only these."""
    return isinstance(text, str) and text.isidentifier() and not keyword.iskeyword(text)


def dotted(node: ast.expr) -> str:
    """`a.b.c` for a chain of names, and nothing for any other expression."""
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def texts_of(tree: ast.AST) -> list[str]:
    """Its strings, and its bytes as if they were."""
    values = (it.value for it in ast.walk(tree) if isinstance(it, ast.Constant))
    return [
        it if isinstance(it, str) else it.decode("latin-1") for it in values if isinstance(it, str | bytes)
    ]


def defaults_of(given: ast.arguments) -> list[tuple[ast.arg, ast.expr | None]]:
    """Each named parameter with its default."""
    by_position = zip_longest([*given.posonlyargs, *given.args][::-1], given.defaults[::-1])
    return [*by_position, *zip(given.kwonlyargs, given.kw_defaults, strict=True)]
