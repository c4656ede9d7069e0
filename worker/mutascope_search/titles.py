"""A test's name: what it calls, with what, and what comes of it."""

import ast
import re

from .bodies import EXCERPT, PREPARATIONS, PRINTED, RAISES, WARNS, Test
from .scratch import FILE
from .syntax import RESULT, dotted, expression, parse
from .vetting import focus

MOST_WORDS, LONGEST_NAME = 3, 64


def snake(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
    return re.sub(r"[\W_]+", "_", words).strip("_")[:30].strip("_")


def title(test: Test) -> str:
    keys = [key for key in test.checks if key not in (RESULT, "message", "warning", *PREPARATIONS)]
    if RAISES in test.checks:
        checked = f"raises_{snake(test.checks[RAISES].rpartition('.')[2])}"
    elif {WARNS, PRINTED, EXCERPT}.intersection(keys):
        checked = "warns" if WARNS in keys else "output"
    elif any(key.startswith(FILE) for key in keys):
        checked = "writes_its_file"
    elif changed := [key for key in keys if RESULT not in key]:
        checked = snake(changed[0].replace("subject", "state").replace("given", "argument"))
    else:
        checked = "result_and_type" if f"type({RESULT})" in keys and RESULT in test.checks else RESULT
    return f"test_{snake(test.name)}_{checked}"


def spoken(node: ast.expr) -> str:
    """Nothing for a value that takes more than a few words."""
    match node:
        case ast.Constant(str(text) | bytes(text)) if not text:
            return "empty_text"
        case ast.List([]) | ast.Tuple([]) | ast.Dict([]):
            return "nothing"
        case ast.Constant(value):
            words = re.findall(
                r"[a-z0-9]+", re.sub(r"^-|\.0$", lambda it: "minus " * (it[0] == "-"), str(value).lower())
            )
            return "_".join(words) if len(words) <= MOST_WORDS else ""
        case ast.List(items) | ast.Tuple(items) if len(items) <= MOST_WORDS and all(map(spoken, items)):
            return "_".join(map(spoken, items))
        case ast.Call(called, [only], []) if spoken(only):
            return spoken(only) if dotted(called) == "decimal.Decimal" else ""
    return ""


def own_title(test: Test) -> str:
    """For a test that has a function to itself."""
    call, start = focus(parse(test.case)), f"test_{snake(test.name)}"
    checked = title(test).removeprefix(f"{start}_")
    given = list(map(spoken, call.args)) if isinstance(call, ast.Call) else []
    named = [(it.arg, spoken(it.value)) for it in getattr(call, "keywords", ())]
    inputs = [f"of_{'_'.join(given)}"] * (0 < len(given) <= 2 and all(given))
    inputs += [f"with_{name}_{value}" for name, value in named[:1] if value]
    if checked == RESULT:
        value = spoken(expression(test.checks[RESULT])) if RESULT in test.checks else ""
        checked = f"gives_{value}" if value else "" if inputs else RESULT
    names = ["_".join(filter(None, [start, *inputs[:count], checked])) for count in (2, 1, 0)]
    return next((it for it in names if len(it) <= LONGEST_NAME), title(test))
