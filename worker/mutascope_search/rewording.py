"""Cases that may serve as well as a given one, with arguments that a reader would sooner expect."""

import ast
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile

from .familiarity import LONGEST_NUMBER, MARK, Familiarity, is_a_number, nearest
from .syntax import SUBJECT, expression, parse, put, slots
from .usage import kinds
from .uses import EMPTY

MOST_STAND_INS = 5
ZERO = re.compile(r"\b0\b")
#: What stands for any text, where neither the suite nor the code suggests one.
ANY_TEXTS = ("abc", "a b")
#: These hide wrong arithmetic.
DULL_NUMBERS, USUAL_NUMBERS = ("0", "1", "-1"), (3, 4)


def with_each(tree: ast.Module, value: ast.expr, stand_ins: list[ast.expr]) -> Iterator[str]:
    for slot in [slot for node, slot in slots(tree) if node is value]:
        for stand_in in stand_ins:
            put(slot, stand_in)
            yield ast.unparse(tree)
        put(slot, value)


def tidied(text: str) -> Iterator[str]:
    yield from (text.lower(), text.title(), text.upper())
    for run in re.finditer(rf"\d{{{LONGEST_NUMBER + 1},}}", text):
        yield from (text[: run.start()] + it + text[run.end() :] for it in ("2", "13", "100"))
    for mark in re.finditer(r"[^\w\s]", text):
        yield text[: mark.start()] + text[mark.end() :]


def towards(text: str, example: object) -> Iterator[str]:
    """With one of its differences from the example undone."""
    if isinstance(example, str):
        own, its = (re.findall(r"\d+|[^\W\d]+|\W", it) for it in (text, example))
        for kind, a, b, c, d in SequenceMatcher(None, own, its, autojunk=False).get_opcodes():
            yield from ["".join(own[:a] + its[c:d] + own[b:])] * (kind != "equal")


def with_a_known_subject(case: str, familiarity: Familiarity) -> Iterator[str]:
    """Arguments that the suite passes, but never together, may make an object that contradicts itself. Of
    those that it does make, a reader wonders least about the plainest."""
    first, *steps = case.split("\n")
    maker = first.removeprefix(f"{SUBJECT} = ")
    known = familiarity.usage.calls.get(maker.partition("(")[0], {}) if steps and maker != first else {}
    plainest_first = sorted(known, key=lambda it: (len(ZERO.findall(it)), len(it), it))[:MOST_STAND_INS]
    for other in takewhile(maker.__ne__, plainest_first):
        yield "\n".join([f"{SUBJECT} = {other}", *steps])


def more_familiar(case: str, familiarity: Familiarity) -> Iterator[str]:
    """With one strange argument exchanged for an example, or brought nearer to one."""
    tree = parse(case)
    for callee, name, value in list(familiarity.usage.arguments(tree)):
        if not familiarity.of_argument(callee, name, value):
            continue
        source = ast.unparse(value)
        examples = (it for row in familiarity.examples(callee, name) for it in row if it not in EMPTY)
        stand_ins = list(map(expression, nearest(source, examples)[:MOST_STAND_INS]))
        if isinstance(value, ast.Constant) and isinstance(text := value.value, str):
            nearer = [new for it in stand_ins[:1] for new in towards(text, getattr(it, "value", None))]
            stand_ins += map(ast.Constant, [*nearer, *tidied(text)])
        yield from with_each(tree, value, stand_ins)


def second_items(first: ast.expr) -> list[str]:
    value = getattr(first, "value", None)
    return [repr(value + 1)] if type(value) is int else ["'xyz'"] * (value in ANY_TEXTS)


def intricacy(source: str) -> tuple[bool, int]:
    """Of two values that the suite passes, a reader wonders less about the lower."""
    is_an_edge = not source.isascii() or source.strip("'") in ("0", "-1")
    return is_an_edge, len(set(MARK.findall(source)))


def plainer(case: str, familiarity: Familiarity, is_refused: bool) -> Iterator[str]:
    """With one argument that says what it stands for, where another would do as well."""
    tree = parse(case)
    arguments = familiarity.own_arguments(tree)
    culprit = next((it[2] for it in familiarity.own_arguments(ast.Module(tree.body[-1:], []))[-1:]), None)
    for callee, name, value in arguments:
        uses, source = familiarity.uses_of(callee, name), ast.unparse(value)
        stand_ins: list[str] = []
        if is_a_number(value) and uses.is_a_code:
            paths = [(it.owner or it.callee).split(".") for it in familiarity.usage.by_callee[callee]]
            homes = dict.fromkeys(".".join(it[:length]) for it in paths for length in range(1, len(it)))
            stand_ins = [f"{home}.{it}" for home in homes for it in dict.fromkeys(uses.constants)]
        elif source in (passed := familiarity.usage.passed[callee, name]):
            alike = (it for it in passed if kinds(expression(it)) == kinds(value) and it not in EMPTY)
            stand_ins = [it for it in sorted(alike, key=intricacy) if intricacy(it) < intricacy(source)]
            stand_ins = stand_ins[:MOST_STAND_INS] * (source not in EMPTY)
        elif familiarity.is_unread(callee, name):
            stand_ins = ["None"]
        elif isinstance(value, ast.List) and len(value.elts) == 1:
            # One item shows no order.
            stand_ins = [f"[{ast.unparse(value.elts[0])}, {it}]" for it in second_items(value.elts[0])]
        elif is_refused and value is culprit and isinstance(getattr(value, "value", None), str):
            stand_ins = ["'invalid'"] * (source not in EMPTY)
        elif getattr(value, "value", None) in ANY_TEXTS and name.isidentifier() and len(name) > 2:
            stand_ins = [repr(name.replace("_", " "))]
        elif source in DULL_NUMBERS and not is_refused:
            stand_ins = list(map(str, USUAL_NUMBERS))
        yield from with_each(tree, value, [expression(it) for it in stand_ins if it != source])
