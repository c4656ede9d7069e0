"""The small changes to a case that the mutated code suggests: its literals, and other arguments."""

import ast
import re
from collections.abc import Iterator
from itertools import permutations
from typing import Any

from .patterns import matching
from .syntax import dotted, expression, parse, put, slots
from .variation import Constants, Varier

MOST_LITERALS = 8


def suggested(old: Any, near: Constants, varier: Varier) -> Iterator[Any]:
    numbers = [it + step for step in (0, 1, -1) for it in near.numbers[:MOST_LITERALS]]
    strings = near.strings[:MOST_LITERALS]
    if type(old) is bool:
        yield not old
    elif type(old) in (int, float):
        yield from (*numbers, 0, 1, -1, -old, old + 1, old - 1, old + 0.5)
    elif type(old) is str:
        for text in strings:
            match = matching(text, varier.chance)
            yield from (match, match.upper(), old + match, match + old)
        yield from (old.replace(a, b) for a, b in permutations(strings[:4], 2))
        yield from (old.upper(), old.lower(), "")
        for run in list(re.finditer(r"\d+", old))[:4]:
            digits = (str(abs(it)).zfill(len(run[0])) for it in (0, 1, *numbers[:MOST_LITERALS]))
            yield from (old[: run.start()] + it + old[run.end() :] for it in digits)


def with_other_arguments(tree: ast.Module, varier: Varier) -> Iterator[str]:
    for call in [it for it in ast.walk(tree) if isinstance(it, ast.Call)]:
        callee, positional, named = dotted(call.func), call.args, call.keywords
        for count in range(len(positional) + 1):
            call.args, call.keywords = positional[:count], []
            yield ast.unparse(tree)
        call.args = positional
        for left_out in named:
            call.keywords = [it for it in named if it is not left_out]
            yield ast.unparse(tree)
        for parameter in [it for entry in varier.by_callee.get(callee, [])[:1] for it in entry.parameters][
            len(positional) :
        ]:
            values = [*parameter.samples[:3], *varier.passed[callee, parameter.name][:2]]
            values += ["True", "False"] if {"True", "False"}.intersection(values) else []
            for value in values if parameter.kind in ("either", "keyword") else ():
                others = [it for it in named if it.arg != parameter.name]
                call.keywords = [*others, ast.keyword(parameter.name, expression(value))]
                yield ast.unparse(tree)
        call.keywords = named


def changes(case: str, near: Constants, varier: Varier) -> list[str]:
    """Changes to calls come first; the rest are shuffled, since there may be no time for all."""
    tree, others = parse(case), []
    for node, slot in list(slots(tree))[:12]:
        for value in suggested(node.value, near, varier) if isinstance(node, ast.Constant) else ():
            put(slot, ast.Constant(value))
            others.append(ast.unparse(tree))
        put(slot, node)
    varier.chance.shuffle(others)
    return list(dict.fromkeys([*with_other_arguments(tree, varier), *others]))
