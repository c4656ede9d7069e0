"""A trial is a test as it stands, or with one thing changed, that notes all it can see after each step."""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from .text import (
    Edit,
    Function,
    Text,
    calls_in,
    expects_an_error,
    names_in,
    only_builds_a_text,
    results_of,
    steps,
)

#: Ends the lines that are all that is left of a check. A new test keeps only those that it checks again.
ASKED = "  # asked"
#: What a trial calls an exception that the test expects and does not name.
CAUGHT = "caught"


class Trial(NamedTuple):
    text: str
    is_unittest: bool
    #: What is new about it, for its name; None for the test as it stands.
    label: str | None = None
    poorness: int = 0
    #: The steps before this one are as the original's.
    first_step: int = 0
    #: Whether it ends in a check, and so needs no other.
    has_own_check: bool = False
    #: The words for a value that it no longer has, which the original's name may hold.
    outdated: str = ""
    #: The lower, the likelier it is to tell a mutant apart.
    rank: int = 0


def parameters(function: Function) -> dict[ast.expr, list[str]]:
    """The decorators that give a test plain arguments, each with their names."""
    found: dict[ast.expr, list[str]] = {}
    for decorator in function.decorator_list:
        match decorator:
            case ast.Call(ast.Attribute(attr="parametrize"), [names, *_], options):
                if all(it.arg != "indirect" for it in options):
                    found[decorator] = re.findall(r"(?<=['\", ])\w+", ast.unparse(names))
    return found


def branches_on_its_case(trial: Trial) -> bool:
    """A copy of such a test for one case would have dead code in it."""
    function = Text(trial.text).function
    names = {it for own in parameters(function).values() for it in own}
    return any(isinstance(it, ast.If) and names & names_in(it.test) for it in ast.walk(function))


def looks_inside(trial: Trial) -> bool:
    """What such a test has at hand is not what callers see."""
    return bool(re.search(r"\.__dict__|\bvars\(", trial.text))


def unnamed_exception(statement: ast.stmt) -> ast.withitem | None:
    match statement:
        case ast.With([ast.withitem(_, None) as item]) if expects_an_error(statement):
            return item
    return None


def outermost_calls(node: ast.AST) -> Iterator[ast.expr]:
    """Of a check: the calls that it is about, without the built-ins around them."""
    inside: set[ast.AST] = set()
    for call in calls_in(node):
        is_built_in = hasattr(builtins, getattr(getattr(call, "func", None), "id", ""))
        if call not in inside and not (is_built_in or only_builds_a_text(call)):
            inside.update(ast.walk(call))
            yield call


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


class Keeping(ast.NodeTransformer):
    def __init__(self, calls: list[ast.expr]) -> None:
        self.calls = calls

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node, ast.expr) or node not in self.calls:
            return node
        return ast.Call(ast.Name("_watch.keep"), [ast.Constant(self.calls.index(node)), node], [])


def watched(trial: Trial, name: str, mutated: list[str]) -> str:
    """Steps and calls are numbered as `steps` and `results_of` give them."""
    test = Text(trial.text)
    function, indent = test.function, test.indent(test.function)
    numbers = {step: number for number, step in enumerate(steps(function.body))}
    endings = function.body[-1:]
    while isinstance(endings[-1], ast.With | ast.AsyncWith):
        endings.append(endings[-1].body[-1])

    def watch(block: list[ast.stmt]) -> list[ast.stmt]:
        new: list[ast.stmt] = []
        for step in block:
            number, is_last = numbers[step], step in endings
            if item := unnamed_exception(step):
                item.optional_vars = ast.Name(CAUGHT)
            if isinstance(step, ast.With | ast.AsyncWith) and step.body[0] in numbers:
                step.body = watch(step.body)
            if number < trial.first_step or not test.has_lines_to_itself(step):
                new.append(step)
            elif trial.has_own_check:
                new += [step, *ast.parse(f"_watch.passed({number})").body]
            else:
                # A statement seldom changes what it does not name, and the last look makes up for that.
                names = sorted(filter(str.isidentifier, names_in(function if is_last else step)))
                # Queries are slow, and inside a `with` one could be counted against the test.
                reads_rows = block is function.body and (is_last or trial.label is None)
                Keeping(results_of(step)).visit(step)
                (guarded,) = ast.parse(f"with _watch.step({number}): pass").body
                look = f"_watch.look({number}, {reads_rows}, {is_last}, {names}, locals(), globals())"
                assert isinstance(guarded, ast.With)
                guarded.body = [step]
                new += [step if hasattr(step, "body") else guarded, *ast.parse(look).body]
        return new

    used = sorted(filter(str.isidentifier, names_in(function)))
    case = ", ".join(f"{it!r}: {it}" for names in parameters(function).values() for it in names)
    start = ast.parse(f"_watch = _Watch({name!r}, {{{case}}}, {used}, {mutated}, globals())").body
    function.name, function.body = name, start + watch(function.body)
    return textwrap.indent(ast.unparse(ast.fix_missing_locations(function)), indent) + "\n"
