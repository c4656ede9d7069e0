"""Puts checks into a test's own text."""

import ast
import json
import re
from collections import defaultdict

from .checks import Check
from .text import Edit, Text, calls_in, names_in, steps
from .trials import CAUGHT, parameters, unnamed_exception

SINGLETONS = ("None", "True", "False")
#: Words of an expression that say nothing of what it checks.
FILLERS = {"result", "self", "str", "list", "sorted", "row", "entry", "for", "in", "objects", "get", "value"}
FILLERS |= {"order_by", "pk", "values_list", "flat", "true", "execute", "fetchall", "select", "from", "query"}
FILLERS |= {"order", "by", "rowid", "read_text", "iterdir", "json", CAUGHT, "exception", "tmp_path", "caplog"}
PLAIN_WORDS = {"len": "length", "__name__": "type", "getmessage": "message", "levelname": "level"}


def assertion(expression: str, check: Check, is_unittest: bool) -> str:
    value = check.value
    if check.relation == "startswith":
        claim = f"{expression}.startswith({value})"
        return f"self.assertTrue({claim})" if is_unittest else f"assert {claim}"
    if check.relation == "in":
        return f"self.assertIn({value}, {expression})" if is_unittest else f"assert {value} in {expression}"
    if is_unittest:
        return f"self.assert{'Is' if value in SINGLETONS else 'Equal'}({expression}, {value})"
    return f"assert {expression} {'is' if value in SINGLETONS else '=='} {value}"


def name_for(original: str, checks: list[Check], varied: str | None) -> str:
    """The original's name, and then what is new."""
    if varied is not None:
        words = re.findall(r"[a-z0-9]+", varied.replace("-", " minus ").lower())[:3]
        return f"{original}_with_{'_'.join(words) or 'empty_text'}"
    subjects = []
    for check in checks:
        words = [it for it in re.findall(r"[a-z_][a-z_0-9]*", check.expression.lower()) if it not in FILLERS]
        lead = "message" if check.expression.startswith(f"str({CAUGHT}") else "result"
        subject = [*words[-1:], "count"] if words[:1] == ["len"] and words[1:] else words[-2:]
        subjects.append("_".join(PLAIN_WORDS.get(it, it) for it in subject) or lead)
    return f"{original}_{'_and_'.join(list(dict.fromkeys(subjects))[:2])}"


def check_edits(test: Text, checks: list[Check]) -> list[Edit]:
    is_unittest = "self.assert" in test.text
    numbered, taken = list(steps(test.function.body)), names_in(test.function)
    by_step: dict[int, list[Check]] = defaultdict(list)
    for check in sorted(checks):
        by_step[check.step].append(check)
    edits: list[Edit] = []
    for number, own in by_step.items():
        step, names = numbered[number], {-1: "result"}
        (start, end), indent, calls = test.line_span(step), test.indent(step), list(calls_in(step))
        for call in dict.fromkeys(it.call for it in own if it.call >= 0):
            node = calls[call]
            match step:
                case ast.Assign([ast.Name(name)], value) if value is node:
                    names[call] = name
                    continue
            names[call] = next(
                it for it in ("result", *(f"result_{n}" for n in range(2, 99))) if it not in taken
            )
            taken.add(names[call])
            if isinstance(step, ast.Expr) and step.value is node:
                edits.append((test.span(step)[0], test.span(step)[0], f"{names[call]} = "))
            else:
                edits += [
                    (start, start, f"{indent}{names[call]} = {test.of(node)}\n"),
                    (*test.span(node), names[call]),
                ]
        lines = [
            assertion(re.sub(r"\bresult\b", names[it.call], it.expression, count=1), it, is_unittest)
            for it in own
        ]
        ending = "" if test.text[:end].endswith("\n") else "\n"
        edits.append((end, end, ending + "".join(f"{indent}{line}\n" for line in lines)))
    wanting = [it.step for it in checks if re.search(rf"\b{CAUGHT}\.", it.expression)]
    items = {next(filter(None, map(unnamed_exception, numbered[last::-1])), None) for last in wanting}
    ends = [test.span(it.context_expr)[1] for it in items if it]
    return edits + [(end, end, f" as {CAUGHT}") for end in ends]


def fit_together(checks: list[Check], more: Check) -> bool:
    """Two calls of one statement may lie one inside the other, and then only one can be given a name."""
    return more.call < 0 or all(it.step != more.step or it.call in (-1, more.call) for it in checks)


def for_one_case(test: Text, case: dict[str, str]) -> list[Edit]:
    """Makes a parametrized test one that sets its own arguments."""
    function = test.function
    edits: list[Edit] = [(*test.line_span(it), "") for it in parameters(function)]
    arguments = function.args.args
    kept = ", ".join(test.of(it) for it in arguments if it.arg not in case)
    edits.append((test.span(arguments[0])[0], test.span(arguments[-1])[1], kept))
    if not kept and (comma := re.match(r"\s*,", test.text[edits[-1][1] :])):
        edits.append((edits[-1][1], edits[-1][1] + comma.end(), ""))
    first = function.body[bool(ast.get_docstring(function))]
    start, used = test.line_span(first)[0], names_in(ast.Module(function.body, []))
    return [
        *edits,
        (start, start, "".join(f"{test.indent(first)}{it} = {case[it]}\n" for it in case if it in used)),
    ]


def new_test(text: str, checks: list[Check], name: str) -> str:
    """It ends with its last check."""
    test, case = Text(text), json.loads(checks[0].case)
    function = test.function
    last = list(steps(function.body))[max(it.step for it in checks)]
    cut = min(
        end for end in (test.line_span(it)[1] for it in function.body) if end >= test.line_span(last)[1]
    )
    at = test.text.index(function.name, test.span(function)[0])
    edits = [(at, at + len(function.name), name), *(for_one_case(test, case) if case else ())]
    written = Text(test.edited([*edits, *check_edits(test, checks), (cut, len(text), "")]))
    is_idle = [it for it in written.function.body if isinstance(it, ast.Pass)]
    return written.edited((*written.line_span(it), "") for it in is_idle)
