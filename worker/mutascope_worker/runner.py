"""Runs collected tests, any number of times, and says how the first one failed."""

import mmap
import struct
from collections.abc import Callable, Generator, Sequence
from itertools import groupby, pairwise
from typing import Any

import pytest

from .boot import lane
from .direct import DirectCalls, NeedsPytest
from .failures import describe
from .renewal import renewed
from .suite import portable_id

#: With its place in the trace, if it has one.
Test = tuple[int | None, pytest.Item]

#: In the progress file, for a test that the trace did not have.
UNKNOWN_TEST = 0xFFFFFFFF


class Runner:
    def __init__(self, explains: bool) -> None:
        self.explains = explains
        self.raised: dict[str, Any] | None = None
        self.failure: dict[str, Any] | None = None
        self.ran_to_the_end = False
        self.needs_pytest = False
        self.following: dict[pytest.Item, pytest.Item] = {}
        self.started = 0
        with open(lane["progress"], "r+b") as file:
            self.progress = mmap.mmap(file.fileno(), 0)

    def never_render_failures(self) -> None:
        """Rendering one traceback costs more than running fifty tests."""

        def one_line(_node: object, caught: Any, *_more: object, **_options: object) -> str:
            return str(caught.exconly())[:300] if self.explains else "failed"

        from _pytest.doctest import DoctestItem

        for kind in (pytest.Function, DoctestItem, pytest.Collector):
            kind.repr_failure = one_line  # type: ignore[method-assign, assignment]
        # A collector keeps its own, with which pytest finds the place of a module's skip.
        pytest.Item._repr_failure_py = one_line  # type: ignore[method-assign, assignment]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        self.raised = describe(call.excinfo.value, item) if call.excinfo else None
        yield

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.ran_to_the_end |= report.when == "call" and (report.passed or hasattr(report, "wasxfail"))
        if report.failed and self.failure is None:
            how = self.raised or {"how": "assertion", "by_check": True}
            self.failure = {**how, "message": str(report.longrepr)[:300]}

    def announce(self, index: int | None) -> None:
        """The controller reads this when the process hangs or dies."""
        self.started += 1
        struct.pack_into("<II", self.progress, 0, self.started, UNKNOWN_TEST if index is None else index)

    def run_one(self, item: Any, following: pytest.Item | None) -> None:
        self.failure, self.ran_to_the_end = None, False
        with renewed(item):
            try:
                item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            except BaseException as error:
                self.failure = {**describe(error, item), "message": type(error).__name__}
        item._report_sections.clear()
        item.session.shouldfail = item.session.shouldstop = False

    def run(
        self, tests: Sequence[Test], direct: DirectCalls | None, before_each: Callable[[int | None], None]
    ) -> dict[str, Any] | None:
        self.failure, self.needs_pytest = None, False
        # Fixtures live on through the tests that are called bare.
        others = [item for _, item in tests if not (direct and direct.is_bare(item))]
        self.following = dict(pairwise(others))
        for is_direct, group in groupby(tests, lambda test: bool(direct and direct.of(test[1]))):
            row = list(group)
            if direct and is_direct:
                failed = self.call_row(row, direct, before_each)
            else:
                failed = self.run_row(row, before_each)
            if failed and self.failure:
                tear_down(failed[1].session)
                return {**self.failure, "test": failed[0], "id": portable_id(failed[1].nodeid)}
        return None

    def run_row(self, row: list[Test], before_each: Callable[[int | None], None]) -> Test | None:
        for test in row:
            before_each(test[0])
            self.announce(test[0])
            self.run_one(test[1], self.following.get(test[1]))
            if self.failure:
                return test
        return None

    def call_row(
        self, row: list[Test], direct: DirectCalls, before_each: Callable[[int | None], None]
    ) -> Test | None:
        with direct.surroundings():
            for test in row:
                before_each(test[0])
                self.announce(test[0])
                if error := direct.call(test[1], self.following.get(test[1])):
                    self.failure = describe(error, test[1])
                    self.needs_pytest = isinstance(error, NeedsPytest)
                # A fixture for subtests reports their failures itself, and raises nothing.
                if self.failure:
                    return test
        return None


def tear_down(session: pytest.Session) -> None:
    """Ends the fixtures that were kept for the next test. The verdict is in already, whatever they raise."""
    while session._setupstate.stack:
        try:
            session._setupstate.teardown_exact(None)
        except BaseException:
            continue
