"""Runs the suite once with probes, and pauses after each test for the controller to read them."""

import linecache
import os
import random
import sys
import time
from collections.abc import Generator
from itertools import pairwise
from typing import Any

import pytest

from .boot import is_under, lane, project_file
from .direct import DirectCalls
from .inputs import Inputs
from .lasting import Candidates, reaches_outside
from .runner import Runner
from .server import Server
from .state import Snapshot

clock, cpu_clock = time.perf_counter, time.process_time


class Tracer:
    def __init__(
        self, server: Server, runner: Runner, snapshot: Snapshot, direct: DirectCalls, inputs: Inputs
    ) -> None:
        self.direct, self.inputs = direct, inputs
        self.server, self.runner, self.snapshot = server, runner, snapshot
        self.index = 0
        self.wrote: set[str] = set()
        self.read: set[str] = set()
        self.is_exclusive = False
        self.wrote_files = False
        self.is_listening = False
        self.overhead = 0.0
        self.fixture_seconds = 0.0
        #: For each live fixture wider than a test: its number, and the test that set it up.
        self.live: dict[object, tuple[int, int]] = {}
        self.fixture_count = 0
        self.ended: list[tuple[int, int]] = []
        self.candidates = Candidates()
        self.lasting: list[tuple[int, str, float]] = []

    def pause(self, kind: str, **fields: Any) -> None:
        began = clock()
        self.server.send(kind, **fields)
        self.server.receive()
        self.overhead += clock() - began

    def note_changes(self) -> bool:
        began, was_listening, self.is_listening = clock(), self.is_listening, False
        changes = self.snapshot.take_changes()
        self.wrote.update(changes)
        self.is_listening = was_listening
        self.overhead += clock() - began
        return bool(changes)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        self.candidates.set_ups += 1
        if fixturedef.scope == "function":
            yield
            return
        signs = fixturedef.scope == "session" and not self.note_changes() and self.candidates.signs()
        self.fixture_count += 1
        number, began = self.fixture_count, clock()
        self.live[fixturedef] = number, self.index
        self.pause("fixture", number=None)
        yield
        seconds = clock() - began
        self.fixture_seconds += seconds
        if signs and not self.note_changes() and self.candidates.consider(fixturedef, signs):
            self.lasting.append((number, fixturedef.argname, seconds))
        self.pause("fixture", number=number)
        # Finalizers run last first, so this one comes just before the fixture's own teardown.
        fixturedef.addfinalizer(lambda: self.pause("fixture", number=None))

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if fixturedef in self.live:
            self.ended.append(self.live.pop(fixturedef))
            self.pause("fixture", number=self.ended[-1][0])

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Finds what tests share that is not in the process or the lane: other files, and ports."""
        self.candidates.outward_events += reaches_outside(event, arguments)
        if event == "open":
            if self.is_listening and isinstance(arguments[0], str | os.PathLike):
                self.opened(os.path.abspath(arguments[0]), arguments[2] & (os.O_WRONLY | os.O_RDWR))
        elif event == "socket.bind":
            self.is_exclusive |= isinstance(arguments[1], tuple) and arguments[1][1:2] != (0,)
        elif event == "sqlite3.connect" and isinstance(arguments[0], str) and os.path.isabs(arguments[0]):
            self.opened(arguments[0], True)

    def opened(self, path: str, to_write: int) -> None:
        if to_write:
            if not any(
                is_under(path, folder) for folder in (lane["copy"], lane["temporary"], "/dev", "/proc")
            ):
                self.is_exclusive = self.wrote_files = True
        elif path.endswith(".py") and not sys._getframe(2).f_code.co_filename.startswith("<frozen importlib"):
            self.read.update(filter(None, [project_file(path)]))

    def passes_directly(self, item: pytest.Item, following: pytest.Item | None) -> bool:
        if not self.direct.of(item):
            return False
        with self.direct.surroundings():
            return self.direct.call(item, following) is None

    def run(self, items: list[pytest.Item]) -> None:
        following = dict(pairwise(item for item in items if not self.direct.is_bare(item)))
        sys.addaudithook(self.audit)
        for self.index, item in enumerate(items):
            linecache.clearcache()
            self.runner.announce(self.index)
            self.overhead, self.fixture_seconds, self.is_listening = 0.0, 0.0, True
            random_state = random.getstate()
            began, cpu_began = clock(), cpu_clock()
            was_direct = self.passes_directly(item, following.get(item))
            if not was_direct:
                self.runner.run_one(item, following.get(item))
            seconds = max(clock() - began, cpu_clock() - cpu_began) - self.overhead
            self.is_listening = False
            self.note_changes()
            self.pause(
                "test",
                failure=None if was_direct else self.runner.failure and self.runner.failure["message"],
                direct=was_direct,
                skipped=not was_direct and not self.runner.ran_to_the_end,
                seconds=max(seconds - self.fixture_seconds, 0),
                fixture_seconds=self.fixture_seconds,
                wrote=sorted(self.wrote),
                read=sorted(self.read),
                exclusive=self.is_exclusive,
                starts_programs=self.inputs.programs > 0,
                draws=not self.server.random_is_seeded and random.getstate() != random_state,
                wrote_files=self.wrote_files,
                ended_fixtures=self.ended,
                lasting_fixtures=self.lasting,
            )
            self.wrote, self.read, self.ended, self.lasting = set(), set(), [], []
            self.is_exclusive = self.wrote_files = False
            self.inputs.programs = 0
