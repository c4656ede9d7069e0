"""Turns the examples in docstrings into cases. For code that no test runs, they alone show a real input."""

import ast
import builtins
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from doctest import DocTestParser

from .api import Entry
from .syntax import SUBJECT, dotted, expression, tree_of_file

MOST_STEPS = 3


class Example(ast.NodeTransformer):
    """Follows one docstring. It spells the project's names in full, and puts each variable's value in."""

    def __init__(self, paths: dict[str, str]) -> None:
        self.paths = paths
        self.values: dict[str, ast.expr] = {}
        #: By variable, the calls that have been made on it.
        self.steps: dict[str, list[str]] = {}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self.values:
            return deepcopy(self.values[node.id])
        if node.id in self.paths:
            return expression(self.paths[node.id])
        if node.id not in vars(builtins):
            raise NameError
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        return node

    def spelled(self, node: ast.expr) -> str:
        return ast.unparse(self.visit(deepcopy(node)))

    def case_of(self, call: ast.Call) -> str | None:
        owner, _, method = dotted(call.func).partition(".")
        if owner in self.paths and owner not in self.values:
            return self.spelled(call)
        if owner not in self.steps or not method.isidentifier():
            return None
        arguments = self.spelled(ast.Call(ast.Name("str"), call.args, call.keywords)).removeprefix("str")
        steps = self.steps[owner]
        steps.append(f"{SUBJECT}.{method}{arguments}")
        return "\n".join([f"{SUBJECT} = {ast.unparse(self.values[owner])}", *steps[-MOST_STEPS:]])

    def cases(self, statement: ast.stmt) -> Iterator[str]:
        for call in (it for it in ast.walk(statement) if isinstance(it, ast.Call)):
            with suppress(NameError):
                yield from filter(None, [self.case_of(call)])
        match statement:
            case ast.Assign([ast.Name(name)], value):
                self.steps.pop(name, None)
                try:
                    self.values[name] = self.visit(value)
                except NameError:
                    self.values.pop(name, None)
                    return
                if isinstance(value, ast.Call) and dotted(value.func) in self.paths.values():
                    self.steps[name] = []


def documented_cases(sources: dict[str, bytes], entries: list[Entry]) -> Iterator[str]:
    """They are not run here, since an example may do anything."""
    everywhere = {it.name: it.callee for it in entries if not it.owner}
    for file, source in sources.items():
        paths = everywhere | {it.name: it.callee for it in entries if not it.owner and it.file == file}
        for node in ast.walk(tree_of_file(source)) if b">>>" in source else ():
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                example = Example(paths)
                with suppress(SyntaxError, ValueError):
                    for shown in DocTestParser().get_examples(ast.get_docstring(node) or ""):
                        for statement in ast.parse(shown.source).body:
                            yield from example.cases(statement)
