"""Tells how a test failed, and whether one of its own checks did."""

import doctest
import os
from collections.abc import Callable
from traceback import format_exception_only

import _pytest
import pytest

from .boot import project_file
from .identity import is_test_code
from .messages import Failure

CHECK_FAILED = (AssertionError, pytest.fail.Exception, doctest.DocTestFailure)


def is_from_a_check(error: BaseException, test_file: str | None) -> bool:
    """An `assert` in the code under test is a crash like any other."""
    if not isinstance(error, AssertionError):
        return isinstance(error, CHECK_FAILED)
    innermost, traceback = None, error.__traceback__
    while traceback:
        innermost = project_file(traceback.tb_frame.f_code.co_filename) or innermost
        traceback = traceback.tb_next
    return innermost is None or innermost == test_file or is_test_code(innermost)


def describe(error: BaseException, item: pytest.Item, with_words: bool = False) -> Failure:
    error = next(iter(getattr(error, "__dict__", {}).get("failures") or ()), error)
    message = "".join(format_exception_only(type(error), error)).strip()[:300] if with_words else ""
    if not isinstance(error, CHECK_FAILED):
        return Failure(
            how="memory" if isinstance(error, MemoryError) else "exception", by_check=False, message=message
        )
    return Failure(
        how="assertion", by_check=is_from_a_check(error, project_file(str(item.path))), message=message
    )


def disclosure(config: pytest.Config) -> Callable[[str], str]:
    """What is shown of a failure's words, which may hold a secret: no more than pytest would print."""
    style = getattr(config.option, "tbstyle", "no")
    if style == "no" or config.option.no_summary or config.pluginmanager.is_blocked("terminalreporter"):
        return lambda _: ""
    return (lambda words: words.partition("\n")[0]) if style == "line" else str


def render_briefly(node: pytest.Item | pytest.Collector) -> None:
    """Rendering one traceback costs more than running fifty tests, and only the terminal would get it."""
    # pytest takes the reason for skipping a whole module from what the second gives.
    for method in (
        ("repr_failure", "_repr_failure_py") if isinstance(node, pytest.Item) else ("repr_failure",)
    ):
        setattr(node, method, lambda *_, **__: "failed")


def files_with_hook(config: pytest.Config, hook: str) -> list[str]:
    functions = (it.function for it in getattr(config.hook, hook).get_hookimpls())
    return [getattr(getattr(it, "__code__", None), "co_filename", "") for it in functions]


def has_other_hooks(config: pytest.Config, hook: str) -> bool:
    """Whether anything but pytest and mutascope implements a hook."""
    ours = os.path.dirname(__file__), os.path.dirname(_pytest.__file__)
    return not all(file.startswith(ours) for file in files_with_hook(config, hook))
