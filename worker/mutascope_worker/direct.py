"""Runs tests without pytest's protocol. One that needs nothing of pytest is called bare."""

import inspect
import sys
import threading
import unittest
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import pytest
from _pytest.unittest import TestCaseFunction
from _pytest.warnings import catch_warnings_for_item

from .plugins import Plugins
from .renewal import renewed
from .unreported import Phases, UnreportedTest, needs_reports

#: It is given the next test that pytest will set up, for which fixtures may be kept.
Call = Callable[[pytest.Item | None], object]


class NeedsPytest(BaseException):
    """The test did something that only pytest can tell the outcome of."""


class Result(unittest.TestResult):
    """Keeps the first error, and formats no traceback."""

    error: BaseException | None = None

    def addError(self, test: Any, err: Any) -> None:
        self.error = self.error or err[1]

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        self.error = self.error or (err and err[1])

    def needs_pytest(self, *_details: Any, **_named: Any) -> None:
        self.error = NeedsPytest()

    addSkip = addExpectedFailure = addUnexpectedSuccess = needs_pytest


def has_class_set_up(kind: type) -> bool:
    return any(
        name in vars(base)
        for base in kind.__mro__
        if base is not unittest.TestCase
        for name in ("setUpClass", "tearDownClass")
    )


def bare_call(item: Any) -> Call | None:
    if any(mark.name != "parametrize" for mark in item.iter_markers()):
        return None
    is_unittest = type(item) is TestCaseFunction
    if not (is_unittest or type(item) is pytest.Function) or inspect.iscoroutinefunction(item.obj):
        return None
    definitions = item._fixtureinfo.name2fixturedefs
    if is_unittest:
        others = [
            name for name in item.fixturenames if name != "request" and "setUpClass_fixture" not in name
        ]
        kind, name = item.cls, item.name
        if others or has_class_set_up(kind) or vars(kind).get("__unittest_skip__"):
            return None

        def run_case(_following: object) -> None:
            result = Result()
            kind(name)(result=result)
            if result.error:
                raise result.error

        return run_case
    for name in item.fixturenames:
        if name not in definitions or definitions[name][-1].func.__name__ != "get_direct_param_fixture_func":
            return None
    arguments = {name: item.callspec.params[name] for name in item._fixtureinfo.argnames}
    function = item.obj
    return lambda _following: function(**arguments)


class DirectCalls:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.calls: dict[pytest.Item, Call | None] = {}
        self.is_allowed = True
        self.plugins = Plugins(config)
        self.phases = Phases(config)
        self.was_disturbed = False
        self.filters: list[Any] | None = None

    def of(self, item: pytest.Item) -> Call | None:
        if item not in self.calls:
            is_possible = self.is_allowed and not self.plugins.need_protocol(item)
            self.calls[item] = self.cheapest_call(item) if is_possible else None
        return self.calls[item]

    def cheapest_call(self, item: pytest.Item) -> Call | None:
        packages = (vars(sys.modules.get(name, sys)) for name in packages_of(item))
        sets_up = any(name in names for names in packages for name in ("setup_module", "setUpModule"))
        if not (self.plugins.need_phases or sets_up) and (call := bare_call(item)):
            return partial(self.phases.run, call)
        return None if needs_reports(item) else UnreportedTest(item, self.phases)

    def is_bare(self, item: pytest.Item) -> bool:
        return not isinstance(self.of(item), UnreportedTest | None)

    @contextmanager
    def surroundings(self) -> Iterator[None]:
        """What pytest sets up around each test, once for a row of them."""
        if self.filters is None:
            with catch_warnings_for_item(
                config=self.config, ihook=self.config.hook, when="runtest", item=None
            ):
                self.filters = list(warnings.filters)
        with ExitStack() as undo:
            if capture := self.config.pluginmanager.getplugin("capturemanager"):
                capture.resume_global_capture()
                undo.callback(capture.suspend_global_capture)
            for owner, hook in ((sys, "unraisablehook"), (threading, "excepthook")):
                undo.callback(setattr, owner, hook, getattr(owner, hook))
                setattr(owner, hook, self.note_disturbance)
            yield

    def note_disturbance(self, _details: object) -> None:
        self.was_disturbed = True

    def call(self, item: pytest.Item, following: pytest.Item | None) -> BaseException | None:
        """What the test raised."""
        test = self.calls[item]
        assert test
        self.was_disturbed = False
        with warnings.catch_warnings(record=True), renewed(item):
            warnings.filters[:] = self.filters or ()  # type: ignore[index]
            try:
                returned = test(following)
            except (unittest.SkipTest, pytest.skip.Exception, pytest.xfail.Exception):
                return NeedsPytest()
            except BaseException as error:
                return error
        return NeedsPytest() if self.was_disturbed or returned is not None else None


def packages_of(item: Any) -> Iterator[str]:
    name = getattr(getattr(item, "module", None), "__name__", "")
    while name := name.rpartition(".")[0]:
        yield name
