"""Calls a test with nothing of pytest around it. That is many times quicker, and good enough for a guess."""

import inspect
import unittest
from collections.abc import Callable
from functools import partial
from typing import Any

import pytest
from _pytest.unittest import TestCaseFunction


class Raising(unittest.TestResult):
    """It keeps the first error, and spends no time on its traceback."""

    error: BaseException | None = None

    def addError(self, test: Any, err: Any) -> None:
        self.error = self.error or err[1]

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.error = AssertionError()


def run_case(kind: type[unittest.TestCase], name: str) -> None:
    kind(name).run(result := Raising())
    if result.error:
        raise result.error


def has_only_parameters(item: pytest.Function) -> bool:
    definitions = item._fixtureinfo.name2fixturedefs
    return all(
        name in definitions and definitions[name][-1].func.__name__ == "get_direct_param_fixture_func"
        for name in item.fixturenames
    )


def call_of(item: pytest.Item) -> Callable[[], object] | None:
    """None if the test needs a fixture, a mark or a plugin."""
    if any(mark.name != "parametrize" for mark in item.iter_markers()):
        return None
    if type(item) is TestCaseFunction:
        is_plain = all(name.startswith("_unittest_") for name in item.fixturenames) and all(
            getattr(item.cls, name).__func__ is getattr(unittest.TestCase, name).__func__
            for name in ("setUpClass", "tearDownClass")
        )
        return partial(run_case, item.cls, item.name) if is_plain else None
    if type(item) is not pytest.Function or not has_only_parameters(item):
        return None
    if inspect.iscoroutinefunction(item.obj):
        return None
    given = item.callspec.params if hasattr(item, "callspec") else {}
    return partial(item.obj, **{name: given[name] for name in item._fixtureinfo.argnames})


def apply_warning_filters(config: pytest.Config) -> None:
    """Those that pytest sets around each test."""
    from _pytest.config import apply_warning_filters

    apply_warning_filters(config.getini("filterwarnings"), config.known_args_namespace.pythonwarnings or [])
