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
    start: float, sign: int, run_with: Callable[[float], Observation | None], is_alike: Callable[..., bool]
) -> Iterator[Observation | None]:
    """It gives up at an unfit case: each step near one that runs too long would cost the whole limit."""
    inside, outside, beyond = start, None, None
    strides = (start + sign * it for it in STRIDES)
    while (value := next(strides, None) if outside is None else between(inside, outside)) is not None:
        if not (seen := run_with(value)) or seen.flaw:
            return
        if is_alike(seen):
            inside = value
        else:
            outside, beyond = value, seen
    if beyond:
        yield from (run_with(inside), beyond)


def edges(start: Observation, run: Run, way: Way) -> Iterator[Observation | None]:
    """For each number and direction: the last case that goes the same way, and the first that does not."""
    tree = parse(start.case)

    def run_with(node: ast.expr, slot: Slot, value: float) -> Observation | None:
        put(slot, ast.Constant(value))
        case = ast.unparse(tree)
        put(slot, node)
        return run(case)

    def is_alike(seen: Observation) -> bool:
        return way(seen) == way(start)

    numbers: list[tuple[ast.expr, Slot, Any]] = [
        (node, slot, node.value)
        for node, slot in slots(tree)
        if isinstance(node, ast.Constant) and type(node.value) in (int, float)
    ]
    for node, slot, value in numbers[:MOST_NUMBERS]:
        for sign in (1, -1):
            yield from towards_edge(value, sign, partial(run_with, node, slot), is_alike)
