"""Makes a case more familiar, shorter, and its values smaller, for as long as it still serves."""

import ast
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from .familiarity import Familiarity, is_a_number
from .fitness import ESCAPE, is_too_long
from .rewording import more_familiar, plainer, with_a_known_subject
from .syntax import SUBJECT, dotted, last, parse, pretty, put, slots
from .usage import Usage

MOST_TRIES = 120
#: A collection with fewer shows too little of what a function does with one.
FEWEST_ITEMS = 2
SHORT_TEXT, LONG_TEXT = 10, 60
#: A date in the year 2 is no easier to read.
YEARS = set(range(1900, 2100))
#: Where any value of another type would do, these are the least of a surprise.
OPERANDS: list[Any] = [1, "a"]


def smaller_values(value: Any) -> list[Any]:
    if type(value) in (int, float) and abs(value) > 9 and value not in YEARS:
        rounded = float(f"{value:.0e}")
        return [
            type(value)(it) for it in (2, 5, value // 1000, value // 10, value // 2, rounded) if it != value
        ]
    if type(value) is float:
        return [it for it in (round(value, 0), round(value, 1), round(value, 2)) if it != value]
    if type(value) is str and len(value) > SHORT_TEXT and len(words := value.split(" ")) > 1:
        return [words[0], *(" ".join(words[:at] + words[at + 1 :]) for at in range(len(words)))]
    # A part of a word is harder to read than all of it.
    if type(value) in (str, bytes) and (len(value) > LONG_TEXT or ESCAPE.search(ascii(value))):
        size = max(len(value) // 4, 1)
        return [value[:SHORT_TEXT], *(value[:at] + value[at + size :] for at in range(0, len(value), size))]
    return []


def without_fillers(case: str, usage: Usage) -> str:
    """From the first argument that only repeats its default, the others are passed by name."""
    tree = parse(case)
    for call in (it for it in ast.walk(tree) if isinstance(it, ast.Call)):
        parameters = usage.parameters(dotted(call.func))[: len(call.args)]
        pairs = list(zip(parameters, call.args, strict=False))
        is_filler = [not it.is_required and it.samples[-1:] == [pretty(value)] for it, value in pairs]
        first = is_filler.index(True) if any(is_filler) else len(pairs)
        if len(pairs) == len(call.args) and all(it.kind == "either" for it in parameters[first:]):
            rest = list(zip(pairs, is_filler, strict=True))[first:]
            call.keywords[:0] = [ast.keyword(it.name, value) for (it, value), is_idle in rest if not is_idle]
            del call.args[first:]
    return ast.unparse(tree)


def simpler(case: str, usage: Usage) -> Iterator[str]:
    tree = parse(case)
    # A value that the suite's author chose means something only as a whole.
    chosen = (it for *place, it in usage.arguments(tree) if ast.unparse(it) in usage.passed[tuple(place)])
    whole = set() if is_too_long(case) else {node for it in chosen for node in ast.walk(it)}
    first, _, rest = case.partition("\n")
    if first.startswith(f"{SUBJECT} = ") and rest and SUBJECT not in rest:
        yield rest
    # The call or the operator around the one that matters may do nothing, as when that one raises.
    for inner in (it for it in ast.walk(last(tree)) if isinstance(it, ast.Call) and it is not last(tree)):
        yield ast.unparse(ast.Module([*tree.body[:-1], ast.Expr(inner)], []))
    for node in (it for it in ast.walk(tree) if it not in whole):
        groups: list[list[Any]] = [[node.keys, node.values]] if isinstance(node, ast.Dict) else []
        groups += [[getattr(node, name)] for name in ("keywords", "elts") if hasattr(node, name)]
        groups += [[tree.body]] if node is tree else []
        for columns in groups:
            ends = (1, 1) if node is tree else (0, 0)
            if isinstance(node, ast.List | ast.Set) and len(node.elts) <= FEWEST_ITEMS:
                continue
            for index in range(ends[0], len(columns[0]) - ends[1]):
                removed = [column.pop(index) for column in columns]
                yield ast.unparse(tree)
                for column, item in zip(columns, removed, strict=True):
                    column.insert(index, item)
    for node, slot in (it for it in slots(tree) if it[0] not in whole):
        is_an_operand = isinstance(slot[0], ast.BinOp | ast.Compare)
        is_an_operand &= not is_a_number(node) and dotted(node) != SUBJECT
        smaller = smaller_values(node.value) if isinstance(node, ast.Constant) else []
        for value in OPERANDS * is_an_operand + smaller:
            put(slot, ast.Constant(value))
            yield ast.unparse(tree)
            put(slot, node)


def shrink(case: str, serves: Callable[[str], bool], familiarity: Familiarity) -> str:
    case = next(filter(serves, with_a_known_subject(case, familiarity)), case)
    tried = {case}
    while True:
        # Names make it longer, but each can then be left out by itself.
        if (named := without_fillers(case, familiarity.usage)) not in tried:
            tried.add(named)
            case = named if serves(named) else case
        rank = familiarity.rank(case)
        for other in chain(more_familiar(case, familiarity), simpler(case, familiarity.usage)):
            if len(tried) > MOST_TRIES:
                return case
            if other in tried or familiarity.rank(other) > rank:
                continue
            tried.add(other)
            if serves(other):
                case = other
                break
        else:
            return case


def plainest(case: str, serves: Callable[[str], bool], familiarity: Familiarity, is_refused: bool) -> str:
    while better := next(filter(serves, plainer(case, familiarity, is_refused)), None):
        case = better
    return case
