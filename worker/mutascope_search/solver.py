"""Asks Z3, over a pipe, for literals that make a case meet some formulas."""

import ast
import copy
import re
import select
import subprocess
from fractions import Fraction
from typing import Any

from .syntax import parse, put, slots

#: Z3's own count of its work, which unlike time is the same in every run.
EFFORT, SECONDS = 3_000_000, 3
MOST_ITEMS = 12
VARIABLE = re.compile(r"\bv\d+\b")
#: For each kind of literal: its sort, and bounds from the most readable to none.
SORTS = {
    int: ("Int", ["(<= (- 20) {0} 20)", "(<= (- 5000) {0} 5000)", "true"]),
    float: ("Real", ["(and (<= (- 20) {0} 20) (is_int (* 2 {0})))", "(is_int (* 100 {0}))", "true"]),
    str: (
        "String",
        [
            f"(str.in_re {{0}} (re.* {it}))"
            for it in ('(re.range "a" "z")', '(re.range " " "~")', "re.allchar")
        ],
    ),
    list: ("Int", ["(<= 0 {0} 4)", *[f"(<= 0 {{0}} {MOST_ITEMS})"] * 2]),
}


def kind_of(node: ast.expr) -> type:
    return type(node.value) if isinstance(node, ast.Constant) else list


def related(goal: str, others: list[str]) -> list[str]:
    """The goal, and the formulas that share a variable with it, however indirectly."""
    chosen, variables, left = [goal], set(VARIABLE.findall(goal)), list(dict.fromkeys(others))
    while touching := [it for it in left if not variables.isdisjoint(VARIABLE.findall(it))]:
        chosen += touching
        variables.update(VARIABLE.findall(" ".join(touching)))
        left = [it for it in left if it not in touching]
    return chosen


def read(text: str, kind: type) -> Any:
    if kind is str:
        return re.sub(r"\\u\{(\w+)\}", lambda escape: chr(int(escape[1], 16)), text[1:-1].replace('""', '"'))
    top, bottom, *_ = *map(Fraction, re.findall(r"[\d.]+", text)), 1
    value = Fraction(top, bottom) * (-1 if "-" in text else 1)
    return float(value) if kind is float else int(value)


class Solver:
    def __init__(self, program: str | None) -> None:
        self.program = program
        self.process: subprocess.Popen[bytes] | None = None
        self.questions = 0

    def ask(self, script: str) -> list[str]:
        if self.process is None:
            self.process = subprocess.Popen(
                [str(self.program), "-in"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
            )
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f'{script}\n(echo "end")\n'.encode())
        said = b""
        while not said.endswith(b"end\n"):
            is_ready = select.select([self.process.stdout], [], [], SECONDS)[0]
            if not (is_ready and (more := self.process.stdout.read(1 << 16))):
                self.process.kill()
                self.process.wait()
                self.process = None
                return []
            said += more
        return said.decode().splitlines()[:-1]

    def solve(self, case: str, goal: str, path: list[str]) -> str | None:
        """A case like this one that meets the goal, and stays on the path."""
        if not self.program or not VARIABLE.search(goal):
            return None
        tree, formulas = parse(case), related(goal, path)
        inputs = {f"v{number}": it for number, it in enumerate(slots(tree)) if kind_of(it[0]) in SORTS}
        names = sorted(set(VARIABLE.findall(" ".join(formulas))))
        # The project may have kept an earlier case's input, as in a cache.
        if not all(name in inputs for name in names):
            return None
        variables = {name: inputs[name] for name in names}
        sorts = {name: SORTS[kind_of(node)] for name, (node, _) in variables.items()}
        script = f"(set-option :rlimit {EFFORT})" + "".join(
            f"(declare-const {name} {sort})" for name, (sort, _) in sorts.items()
        )
        script += "".join(f"(assert {it})" for it in formulas)
        self.questions += 1
        best = None
        # Most questions have no answer, so the loosest is asked first.
        for level in (2, 0, 1):
            bounds = "".join(f"(assert {limits[level].format(name)})" for name, (_, limits) in sorts.items())
            values = "".join(f"(eval {name} :completion true)" for name in variables)
            said = self.ask(f"(reset){script}{bounds}(check-sat){values}")
            if said[:1] == ["sat"] and len(said) == 1 + len(variables) and "root" not in "".join(said):
                best = said[1:]
                if level < 2:
                    break
            elif level == 2:
                return None
        for (node, slot), text in zip(variables.values(), best or (), strict=True):
            value = read(text, kind_of(node))
            if isinstance(node, ast.List):
                filler = node.elts[-1] if node.elts else ast.Constant(0)
                node.elts += [copy.deepcopy(filler) for _ in range(value - len(node.elts))]
            else:
                put(slot, ast.Constant(value))
        for (node, _), text in zip(variables.values(), best or (), strict=True):
            if isinstance(node, ast.List):
                del node.elts[read(text, list) :]
        return ast.unparse(tree)
