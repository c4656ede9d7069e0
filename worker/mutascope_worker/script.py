"""Runs a script that starts unittest's runner. As a program, for `audit`, it leaves out failing tests."""

import json
import os
import runpy
import sys
import unittest
from collections.abc import Iterator
from typing import Any

from . import one_process
from .boot import project_file
from .identity import is_chosen, left_out, portable_test_name

#: `generate` names the tests that it wants by the ends of their ids.
ONLY = tuple(json.loads(os.environ.get("MUTASCOPE_ONLY", '[""]')))
run_suite = unittest.TestSuite.run


def run(arguments: list[str]) -> None:
    """As `python` with these arguments would."""
    one_process.install()
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = list(arguments)
        sys.path[0] = os.path.dirname(os.path.realpath(arguments[0]))
        runpy.run_path(os.path.abspath(arguments[0]), run_name="__main__")


def is_wanted(test: unittest.TestCase) -> bool:
    name = portable_test_name(test.id())
    return name not in left_out() and f".{test.id()}".endswith(ONLY) and is_chosen(name, file_of(test))


def file_of(test: unittest.TestCase) -> str | None:
    return project_file(getattr(sys.modules.get(type(test).__module__), "__file__", None))


def leaves(suite: unittest.TestSuite) -> Iterator[Any]:
    """Its tests, and the suites in it that have their own way to run."""
    for test in suite:
        if isinstance(test, unittest.TestSuite) and type(test).run is unittest.TestSuite.run:
            yield from leaves(test)
        elif not isinstance(test, unittest.TestCase) or is_wanted(test):
            yield test


if __name__ == "__main__":

    def run_the_rest(self: unittest.TestSuite, result: Any, debug: bool = False) -> unittest.TestResult:
        return run_suite(unittest.TestSuite(leaves(self)), result, debug)

    unittest.TestSuite.run = run_the_rest  # type: ignore[method-assign]
    run(sys.argv[1:])
