"""For a mutant in what a module declares, such as a table or a column: a test module that names it."""

import ast
import builtins
import re
import textwrap
from itertools import count

from .modules import bound_by
from .target import Target
from .text import names_in

#: A test of what the code does with it would say more.
POORNESS = 4
IS_PRIVATE = re.compile(r"(?<![\w\"'])_(?!_\w+__\b|meta\b)\w")


def inside(value: ast.expr | None, target: Target) -> list[str]:
    """The subscripts that lead through literal containers to the mutated line."""
    match value:
        case ast.Dict(keys, values):
            items = [(ast.unparse(key), it) for key, it in zip(keys, values, strict=True) if key]
        case ast.List(values) | ast.Tuple(values):
            items = [(str(at), it) for at, it in enumerate(values)]
        case _:
            return []
    on_the_line = [(key, it) for key, it in items if target.is_in(it)]
    return (
        [f"[{key}]" for key, _ in on_the_line] + inside(on_the_line[0][1], target)
        if len(on_the_line) == 1
        else []
    )


def is_assigned(name: str, target: Target) -> bool:
    return any(name in bound_by(it) for it in target.tree.body)


def subjects(target: Target) -> list[str]:
    """Expressions in the module's own names. The widest comes first."""
    if len(target.functions) > 1 or not target.statements:
        return []
    owner = "".join("_meta." if it.name == "Meta" else f"{it.name}." for it in target.classes)
    match (target.functions or target.statements)[-1]:
        case ast.Assign([place, *_], value) | ast.AnnAssign(place, _, value):
            name, path = owner + ast.unparse(place), inside(value, target)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(own) as place), arguments)) if is_assigned(own, target):
            name, path = owner + ast.unparse(place), inside(next(iter(arguments), None), target)
        case ast.FunctionDef(name, decorator_list=[_, *_]) if owner:
            name, path = owner + name, []
        case ast.FunctionDef(name):
            made = (
                it for it in target.tree.body if isinstance(it, ast.Assign) and name in names_in(it.value)
            )
            return [ast.unparse(it.targets[0]) for it in made][:3]
        case _:
            return []
    return list(dict.fromkeys(name + "".join(path[:length]) for length in (max(len(path) - 1, 0), len(path))))


def import_of(name: str, target: Target) -> str:
    """A name that the module only borrows is taken from where it does."""
    for node in target.tree.body:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            if (alias.asname or alias.name) == name and not getattr(node, "level", 0):
                source = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
                return f"{source}import {ast.unparse(alias)}"
    return f"from {target.module} import {name}"


class Declarations:
    """The source of one such module."""

    def __init__(self, module: str, is_unittest: bool) -> None:
        self.owner = (
            "".join(map(str.title, module.split(".")[-1].split("_"))) + "Tests" if is_unittest else ""
        )
        self.imports = {"import unittest"} if is_unittest else set()
        #: By subject, the name of its test.
        self.names: dict[str, str] = {}

    def add(self, target: Target) -> list[str]:
        """The names of the tests that bear on a mutant."""
        public = [it for it in subjects(target) if not IS_PRIVATE.search(f"{target.module} {it}")]
        for subject in (it for it in public if it not in self.names):
            root, *borrowed = (
                it.id
                for it in sorted(
                    (it for it in ast.walk(ast.parse(subject)) if isinstance(it, ast.Name)),
                    key=lambda it: it.col_offset,
                )
            )
            self.imports |= {
                f"from {target.module} import {root}",
                *(import_of(it, target) for it in borrowed if it not in vars(builtins)),
            }
            spoken = re.findall(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z0-9]+", re.sub(r"\[\w+\.", "[", subject))
            name = "_".join(["test", *map(str.lower, spoken)])
            self.names[subject] = next(
                it for n in count(1) if (it := name + f"_{n}" * (n > 1)) not in self.names.values()
            )
        return [self.names[it] for it in public]

    def text(self) -> str:
        own = "self" * bool(self.owner)
        double_quoted = {it: it if '"' in it else it.replace("'", '"') for it in self.names}
        tests = "\n".join(f"def {name}({own}):\n    {double_quoted[it]}\n" for it, name in self.names.items())
        if self.owner:
            tests = f"class {self.owner}(unittest.TestCase):\n{textwrap.indent(tests, '    ')}"
        lines = sorted(self.imports, key=lambda it: (it.startswith("from"), it))
        merged: dict[str, list[str]] = {}
        for line in lines:
            head, _, name = line.rpartition("import ")
            merged.setdefault(head or line, []).append(name)
        imports = (
            it if it.startswith("import") else f"{it}import {', '.join(names)}"
            for it, names in merged.items()
        )
        return "\n".join(imports).replace("import unittest\n", "import unittest\n\n") + f"\n\n\n{tests}"
