"""The way through a suite's tests, under any framework: when to wait, what failed, and when to stop."""

import mmap
import struct
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from time import monotonic, process_time
from typing import Generic, Literal, TypeVar

from . import bytecode, examples, fork_obstacles, identity, preloading
from .boot import workspace
from .host import Host
from .messages import Collected, Failure, Point, Run, exit_now

#: In the progress file, for whatever is not a test of the trace.
NO_TEST = 0xFFFFFFFF
Item = TypeVar("Item")


class Course(ABC, Generic[Item]):
    def __init__(self, host: Host) -> None:
        self.host, self.channel = host, host.channel
        #: The list that the framework's loop reads as it goes, and by `id` each one's place in the trace.
        self.items: list[Item] = []
        self.places: dict[int, int | None] = {}
        #: By its place in the trace, each test's position in the list.
        self.positions: dict[int | None, int] = {}
        #: The current test: its place in the trace and in the list, and how many points it has had.
        self.test: int | None = None
        self.position = -1
        self.steps_taken = 0
        self.failure: Failure | None = None
        self.failure_count = 0
        self.is_repeating = self.is_narrowed = self.is_over = False
        self.random_state: object = None
        #: In a job that runs only some tests: which, and how many are still to come.
        self.only: set[int | None] = set()
        self.left = 0
        self.started = 0
        self.body_began = self.tests_began = 0.0
        with open(workspace["progress"], "r+b") as file:
            self.progress = mmap.mmap(file.fileno(), 0)

    @abstractmethod
    def describe(self, item: Item) -> Collected: ...

    @abstractmethod
    def name(self, item: Item) -> str: ...

    @abstractmethod
    def may_forgive(self) -> bool:
        """Whether the project's own code may yet exit with 0 after a failure."""

    @abstractmethod
    def function_of(self, item: Item) -> object: ...

    @abstractmethod
    def run_out_of_turn(self, item: Item, may_call: bool) -> None:
        """It sets `failure`. It leaves the wide fixtures in place, and the session's result as it was."""

    @property
    def job(self) -> Run | None:
        return self.host.order if isinstance(self.host.order, Run) else None

    def announce(self, test: int | None) -> None:
        """The controller reads this when the process hangs or dies."""
        self.started += 1
        struct.pack_into("<II", self.progress, 0, self.started, NO_TEST if test is None else test)

    def open(self, items: list[Item]) -> None:
        self.tests_began = monotonic()
        self.host.has_collected, self.host.run_aside = True, self.run_aside
        ids, traced = list(map(self.name, items)), self.host.begun.tests
        if (last := set(workspace["last_tests"])) and last.issubset(ids):
            # One more keeps the session's teardown from being a part of the last.
            end = max(map(ids.index, last)) + 2
            del ids[end:], items[end:]
        places = range(len(ids)) if traced in (None, ids) else identity.places(ids, traced or [])
        self.items, self.places = items, dict(zip(map(id, items), places, strict=True))
        if "hypothesis" in sys.modules:
            for item in items:
                examples.adjust(self.function_of(item), self.host.is_tracing)
        if traced is None:
            self.channel.collected(list(map(self.describe, items)), preloading.libraries())
        elif not self.job and None not in places:
            # Cases that come from a set have another order in each process, and the trace knows only its own.
            items.sort(key=lambda item: self.places[id(item)] or 0)
        self.positions = {self.places[id(item)]: position for position, item in enumerate(items)}

    def close(self, has_raised: bool) -> None:
        self.announce(None)
        if self.host.is_tracing and not has_raised:
            self.host.arrive(Point("finished", test=len(self.items)))
            fork_obstacles.report_commonest()
            self.channel.loaded(bytecode.loaded_modules(), sorted(self.host.opened))
        if not self.is_over:
            self.channel.done(
                is_whole=not has_raised and self.position + 1 == len(self.items), is_repeated=False
            )

    def begin(self, item: Item) -> None:
        self.test, self.steps_taken, self.failure = self.places.get(id(item)), 0, None
        self.position += 1
        self.announce(self.test)
        self.arrive("test")
        if self.host.is_tracing:
            fork_obstacles.count()
        self.random_state = self.host.is_tracing and self.host.chance.getstate()
        self.body_began = process_time()

    def before_body(self) -> None:
        if self.test is not None and not self.job and not self.is_repeating:
            self.steps_taken += 1
            self.arrive("call")
            self.body_began = process_time()

    def after_body(self) -> None:
        if self.host.is_tracing:
            self.host.segment["cpu_seconds"] = process_time() - self.body_began

    def after_wide_fixture(self, serves: Callable[[Item], bool]) -> None:
        if self.test is None or self.job or self.is_repeating:
            return
        self.steps_taken += 1
        if self.host.is_tracing:
            last = self.position
            while last + 1 < len(self.items) and serves(self.items[last + 1]):
                last += 1
            self.host.segment["fixture_lasts_to"] = last
        self.arrive("fixture")

    def arrive(self, kind: Literal["test", "fixture", "call"]) -> None:
        if self.test is not None and not self.job:
            self.host.arrive(Point(kind, test=self.test, step=self.steps_taken))
            self.announce(self.test)
        if self.job and self.job.only and not self.is_narrowed:
            self.is_narrowed = True
            self.narrow(self.job.only)

    def run_aside(self, test: int, may_call: bool) -> bool:
        """For a job in place, while the suite waits before a test."""
        waiting, self.is_repeating = self.test, True
        self.test, item = test, self.items[self.positions[test]]
        self.announce(test)
        self.run_out_of_turn(item, may_call)
        failure, self.test, self.failure, self.is_repeating = self.failure, waiting, None, False
        if failure and test in self.host.ignored:
            self.channel.excused(test)
        elif failure:
            self.channel.failed(failure, test, self.name(item))
        return not failure or test in self.host.ignored

    def narrow(self, only: list[int]) -> None:
        """It touches no test that it need not, since a fork copies each page that it does."""
        items, self.only = self.items, set(only)
        positions = (self.positions.get(test, -1) for test in only)
        chosen = sorted(it for it in positions if it >= self.position)
        # The test after the last keeps the wide fixtures from being torn down for nothing.
        following = items[chosen[-1] + 1 : chosen[-1] + 2] if chosen else []
        coming = [items[it] for it in chosen if it != self.position] + following
        items[self.position + 1 : self.position + 1 + len(coming)] = coming
        self.left = len(chosen)

    def is_wanted(self) -> bool:
        return self.test not in self.host.skipped and (not self.is_narrowed or self.test in self.only)

    def pass_over(self) -> None:
        if self.is_last():
            self.end_early(is_whole=True, is_repeated=False)

    def is_last(self) -> bool:
        if self.is_narrowed:
            self.left -= self.test in self.only
            return self.left <= 0
        return bool(self.job and self.job.last is not None and self.job.last == self.test)

    def conclude(self, item: Item, run_again: Callable[[], None]) -> None:
        def fails_again() -> bool:
            self.is_repeating, self.failure = True, None
            self.announce(self.test)
            run_again()
            self.is_repeating = False
            return self.failure is not None

        if self.random_state and not self.host.chance.is_seeded:
            self.host.segment["draws"] = self.host.chance.getstate() != self.random_state
        job, failure = self.job, self.failure
        if failure:
            self.failure_count += 1
            self.channel.failed(failure, self.test, self.name(item))
        if (
            self.host.segment["has_called"]
            and 0 < workspace["trial_seconds"] < monotonic() - self.tests_began
        ):
            del self.items[self.position + 1 :]
        if not job:
            return
        is_enough = failure and (
            failure["by_check"] if job.until_check else self.failure_count >= job.most_failures
        )
        is_last = self.is_last()
        if is_enough or is_last:
            is_repeated = bool(failure and job.repeats) and all(fails_again() for _ in range(job.repeats))
            self.end_early(is_last, is_repeated)

    def leave(self, status: object) -> None:
        """Once a job's failure has given its status, taking the interpreter apart would only cost time."""
        if self.is_over and status and not self.host.begun.is_shared:
            exit_now(status if isinstance(status, int) else 1)

    def end_early(self, is_whole: bool, is_repeated: bool) -> None:
        """If this returns, the framework is to stop in its own way."""
        if self.is_over:
            return
        self.is_over = True
        self.host.footprint.end()
        if self.host.turn_counter:
            self.channel.counted(self.host.turn_counter.most())
        self.channel.done(is_whole, is_repeated)
        has_failed = self.failure_count > 0 or not is_whole
        if not ((has_failed and self.may_forgive()) or self.host.begun.is_shared):
            self.host.end_job(int(has_failed))
