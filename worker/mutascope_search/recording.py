"""A pytest plugin that writes down, as cases, the calls that the suite makes into the project."""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from types import BuiltinFunctionType, CodeType, FrameType
from typing import Any

import pytest
from mutascope_worker.identity import portable_id

from .api import Api, Entry
from .names import Names, is_public, is_source
from .set_up import in_one_process
from .spelling import Speller
from .syntax import SUBJECT

#: For each function, how many calls are kept of those that tests make, and of those that the project makes.
MOST_FROM_TESTS, MOST_FROM_INSIDE = 300, 30
MOST_THROUGH_WRAPPERS = 2
MOST_STEPS = 4
GENERATES = 0x20 | 0x80 | 0x200


class Recorder:
    def __init__(self) -> None:
        self.names = Names()
        self.speller = Speller(self.names, lambda thing: self.histories.get(id(thing), (None, [None]))[1][0])
        self.entries: dict[CodeType, list[Entry]] = {}
        self.cases: dict[str, None] = {}
        self.counts: dict[object, int] = {}
        #: By address: an object, the call that made it, and the calls that tests then made on it.
        self.histories: dict[int, tuple[object, list[Any]]] = {}
        self.pending: dict[FrameType, str] = {}
        self.started: set[FrameType] = set()

    def survey(self) -> None:
        if self.names.module_count != len(sys.modules):
            self.entries.clear()
            for entry, function in Api(self.names).entries():
                if code := getattr(function, "__code__", None):
                    self.entries.setdefault(code, []).append(entry)

    def profile(self, frame: FrameType, event: str, returned: Any) -> None:
        if event == "call" and frame.f_code in self.entries and frame not in self.started:
            if frame.f_code.co_flags & GENERATES:
                self.started.add(frame)
            with suppress(Exception):
                self.note_call(frame)
        elif event == "return" and frame in self.pending:
            call = self.pending.pop(frame)
            kind = type(returned)
            needs_its_call = self.names.is_own(kind) or (
                kind.__module__ != "builtins" and not self.speller.spell(returned)
            )
            if needs_its_call and not callable(vars(kind).get("__next__")):
                self.histories.setdefault(id(returned), (returned, [call]))

    def note_call(self, frame: FrameType) -> None:
        code, values = frame.f_code, frame.f_locals
        is_from_a_test = not (frame.f_back and is_source(frame.f_back.f_code.co_filename))
        count = self.counts[code, is_from_a_test] = self.counts.get((code, is_from_a_test), 0) + 1
        receiver = values.get(code.co_varnames[0]) if code.co_argcount else None
        own_class = self.names.path_of(type(receiver))
        entry = max(
            self.entries[code], key=lambda it: (own_class in (it.owner or "", it.callee), not it.is_wrapper)
        )
        is_maker = code.co_name == "__init__"
        if count > (MOST_FROM_TESTS if is_from_a_test else MOST_FROM_INSIDE) * (10 if is_maker else 1):
            return
        arguments = self.arguments(entry, values)
        call = entry.call(arguments)
        steps = [call]
        if is_maker:
            self.histories.setdefault(id(receiver), (receiver, [call]))
        elif entry.owner:
            maker, *earlier = (
                self.histories[id(receiver)][1]
                if id(receiver) in self.histories
                else [self.speller.of(receiver)]
            )
            steps = [f"{SUBJECT} = {maker}", *earlier[-MOST_STEPS:], call]
            if is_from_a_test and id(receiver) in self.histories and not entry.is_property:
                self.histories[id(receiver)][1].append(call)
        elif not code.co_flags & GENERATES:
            self.pending[frame] = call
        if is_from_a_test or (is_public(entry.name) and "._" not in (entry.owner or entry.callee)):
            self.cases["\n".join(steps)] = None
        if count <= MOST_THROUGH_WRAPPERS and not entry.owner and not is_maker:
            # The frame does not tell which of a function's wrappers was called.
            self.cases |= {
                it.call(arguments): None for it in self.entries[code] if it.is_wrapper and is_public(it.name)
            }

    def arguments(self, entry: Entry, values: Any) -> list[str]:
        written: list[str] = []
        is_positional = True
        for it in entry.parameters:
            value = values[it.name]
            if it.kind == "rest":
                written += map(self.speller.of, value)
            elif it.kind == "options":
                written += [
                    f"{name}={self.speller.of(each)}" for name, each in value.items() if name.isidentifier()
                ]
            else:
                text = self.speller.of(value) if it.is_required else self.speller.spell(value)
                has_rest = any(other.kind == "rest" and values[other.name] for other in entry.parameters)
                is_positional &= it.kind != "keyword" and (
                    it.is_required or has_rest or it.kind == "positional"
                )
                if text and (is_positional or it.is_required or [text] != it.samples[-1:]):
                    written.append(text if is_positional else f"{it.name}={text}")
        return written

    def watch_native(self, function: Callable[..., Any], path: str) -> Callable[..., Any]:
        """A profiler is not told the arguments of a function that is written in C."""

        def watched(*arguments: Any, **named: Any) -> Any:
            self.counts[path] = self.counts.get(path, 0) + 1
            with suppress(Exception):
                if self.counts[path] <= 4 * MOST_FROM_TESTS:
                    written = [
                        *map(self.speller.of, arguments),
                        *(f"{key}={self.speller.of(it)}" for key, it in named.items()),
                    ]
                    self.cases[f"{path}({', '.join(written)})"] = None
            return function(*arguments, **named)

        return watched

    @contextmanager
    def listening(self) -> Iterator[None]:
        self.survey()
        sys.setprofile(self.profile)
        try:
            yield
        finally:
            sys.setprofile(None)
            self.pending.clear()
            self.started.clear()


class Plugin:
    def __init__(self, order: dict[str, Any]) -> None:
        self.order, self.recorder = order, Recorder()
        self.tests, self.began, self.is_whole = 0, 0.0, True
        # A test may freeze the clock under its usual name.
        self.clock = time.monotonic

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self) -> Generator[None, Any, None]:
        for name in self.order["modules"]:
            with suppress(Exception, SystemExit):
                importlib.import_module(name)
        names = self.recorder.names
        names.refresh()
        for module in names.modules.values():
            for key, it in list(vars(module).items()):
                is_native = type(it) is BuiltinFunctionType or type(it).__name__.startswith(
                    ("cython_function", "nb_func")
                )
                if is_native and names.is_own(it) and id(it) in names.paths:
                    setattr(module, key, self.recorder.watch_native(it, names.paths[id(it)]))
        with self.recorder.listening():
            yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """There may not be time for all."""
        first, files = set(self.order["first_tests"]), set(self.order["nearest"])

        def distance(item: pytest.Item) -> tuple[bool, bool]:
            name = portable_id(item.nodeid)
            return name.partition("[")[0] not in first, name.partition("::")[0] not in files

        items.sort(key=distance)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: object) -> Generator[None, Any, None]:
        with self.recorder.listening():
            yield
        self.tests, self.began = self.tests + 1, self.began or self.clock()
        is_late = self.clock() > self.began + self.order["seconds_for_seeds"]
        if nextitem and (is_late or self.tests == self.order.get("most_tests")):
            item.session.shouldstop, self.is_whole = "enough calls are recorded", False

    def pytest_unconfigure(self) -> None:
        calls = [case for case in self.recorder.cases if len(case) < 600]
        with open(self.order["recorded"], "w") as file:
            json.dump({"calls": calls, "tests": self.tests, "is_whole": self.is_whole}, file)


def pytest_configure(config: pytest.Config) -> None:
    in_one_process(config)
    with open(os.environ["MUTASCOPE_ORDER"], "rb") as file:
        config.pluginmanager.register(Plugin(json.load(file)))
