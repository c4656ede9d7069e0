"""Puts checks into a test's own text."""

import ast
import json
import re
from collections import defaultdict

from mutascope_search.syntax import WIDTH

from .checks import PASSES, RAISES, Check
from .text import (
    Edit,
    Text,
    holds_a_claim,
    names_in,
    results_of,
    steps,
)
from .trials import ASKED, CAUGHT, Trial, for_one_case, unnamed_exception
from .trimming import (
    after_own_checks,
    clearing_up,
    end_of_checks,
    end_of_new_test,
    later_claims,
    repeated_checks,
    without_dead_checks,
    without_earlier_examples,
    without_idle_lines,
)

SINGLETONS = ("None", "True", "False")
#: By a name that a changed test may use, the dotted name of what to import.
NEEDS = {"gc": "gc", "sys": "sys", "pytest": "pytest", "override_settings": "django.test.override_settings"}


def imports_of(text: str, checks: list[Check]) -> set[str]:
    nodes = list(ast.walk(Text(text).tree))
    own = {it.arg for it in nodes if isinstance(it, ast.arg)}
    names = {it.id for it in nodes if isinstance(it, ast.Name)} - own
    raised = {it.value for it in checks if it.expression == RAISES and not it.value.startswith("builtins.")}
    needs = {it for check in checks for it in check.needs.split() if "." in it}
    return raised | needs | {NEEDS[it] for it in names.intersection(NEEDS)}


def with_fixtures(text: str, checks: list[Check]) -> str:
    test = Text(text)
    arguments = test.function.args.args
    needs = sorted({it for check in checks for it in check.needs.split() if "." not in it})
    opening = text.index("(", test.span(test.function)[0]) + 1
    place = test.span(arguments[-1])[1] if arguments else opening
    return test.edited([(place, place, ", ".join([""] * bool(arguments) + needs))])


def assertion(expression: str, check: Check, is_unittest: bool) -> str:
    value, relation = check.value, check.relation
    match ast.parse(expression, mode="eval").body:
        case ast.Compare(member, [ast.In()]) if value == "True":
            value = ast.get_source_segment(expression, member) or ""
            expression, relation = expression[len(f"{value} in ") :], "in"
    if relation == "in":
        return f"self.assertIn({value}, {expression})" if is_unittest else f"assert {value} in {expression}"
    if is_unittest and value == "None":
        return f"self.assertIsNone({expression})"
    if is_unittest:
        return f"self.assert{'Is' if value in SINGLETONS else 'Equal'}({expression}, {value})"
    return f"assert {expression} {'is' if value in SINGLETONS else '=='} {value}"


def about(check: Check, name: str) -> str:
    """Its expression, with another name for the result. A string in it may have that word too."""
    found = [
        it for it in ast.walk(ast.parse(check.expression)) if isinstance(it, ast.Name) and it.id == "result"
    ]
    expression = Text(check.expression)
    return expression.edited((*expression.span(it), name) for it in found if check.call >= 0)


def subject_of(trial: Trial, check: Check) -> str:
    """Its expression, in the test's own words."""
    test = Text(trial.text)
    results = results_of(list(steps(test.function.body))[check.step])
    return about(check, ast.unparse(results[check.call])) if check.call >= 0 else check.expression


def expecting(test: Text, step: ast.stmt, check: Check, is_unittest: bool) -> Edit:
    indent, kind = test.indent(step), check.value.rpartition(".")[2]
    code = test.alone(step.value) if isinstance(step, ast.Assign | ast.Expr) else test.of(step)
    head = f"{indent}with {'self.assertRaises' if is_unittest else 'pytest.raises'}({kind}):\n"
    more = "\t" if "\t" in indent else "    "
    return *test.line_span(step), head + Text(f"{indent}{code}\n").rewritten(
        lambda it: more + it if it.strip() else it
    )


def inlined(test: Text, step: ast.stmt, checks: list[Check], is_unittest: bool) -> Edit | None:
    """A statement that only gives a value becomes the checks of it, where they fit and call nothing twice."""
    match step, checks:
        case ast.Expr(ast.Compare() as claim), [
            Check(call=0, expression="result", value="True" | "False" as truth)
        ]:
            text = test.alone(claim) if truth == "True" else f"not ({test.of(claim)})"
            return *test.line_span(step), f"{test.indent(step)}assert {text}\n"
    if (
        not isinstance(step, ast.Expr)
        or any(it.call != 0 for it in checks)
        or results_of(step)[:1] != [step.value]
    ):
        return None
    is_repeatable = len(checks) == len(results_of(step)) == 1 or not any(
        isinstance(it, ast.Call) for it in ast.walk(step)
    )
    if (
        not is_repeatable
        or len(checks) > 3
        or not isinstance(step.value, ast.Call | ast.Attribute | ast.Subscript | ast.Name)
    ):
        return None
    lines = [test.indent(step) + assertion(about(it, test.of(step.value)), it, is_unittest) for it in checks]
    return (
        (*test.line_span(step), "".join(f"{it}\n" for it in lines)) if max(map(len, lines)) <= WIDTH else None
    )


def tightened(test: Text, step: ast.stmt, checks: list[Check], is_unittest: bool) -> Edit | None:
    """Beside a check of a call's whole result, the looser one that the original has would say nothing."""
    match checks:
        case [Check(expression="result", relation="==") as check] if check.call >= 0:
            call = results_of(step)[check.call]
            line = test.indent(step) + assertion(test.alone(call), check, is_unittest)
            is_a_check = isinstance(step, ast.Assert | ast.Expr) and holds_a_claim(step)
            if isinstance(call, ast.Call) and is_a_check and len(line) <= WIDTH:
                return *test.line_span(step), f"{line}\n"
    return None


def check_edits(test: Text, checks: list[Check], is_unittest: bool, is_a_copy: bool) -> list[Edit]:
    numbered, taken = list(steps(test.function.body)), names_in(test.function)
    by_step: dict[int, list[Check]] = defaultdict(list)
    for check in sorted(it for it in checks if it.expression != PASSES):
        by_step[check.step].append(check)
    edits: list[Edit] = []
    for number, own in by_step.items():
        step, names = numbered[number], {-1: ""}
        if own[0].expression == RAISES:
            edits.append(expecting(test, step, own[0], is_unittest))
            continue
        edit = tightened(test, step, own, is_unittest) if is_a_copy else None
        if edit := edit or inlined(test, step, own, is_unittest):
            edits.append(edit)
            continue
        start, indent, calls = test.line_span(step)[0], test.indent(step), results_of(step)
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
                edits.append((start + len(indent), start + len(indent), f"{names[call]} = "))
            else:
                edits += [
                    (start, start, f"{indent}{names[call]} = {test.alone(node)}\n"),
                    (*test.span(node), names[call]),
                ]
        lines = [assertion(about(it, names[it.call]), it, is_unittest) for it in own]
        end = after_own_checks(test, step)
        ending = "" if test.text[:end].endswith("\n") else "\n"
        edits.append((end, end, ending + "".join(f"{indent}{line}\n" for line in lines)))
    wanting = [it.step for it in checks if re.search(rf"\b{CAUGHT}\.", it.expression)]
    items = {next(filter(None, map(unnamed_exception, numbered[last::-1])), None) for last in wanting}
    ends = [test.span(it.context_expr)[1] for it in items if it]
    return edits + [(end, end, f" as {CAUGHT}") for end in ends]


def fit_together(checks: list[Check], more: Check) -> bool:
    """Two calls of one statement may lie one inside the other, and then only one can be given a name."""
    return more.call < 0 or all(it.step != more.step or it.call in (-1, more.call) for it in checks)


def new_test(trial: Trial, checks: list[Check], name: str) -> str:
    test, case = Text(trial.text), json.loads(checks[0].case)
    function, numbered = test.function, list(steps(test.function.body))
    checked, cut = [numbered[it.step] for it in checks], end_of_new_test(test, checks)
    at = test.text.index(function.name, test.span(function)[0])
    edits = [(at, at + len(function.name), name), *(for_one_case(test, case) if case else ())]
    asked = (it for it in function.body if test.lines_of(it).endswith(f"{ASKED}\n") and it not in checked)
    spare = {*asked, *(repeated_checks(test, checked) if trial.label is None else ())}
    # A docstring tells what the original checks.
    spare |= {
        it
        for it in function.body[:1]
        if ast.get_docstring(function) and test.has_lines_to_itself(it) and it not in checked
    }
    edits += [(*test.line_span(it), "") for it in spare if test.line_span(it)[1] <= cut]
    ending = cut, len(trial.text), clearing_up(test, cut)
    edits += check_edits(test, checks, trial.is_unittest, is_a_copy=True)
    text = test.edited([*edits, later_claims(test, end_of_checks(test, checks), cut), ending])
    text = Text(text).rewritten(lambda it: it.replace(f"{ASKED}\n", "\n"))
    written = without_idle_lines(without_earlier_examples(without_dead_checks(Text(text))))
    before = [":"]

    def without_gaps(line: str) -> str:
        """The checks that have gone leave some."""
        is_spare = not line.strip() and before[-1].strip()[-1:] in ("", ":")
        before.append(line)
        return "" if is_spare else line

    return with_fixtures(written.rewritten(without_gaps) if trial.label or spare else written.text, checks)


def patched_test(trial: Trial, checks: list[Check]) -> str:
    test = Text(trial.text)
    return with_fixtures(test.edited(check_edits(test, checks, trial.is_unittest, is_a_copy=False)), checks)
