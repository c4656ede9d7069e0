"""Runs a test's set-up, call and teardown through pytest's hooks, and makes no reports."""

import logging
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from _pytest.logging import catching_logs

PHASES = ("pytest_runtest_setup", "pytest_runtest_call", "pytest_runtest_teardown")
#: What these do around each phase, `DirectCalls.surroundings` and `Phases.run` do more cheaply.
WRAPPING_PLUGINS = ("capturemanager", "logging-plugin", "unraisableexception", "threadexception")
#: They take effect through a report, or around all three phases.
REPORTED_MARKS = ("xfail", "filterwarnings")
#: pytest's other fixtures, such as `caplog` and `tmp_path`, need its reports or one of the wrapping plugins.
SELF_CONTAINED_FIXTURES = (
    "doctest_namespace",
    "get_direct_param_fixture_func",
    "monkeypatch",
    "pytestconfig",
    "recwarn",
    "tmp_path_factory",
    "xunit_setup",
)


def needs_reports(item: Any) -> bool:
    if type(item) is not pytest.Function or any(mark.name in REPORTED_MARKS for mark in item.iter_markers()):
        return True
    functions = (it.func for overrides in item._fixtureinfo.name2fixturedefs.values() for it in overrides)
    return any(
        str(getattr(it, "__module__", "")).startswith("_pytest.")
        and not it.__name__.startswith(SELF_CONTAINED_FIXTURES)
        for it in functions
    )


class Formatting(logging.Handler):
    """Like pytest's own handler, it fails a test whose message can't be formatted."""

    def emit(self, record: logging.LogRecord) -> None:
        record.getMessage()


class Phases:
    """The hooks of each file's tests."""

    def __init__(self, config: pytest.Config) -> None:
        self.manager = config.pluginmanager
        self.hooks: dict[Path, list[Callable[..., object]]] = {}
        logs = self.manager.getplugin("logging-plugin")
        # pytest's other levels are set once, around the whole loop.
        self.logs: Any = catching_logs(Formatting(), logs.log_level) if logs else nullcontext()

    def run(self, phase: Callable[..., object], *arguments: object, **named: object) -> object:
        with self.logs:
            return phase(*arguments, **named)

    def of(self, item: pytest.Item) -> list[Callable[..., object]]:
        if item.path not in self.hooks:
            other_conftests = getattr(item.ihook, "remove_mods", ())
            left_out = [*filter(None, map(self.manager.getplugin, WRAPPING_PLUGINS)), *other_conftests]
            self.hooks[item.path] = [
                partial(self.run, self.manager.subset_hook_caller(name, left_out)) for name in PHASES
            ]
        return self.hooks[item.path]


class UnreportedTest:
    def __init__(self, item: Any, phases: Phases) -> None:
        self.item = item
        self.set_up, self.call, self.tear_down = phases.of(item)

    def __call__(self, following: pytest.Item | None) -> None:
        item = self.item
        if not item._request:
            item._initrequest()
        try:
            try:
                self.set_up(item=item)
                self.call(item=item)
            except BaseException:
                with suppress(BaseException):
                    self.tear_down(item=item, nextitem=following)
                raise
            self.tear_down(item=item, nextitem=following)
        finally:
            item._request, item.funcargs = False, None
            # A test can be given the mark while it runs.
            if item.get_closest_marker("xfail"):
                pytest.xfail()
