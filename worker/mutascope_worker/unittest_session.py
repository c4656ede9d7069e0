"""Paces the suite that a script gives to unittest's runner or to Django's. The runner runs each test."""

import sys
import unittest
from collections.abc import Iterator
from copy import copy
from typing import Any, Literal

from . import script
from .course import Course
from .host import Host
from .identity import portable_test_name
from .messages import Collected, Failure, exit_now, getpid

#: The lists of a result that make the run fail.
VERDICTS = ("failures", "errors", "unexpectedSuccesses")


def is_a_failed_import(test: unittest.TestCase) -> bool:
    return type(test).__name__ == "_FailedTest"


class Session(Course[unittest.TestCase]):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.result: Any = None
        self.is_running = False
        self.suite = PacedSuite(self)
        #: How the set-up of the current class or module failed, which keeps all of its tests from running.
        self.broken: Failure | None = None

    def name(self, item: unittest.TestCase) -> str:
        return portable_test_name(item.id())

    def describe(self, item: unittest.TestCase) -> Collected:
        file = script.file_of(item)
        return Collected(id=self.name(item), file=file or "", is_function=bool(file))

    def may_forgive(self) -> bool:
        return True

    def function_of(self, item: unittest.TestCase) -> object:
        return getattr(type(item), getattr(item, "_testMethodName", ""), None)

    def run_out_of_turn(self, item: unittest.TestCase, may_call: bool) -> None:
        """The steps are those of unittest's loop."""
        result, counts = self.result, self.counts()
        self.suite._tearDownPreviousClass(item, result)
        self.suite._handleModuleFixture(item, result)
        self.suite._handleClassSetUp(item, result)
        if self.is_kept_from_running(item):
            self.failure = Failure(how="exception", by_check=False, message="its set-up failed")
        else:
            copy(item)(result)
        self.read_result(item, counts)
        self.forget_since(counts)

    def is_kept_from_running(self, test: unittest.TestCase) -> bool:
        return bool(getattr(type(test), "_classSetupFailed", False) or self.result._moduleSetUpFailed)

    def run(self, suite: unittest.TestSuite, result: Any, debug: bool) -> unittest.TestResult:
        if self.is_running or getpid() != self.channel.pid:
            return script.run_suite(suite, result, debug)
        tests = list(script.leaves(suite))
        if self.result is not None or not all(isinstance(test, unittest.TestCase) for test in tests):
            # Only the exit status can speak for several runs, or for a suite with its own way to run.
            self.channel.unavailable()
            sys.exit(1)
        self.result, self.is_running, result.failfast = result, True, False
        if self.job:
            # A module that no longer imports fails the suite, whichever tests were asked for.
            tests.sort(key=lambda it: not is_a_failed_import(it))
        self.open(tests)
        try:
            script.run_suite(self.suite, result, debug)
        finally:
            self.is_running = False
            self.close(has_raised=sys.exc_info()[0] is not None)
        return self.result  # type: ignore[no-any-return]

    def steps(self) -> Iterator[unittest.TestCase]:
        """unittest's loop runs each test, and the fixtures around it, before it asks for the next."""
        result = self.result
        for test in self.items:
            counts = self.counts()
            # The loop would do this later, and then a fork from the next point would do it again.
            self.suite._tearDownPreviousClass(test, result)
            self.begin(test)
            if self.is_wanted() or (self.test is None and is_a_failed_import(test)):
                unused, calls = copy(test), result.testsRun - len(result.skipped)
                yield test
                if getpid() != self.channel.pid:
                    exit_now(0)
                self.after_body()
                self.read_result(test, counts)
                self.host.segment["has_called"] |= result.testsRun - len(result.skipped) > calls
                is_kept_from_running = self.is_kept_from_running(test)
                self.broken = self.failure = self.failure or (self.broken if is_kept_from_running else None)
                self.conclude(test, (lambda: None) if is_kept_from_running else self.repeater(unused))
            else:
                self.pass_over()
            if self.is_over:
                return

    def repeater(self, unused: unittest.TestCase) -> Any:
        def run_again() -> None:
            counts = self.counts()
            copy(unused)(self.result)
            self.read_result(unused, counts)
            self.forget_since(counts)

        return run_again

    def counts(self) -> list[int]:
        return [len(getattr(self.result, kind)) for kind in VERDICTS]

    def forget_since(self, counts: list[int]) -> None:
        for kind, count in zip(VERDICTS, counts, strict=True):
            del getattr(self.result, kind)[count:]

    def read_result(self, test: unittest.TestCase, counts: list[int]) -> None:
        failures, errors, lucky = (
            getattr(self.result, it)[n:] for it, n in zip(VERDICTS, counts, strict=True)
        )
        if (failures or errors or lucky) and self.test in self.host.ignored:
            self.forget_since(counts)
            self.channel.excused(self.test)
        elif failures or lucky:
            message = str(failures[0][1]) if failures else "unexpected success"
            self.failure = Failure(how="assertion", by_check=True, message=message[-2000:])
        elif errors:
            how: Literal["import", "exception"] = "import" if is_a_failed_import(test) else "exception"
            self.failure = Failure(how=how, by_check=False, message=str(errors[0][1])[-2000:])


class PacedSuite(unittest.TestSuite):
    _cleanup = False

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.has_a_class = False

    def __iter__(self) -> Iterator[unittest.TestCase]:
        return self.session.steps()

    def _tearDownPreviousClass(self, test: unittest.TestCase | None, result: Any) -> None:
        if self.has_a_class and type(test) is not result._previousTestClass:
            self.has_a_class = False
            super()._tearDownPreviousClass(test, result)  # type: ignore[misc]

    def _handleModuleFixture(self, test: unittest.TestCase, result: Any) -> None:
        module, previous = type(test).__module__, getattr(result._previousTestClass, "__module__", None)
        super()._handleModuleFixture(test, result)  # type: ignore[misc]
        if module != previous and hasattr(sys.modules.get(module), "setUpModule"):
            self.session.after_wide_fixture(lambda other: type(other).__module__ == module)

    def _handleClassSetUp(self, test: unittest.TestCase, result: Any) -> None:
        if not self.has_a_class:
            # A class may come again after tests that were passed over.
            result._previousTestClass, self.has_a_class = None, True
            super()._handleClassSetUp(test, result)  # type: ignore[misc]
            result._previousTestClass = type(test)
            self.session.after_wide_fixture(lambda other: type(other) is type(test))


def main(host: Host) -> None:
    session = Session(host)

    def run(self: unittest.TestSuite, result: Any, debug: bool = False) -> unittest.TestResult:
        return session.run(self, result, debug)

    unittest.TestSuite.run = run  # type: ignore[method-assign]
    host.freeze_what_is_loaded()
    try:
        script.run(host.begun.arguments)
    except SystemExit as ending:
        host.footprint.end()
        session.leave(ending.code)
        raise
