"""Gives live functions a mutant's code, which adds no name and no frame to the program."""

import gc
import inspect
import linecache
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from io import FileIO
from types import AsyncGeneratorType, CodeType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any

from . import bytecode
from .boot import project_file
from .messages import Swap
from .redefine import redecorated
from .units import (
    LAZY_ANNOTATIONS,
    children,
    descendants,
    keeping_class_cell,
    quietly_compile,
)

SUSPENDED_CODE = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}

KIND_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")

Swaps = list[tuple[FunctionType, CodeType]]


class Unswappable(Exception):
    """Only importing the mutated module would be sure to give the mutant."""


class NeedsALook(Exception):
    """At all objects, which a fork that is rewound would have to take again for each job."""


class LoadedModule:
    """A module's code as compiled from its file, and the live functions that have each part of it."""

    def __init__(self, code: CodeType, functions: list[FunctionType], suspended: list[CodeType]) -> None:
        self.code = code
        self.parts = {(part.co_name, part.co_firstlineno): part for part in descendants(self.code)}
        known = set(descendants(self.code))
        self.functions: dict[CodeType, list[FunctionType]] = defaultdict(list)
        # Code that a decorator rewrote, and code that has a frame already, can't be replaced as it is.
        self.suspended_names = {code.co_name for code in suspended}
        self.fixed_names = set(self.suspended_names)
        self.rewritten: dict[str, list[FunctionType]] = defaultdict(list)
        for function in functions:
            if function.__code__ in known:
                self.functions[function.__code__].append(function)
            else:
                self.fixed_names.add(function.__code__.co_name)
                self.rewritten[function.__code__.co_name].append(function)

    def swaps(self, unit: CodeType, text: str) -> Swaps:
        path, flags = self.code.co_filename, self.code.co_flags & LAZY_ANNOTATIONS
        new = outermost_function(unit)
        old = self.parts.get((new.co_name, new.co_firstlineno))
        if old and old not in self.functions and new.co_name not in self.suspended_names:
            live = self.rewritten[new.co_name]
            # A closure made from the old code would keep it.
            has_closures = any(
                part.co_name in self.fixed_names or part in self.functions for part in descendants(old)
            )
            if len(live) == 1 and not has_closures and (code := redecorated(unit, new, live[0])):
                return [(live[0], code)]
        if old is None or old not in self.functions:
            raise Unswappable
        if old.co_freevars == ("__class__",) and not new.co_freevars:
            new = outermost_function(keeping_class_cell(text, path, flags))
        return list(self.pair(old, new))

    def swaps_from_disk(self) -> Swaps:
        """For a mutant in no `def`, such as one in a lambda: the whole file is compiled."""
        with FileIO(self.code.co_filename) as source:
            return list(self.pair_parts(self.code, quietly_compile(source.read(), self.code.co_filename)))

    def pair_parts(self, old: CodeType, new: CodeType) -> Iterator[tuple[FunctionType, CodeType]]:
        if [part.co_name for part in children(old)] != [part.co_name for part in children(new)]:
            raise Unswappable
        for old_part, new_part in zip(children(old), children(new), strict=True):
            if old_part != new_part:
                yield from self.pair(old_part, new_part)

    def pair(self, old: CodeType, new: CodeType) -> Iterator[tuple[FunctionType, CodeType]]:
        for function in self.functions.get(old, ()):
            if old.co_freevars != new.co_freevars or (old.co_flags ^ new.co_flags) & KIND_FLAGS:
                raise Unswappable
            yield function, new
        if any(part.co_name in self.fixed_names for part in (old, *descendants(old))):
            raise Unswappable
        if any(part in self.functions for part in descendants(old)):
            yield from self.pair_parts(old, new)


@lru_cache(maxsize=512)
def compiled(text: str, path: str, flags: int) -> CodeType:
    """A suspect comes again with each group that it is in."""
    try:
        code: CodeType = quietly_compile(text, path, flags)
    except (SyntaxError, ValueError, RecursionError) as error:
        # Each of several mutants may compile, and not all together.
        raise Unswappable from error
    return code


def is_only_ever_called(code: CodeType) -> bool:
    """Whether its runs leave nothing behind that holds its code: no closure, and no frame."""
    return not code.co_flags & KIND_FLAGS and all(
        part.co_name in COMPREHENSIONS and is_only_ever_called(part) for part in children(code)
    )


def outermost_function(unit: CodeType) -> CodeType:
    """Lambdas in its defaults, and scopes for its types, have names that no `def` can have."""
    for part in descendants(unit):
        is_function = part.co_flags & inspect.CO_OPTIMIZED
        if is_function and part.co_name.isidentifier() and part.co_name != "__annotate__":
            return part
    raise Unswappable


class Swapper:
    """It looks through all objects only when it must, since that takes longer than many tests."""

    def __init__(self) -> None:
        self.live: tuple[dict[str, list[FunctionType]], dict[str, list[CodeType]]] | None = None
        self.modules: dict[str, LoadedModule] = {}
        #: Whether code has run since the last look, and the modules that were loaded by then.
        self.is_stale = False
        self.seen: dict[str, CodeType] = {}
        self.may_look = True

    def expect_changes(self) -> None:
        self.is_stale = True

    def prepare(self, orders: list[Swap]) -> Swaps:
        return [swap for order in orders for swap in self.prepare_one(**order)]

    def prepare_one(self, file: str, text: str | None, first_line: int) -> Swaps:
        """A module that is not loaded yet needs nothing: the mutant is on disk too."""
        code, unit = bytecode.loaded.get(file), None
        if code and text:
            text = "\n" * (first_line - 1) + text
            unit = compiled(text, code.co_filename, code.co_flags & LAZY_ANNOTATIONS)
        may_have_changed = self.is_stale and not (unit and is_only_ever_called(outermost_function(unit)))
        if may_have_changed or self.seen.get(file) is not code:
            self.live, self.modules = None, {}
        if file not in self.modules:
            if not self.live:
                if not self.may_look:
                    raise NeedsALook
                self.live, self.seen, self.is_stale = find_live_code(), dict(bytecode.loaded), False
            functions, suspended = self.live
            if any(it.co_name == "<module>" for it in suspended[file]) or (not code and functions[file]):
                raise Unswappable
            if not code:
                return []
            self.modules[file] = LoadedModule(code, functions[file], suspended[file])
        module = self.modules[file]
        return module.swaps(unit, text) if unit and text else module.swaps_from_disk()

    def apply(self, swaps: Swaps) -> None:
        for function, code in swaps:
            function.__code__ = code
        linecache.clearcache()


def find_live_code() -> tuple[dict[str, list[FunctionType]], dict[str, list[CodeType]]]:
    """By file of the project: its functions, and its code that has a frame already."""
    functions: dict[str, list[FunctionType]] = defaultdict(list)
    suspended: dict[str, list[CodeType]] = defaultdict(list)
    generator, coroutine, asynchronous = SUSPENDED_CODE
    for thing in [
        it
        for it in gc.get_objects()
        if (kind := type(it)) is FunctionType
        or kind is generator
        or kind is coroutine
        or kind is asynchronous
    ]:
        if type(thing) is FunctionType:
            functions[thing.__code__.co_filename].append(thing)
        else:
            code = getattr(thing, SUSPENDED_CODE[type(thing)])
            suspended[code.co_filename].append(code)
    frame: FrameType | None
    for frame in sys._current_frames().values():
        while frame:
            suspended[frame.f_code.co_filename].append(frame.f_code)
            frame = frame.f_back
    return by_project_file(functions), by_project_file(suspended)


def by_project_file(by_path: dict[str, list[Any]]) -> dict[str, list[Any]]:
    by_file: dict[str, list[Any]] = defaultdict(list)
    for path, things in by_path.items():
        if file := project_file(path):
            by_file[file] += things
    return by_file
