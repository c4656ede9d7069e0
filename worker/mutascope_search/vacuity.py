"""Checks that tell a mutant apart, and still show a reader nothing of what the code is for."""

import ast
import re

from .bodies import EXCERPT, PART
from .observation import Observation
from .syntax import RESULT, SUBJECT, dotted, expression, last, parse, texts_of
from .vetting import focus, maker_of

ATTRIBUTE = re.compile(rf"\b(?:{RESULT}|{SUBJECT})\.(\w+)")
HOLD_NOTHING = ("[]", "{}", '"{}"', '"[]"')


def is_a_constant_or_an_echo(seen: Observation, key: str) -> bool:
    """Of a lone call: part of a text that it gives for no argument, or an argument that it only stores."""
    match parse(seen.case).body:
        case [ast.Expr(ast.Call(_, [], []))]:
            return key in (PART, EXCERPT)
        case [ast.Expr(ast.Call(_, arguments, keywords))] if ATTRIBUTE.fullmatch(key):
            stored = ast.dump(expression(seen.checks[key]))
            return stored in map(ast.dump, [*arguments, *(it.value for it in keywords)])
    return False


def is_as_idle(emptied: Observation, seen: Observation) -> bool:
    """A truth has only two values, so there the path must be the same too."""
    is_a_truth = seen.checks.get(RESULT) in ("True", "False")
    is_alike = (emptied.checks, emptied.long_text, emptied.printed) == (
        seen.checks,
        seen.long_text,
        seen.printed,
    )
    return is_alike and not emptied.raises and (emptied.hits == seen.hits or not is_a_truth)


def gives_back_its_input(seen: Observation, key: str) -> bool:
    """It expects the very call that it makes, its subject as that was made, or the text that it passed."""
    tree, expected = parse(seen.case), expression(seen.checks.get(key, "None"))
    action = last(tree)
    if key == f"str({RESULT})":
        return len(tree.body) == 1 and texts_of(expected) == texts_of(tree) != []
    if key != RESULT or not isinstance(expected, ast.Call) or not isinstance(action, ast.Call):
        return False
    if len(tree.body) == 1:
        return dotted(expected.func) == dotted(action.func)
    is_a_method = dotted(action.func).startswith(f"{SUBJECT}.")
    return is_a_method and seen.case.startswith(f"{SUBJECT} = {ast.unparse(expected)}\n")


def says_too_little(seen: Observation, key: str) -> bool:
    """That an object gives another of its own class, or that one with nothing in it gives nothing."""
    tree, expected = parse(seen.case), seen.checks.get(key)
    if key == f"type({RESULT})":
        return expected == maker_of(tree)
    values = [it.value for it in ast.walk(focus(tree)) if isinstance(it, ast.Constant)]
    return expected in HOLD_NOTHING and key not in seen.changed and len(tree.body) == 2 and not values


def repeats_its_action(case: str) -> bool:
    """A reader can't tell why the first call is there, since nothing is checked of it."""
    tree = parse(case)
    calls = [it.value for it in tree.body if isinstance(it, ast.Expr) and isinstance(it.value, ast.Call)]
    return last(tree) in calls and dotted(calls[-1].func) in (dotted(it.func) for it in calls[:-1])
