"""The pytest plugin. pytest runs every test itself."""

import os
import sys
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import pytest

from . import bytecode, failures, suite
from .boot import project_file, slashed, workspace
from .course import Course
from .host import Host
from .identity import portable_id
from .messages import Collected, Failure, Point, getpid
from .renewal import Renewal
from .xdist_worker import XdistWorker

Wrapper = Generator[None, Any, None]


class Session(Course[pytest.Item]):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.raised: Failure | None = None
        #: The test that pytest has kept fixtures for.
        self.expected: object = None

    def name(self, item: pytest.Item) -> str:
        return portable_id(item.nodeid)

    def describe(self, item: pytest.Item) -> Collected:
        file = slashed(os.path.relpath(item.path, workspace["copy"]))
        return Collected(id=self.name(item), file=file, is_function=isinstance(item, pytest.Function))

    def may_forgive(self) -> bool:
        return any(map(project_file, failures.files_with_hook(self.session.config, "pytest_sessionfinish")))

    def run_out_of_turn(self, item: pytest.Item) -> None:
        counted = self.session.testsfailed
        renewal = Renewal(item)
        self.make_way_for(item)
        # pytest keeps the fixtures of whatever the next one lies in.
        self.expected = item.parent
        item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        self.session.testsfailed = counted
        renewal.apply()

    def make_way_for(self, item: pytest.Item) -> None:
        if self.expected not in (None, item):
            with suppress(Exception, pytest.fail.Exception):
                self.session._setupstate.teardown_exact(item)

    def end_early(self, is_whole: bool, is_steady: bool) -> None:
        super().end_early(is_whole, is_steady)
        self.session.shouldfail = "mutascope has seen enough"

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        """One process, no stop that we did not ask for, and the same order and examples every time."""
        options = vars(config.option)
        options.update(maxfail=0, usepdb=False)
        self.disclose = failures.disclosure(config)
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

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if self.job and not failures.has_other_hooks(collector.config, "pytest_collectreport"):
            failures.render_briefly(collector)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            failure = Failure(how="import", by_check=False, message=self.disclose(str(report.longrepr)[-2000:]))
            self.channel.failed(failure, None, portable_id(report.nodeid or os.curdir))
            if self.job:
                self.end_early(is_whole=False, is_steady=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        self.open(session.items)
        self.reads_reports = failures.has_other_hooks(session.config, "pytest_runtest_makereport")
        if self.reads_reports and not self.host.is_tracing:
            session.config.option.tbstyle = "native"
        outcome = yield
        self.close(has_raised=bool(outcome.excinfo))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_runtest_protocol")
    def pytest_around_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Wrapper:
        def run_again() -> None:
            renewal.apply()
            counted = self.session.testsfailed
            item.ihook.pytest_runtest_protocol(item=item, nextitem=nextitem)
            self.session.testsfailed = counted

        if self.is_repeating:
            yield
            return
        self.begin(item)
        renewal = Renewal(item)
        if self.is_wanted():
            self.make_way_for(item)
        outcome = yield
        if self.is_wanted() and not outcome.excinfo and getpid() == self.channel.pid:
            self.expected = nextitem
            self.conclude(item, run_again)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        if self.is_wanted():
            return None
        self.expected = self.expected or item
        self.pass_over()
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Wrapper:
        yield
        if fixturedef.scope != "function":
            node = request.node
            self.after_wide_fixture(lambda item: node is self.session or node in item.listchain())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        if not self.reads_reports:
            failures.render_briefly(item)
        yield
        # Only by now has a unittest case's error been put in the call.
        self.raised = failures.describe(call.excinfo.value, item) if call.excinfo else None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Wrapper:
        """A wrapper comes before pytest's own count of failures, which gives the exit status."""
        if self.host.is_tracing:
            self.host.segment["has_called"] |= report.when == "call" and (
                report.passed or hasattr(report, "wasxfail")
            )
        if report.failed and self.test in self.host.ignored:
            report.outcome, report.longrepr = "passed", None
            self.channel.excused(self.test)
        elif report.failed and self.failure is None:
            self.failure = self.raised or Failure(
                how="assertion", by_check=True, message=str(report.longrepr)[:300]
            )
            self.failure["message"] = self.disclose(self.failure["message"])
        yield


def main(host: Host) -> None:
    bytecode.cache_rewritten_modules()
    host.freeze_what_is_loaded()
    script = host.begun.console_script
    if script:
        sys.path[0] = os.path.dirname(script)
    program = script or os.path.join(os.path.dirname(pytest.__file__), "__main__.py")
    sys.argv = [program, *host.begun.arguments]
    status = pytest.main(None, [suite, XdistWorker(), Session(host)])
    sys.stdout.flush()
    sys.exit(status)
