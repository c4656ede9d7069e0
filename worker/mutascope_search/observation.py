"""Runs a case, and notes all that a test could assert of it."""

import ast
import copy
import inspect
import io
import itertools
import platform
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pytest
from mutascope_worker.boot import project_file, workspace

from .altered import has_a_stand_in
from .fitness import is_raised_by_the_project, origin_of
from .instrument import hits
from .names import Names
from .spelling import MOST_ITEMS, Speller
from .syntax import RESULT, SUBJECT, is_name, last, literal, parse

#: Raised by Python itself, these say that the case is no proper use of the code.
MISUSE = (
    TypeError,
    AttributeError,
    NameError,
    ImportError,
    RecursionError,
    MemoryError,
    OSError,
    OverflowError,
)
#: What CPython says when each operand's special method has given `NotImplemented`.
DECLINED = re.compile(
    "unsupported operand|not supported between|can't multiply sequence|can only concatenate"
)
#: A short one, as a host's name may be, could stand in any text.
OF_THIS_MACHINE = tuple(
    it for it in (platform.python_version(), platform.node(), platform.release(), sys.prefix) if len(it) > 5
)
FIRST_ITEMS, MOST_KEYS, SURE_DIGITS = 8, 60, 8
#: In characters: the longest string that a test spells, and the longest of which it checks a part.
LONGEST_LITERAL, LONGEST_TEXT = 96, 20_000


@dataclass
class Observation:
    #: It may differ from the case that was asked for, so that the result can be seen.
    case: str
    #: The exception's class and message; the same of the first warning.
    raises: tuple[str, str] | None = None
    warns: tuple[str, str] | None = None
    printed: str = ""
    #: A result that is a string too long to be written out.
    long_text: str = ""
    #: For each expression, the source of its value; the plainest checks come first.
    checks: dict[str, str] = field(default_factory=dict)
    #: The checks that show what the call changed.
    changed: list[str] = field(default_factory=list)
    #: Why no test should be made of it.
    flaw: str | None = None
    #: The file and the line of one of the code's own `assert`s that failed.
    bug: tuple[str, int] | None = None
    hits: frozenset[int] = frozenset()
    #: Whether what it raises comes from the project's own code, and not from what that calls.
    raises_itself: bool = False
    #: Whether it passes a kind of value that the code is not known to take.
    is_odd: bool = False


def evaluate(node: ast.expr, namespace: dict[str, Any]) -> Any:
    return eval(compile(ast.fix_missing_locations(ast.Expression(node)), "<case>", "eval"), namespace)


def set_up(tree: ast.Module, namespace: dict[str, Any]) -> None:
    if len(tree.body) > 1:
        exec(compile(ast.fix_missing_locations(ast.Module(tree.body[:-1], [])), "<case>", "exec"), namespace)


class Observer:
    def __init__(self, names: Names) -> None:
        self.names, self.speller = names, Speller(names)
        #: What the last case itself ran; looking at its result runs more, which its test may not.
        self.hits: frozenset[int] = frozenset()

    def observe(self, case: str, namespace: dict[str, Any], may_rewrite: bool) -> Observation:
        tree, seen, printed = parse(case), Observation(case), io.StringIO()
        self.hits = frozenset()
        hits.clear()
        with warnings.catch_warnings(record=True) as caught, redirect_stdout(printed):
            warnings.simplefilter("always")
            try:
                set_up(tree, namespace)
            except (Exception, SystemExit):
                return Observation(case, flaw="its set-up fails")
            seen.flaw = "its set-up warns or prints" if caught or printed.getvalue() else None
            self.hits, before = frozenset(hits), self.state(namespace)
            hits.clear()
            caught.clear()
            try:
                rewritten = self.run(tree, namespace, seen)
                if rewritten and may_rewrite:
                    return self.observe(rewritten, namespace, may_rewrite=rewritten.count("\n") < 12)
            except pytest.skip.Exception:
                seen.flaw = "it breaks an assumption"
                self.hits |= hits
            except (Exception, SystemExit) as error:
                self.hits |= hits
                self.note_error(error, last(tree), seen)
            seen.printed, warned = printed.getvalue(), list(caught)
            seen.checks |= self.state(namespace)
        seen.changed = [check for check in before if seen.checks.get(check, before[check]) != before[check]]
        if warned:
            seen.warns = self.names.path_of(warned[0].category) or "Warning", str(warned[0].message)
        if len({it.category for it in warned}) > 1 or any(
            is_unsteady(it) for it in seen.printed.splitlines()
        ):
            seen.flaw = "its output is not steady"
        if has_a_stand_in(f"{case} {seen.warns}"):
            seen.flaw = "it has the value of a variable or of an ignored file in it"
        return seen

    def run(self, tree: ast.Module, namespace: dict[str, Any], seen: Observation) -> str | None:
        """Gives a better case, if the result is lazy or an argument has changed."""
        call, statements = last(tree), [ast.unparse(it) for it in tree.body]
        arguments = call.args if isinstance(call, ast.Call) else []
        held = {}
        for index, argument in enumerate(arguments):
            if isinstance(argument, ast.List | ast.Dict | ast.Set):
                namespace[f"_{index}"] = evaluate(argument, namespace)
                held[index] = argument, self.speller.spell(namespace[f"_{index}"])
                arguments[index] = ast.Name(f"_{index}", ast.Load())
        result = evaluate(call, namespace)
        self.hits |= hits
        if inspect.iscoroutine(result):
            result.close()
            return "\n".join([*statements[:-1], f"asyncio.run({statements[-1]})"])
        if isinstance(result, Iterator) and not isinstance(result, io.IOBase):
            is_long = False
            with suppress(Exception):
                is_long = len(list(itertools.islice(result, MOST_ITEMS + 1))) > MOST_ITEMS
            items = f"itertools.islice({statements[-1]}, {FIRST_ITEMS})" if is_long else statements[-1]
            return "\n".join([*statements[:-1], f"list({items})"])
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            seen.checks = self.checks(RESULT, result)
        if type(result) is str and LONGEST_LITERAL < len(result) < LONGEST_TEXT and not is_unsteady(result):
            seen.long_text = result
        changed = [
            index for index, (_, text) in held.items() if self.speller.spell(namespace[f"_{index}"]) != text
        ]
        if not changed or "given" in namespace:
            return None
        for index, (argument, _) in held.items():
            arguments[index] = ast.Name("given") if index == changed[0] else argument
        return "\n".join([*statements[:-1], f"given = {ast.unparse(held[changed[0]][0])}", ast.unparse(call)])

    def state(self, namespace: dict[str, Any]) -> dict[str, str]:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            return {
                key: it
                for name in (SUBJECT, "given")
                if name in namespace
                for key, it in self.checks(name, namespace[name]).items()
            }

    def checks(self, name: str, value: Any, depth: int = 0) -> dict[str, str]:
        kind, found = type(value), {}

        def note(expression: str, read: Any) -> None:
            with suppress(Exception):
                text = self.speller.spell(read())
                if text is not None and not is_unsteady(text) and "lambda" not in text:
                    found[expression] = text

        if kind is float and value != value:
            return {f"math.isnan({name})": "True"}
        if kind is float and value != (near := float(f"{value:.{SURE_DIGITS}g}")) and not value.is_integer():
            # Its last digits differ between machines.
            found[name] = f"pytest.approx({near!r})"
        elif kind is not str or len(value) <= LONGEST_LITERAL:
            note(name, lambda: value)
        if kind is dict and not depth and not 0 < len(found.get(name, "")) <= LONGEST_LITERAL:
            for key in (it for it in itertools.islice(value, MOST_KEYS) if type(it) is str):
                note(f"{name}[{literal(key)}]", partial(value.get, key))
        is_plain, is_an_error = kind.__module__ == "builtins", isinstance(value, BaseException)
        if name not in found and not callable(value):
            is_mapping = hasattr(kind, "keys") and hasattr(kind, "__getitem__")
            # A record's fields say more by their names than by their places.
            if hasattr(kind, "__len__") and kind not in (str, bytes) and not hasattr(kind, "_fields"):
                if not self.names.is_own(kind) or issubclass(kind, dict):
                    note(
                        f"dict({name})" if is_mapping else f"list({name})",
                        lambda: dict(value) if is_mapping else list(value),
                    )
                elif hasattr(kind, "__iter__"):
                    note(f"list({name})", lambda: list(itertools.islice(copy.copy(value), 99)))
            if hasattr(kind, "__len__"):
                note(f"len({name})", lambda: len(value))
            if kind in (str, bytes):
                note(f"{name}[:40]", lambda: value[:40])
                note(f"{name}[-40:]", lambda: value[-40:])
        if (not is_plain or inspect.ismodule(value)) and not depth and (self.names.is_own(kind) or not found):
            for attribute in (it for it in dir(value) if is_name(it) and not it.startswith("_")):
                with suppress(Exception):
                    part = getattr(value, attribute)
                    # The constants of someone else's class say nothing of this object.
                    is_foreign = not self.names.is_own(kind) and getattr(kind, attribute, self) is part
                    # An error's arguments and its text are its message.
                    is_foreign |= is_an_error and attribute == "args"
                    if not (callable(part) or inspect.ismodule(part) or is_foreign):
                        found |= self.checks(f"{name}.{attribute}", part, depth + 1)
        if not depth:
            if (
                not (is_plain or is_an_error)
                and inspect.getattr_static(kind, "__str__") is not object.__str__
            ):
                note(f"str({name})", lambda: str(value))
            note(f"type({name})", lambda: None if inspect.ismodule(value) else kind)
            if "{" not in found.get(name, "{") or not is_plain:
                note(f"repr({name})", lambda: repr(value))
        return {key: text for key, text in found.items() if not (key.startswith("type(") and text == "None")}

    def note_error(self, error: BaseException, action: ast.expr, seen: Observation) -> None:
        traceback, is_raised = origin_of(error), is_raised_by_the_project(error)
        code = traceback.tb_frame.f_code
        # With no frame of its own, it came from native code, or the call did not fit the signature.
        has_no_frame = code.co_filename == "<case>"
        # An operator's method gave `NotImplemented`: the error is the project's, but its words are Python's.
        is_declined = (
            has_no_frame and isinstance(action, ast.BinOp | ast.Compare) and bool(DECLINED.search(str(error)))
        )
        is_native = has_no_frame and not re.search(r"argument|object|operand|supported|defined", str(error))
        is_refused = is_native or (is_declined and bool(hits))
        seen.raises_itself = is_raised or is_refused
        path = next(filter(None, map(self.names.path_of, type(error).__mro__)))
        seen.raises = path, "" if is_declined or is_unsteady(str(error)) else str(error)
        if type(error) is AssertionError and is_raised:
            seen.bug, seen.flaw = (
                (project_file(code.co_filename) or "", traceback.tb_lineno),
                "it fails an `assert` in the code",
            )
        elif isinstance(error.__context__, ImportError):
            seen.flaw = "it depends on what is installed"
        elif isinstance(error, MISUSE) and not (
            is_raised or (is_refused and not isinstance(error, MemoryError | RecursionError))
        ):
            seen.flaw = "it misuses the code"


def is_unsteady(text: str) -> bool:
    marks = (" at 0x", workspace["copy"], 'float("nan")')
    return any(it in text for it in marks + OF_THIS_MACHINE) or has_a_stand_in(text)
