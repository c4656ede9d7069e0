"""What is known to be passed to each parameter, from annotations, defaults and the suite's own calls."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeGuard

from .api import Entry, Parameter
from .syntax import SUBJECT, dotted, expression, parse

AN_OBJECT = "object"


def kinds(node: ast.expr) -> set[str]:
    """Roughly its type, and those of what it holds."""
    if isinstance(node, ast.Constant):
        return {type(node.value).__name__}
    if isinstance(node, ast.BinOp):
        return kinds(node.left)
    own = type(node).__name__
    held = {
        "": getattr(node, "elts", []),
        "key": getattr(node, "keys", []),
        "value": getattr(node, "values", []),
    }
    if isinstance(node, ast.Call):
        own = dotted(node.func)
    elif isinstance(node, ast.Attribute | ast.Name):
        own = dotted(node).rpartition(".")[0] or "Lambda"
    return {own} | {
        f"{own} {role} {kind}" for role, items in held.items() for it in items for kind in kinds(it)
    }


def is_a_named_constant(node: ast.expr) -> TypeGuard[ast.Attribute]:
    return isinstance(node, ast.Attribute) and node.attr.isupper()


class Usage:
    def __init__(self, entries: list[Entry]) -> None:
        self.by_callee: dict[str, list[Entry]] = defaultdict(list)
        #: By function and parameter; by the parameter's name alone; and under None, anywhere.
        self.passed: dict[object, list[str]] = defaultdict(list)
        self.kinds: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.keywords: dict[str, dict[str, None]] = defaultdict(dict)
        #: By function, whole calls of it.
        self.calls: dict[str, dict[str, None]] = defaultdict(dict)
        #: For each class, the known ways to get a `subject`.
        self.subjects: dict[str, list[str]] = defaultdict(list)
        for entry in entries:
            self.by_callee[entry.callee].append(entry)
            for it in entry.parameters:
                # No literal is of a class that has no samples.
                if it.is_annotated and not it.samples:
                    self.kinds[entry.callee, it.name].add(AN_OBJECT)
                for sample in it.samples if it.is_annotated or it.samples != ["None"] else ():
                    self.kinds[entry.callee, it.name] |= kinds(expression(sample))

    def parameters(self, callee: str) -> list[Parameter]:
        return [it for entry in self.by_callee.get(callee, [])[:1] for it in entry.parameters]

    def arguments(self, tree: ast.AST) -> Iterator[tuple[str, str, ast.expr]]:
        for call in (it for it in ast.walk(tree) if isinstance(it, ast.Call)):
            callee = f"{SUBJECT}.__call__" if dotted(call.func) == SUBJECT else dotted(call.func)
            parameters = self.parameters(callee)
            names = [it.name for it in parameters if it.kind in ("positional", "either")]
            rest = next((it.name for it in parameters if it.kind == "rest"), None)
            for index, value in enumerate(call.args):
                yield callee, names[index] if index < len(names) else rest or f"#{index}", value
            yield from ((callee, it.arg or "", it.value) for it in call.keywords)

    def learn(self, case: str, result_class: str | None) -> None:
        tree = parse(case)
        for callee, name, value in self.arguments(tree):
            text = ast.unparse(value)
            self.kinds[callee, name] |= kinds(value)
            self.keywords[callee] |= {} if name.startswith("#") else {name: None}
            for key in ((callee, name), name, None):
                if (
                    len(text) < 80
                    and SUBJECT not in text
                    and "given" not in text
                    and text not in self.passed[key][-200:]
                ):
                    self.passed[key].append(text)
        for call in (it for it in ast.walk(tree) if isinstance(it, ast.Call)):
            self.calls[dotted(call.func)][ast.unparse(call)] = None
        if result_class and len(tree.body) == 1 and len(case) < 100:
            self.subjects[result_class].append(case)

    def is_odd(self, case: str) -> bool:
        """Whether it passes a kind of value that its parameter is not known to take."""
        return any(self.is_odd_argument(*it) for it in self.arguments(parse(case)))

    def is_odd_argument(self, callee: str, name: str, value: ast.expr) -> bool:
        known = self.kinds.get((callee, name))
        may_be_one = known and AN_OBJECT in known and isinstance(value, ast.Call | ast.Attribute)
        if not known or callee == "list" or dotted(value) == "given" or may_be_one:
            return False
        if "int" in known and is_a_named_constant(value):
            return False
        return not kinds(value) <= known | {it.replace("float", "int") for it in known}
