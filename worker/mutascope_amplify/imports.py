"""Adds imports to a module, each where a reader would look for it."""

import ast
import sys
from itertools import takewhile

from .text import Function, Text

STANDARD = "the standard library"


def source_of(node: ast.stmt) -> str:
    return ast.unparse(node).split()[1]


def group(node: ast.stmt) -> str:
    top = source_of(node).partition(".")[0]
    return STANDARD if top in sys.stdlib_module_names and top != "__future__" else top


def order(node: ast.stmt) -> tuple[bool, str]:
    return isinstance(node, ast.ImportFrom), source_of(node)


def with_import(module: Text, line: str) -> str:
    new = ast.parse(line).body[0]
    head = list(takewhile(lambda it: not isinstance(it, Function | ast.ClassDef), module.body))
    imports = [it for it in head if isinstance(it, ast.Import | ast.ImportFrom)]
    kin = [it for it in imports if group(it) == group(new)]
    ordinary = [it for it in imports if group(it) != "__future__"]
    if later := [it for it in kin if order(it) > order(new)]:
        at = module.line_span(later[0])[0]
    elif ordinary and not kin and group(new) == STANDARD:
        at, line = module.line_span(ordinary[0])[0], f"{line}\n"
    elif earlier := kin or imports:
        at = module.line_span(earlier[-1])[1]
    elif ast.get_docstring(module.tree):
        at, line = module.line_span(module.body[0])[1], f"\n{line}"
    else:
        at, line = module.line_span(module.body[0])[0], f"{line}\n\n"
    return module.edited([(at, at, line)])


def with_imports(text: str, dotted_names: set[str]) -> str:
    for module, _, name in sorted(it.rpartition(".") for it in dotted_names):
        text = with_import(Text(text), f"from {module} " * bool(module) + f"import {name}\n")
    return text
