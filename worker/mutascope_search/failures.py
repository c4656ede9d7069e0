"""Tells the controller which tests fail: a line of JSON for each, with its file, its class and its name.

It is a plugin for pytest. For any other command, each interpreter calls `start` as it starts.
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

from mutascope_worker.boot import project_file
from mutascope_worker.identity import portable_id

VARIABLE = "MUTASCOPE_FAILURES"
#: A test may clear the environment.
FILE = os.environ.get(VARIABLE, os.devnull)


def note(file: str, owner: str, name: str) -> None:
    with open(FILE, "a", encoding="utf-8") as failures:
        failures.write(f"{json.dumps([file, owner, name])}\n")


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed:
        file, _, test = portable_id(report.nodeid).partition("::")
        owner, _, name = test.partition("[")[0].rpartition("::")
        note(file, owner, name)


pytest_collectreport = pytest_runtest_logreport


def noting(add: Callable[..., None]) -> Callable[..., None]:
    def add_and_note(result: Any, test: Any, *details: Any) -> None:
        # A subtest that passes has no error.
        if details[-1] is not None:
            file = project_file(getattr(sys.modules.get(type(test).__module__), "__file__", None))
            note(file or "", type(test).__name__, getattr(test, "_testMethodName", ""))
        add(result, test, *details)

    return add_and_note


def start() -> None:
    if VARIABLE in os.environ:
        from unittest import TestResult

        for name in ("addError", "addFailure", "addSubTest"):
            setattr(TestResult, name, noting(getattr(TestResult, name)))
