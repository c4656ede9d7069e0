"""Turns a value into source that makes it again."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

from .names import Names
from .syntax import is_name, literal, pretty

MOST_ITEMS, LONGEST = 24, 400
SCALARS = (type(None), bool, int, float, str, bytes, range)
ITERATORS = tuple(type(iter(it)) for it in ([0], (0,), "", range(0)))


class Unspellable(Exception):
    """No short source gives the value."""


@lru_cache(maxsize=4096)
def call_in(shown: str, name: str) -> tuple[CodeType, str] | None:
    """Of a `repr` that calls its class with literals: code that calls `kind` so, and the arguments."""
    if not (match := re.fullmatch(rf"[\w.]*\b{re.escape(name)}(\(.*\))", shown)):
        return None
    call = ast.parse(f"kind{match[1]}", mode="eval")
    if {it.id for it in ast.walk(call) if isinstance(it, ast.Name)} - {"kind", "datetime"}:
        return None
    return compile(call, "<repr>", "eval"), pretty(call.body).removeprefix("kind")


class Literals:
    """For the values whose source needs no import."""

    def spell(self, value: Any) -> str | None:
        try:
            text = self.of(value)
        except Exception:
            return None
        return text if len(text) <= LONGEST else None

    def of(self, value: Any, depth: int = 0) -> str:
        kind = type(value)
        if depth > 5 or (kind in (list, tuple, set, frozenset, dict) and len(value) > MOST_ITEMS):
            raise Unspellable
        if kind in SCALARS:
            return literal(value)
        if kind is dict:
            pairs = (f"{self.of(key, depth + 1)}: {self.of(it, depth + 1)}" for key, it in value.items())
            return f"{{{', '.join(pairs)}}}"
        if kind in (list, tuple):
            parts = ", ".join(self.of(it, depth + 1) for it in value)
            return f"[{parts}]" if kind is list else f"({parts}{',' * (len(value) == 1)})"
        if kind in (set, frozenset):
            items = f"{{{', '.join(sorted(self.of(it, depth + 1) for it in value))}}}" if value else ""
            return items if items and kind is set else f"{kind.__name__}({items})"
        return self.of_object(value, depth)

    def of_object(self, value: Any, depth: int) -> str:
        raise Unspellable


class Speller(Literals):
    def __init__(self, names: Names, made_by: Callable[[object], str | None] = lambda _: None) -> None:
        self.names, self.made_by = names, made_by
        self.lambdas: dict[object, str | None] = {}

    def of_object(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind in ITERATORS:
            _, (items,), *done = value.__reduce__()
            return f"iter({self.of(items[done[0] if done else 0 :], depth + 1)})"
        if (
            isinstance(value, Enum)
            and value.name
            and is_name(value.name)
            and (path := self.names.path_of(kind))
        ):
            return f"{path}.{value.name}"
        text = self.made_by(value) or (callable(value) and self.names.path_of(value))
        if text := text or (self.as_lambda(value) if kind is FunctionType else self.by_repr(value)):
            return text
        raise Unspellable

    def by_repr(self, value: Any) -> str | None:
        """A `repr` is source if it calls the value's class with literals, and gives an equal value."""
        kind, path = type(value), self.names.path_of(type(value))
        if not (call := path and call_in(repr(value), kind.__name__)):
            return None
        code, arguments = call
        again = eval(code, {"kind": kind, "datetime": sys.modules.get("datetime")})
        return f"{path}{arguments}" if (again == value) is True else None

    def as_lambda(self, function: FunctionType) -> str | None:
        """A test's own helper, if it is one expression that needs nothing of its module."""
        code = function.__code__
        if code not in self.lambdas:
            self.lambdas[code] = None
            with suppress(Exception):
                self.lambdas[code] = self.read_lambda(function)
        return self.lambdas[code]

    def read_lambda(self, function: FunctionType) -> str | None:
        code = function.__code__
        if code.co_freevars or any(name in function.__globals__ for name in code.co_names):
            return None
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(code)))):
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name and not node.decorator_list:
                (only,) = node.body
                assert isinstance(only, ast.Return) and only.value
                node = ast.Lambda(node.args, only.value)
            if isinstance(node, ast.Lambda):
                text = pretty(node)
                if (
                    eval(text, {}).__code__.co_varnames == code.co_varnames
                    and "**" not in text.partition(":")[2]
                ):
                    return text
        return None
