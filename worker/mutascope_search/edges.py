"""Moves a case's numbers to where the code starts to take another way, by halving.

It needs no formula, so it finds the limits that lie behind dates, rounding and native code.
"""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from .observation import Observation
from .syntax import Slot, parse, put, slots

MOST_NUMBERS = 4
STRIDES = [1, 30, 1000, 30_000, 10**6, 10**9, 10**12]
MOST_DECIMALS = 4

Run = Callable[[str], Observation | None]
Way = Callable[[Observation], object]


def between(a: float, b: float) -> float | None:
    """A number near their middle, with as few decimals as will do."""
    decimals = range(MOST_DECIMALS + 1) if type(a) is float else ()
    middles = [round((a + b) / 2, it) for it in decimals] or [(a + b) // 2]
    return next((it for it in middles if min(a, b) < it < max(a, b)), None)


def towards_edge(
    inside: float, sign: int, run_with: Callable[[float], Observation | None], is_alike: Callable[..., bool]
) -> Iterator[Observation | None]:
    start = inside
    for stride in STRIDES:
        if not is_alike(beyond := run_with(outside := start + sign * stride)):
            break
        inside = outside
    else:
        return
    while (middle := between(inside, outside)) is not None:
        if is_alike(seen := run_with(middle)):
            inside = middle
        else:
            outside, beyond = middle, seen
    yield from (run_with(inside), beyond)


def edges(start: Observation, run: Run, way: Way) -> Iterator[Observation | None]:
    """For each number and direction: the last case that goes the same way, and the first that does not."""
    tree = parse(start.case)

    def run_with(node: ast.expr, slot: Slot, value: float) -> Observation | None:
        put(slot, ast.Constant(value))
        case = ast.unparse(tree)
        put(slot, node)
        return run(case)

    def is_alike(seen: Observation | None) -> bool:
        return seen is not None and not seen.flaw and way(seen) == way(start)

    numbers: list[tuple[ast.expr, Slot, Any]] = [
        (node, slot, node.value)
        for node, slot in slots(tree)
        if isinstance(node, ast.Constant) and type(node.value) in (int, float)
    ]
    for node, slot, value in numbers[:MOST_NUMBERS]:
        for sign in (1, -1):
            yield from towards_edge(value, sign, partial(run_with, node, slot), is_alike)
