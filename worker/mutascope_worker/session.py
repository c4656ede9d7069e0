"""The pytest plugin. pytest runs every test itself; this says when to wait, what failed, and when to stop."""

import mmap
import os
import struct
from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import pytest

from . import bytecode, failures, identity
from .boot import project_file, workspace
from .host import Host
from .messages import Collected, Failure, Point, Run, exit_now, getpid
from .renewal import Renewal
from .suite import portable_id

#: In the progress file, for whatever is not a test of the trace.
NO_TEST = 0xFFFFFFFF
Wrapper = Generator[None, Any, None]


class Session:
    def __init__(self, host: Host) -> None:
        self.host, self.channel = host, host.channel
        self.places: dict[pytest.Item, int | None] = {}
        #: The current test: its place in the trace and in the session, and how many wide fixtures it has set up.
        self.test: int | None = None
        self.position = -1
        self.fixtures = 0
        self.raised: Failure | None = None
        self.failure: Failure | None = None
        self.failure_count = 0
        self.is_repeating = self.is_narrowed = self.is_over = False
        #: The test that pytest has kept fixtures for.
        self.expected: pytest.Item | None = None
        #: In a job that runs only some tests: how often each, and how many are still to come.
        self.only: Counter[int | None] = Counter()
        self.left = 0
        self.started = 0
        with open(workspace["progress"], "r+b") as file:
            self.progress = mmap.mmap(file.fileno(), 0)

    @property
    def job(self) -> Run | None:
        return self.host.order if isinstance(self.host.order, Run) else None

    def announce(self, test: int | None) -> None:
        """The controller reads this when the process hangs or dies."""
        self.started += 1
        struct.pack_into("<II", self.progress, 0, self.started, NO_TEST if test is None else test)

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        """One process, no stop that we did not ask for, and the same order and examples every time."""
        options = vars(config.option)
        options.update(maxfail=0, usepdb=False)
        if self.host.is_tracing:
            options.update(continue_on_collection_errors=True)
        if "numprocesses" in options:
            options.update(numprocesses=0, dist="no", tx=[], looponfail=False)
        for name, unset, seed in (("randomly_seed", "default", 1), ("hypothesis_seed", None, "1")):
            if options.get(name, seed) == unset:
                options[name] = seed

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        self.session = session
        self.host.arrive(Point("configured"))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            failure = Failure(how="import", by_check=False, message=str(report.longrepr)[-2000:])
            self.channel.failed(failure, None, portable_id(report.nodeid or os.curdir))
            if self.job:
                self.end_early(is_whole=False, is_steady=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        self.host.has_collected = True
        self.match(session.items)
        self.reads_reports = failures.has_other_hooks(session.config, "pytest_runtest_makereport")
        if self.reads_reports:
            session.config.option.tbstyle = "native"
        outcome = yield
        self.announce(None)
        if self.host.is_tracing:
            self.host.arrive(Point("finished", test=len(session.items)))
            self.channel.loaded(bytecode.loaded_modules(), sorted(self.host.opened))
        if not self.is_over:
            self.channel.done(is_whole=not outcome.excinfo and self.position + 1 == len(session.items), is_steady=False)

    def match(self, items: list[pytest.Item]) -> None:
        ids, traced = [portable_id(item.nodeid) for item in items], self.host.begun.tests
        self.places = dict(zip(items, range(len(ids)) if traced in (None, ids) else identity.places(ids, traced or []), strict=True))
        if traced is None:
            self.channel.collected([describe(item) for item in items])
        elif not self.job and None not in self.places.values():
            # Cases that come from a set have another order in each process, and the trace knows only its own.
            items.sort(key=lambda item: self.places[item] or 0)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_runtest_protocol")
    def pytest_around_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Wrapper:
        if self.is_repeating:
            yield
            return
        self.test, self.fixtures, self.failure = self.places.get(item), 0, None
        self.position += 1
        self.announce(self.test)
        self.arrive("test")
        renewal = Renewal(item)
        random_state = self.host.is_tracing and self.host.chance.getstate()
        if self.is_wanted() and self.expected not in (None, item):
            with suppress(Exception, pytest.fail.Exception):
                self.session._setupstate.teardown_exact(item)
        outcome = yield
        if random_state and not self.host.chance.is_seeded:
            self.host.segment["draws"] = self.host.chance.getstate() != random_state
        if self.is_wanted() and not outcome.excinfo and getpid() == self.channel.pid:
            self.expected = nextitem
            self.conclude(item, nextitem, renewal)

    def arrive(self, kind: Any) -> None:
        if self.test is not None and not self.job:
            self.host.arrive(Point(kind, test=self.test, fixture=self.fixtures))
            self.announce(self.test)
        if self.job and self.job.only and not self.is_narrowed:
            self.is_narrowed = True
            self.narrow(self.job.only)

    def narrow(self, only: list[int]) -> None:
        """pytest's loop reads its list as it goes, so what comes after the current test can still be changed."""
        items, self.only = self.session.items, Counter(only)
        by_place = {self.places.get(item): item for item in items[self.position :]}
        chosen = [by_place[test] for test in self.only if test in by_place]
        is_current_chosen = bool(chosen) and chosen[0] is items[self.position]
        # The test after the last keeps the wide fixtures from being torn down for nothing.
        following = items[items.index(chosen[-1], self.position) + 1 :][:1] if chosen else []
        items[self.position + 1 :] = chosen[is_current_chosen:] + following
        self.left = len(chosen)

    def is_wanted(self) -> bool:
        return self.test not in self.host.skipped and (not self.is_narrowed or self.test in self.only)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        if self.is_wanted():
            return None
        self.expected = self.expected or item
        if self.is_last():
            self.end_early(is_whole=True, is_steady=False)
        return True

    def is_last(self) -> bool:
        if self.is_narrowed:
            self.left -= self.test in self.only
            return self.left <= 0
        return bool(self.job and self.job.last is not None and self.job.last == self.test)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Wrapper:
        yield
        if fixturedef.scope != "function" and self.test is not None and not self.job:
            self.fixtures += 1
            if self.host.is_tracing:
                self.host.segment["fixture_lasts_to"] = self.last_test_under(request.node)
            self.arrive("fixture")

    def last_test_under(self, node: Any) -> int:
        items, last = self.session.items, self.position
        while node is not self.session and last + 1 < len(items) and node in items[last + 1].listchain():
            last += 1
        return len(items) - 1 if node is self.session else last

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        self.raised = failures.describe(call.excinfo.value, item) if call.excinfo else None
        if call.excinfo and not self.reads_reports:
            failures.render_briefly(item)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.host.is_tracing:
            self.host.segment["has_called"] |= report.when == "call" and (report.passed or hasattr(report, "wasxfail"))
        if report.failed and self.test in self.host.ignored:
            report.outcome, report.longrepr = "passed", None
            self.channel.excused(self.test)
        elif report.failed and self.failure is None:
            self.failure = self.raised or Failure(how="assertion", by_check=True, message=str(report.longrepr)[:300])

    def conclude(self, item: pytest.Item, following: pytest.Item | None, renewal: Renewal) -> None:
        for _ in range(self.only[self.test] - 1):
            if self.failure or self.fails_again(item, following, renewal):
                break
        job, failure = self.job, self.failure
        if failure:
            self.failure_count += 1
            self.channel.failed(failure, self.test, portable_id(item.nodeid))
        if not job:
            return
        is_enough = bool(failure) and (
            failure["by_check"] if failure and job.until_check else self.failure_count >= job.most_failures
        )
        is_last = self.is_last()
        if is_enough or is_last:
            # A control's last test is repeated to see it pass, and a mutant's killer to see it fail.
            repeats = job.repeats if failure or job.only is None else 0
            is_steady = repeats > 0 and all(self.fails_again(item, following, renewal) == bool(failure) for _ in range(repeats))
            self.end_early(is_last, is_steady)

    def fails_again(self, item: pytest.Item, following: pytest.Item | None, renewal: Renewal) -> bool:
        self.is_repeating, self.failure = True, None
        self.announce(self.test)
        renewal.apply()
        counted = self.session.testsfailed
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        self.session.testsfailed = counted
        return self.failure is not None

    def end_early(self, is_whole: bool, is_steady: bool) -> None:
        if self.is_over:
            return
        self.is_over = True
        self.channel.done(is_whole, is_steady)
        has_failed = self.failure_count > 0 or not is_whole
        # The project's own hook may forgive a failure, and only the exit status can tell.
        may_forgive = has_failed and any(map(project_file, failures.files_with_hook(self.session.config, "pytest_sessionfinish")))
        if not (may_forgive or (self.job and self.job.ends_in_order)):
            exit_now(int(has_failed))
        self.session.shouldfail = "mutascope has seen enough"


def describe(item: pytest.Item) -> Collected:
    file = os.path.relpath(item.path, workspace["copy"])
    return Collected(id=portable_id(item.nodeid), file=file, is_function=isinstance(item, pytest.Function))
