"""A trial is a test as it stands, or with one literal changed, that notes all it can see after each step."""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from .text import Edit, Function, Text, calls_in, is_check, names_in, steps
from .views import literal

MOST_VARIANTS = 24
#: What a trial calls an exception that the test expects and does not name.
CAUGHT = "caught"


class Trial(NamedTuple):
    text: str
    #: The literal that was put in; None for the test as it stands.
    varied: str | None = None


def parameters(function: Function) -> dict[ast.expr, list[str]]:
    """The decorators that give a test plain arguments, each with their names."""
    found: dict[ast.expr, list[str]] = {}
    for decorator in function.decorator_list:
        match decorator:
            case ast.Call(ast.Attribute(attr="parametrize"), [names, *_], options):
                if all(it.arg != "indirect" for it in options):
                    found[decorator] = re.findall(r"(?<=['\", ])\w+", ast.unparse(names))
    return found


def unnamed_exception(statement: ast.stmt) -> ast.withitem | None:
    match statement:
        case ast.With([ast.withitem(ast.Call(called), None) as item]) if (
            "raises" in ast.unparse(called).lower()
        ):
            return item
    return None


def outermost_calls(node: ast.AST) -> Iterator[ast.expr]:
    """Of a check: the calls that it is about, without the built-ins around them."""
    inside: set[ast.AST] = set()
    for call in calls_in(node):
        if call not in inside and not hasattr(builtins, getattr(getattr(call, "func", None), "id", "")):
            inside.update(ast.walk(call))
            yield call


def without_checks(test: Text) -> Text:
    """Their expected values hold only for the literals that the test has."""
    edits: list[Edit] = []
    for step in steps(test.function.body):
        if isinstance(step, ast.Assert) or (isinstance(step, ast.Expr) and is_check(step.value)):
            calls = [f"{test.indent(step)}{test.of(it)}\n" for it in outermost_calls(step)]
            is_needed = step not in test.function.body[1:]
            edits.append((*test.line_span(step), "".join(calls) or f"{test.indent(step)}pass\n" * is_needed))
    return Text(test.edited(edits))


def others(value: object, code: str) -> list[object]:
    """What to try in a literal's place. The mutated line knows best where its boundaries are."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        limits = [
            float(it) if "." in it else int(it) for it in re.findall(r"(?<![\w.])\d+(?:\.\d+)?\b", code)
        ]
        return [*limits, *(it + step for it in limits for step in (1, -1)), value + 1, value - 1, 0, -value]
    if isinstance(value, str):
        return [*(text for _, text in re.findall(r"""(["'])([^"'\\]*)\1""", code)), ""]
    return []


def variants(test: Text, code: str) -> list[Trial]:
    try:
        bare = without_checks(test)
    except SyntaxError:
        return []
    body = bare.function.body[bool(ast.get_docstring(bare.function)) :]
    nodes = [it for statement in body for it in ast.walk(statement)]
    in_templates = {part for it in nodes if isinstance(it, ast.JoinedStr) for part in ast.walk(it)}
    literals = [it for it in nodes if isinstance(it, ast.Constant) and it not in in_templates]
    numbers = [it.value for it in literals if type(it.value) is int]
    ranked = []
    for node in literals:
        values = dict.fromkeys(others(node.value, code) + numbers * (type(node.value) is int))
        for rank, new in enumerate(literal(it) or "" for it in values if it != node.value):
            ranked.append(
                (rank, isinstance(node.value, str), Trial(bare.edited([(*bare.span(node), new)]), new))
            )
    return [trial for *_, trial in sorted(ranked, key=lambda it: it[:2])[:MOST_VARIANTS]]


class Keeping(ast.NodeTransformer):
    def __init__(self, calls: list[ast.expr]) -> None:
        self.calls = calls

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node, ast.expr) or node not in self.calls:
            return node
        return ast.Call(ast.Name("_watch.keep"), [ast.Constant(self.calls.index(node)), node], [])


def watched(trial: Trial, name: str) -> str:
    """Steps and calls are numbered as `steps` and `calls_in` give them."""
    test = Text(trial.text)
    function, indent = test.function, test.indent(test.function)
    numbers = {step: number for number, step in enumerate(steps(function.body))}
    written = sorted(filter(str.isidentifier, names_in(ast.Module(function.body, [])) | {CAUGHT}))

    def watch(block: list[ast.stmt]) -> list[ast.stmt]:
        new = []
        for step in block:
            if item := unnamed_exception(step):
                item.optional_vars = ast.Name(CAUGHT)
            if isinstance(step, ast.With | ast.AsyncWith) and step.body[0] in numbers:
                step.body = watch(step.body)
            Keeping(list(calls_in(step))).visit(step)
            look = f"_watch.look({numbers[step]}, {block is function.body}, locals(), globals())"
            new += [step, *ast.parse(look).body * test.has_lines_to_itself(step)]
        return new

    case = ", ".join(f"{it!r}: {it}" for names in parameters(function).values() for it in names)
    start = ast.parse(f"_watch = _Watch({name!r}, {{{case}}}, {written!r})").body
    function.name, function.body = name, start + watch(function.body)
    return textwrap.indent(ast.unparse(ast.fix_missing_locations(function)), indent) + "\n"
