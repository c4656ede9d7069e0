"""What the code around a mutant suggests trying."""

import ast
import re
import tokenize
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from mutascope_search.fitness import declared_at
from mutascope_search.syntax import defaults_of
from mutascope_search.uses import NUMBER, TRUTH, Uses, parameters_of, uses_in

from .text import Function

LITERAL = re.compile(r"""(["'])([^"'\\]*)\1|(?<![\w.])(\d+(?:\.\d+)?)\b""")


class Target:
    def __init__(self, mutant: dict[str, Any], trees: dict[str, ast.Module]) -> None:
        self.file: str = mutant["file"]
        self.module: str = mutant["module"]
        self.line: int = mutant["line"]
        self.code: str = mutant["code"]
        self.is_native = not self.file.endswith(".py")
        if self.file not in trees and not self.is_native:
            with tokenize.open(self.file) as source:
                trees[self.file] = ast.parse(source.read())
        self.tree = trees.get(self.file, ast.Module([], []))
        self.declared = declared_at(self.tree, self.line)
        #: The statements that hold it, outermost first.
        self.statements = [it for it in ast.walk(self.tree) if isinstance(it, ast.stmt) and self.is_in(it)]
        self.functions = [it for it in self.statements if isinstance(it, Function)]
        self.classes = [it for it in self.statements if isinstance(it, ast.ClassDef)]
        conditions = [it.test for it in self.statements if isinstance(it, ast.If | ast.While)]
        is_whole = bool(self.functions) and self.statements[-1] is self.functions[-1]
        #: Its line, the conditions that lead there, and its function.
        self.near = [self.code, *map(ast.unparse, conditions[::-1]), *map(ast.unparse, self.functions[-1:])]
        #: Where the words that steer it are.
        self.steering = " ".join(self.near if is_whole else self.near[: 1 + len(conditions)])

    def is_in(self, node: ast.stmt | ast.expr) -> bool:
        first = min(it.lineno for it in [node, *getattr(node, "decorator_list", ())])
        return first <= self.line <= (node.end_lineno or 0)

    @cached_property
    def is_in_a_table(self) -> bool:
        """One that is written out in a module or a class."""
        return not self.functions and any(
            isinstance(it, ast.List | ast.Tuple | ast.Set | ast.Dict) and self.is_in(it)
            for statement in self.statements[-1:]
            for it in ast.walk(statement)
        )

    def numbers(self) -> list[Any]:
        """The nearest first."""
        found = (it[3] for text in self.near for it in LITERAL.finditer(text) if it[3])
        return list(dict.fromkeys(ast.literal_eval(it.lstrip("0") or "0") for it in found))

    def uses_of(self, name: str) -> Uses:
        """In its function, and wherever the file reads an attribute of that name."""
        source = uses_in(self.tree)
        reads = [it for function in self.functions[:1] for it in source.reads_in(function, name)]
        return source.of_reads(reads + source.attributes(name))

    def callers_names(self) -> set[str]:
        """What a test calls, if it calls this code itself."""
        return {it.name for it in (*self.functions, *self.classes)}

    def parameters_of(self, name: str) -> list[str]:
        """The positional ones of a function or a class in the mutant's file."""
        for node in ast.walk(self.tree):
            if isinstance(node, Function | ast.ClassDef) and node.name == name:
                makers = (it for it in node.body if isinstance(it, Function) and it.name == "__init__")
                function = next(makers, None) if isinstance(node, ast.ClassDef) else node
                return parameters_of(function) if function else []
        return []

    def keywords(self) -> list[str]:
        """The arguments that may steer it: its function's, and those that may have made its object."""
        parameters = {
            it.arg for function in self.functions for it in ast.walk(function.args) if isinstance(it, ast.arg)
        }
        words = re.findall(r"(self\.)?\b_?([A-Za-z]\w*)\b(?!\()", self.steering)
        return list(dict.fromkeys(word for own, word in words if own or word in parameters - {"self", "cls"}))

    def values_for(self, name: str) -> list[object]:
        """For an argument or a setting: of the type that its default, its annotation or its use suggests."""
        uses = self.uses_of(name)
        words = [it for it in uses.words if isinstance(it, str)][:2]
        for node in ast.walk(self.statements[0]) if self.statements else ():
            if isinstance(node, ast.arguments):
                for argument, default in (it for it in defaults_of(node) if it[0].arg == name):
                    hint = type(getattr(default, "value", default)).__name__
                    hint += f" {ast.unparse(argument.annotation)}" if argument.annotation else ""
                    amounts: list[object] = [2, 0] * (NUMBER in uses.kinds)
                    kinds: dict[str, list[Any]] = {
                        "bool": [True, False],
                        "int": amounts,
                        "float": amounts[:1],
                        "str": words,
                    }
                    if hint != "NoneType":
                        return [
                            it for kind in re.findall(r"(?<!\[)\b\w+", hint) for it in kinds.get(kind, [])
                        ]
        if uses.kinds == {TRUTH}:
            return [True, False]
        return [*[*self.numbers()[:1], 2] * (NUMBER in uses.kinds), *words]

    def django_settings(self) -> list[str]:
        """Any project may have a `settings`, and with no Django to import, no trial would load."""
        names = re.findall(r"\bsettings\.([A-Z][A-Z_0-9]+)", self.steering)
        return list(dict.fromkeys(names)) if names and find_spec("django") else []
