"""Takes out of a copied test what its new checks have no use for."""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile

from .checks import RAISES, Check
from .text import (
    Edit,
    Function,
    Text,
    expects_an_error,
    holds_a_claim,
    is_check,
    names_in,
    only_builds_a_text,
    steps,
)
from .trials import ASKED


def after_own_checks(test: Text, step: ast.stmt) -> int:
    """A status that is wrong explains more than the body that comes with it, so its check stays first."""
    blocks = (
        it.body for it in ast.walk(test.function) if isinstance(it, Function | ast.With | ast.AsyncWith)
    )
    later = next(it[it.index(step) + 1 :] for it in blocks if step in it)
    own = takewhile(lambda it: is_plain_check(it) and test.has_lines_to_itself(it), later)
    return test.line_span([step, *own][-1])[1]


def is_plain_check(step: ast.stmt) -> bool:
    """One that calls nothing, and so changes nothing."""
    checks = isinstance(step, ast.Assert) or (isinstance(step, ast.Expr) and is_check(step.value))
    calls = (it for it in ast.walk(step) if isinstance(it, ast.Call))
    return checks and all(is_check(it) and not calls_what_it_is_given(it) for it in calls)


def calls_what_it_is_given(check: ast.Call) -> bool:
    """As `assertRaises(KeyError, lookup, "a")` does."""
    return len(check.args) > 1 and bool(re.search("raises|warns", ast.unparse(check.func), re.IGNORECASE))


def own_names(code: ast.AST) -> set[str]:
    return {it.id for it in ast.walk(code) if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}


def has_no_fixture(function: Function) -> bool:
    return not (function.args.args or function.decorator_list)


def without_idle_lines(test: Text) -> Text:
    """What only the checks that have gone had a use for."""
    body = test.function.body
    for at, step in reversed(list(enumerate(body[:-1]))):
        later = {it.id for it in ast.walk(ast.Module(body[at + 1 :], [])) if isinstance(it, ast.Name)}
        match step:
            case ast.Pass():
                edit = *test.line_span(step), ""
            case ast.Assign([ast.Name(name)], value) if name not in later and not any(
                isinstance(it, ast.Lambda | ast.FunctionDef | ast.ClassDef) and name in names_in(it)
                for node in body[:at]
                for it in ast.walk(node)
            ):
                calls = (it for it in ast.walk(value) if isinstance(it, ast.Call | ast.Await))
                is_apart = has_no_fixture(test.function) and not own_names(test.function) & names_in(value)
                acts = not (is_apart or all(map(only_builds_a_text, calls)))
                edit = *test.line_span(step), f"{test.indent(step)}{test.alone(value)}\n" * acts
            case _:
                continue
        return without_idle_lines(Text(test.edited([edit])))
    return test


def without_dead_checks(test: Text) -> Text:
    """A check of an expected exception that stands inside its `with` never runs."""
    edits: list[Edit] = []
    for step in steps(test.function.body):
        match step:
            case ast.With([ast.withitem(_, ast.Name(name))], [_, *later]) if expects_an_error(step):
                dead = (it for it in later if is_plain_check(it) and name in names_in(it))
                edits += [(*test.line_span(it), "") for it in dead if test.has_lines_to_itself(it)]
    return Text(test.edited(edits))


def without_earlier_examples(test: Text) -> Text:
    """A test may hold several examples, each of which sets the same variables anew."""
    body, fixtures = test.function.body, {it.arg for it in test.function.args.args}

    def only_sets_a_name(step: ast.stmt) -> bool:
        is_plain = isinstance(step, ast.Assign) and isinstance(step.targets[0], ast.Name)
        return is_plain and not fixtures & names_in(step)

    for at in range(len(list(takewhile(only_sets_a_name, body[:-1]))), 0, -1):
        reused = own_names(ast.Module(body[:at], [])) & names_in(ast.Module(body[at:], []))
        if reused and all(is_set_anew(it, body[at:]) for it in reused):
            return Text(test.edited([(test.line_span(body[0])[0], test.line_span(body[at])[0], "")]))
    return test


def is_set_anew(name: str, block: list[ast.stmt]) -> bool:
    match next(it for it in block if name in names_in(it)):
        case ast.Assign([ast.Name(own)], value):
            return own == name and name not in names_in(value)
    return False


def repeated_checks(test: Text, checked: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The original's own that can have no effect on the new ones, but for the first after each of those."""
    function = test.function
    own, is_plain = own_names(function), has_no_fixture(function)
    for before, step in zip([None, *function.body], function.body, strict=False):
        expects = isinstance(step, ast.With) and all(is_check(it.context_expr) for it in step.items)
        is_apart = is_plain and (expects or isinstance(step, ast.Assert)) and not own & names_in(step)
        is_spare = is_apart or (is_plain_check(step) and before not in checked)
        if is_spare and step not in checked and test.has_lines_to_itself(step):
            yield step


def end_of_checks(test: Text, checks: list[Check]) -> int:
    numbered = list(steps(test.function.body))
    return max(
        test.line_span(numbered[it.step])[1]
        if it.expression == RAISES
        else after_own_checks(test, numbered[it.step])
        for it in checks
    )


def end_of_new_test(test: Text, checks: list[Check]) -> int:
    """That of the outermost statement with its last check."""
    last = end_of_checks(test, checks)
    return min(end for end in (test.line_span(it)[1] for it in test.function.body) if end >= last)


def is_a_claim(test: Text, step: ast.stmt) -> bool:
    return holds_a_claim(step) or ASKED in test.lines_of(step)


def later_claims(test: Text, start: int, cut: int) -> Edit:
    """Takes out what the original goes on to check in the same `with`."""
    spans = (test.line_span(it) for it in steps(test.function.body) if is_a_claim(test, it))
    return start, max((end for first, end in spans if start <= first < cut), default=start), ""


def clearing_up(test: Text, cut: int) -> str:
    """What the original does after its last check, as far as that can do without the steps that are cut."""
    body = test.function.body

    def is_no_claim(step: ast.stmt) -> bool:
        return not is_a_claim(test, step)

    later = [it for it in body if test.line_span(it)[0] >= cut]
    ending = list(takewhile(is_no_claim, reversed(later)))[::-1]
    if all(map(is_no_claim, body)):
        return ""
    missing = own_names(ast.Module(later[: len(later) - len(ending)], []))
    return "".join(test.lines_of(it) for it in takewhile(lambda it: not missing & names_in(it), ending))
