"""Files written for ESBMC, whose inputs come from markers that nothing defines."""

import ast
import re

from .syntax import literal, pretty

MARKER = re.compile(r"(__VERIFIER_|__ESBMC_)?(nondet_(int|bool|float|str|string|list|dict)|(?<=_)assume)")
FIRST_VALUES = {
    "int": "0",
    "bool": "False",
    "float": "0.0",
    "str": '""',
    "string": '""',
    "list": "[]",
    "dict": "{}",
}

LOADER = '''
def load(*inputs):
    """Runs the file as it is. Each marker in it gives the next of the inputs."""
    given = iter(inputs)
    spec = importlib.util.spec_from_file_location(SOURCE.stem, SOURCE)
    module = importlib.util.module_from_spec(spec)

    def marker(default):
        return lambda *_sizes, **_types: next(given, default)

{markers}
    spec.loader.exec_module(module)
    return module
'''


def called(node: ast.AST) -> str:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


class Markers:
    def __init__(self, source: bytes) -> None:
        self.tree = ast.parse(source)
        nodes = list(ast.walk(self.tree))
        defined = {it.name for it in nodes if isinstance(it, ast.FunctionDef)} | {
            it.asname or it.name for it in nodes if isinstance(it, ast.alias)
        }
        calls = [
            it
            for it in nodes
            if isinstance(it, ast.Call) and MARKER.fullmatch(called(it)) and called(it) not in defined
        ]
        # In the order in which they end, which is the order in which straight code runs them.
        self.calls = sorted(calls, key=lambda it: (it.end_lineno, it.end_col_offset))
        self.names = sorted(set(map(called, calls)))
        self.has_assumptions = any(name.endswith("assume") for name in self.names)

    def loader(self) -> str:
        lines = []
        for name in self.names:
            value = (
                "lambda holds: holds or pytest.skip()"
                if name.endswith("assume")
                else f"marker({FIRST_VALUES[name.rpartition('_')[2]]})"
            )
            lines.append(f"    vars(module)[{literal(name)}] = {value}")
        return LOADER.format(markers="\n".join(lines)).strip()

    def sample(self, call: ast.Call) -> str:
        """A value of the marker's type, with something in it."""
        kind = called(call).rpartition("_")[2]
        named = {it.arg: it.value for it in call.keywords}
        ordered = [named.pop("key_type", None), named.pop("value_type", None), *call.args, *named.values()]
        inner = [self.sample(it) for it in ordered if it in self.calls and isinstance(it, ast.Call)] + [
            "2",
            "3",
        ]
        samples = {
            "int": "2",
            "float": "1.5",
            "bool": "True",
            "list": f"[{inner[0]}]",
            "dict": f"{{{inner[0]}: {inner[1]}}}",
        }
        return samples.get(kind, '"abc"')

    def whole_runs(self) -> list[str]:
        inputs = [it for it in self.calls if not called(it).endswith("assume")]
        return [f"load({', '.join(map(self.sample, inputs))})"]

    def calls_with_markers(self) -> list[str]:
        """The file's calls of its own functions, with samples for markers, direct or through a variable."""
        variables = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                variables[ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)] = (
                    node.value
                )

        def value(node: ast.expr) -> str:
            for _ in range(5):
                node = variables.get(ast.unparse(node), node)
            return self.sample(node) if isinstance(node, ast.Call) and node in self.calls else pretty(node)

        functions = {it.name for it in self.tree.body if isinstance(it, ast.FunctionDef)}
        calls = [it for it in ast.walk(self.tree) if isinstance(it, ast.Call) and called(it) in functions]
        arguments = (
            [*map(value, it.args), *(f"{each.arg}={value(each.value)}" for each in it.keywords)]
            for it in calls
        )
        return [
            f"program.{called(it)}({', '.join(given)})" for it, given in zip(calls, arguments, strict=True)
        ]

    def allows(self, case: str) -> bool:
        """Each marker needs its input, and its first argument is the most items that it gives."""
        runs = [it for it in ast.walk(ast.parse(case)) if isinstance(it, ast.Call) and called(it) == "load"]
        if any(len(it.args) < sum(not called(call).endswith("assume") for call in self.calls) for it in runs):
            return False
        for kind, display in (("list", ast.List), ("dict", ast.Dict)):
            sizes = [next(iter(it.args), None) for it in self.calls if called(it).endswith(kind)]
            limits = [
                it.value if isinstance(it, ast.Constant) and isinstance(it.value, int) else 99 for it in sizes
            ]
            made = (it for it in ast.walk(ast.parse(case)) if isinstance(it, display))
            if limits and any(
                len(getattr(it, "elts", None) or getattr(it, "keys", ())) > max(limits) for it in made
            ):
                return False
        return True
