"""The small changes to a case that the mutated code suggests: its literals, and other arguments."""

import ast
import re
from collections.abc import Iterator
from itertools import islice, permutations, product
from typing import Any

from .patterns import matching
from .syntax import dotted, expression, parse, put, slots
from .variation import Constants, Varier

MOST_LITERALS, MOST_SLOTS = 8, 12
MOST_KEYS, MOST_SHAPES = 3, 16
NEXT_DIGITS = str.maketrans("0123456789", "1234567890")
FRACTIONS = (".5", ",5", ".123")
LONG, LONGEST_REPEAT = 70_000, 6


def suggested(old: Any, near: Constants, varier: Varier) -> Iterator[Any]:
    numbers = [it + step for step in (0, 1, -1) for it in near.numbers[:MOST_LITERALS]]
    strings = near.strings[:MOST_LITERALS]
    if type(old) is bool:
        yield not old
    elif type(old) in (int, float):
        yield from (*numbers, 0, 1, -1, -old, old + 1, old - 1, old + 0.5)
        yield from (1.5 * 10.0**power for power in (-7, -5, -4, 15, 16, 21) if type(old) is float)
        # Code that formats numbers compares their exponents.
        yield from (
            float(f"1e{sign}{it}")
            for it in numbers
            if it in range(3, 99) and type(it) is int
            for sign in "+-"
        )
    elif type(old) is bytes:
        texts = suggested(old.decode(errors="surrogateescape"), near, varier)
        yield from (it.encode(errors="surrogateescape") for it in texts)
        yield from (old[:-1], old[:-2])
    elif type(old) is str:
        # Code that encodes text compares its characters with numbers.
        codes = [
            it for it in numbers if type(it) is int and 0x1F <= it <= 0x10FFFF and not 0xD800 <= it < 0xE000
        ]
        for letter in map(chr, [*codes, 0x10FFFF]):
            yield (
                re.sub(r"[^ -~]+", letter.replace("\\", ""), old)
                if not old.isascii()
                else old[:1] + letter + old[1:]
            )
        for text in strings:
            match = matching(text, varier.chance)
            yield from (match, match.upper(), old + match, match + old)
        yield from (old.replace(a, b) for a, b in permutations(strings[:4], 2))
        yield from (old.upper(), old.lower(), "")
        for run in list(re.finditer(r"\d+", old))[:4]:
            digits = (str(abs(it)).zfill(len(run[0])) for it in (*numbers[:MOST_LITERALS], 0, 1))
            yield from (old[: run.start()] + it + old[run.end() :] for it in digits)
            yield from (old[: run.end()] + it + old[run.end() :] for it in FRACTIONS)


def other_keywords(callee: str, given: int, near: Constants, varier: Varier) -> Iterator[tuple[str, str]]:
    parameters = varier.usage.parameters(callee)
    for name in () if parameters else varier.usage.keywords[callee]:
        yield from ((name, it) for it in (*varier.passed[callee, name][:2], "None"))
    for place, parameter in enumerate(parameters):
        if parameter.kind == "options":
            for name in filter(str.isidentifier, near.strings[:MOST_LITERALS]):
                yield from ((name, it) for it in (*varier.passed[name][:2], "1", "str", "bool", "None"))
        elif parameter.kind == "keyword" or (parameter.kind == "either" and place >= given):
            values = [*parameter.samples[:3], *varier.passed[callee, parameter.name][:2]]
            values += ["True", "False"] if {"True", "False"}.intersection(values) else []
            yield from ((parameter.name, it) for it in values)


def with_other_arguments(tree: ast.Module, near: Constants, varier: Varier) -> Iterator[str]:
    for call in [it for it in ast.walk(tree) if isinstance(it, ast.Call)]:
        callee, positional, named = dotted(call.func), call.args, call.keywords
        for count in range(len(positional) + 1):
            call.args, call.keywords = positional[:count], []
            yield ast.unparse(tree)
        call.args = positional
        for left_out in named:
            call.keywords = [it for it in named if it is not left_out]
            yield ast.unparse(tree)
        for name, value in other_keywords(callee, len(positional), near, varier):
            call.keywords = [*(it for it in named if it.arg != name), ast.keyword(name, expression(value))]
            yield ast.unparse(tree)
        call.keywords = named


def with_other_literals(tree: ast.Module, near: Constants, varier: Varier) -> list[str]:
    """Shuffled, since there may be no time for all."""
    cases = []
    for node, slot in list(slots(tree))[:MOST_SLOTS]:
        for value in suggested(node.value, near, varier) if isinstance(node, ast.Constant) else ():
            put(slot, ast.Constant(value))
            cases.append(ast.unparse(tree))
        put(slot, node)
    varier.chance.shuffle(cases)
    return cases


def with_one_change(tree: ast.Module) -> Iterator[str]:
    """With one keyword or one step less, or one literal a little different."""
    for held in [it.keywords for it in ast.walk(tree) if isinstance(it, ast.Call)]:
        for at in range(len(held)):
            left_out = held.pop(at)
            yield ast.unparse(tree)
            held.insert(at, left_out)
    for at in range(1, len(tree.body) - 1):
        yield ast.unparse(ast.Module(tree.body[:at] + tree.body[at + 1 :], []))
    for node, slot in list(slots(tree)):
        for value in neighbours(node.value) if isinstance(node, ast.Constant) else ():
            put(slot, ast.Constant(value))
            yield ast.unparse(tree)
        put(slot, node)


def neighbours(value: Any) -> list[Any]:
    if isinstance(value, bool) or value is None:
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, value * 10]
    if isinstance(value, bytes):
        return [value + value, value[:-1], value[1:]]
    return (
        [value + value, value[:-1], value[1:], value.translate(NEXT_DIGITS)] if isinstance(value, str) else []
    )


def with_key_for_its_siblings(case: str, key: str, siblings: re.Pattern[str]) -> Iterator[str]:
    """Where a text has another key of the same table in it, as a date has the name of a month."""
    tree = parse(case)
    for node, slot in list(slots(tree))[:MOST_SLOTS]:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and siblings.search(node.value):
            put(slot, ast.Constant(siblings.sub(lambda _: key, node.value, count=1)))
            yield ast.unparse(tree)
            put(slot, node)


def shapes_of(node: ast.expr, keys: list[str]) -> list[ast.expr]:
    if isinstance(node, ast.Dict):
        value = [*node.values, ast.Constant(1)][0]
        return [ast.Dict([], []), *(ast.Dict([ast.Constant(it)], [value]) for it in keys)]
    if isinstance(node, ast.List | ast.Tuple):
        return [type(node)([*node.elts, *[ast.Constant(1)] * size][:size]) for size in range(3)]
    return []


def with_other_shapes(case: str, edited: Constants) -> Iterator[str]:
    """Its containers change together: a row has up to two items, and a dict none or a mutated key."""
    tree = parse(case)
    arguments = [it for it in slots(tree) if isinstance(it[1][0], ast.Call | ast.keyword)]
    choices = {
        slot: shapes for node, slot in arguments if (shapes := shapes_of(node, edited.strings[:MOST_KEYS]))
    }
    for chosen in islice(product(*choices.values()), MOST_SHAPES):
        for slot, shape in zip(choices, chosen, strict=True):
            put(slot, shape)
        yield ast.unparse(tree)


def with_arguments(case: str, values: list[str]) -> Iterator[str]:
    """With each value in place of each argument."""
    tree = parse(case)
    arguments = [it for it in slots(tree) if isinstance(it[1][0], ast.Call | ast.keyword)]
    for node, slot in arguments[:MOST_SLOTS]:
        for value in values:
            put(slot, expression(value))
            yield ast.unparse(tree)
        put(slot, node)


def stretched(case: str) -> Iterator[str]:
    """With one input made long, or large, enough to outgrow the usual buffers and limits."""
    tree = parse(case)
    for node, slot in list(slots(tree))[:MOST_SLOTS]:
        value = node.value if isinstance(node, ast.Constant) else None
        longer = [f"{ast.unparse(node)} * {LONG}"] if isinstance(node, ast.List) and node.elts else []
        longer += [str(LONG)] * (type(value) is int)
        if isinstance(value, str | bytes):
            for end in range(1, min(len(value), LONGEST_REPEAT) + 1):
                for start in {0, end - 1}:
                    parts = f"{value[:start]!r} + " * bool(start), f" + {value[end:]!r}" * bool(value[end:])
                    longer.append(f"{value[start:end]!r} * {LONG}".join(parts))
        for text in longer:
            put(slot, expression(text))
            yield ast.unparse(tree)
        put(slot, node)


def changes(case: str, edited: Constants, near: Constants, varier: Varier) -> Iterator[str]:
    """`edited` has the literals of the mutant's edits, and `near` those of the lines around it."""
    tree = parse(case)
    yield from with_other_shapes(case, edited)
    yield from with_other_literals(tree, edited, varier) if edited.numbers or edited.strings else ()
    yield from with_other_arguments(tree, near, varier)
    yield from with_other_literals(tree, near, varier)
