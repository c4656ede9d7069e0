"""The pytest plugin. pytest runs every test itself."""

import os
import sys
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from typing import Any
from unittest import SkipTest

import pytest

from . import bytecode, deadline, direct, examples, failures, identity, suite
from .boot import project_file, slashed, workspace
from .course import Course
from .host import Host
from .identity import portable_id
from .messages import Collected, Failure, Point, getpid
from .renewal import Renewal
from .xdist_worker import XdistWorker

Wrapper = Generator[None, Any, None]
NO_FAILURES = (SkipTest, pytest.skip.Exception, pytest.xfail.Exception)
#: With any of these a plugin can make something else of an exception in a test's body.
DECIDING_HOOKS = (
    "pytest_runtest_protocol",
    "pytest_runtest_call",
    "pytest_runtest_makereport",
    "pytest_runtest_logreport",
    "pytest_sessionfinish",
)


class Session(Course[pytest.Item]):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.raised: Failure | None = None
        self.has_seeded_hypothesis = self.has_called_directly = False
        #: The test that pytest has kept fixtures for.
        self.expected: object = None
        #: By `id`, how each test that has run out of turn can be called directly.
        self.calls: dict[int, Callable[[], object] | None] = {}
        #: By module, the functions and classes that hold the job's tests. With none, all are collected.
        self.needed_names: dict[str, set[str]] = {}

    def name(self, item: pytest.Item) -> str:
        return portable_id(item.nodeid, item.path)

    def describe(self, item: pytest.Item) -> Collected:
        file = slashed(os.path.relpath(item.path, workspace["copy"]))
        return Collected(id=self.name(item), file=file, is_function=isinstance(item, pytest.Function))

    def may_forgive(self) -> bool:
        return any(map(project_file, failures.files_with_hook(self.session.config, "pytest_sessionfinish")))

    def function_of(self, item: pytest.Item) -> object:
        return getattr(item, "function", None)

    def call_of(self, item: pytest.Item) -> Callable[[], object] | None:
        if id(item) not in self.calls:
            if not self.calls:
                direct.apply_warning_filters(item.config)
            self.calls[id(item)] = direct.call_of(item)
        return self.calls[id(item)]

    def run_out_of_turn(self, item: pytest.Item, may_call: bool) -> None:
        self.attempt(item, (may_call and self.call_of(item)) or partial(self.run_by_protocol, item))

    def attempt(self, item: pytest.Item, call: Callable[[], object]) -> None:
        try:
            call()
        except NO_FAILURES:
            pass
        except (Exception, SystemExit, pytest.fail.Exception) as error:
            self.failure = failures.describe(error, item)

    def run_by_protocol(self, item: pytest.Item) -> None:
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

    def end_early(self, is_whole: bool, is_repeated: bool) -> None:
        super().end_early(is_whole, is_repeated)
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
        self.has_seeded_hypothesis = options.get("hypothesis_seed", "") is None
        for name, unset, seed in (("randomly_seed", "default", 1), ("hypothesis_seed", None, "1")):
            if options.get(name, seed) == unset:
                options[name] = seed

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        self.session = session
        if self.has_seeded_hypothesis:
            examples.excuse_our_seed()
        # Nothing else would end a test that hangs in the trace.
        if sys.platform == "linux" and not self.host.is_tracing:
            deadline.replace_watchdog(session.config)
        self.host.arrive(Point("configured"))

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if not self.host.is_tracing and not failures.has_other_hooks(
            collector.config, "pytest_collectreport"
        ):
            failures.render_briefly(collector)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        if (
            not (self.job and self.job.files and isinstance(collector, pytest.File))
            or collector.path.is_dir()
        ):
            return None
        if (
            slashed(os.path.relpath(collector.path, workspace["copy"])) in self.job.files
            or collector.path.name == "__init__.py"
        ):
            return None
        return pytest.CollectReport(collector.nodeid, "passed", None, [])

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str) -> list[pytest.Item] | None:
        """A job with a few tests has no use for the cases of the others."""
        if not (self.job and self.job.files and self.job.only and isinstance(collector, pytest.Module)):
            return None
        if collector.nodeid not in self.needed_names:
            ids = [
                (self.host.begun.tests or [])[test].partition("[")[0].split("::") for test in self.job.only
            ]
            names = {it[1] for it in ids if it[0] == collector.nodeid and len(it) > 1}
            # A plugin may name tests as it likes.
            self.needed_names[collector.nodeid] = names if names <= vars(collector.obj).keys() else set()
        names = self.needed_names[collector.nodeid]
        return [] if names and name not in names else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            failure = Failure(
                how="import", by_check=False, message=self.disclose(str(report.longrepr)[-2000:])
            )
            self.channel.failed(failure, None, portable_id(report.nodeid or os.curdir))
            if self.job:
                self.end_early(is_whole=False, is_repeated=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Wrapper:
        self.open(session.items)
        self.reads_reports = failures.has_other_hooks(session.config, "pytest_runtest_makereport")
        self.is_plain = not any(failures.has_other_hooks(session.config, it) for it in DECIDING_HOOKS)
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
            self.expected = nextitem
        outcome = yield
        if self.is_wanted() and not outcome.excinfo and getpid() == self.channel.pid:
            self.conclude(item, run_again)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        if not self.is_wanted():
            self.expected = self.expected or item
            self.pass_over()
            return True
        may_call = self.job and self.job.may_call and self.test not in self.host.ignored
        if not (call := may_call and direct.call_of(item)):
            return None
        if not self.has_called_directly:
            self.channel.called_directly()
        self.expected, self.has_called_directly = item, True
        self.attempt(item, call)
        return True

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        self.before_body()
        outcome = yield
        self.after_body()
        job = self.job
        if (
            not (job and job.last == self.test is not None and self.is_plain)
            or job.repeats
            or self.host.begun.is_shared
        ):
            return
        # unittest's errors are kept for the report.
        raised = (
            outcome.excinfo[1]
            if outcome.excinfo
            else next((it.value for it in vars(item).get("_excinfo") or ()), None)
        )
        is_final = isinstance(raised, (Exception, pytest.fail.Exception)) and not isinstance(
            raised, NO_FAILURES
        )
        if (
            raised
            and is_final
            and self.test not in self.host.ignored
            and not item.get_closest_marker("xfail")
        ):
            self.failure = failures.describe(raised, item)
            self.conclude(item, lambda: None)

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
        outcome = yield
        # Only by now has a unittest case's error been put in the call.
        self.raised = (
            failures.describe(call.excinfo.value, item, self.host.is_tracing) if call.excinfo else None
        )
        if self.raised and not outcome.excinfo:
            # A plugin that runs tests again logs no report until it has made those of all three phases.
            vars(outcome.get_result()).update(mutascope_failure=self.raised)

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
            self.failure = (
                vars(report).get("mutascope_failure")
                or self.raised
                or Failure(how="assertion", by_check=True, message=str(report.longrepr)[:300])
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
    identity.mutated.update(host.begun.files)
    session = Session(host)
    status = pytest.main(None, [suite, XdistWorker(), session])
    host.footprint.end()
    session.leave(status)
    sys.stdout.flush()
    sys.exit(status)
