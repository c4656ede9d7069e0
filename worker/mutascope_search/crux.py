"""Which arguments of a case are its point: those that no other value would do for."""

import ast
from collections.abc import Callable
from itertools import islice

from .bodies import Point
from .directed import neighbours
from .familiarity import Familiarity
from .rewording import with_each
from .syntax import expression, parse

MOST_VALUES, MOST_EXAMPLES = 12, 3


def crux_of(case: str, serves: Callable[[str], bool], familiarity: Familiarity) -> list[Point]:
    tree = parse(case)
    values = (
        (callee, name, it, it is not value)
        for callee, name, value in familiarity.own_arguments(tree)
        for it in getattr(value, "elts", None) or [value]
        if not isinstance(it, ast.Call | ast.Name)
    )
    found = []
    for callee, name, value, is_an_item in islice(values, MOST_VALUES):
        examples = [] if is_an_item else familiarity.usage.passed[callee, name][:MOST_EXAMPLES]
        nearby = map(repr, neighbours(value.value) if isinstance(value, ast.Constant) else ())
        source = ast.unparse(value)
        others = [expression(it) for it in [*examples, *nearby] if it != source]
        if not any(map(serves, list(with_each(tree, value, others)))):
            found.append((name, source, is_an_item))
    return found
