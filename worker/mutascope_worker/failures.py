"""Tells how a test failed, and whether one of its own checks did."""

import doctest
import os
from typing import Any

import pytest

from .boot import project_file

CHECK_FAILED = (AssertionError, pytest.fail.Exception, doctest.DocTestFailure)
TEST_FOLDERS = {"test", "tests", "testing", "Tests"}


def is_test_code(file: str) -> bool:
    *folders, name = file.split(os.sep)
    is_named_so = name.startswith("test") or name.endswith("_test.py") or name == "conftest.py"
    return is_named_so or not TEST_FOLDERS.isdisjoint(folders)


def is_from_a_check(error: BaseException, test_file: str | None) -> bool:
    """An `assert` in the code under test is a crash like any other."""
    if not isinstance(error, AssertionError):
        return isinstance(error, CHECK_FAILED)
    innermost, traceback = None, error.__traceback__
    while traceback:
        innermost = project_file(traceback.tb_frame.f_code.co_filename) or innermost
        traceback = traceback.tb_next
    return innermost is None or innermost == test_file or is_test_code(innermost)


def describe(error: BaseException, item: pytest.Item) -> dict[str, Any]:
    error = next(iter(getattr(error, "__dict__", {}).get("failures") or ()), error)
    if isinstance(error, MemoryError):
        return {"how": "memory"}
    if not isinstance(error, CHECK_FAILED):
        return {"how": "exception"}
    return {"how": "assertion", "by_check": is_from_a_check(error, project_file(str(item.path)))}
