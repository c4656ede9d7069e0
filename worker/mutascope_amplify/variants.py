"""A test with one thing changed, towards what the mutated code asks about."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from mutascope_search.uses import TRUTH, Uses

from .target import Target
from .text import Edit, Text, calls_in, is_check, steps
from .trials import ASKED, Trial, for_one_case, outermost_calls, parameters
from .views import literal

MOST_VARIANTS, MOST_STEPS_WITH_NOTHING = 40, 1
#: What a change adds to a check's poorness: the test as it stands says more to its reader.
VARIED = 3


class Change(NamedTuple):
    rank: int
    edit: Edit
    #: The end of the new test's name.
    label: str
    outdated: str = ""


def words(text: str) -> str:
    spoken = {"True": "on", "False": "off", '""': "empty", "[]": "empty", "{}": "empty"}.get(text, text)
    return "_".join(re.findall(r"[a-z0-9]+", re.sub(r"^-", "minus ", spoken.lower()))[:3]) or "symbols"


def without_checks(test: Text) -> Text:
    """Their expected values hold only for the test as it was, and so do its comments."""
    edits: list[Edit] = []
    for step in steps(test.function.body):
        indent, is_first = test.indent(step), step not in test.function.body[1:]
        match step:
            case ast.With([ast.withitem(context)], body) if is_check(context):
                inner, span = test.indent(body[0]), (test.line_span(body[0])[0], test.line_span(step)[1])
                edits.append(
                    (*test.line_span(step), test.rewritten(partial(re.sub, f"^{inner}", indent), *span))
                )
            case ast.Assert() | ast.Expr() if (
                isinstance(step, ast.Assert) or is_check(step.value) or isinstance(step.value, ast.Constant)
            ):
                asked = [*comparisons(step)] or [*outermost_calls(step)] or [*subjects(step)]
                lines = [f"{indent}{test.alone(it)}{ASKED}\n" for it in asked]
                edits.append((*test.line_span(step), "".join(lines) or f"{indent}pass\n" * is_first))
    return Text(Text(test.edited(edits)).rewritten(lambda it: "" if it.lstrip().startswith("#") else it))


def comparisons(check: ast.stmt) -> Iterator[ast.expr]:
    """Where both sides are made by the same call, it may be the comparing that is under test."""
    match check:
        case ast.Assert(ast.Compare(ast.Call(left), _, [ast.Call(right)]) as comparison):
            yield from [comparison] * (ast.dump(left) == ast.dump(right))


def subjects(check: ast.stmt) -> Iterator[ast.expr]:
    """What a check that calls nothing is about, unless that is only a name."""
    match check:
        case ast.Assert(ast.Compare(subject)) | ast.Expr(ast.Call(_, [subject, *_])):
            yield from [subject] * isinstance(subject, ast.Attribute | ast.Subscript | ast.BinOp)


def first_case(test: Text) -> Text:
    """Where the cases are written beside the test, the first is put in its body, to be varied there."""
    case: dict[str, str] = {}
    for decorator, names in parameters(test.function).items():
        match decorator:
            case ast.Call(_, [_, ast.List([row, *_]) | ast.Tuple([row, *_]), *_]):
                cells = [row] if len(names) == 1 else getattr(row, "elts", [])
                if len(cells) == len(names) and "param(" not in test.of(row):
                    case |= zip(names, map(test.alone, cells), strict=True)
                    continue
        return test
    return Text(test.edited(for_one_case(test, case))) if case else test


def others(node: ast.expr, uses: Uses, target: Target, may_be_empty: bool) -> list[object]:
    """What to try in a literal's place. The mutated code knows best where its boundaries are, and which words
    and empty values it has a branch for."""
    asks = may_be_empty and TRUTH in uses.kinds
    nothing: list[object] = [None] * (asks and "None" in target.steering)
    match node:
        case ast.Constant(bool(value)):
            return [not value]
        case ast.Constant(int() | float() as value) if not uses.is_a_code:
            limits = target.numbers()[:3]
            beside = (it + step for it in limits for step in (1, -1))
            return [*limits[:1], value + 1, 0, *limits[1:], value - 1, *beside, *nothing]
        case ast.Constant(str()):
            return [*(it for it in uses.words if isinstance(it, str)), *[""] * asks, *nothing]
        case ast.List(ctx=ast.Load()) | ast.Dict() if asks:
            return [[] if isinstance(node, ast.List) else {}]
    return []


def inputs(node: ast.AST) -> Iterator[ast.AST]:
    """All but annotations, keys, the test's own reasoning, and code whose failure it would hide."""
    yield node
    for field, value in () if isinstance(node, ast.Try) and node.handlers else ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        if field not in ("annotation", "returns", "test", "slice", "keys"):
            yield from (it for child in children if isinstance(child, ast.AST) for it in inputs(child))


def roles(nodes: list[ast.AST], target: Target) -> dict[ast.AST, str]:
    """The names that the test, or the function that it calls, gives to values."""
    found: dict[ast.AST, str] = {}
    for node in nodes:
        match node:
            case ast.keyword(str(name), value) | ast.Assign(
                [ast.Name(name) | ast.Attribute(attr=name)], value
            ):
                found[value] = name
            case ast.Assign([ast.Subscript(_, ast.Constant(str(name)))], value):
                found[value] = name
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
                found |= zip(arguments, target.parameters_of(name), strict=False)
            case ast.Dict(keys, values):
                found |= {
                    it: key.value
                    for key, it in zip(keys, values, strict=True)
                    if isinstance(key, ast.Constant) and isinstance(key.value, str)
                }
    return found


def changed_literals(test: Text, nodes: list[ast.AST], target: Target) -> Iterator[Change]:
    in_templates = {part for it in nodes if isinstance(it, ast.JoinedStr) for part in ast.walk(it)}
    named, steering = roles(nodes, target), set(re.findall(r"\w+", target.steering))
    numbers = [it.value for it in nodes if isinstance(it, ast.Constant) and type(it.value) is int]
    # With an empty value, later steps would go on as if there were something to work on.
    may_be_empty = sum(any(calls_in(it)) for it in steps(test.function.body)) <= MOST_STEPS_WITH_NOTHING
    for node in nodes:
        # With no name, nothing would tell a reader what the new value stands for.
        if not isinstance(node, ast.expr) or node in in_templates or not (role := named.get(node)):
            continue
        values = others(node, target.uses_of(role), target, may_be_empty)
        values += numbers[:4] if values and type(getattr(node, "value", None)) is int else []
        # The words of any other value may be in a name for another reason.
        outdated = words(test.of(node)) if re.fullmatch(r"None|\d+", test.of(node)) else ""
        texts = dict.fromkeys(filter(None, map(literal, values)))
        for rank, new in enumerate(
            it for it in texts if ast.dump(ast.parse(it, mode="eval").body) != ast.dump(node)
        ):
            label = f"with_{words(role)}_{words(new)}"
            yield Change(rank + 2 * (role not in steering), (*test.span(node), new), label, outdated)


def changed_arguments(test: Text, nodes: list[ast.AST], target: Target) -> Iterator[Change]:
    keywords, own = target.keywords()[:3], target.callers_names()
    for call in (it for it in nodes if isinstance(it, ast.Call)):
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        # Any class may derive from the mutated one.
        distance = 0 if name in own else 2 if name[:1].isupper() else 4
        given: list[ast.expr | ast.keyword] = sorted([*call.args, *call.keywords], key=test.span)
        end = test.span(given[-1])[1] if given else test.span(call)[1] - 1
        for keyword in (it for it in keywords if all(it != other.arg for other in call.keywords)):
            for rank, new in enumerate(filter(None, map(literal, target.values_for(keyword)))):
                edit = end, end, f"{', ' * bool(given)}{keyword}={new}"
                yield Change(distance + rank, edit, f"with_{keyword}_{words(new)}")
        for at, it in enumerate(given):
            if isinstance(it, ast.keyword) and it.arg and (it.arg in keywords or not distance):
                start = test.span(given[at - 1])[1] if at else test.span(it)[0]
                stop = test.span(given[1])[0] if not at and given[1:] else test.span(it)[1]
                yield Change(distance // 2, (start, stop, ""), f"without_{it.arg}")


def changed_settings(test: Text, target: Target) -> Iterator[Change]:
    function = test.function
    at = test.starts[function.lineno - 1]
    for name in (it for it in target.django_settings()[:2] if it not in test.text):
        for rank, new in enumerate(filter(None, map(literal, target.values_for(name)))):
            edit = at, at, f"{test.indent(function)}@override_settings({name}={new})\n"
            yield Change(rank, edit, f"with_{name.lower()}_{words(new)}")


def changed_steps(test: Text) -> Iterator[Change]:
    """Something that the test does is done twice."""
    for step in steps(test.function.body):
        match step:
            case ast.Expr(ast.Call(called) | ast.Await(ast.Call(called))) if ASKED not in test.lines_of(step):
                span, name = test.line_span(step), words(getattr(called, "attr", ast.unparse(called)))
                yield Change(3, (*span, test.lines_of(step) * 2), f"with_{name}_twice")


def compiles(text: str) -> bool:
    """A trial that does not would take its module with it, and a suite may make errors of warnings."""
    with warnings.catch_warnings(), suppress(SyntaxError):
        warnings.simplefilter("error")
        return bool(compile("".join(Text(text).lines), "", "exec"))
    return False


def variants(original: Trial, target: Target) -> Iterator[Trial]:
    try:
        test = without_checks(first_case(Text(original.text)))
    except SyntaxError:
        return
    function = test.function
    if not all(map(test.has_lines_to_itself, steps(function.body))):
        return
    decorators = [it for it in function.decorator_list if it not in parameters(function)]
    keywords = (it for node in decorators for it in ast.walk(node) if isinstance(it, ast.keyword))
    settings = [it for it in keywords if it.arg and it.arg.isupper()]
    nodes = [it for root in (*settings, *function.body) for it in inputs(root)]
    changes = [
        *changed_settings(test, target),
        *changed_literals(test, nodes, target),
        *changed_arguments(test, nodes, target),
        *changed_steps(test),
    ]
    ends = [test.line_span(it)[1] for it in steps(function.body)]
    for rank, edit, label, outdated in sorted(changes, key=lambda it: it.rank)[:MOST_VARIANTS]:
        text, first_step = test.edited([edit]), sum(end <= edit[0] for end in ends)
        if compiles(text):
            yield original._replace(
                text=text,
                label=label,
                poorness=VARIED,
                first_step=first_step,
                outdated=outdated,
                rank=rank + 1,
            )
