"""Which arguments of a case are its point: those that no other value would do for."""

import ast
from collections.abc import Callable
from itertools import islice

from .bodies import Point
from .directed import neighbours
from .familiarity import Familiarity, is_a_number
from .rewording import with_each
from .syntax import expression, parse

MOST_VALUES, MOST_EXAMPLES = 12, 3


def items_of(value: ast.expr) -> list[ast.expr]:
    return getattr(value, "elts", [])


def crux_of(
    case: str, serves: Callable[[str], bool], familiarity: Familiarity, is_refused: bool
) -> list[Point]:
    tree = parse(case)
    values = (
        (callee, name, it, it is not value)
        for callee, name, value in familiarity.own_arguments(tree)
        for it in items_of(value) or [value]
        if not isinstance(it, ast.Call | ast.Name)
    )
    found = []
    for callee, name, value, is_an_item in islice(values, MOST_VALUES):
        passed, source = familiarity.usage.passed[callee, name], ast.unparse(value)
        if is_an_item and any(source in map(ast.unparse, items_of(expression(it))) for it in passed):
            continue
        usual = [] if is_an_item else familiarity.examples(callee, name)[0]
        others = [expression(it) for it in usual if it != source and (it != "None" or is_refused)][
            :MOST_EXAMPLES
        ]
        # A text's neighbours are as odd as it is, and a bad value's as bad.
        if isinstance(value, ast.Constant) and (is_a_number(value) or not others) and not is_refused:
            others += [ast.Constant(it) for it in neighbours(value.value) if it != value.value]
        if not any(map(serves, list(with_each(tree, value, others)))):
            found.append((name, source, is_an_item))
    return found
