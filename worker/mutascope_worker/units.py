"""Compiles a unit (one outermost function, or one statement) without the rest of its module."""

import __future__

import ast
import hashlib
import sys
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


def quietly_compile(source: Any, file: str, flags: int = 0) -> Any:
    """A compiler's warning never decides a verdict, even in a suite that makes warnings errors."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(source, file, "exec", flags, dont_inherit=True)


def children(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is CodeType]


def descendants(code: CodeType) -> Iterator[CodeType]:
    for child in children(code):
        yield child
        yield from descendants(child)


def keeping_class_cell(text: str, file: str, flags: int) -> CodeType:
    """A method that no longer calls `super()` must still close over `__class__` to fit its function."""
    tree = quietly_compile(text, file, flags | ast.PyCF_ONLY_AST)
    method = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    mention = ast.parse("if 0: __class__")
    method.body += ast.increment_lineno(mention, method.body[-1].lineno - 1).body
    code: CodeType = quietly_compile(tree, file, flags)
    return code


def meaning(value: Any) -> Any:
    """What code does, without where it is written."""
    if type(value) is CodeType:
        names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars, value.co_name
        handlers = getattr(value, "co_exceptiontable", b"")
        return value.co_code, handlers, value.co_flags, names, [meaning(it) for it in value.co_consts]
    return sorted(map(repr, value)) if type(value) is frozenset else value


def digest(text: str | bytes) -> dict[str, str]:
    """A digest that is the same for units that do the same, or the reason why this one is not Python."""
    try:
        code = quietly_compile(text, "<unit>")
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        return {"error": str(getattr(error, "msg", error))}
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    return {"digest": hashlib.blake2b(ascii(meaning(code)).encode(), digest_size=12).hexdigest()}
