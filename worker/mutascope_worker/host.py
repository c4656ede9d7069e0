"""The real suite, which waits at the points that it is told, and is forked or visited there for each job."""

import gc
import os
import sys
import traceback
from _thread import get_ident
from collections.abc import Callable
from typing import Any

from . import bytecode, probes, units
from .boot import copied_path, project_file, workspace
from .chance import Chance
from .messages import (
    Advance,
    Begin,
    Branch,
    Channel,
    Digest,
    Leave,
    Point,
    Run,
    Segment,
    Visit,
    exit_now,
    getpid,
)
from .swap import Swapper, Unswappable

if sys.platform != "win32":
    from . import endless, forking


class Host:
    def __init__(self) -> None:
        self.channel = Channel()
        self.own_files: set[forking.Identity] = set()
        self.begun = Begin([], False, None, [], None, False)
        #: Runs some tests and says whether they passed, once they are collected.
        self.run_aside: Callable[[list[int]], bool] = lambda _: False
        #: The tests that visits have run.
        self.visited: set[int] = set()
        self.is_tracing = False
        self.order: Advance | Run = Advance(None, [], [])
        self.ignored: set[int | None] = set()
        self.skipped: set[int | None] = set()
        self.chance = Chance()
        self.files: set[str] = set()
        #: The mutated files that nothing has opened yet, and every file of the project that something has.
        self.unread: set[str] = set()
        self.opened: set[str] = set()
        self.segment = new_segment()
        self.is_listening = self.has_collected = False
        self.main_thread = get_ident()

    @classmethod
    def start(cls) -> "Host":
        host = cls()
        host.arrive(Point("start"))
        probes.count_in_this_process()
        sys.addaudithook(host.audit)
        host.is_listening = host.is_tracing or isinstance(host.order, Advance)
        return host

    def freeze_what_is_loaded(self) -> None:
        if not any(project_file(file) for _, file in bytecode.loaded_modules()):
            # Nothing here is the project's, and a collection would make each fork copy it all.
            gc.freeze()

    def arrive(self, point: Point) -> None:
        """Returns when the suite is to go on: in this process, or in a fork that has a job."""
        if isinstance(self.order, Run) or getpid() != self.channel.pid:
            return
        goal = self.order.to and Point(*self.order.to)
        if goal and point != goal and point.test <= goal.test:
            return
        was_listening, self.is_listening = self.is_listening, False
        try:
            self.serve(point)
        except Exception:
            self.channel.fault(traceback.format_exc())
            exit_now(1)
        self.is_listening = was_listening and (self.is_tracing or isinstance(self.order, Advance))

    def serve(self, point: Point) -> None:
        descriptors = forking.Descriptors.now(self.own_files) if self.begun.may_fork else None
        self.channel.paused(point, descriptors is not None, self.segment if self.is_tracing else None)
        self.segment, swapper = new_segment(), Swapper()
        while True:
            order = self.channel.receive()
            if isinstance(order, Digest):
                self.channel.digests([units.digest(text) for text in order.texts])
            elif isinstance(order, Begin):
                self.begun, self.is_tracing = order, order.tests is None
                if order.may_fork:
                    self.own_files = forking.files_of_ours([workspace["switch"], workspace["progress"]])
                self.files = set(order.files)
                self.unread = self.files - {project_file(file) for _, file in bytecode.loaded_modules()}
                self.segment["first_opened"] += self.files - self.unread
            elif isinstance(order, Visit):
                self.visit(order, swapper)
            elif isinstance(order, Branch):
                self.branch(descriptors)
            elif isinstance(order, Leave):
                raise KeyboardInterrupt
            elif isinstance(order, Advance) or not order.forks or self.fork(order, swapper, descriptors):
                break
        self.order, self.ignored, self.skipped = order, set(order.ignored), set(order.skipped)
        if isinstance(order, Run):
            bytecode.edited.update(copied_path(file) for file in order.edited)
            if not order.ends_in_order and sys.platform != "win32":
                endless.inspect_on_signal(self.channel.endless)
            if order.has_probes:
                probes.install_reach()

    def fork(self, job: Run, swapper: Swapper, descriptors: "forking.Descriptors | None") -> bool:
        """True in the child. The parent returns once that has ended."""
        try:
            if descriptors is None or not (job.swap or self.unread.issuperset(job.edited)):
                raise Unswappable
            swaps = swapper.prepare(**job.swap) if job.swap else []
        except Unswappable:
            self.channel.unavailable()
            return False
        status = forking.fork(self.chance)
        if status is None:
            self.channel.forked()
            swapper.apply(swaps)
            return True
        descriptors.put_back()
        self.channel.ended(status)
        return False

    def branch(self, descriptors: "forking.Descriptors | None") -> None:
        if descriptors is None:
            self.channel.unavailable()
        elif (status := forking.fork(self.chance)) is None:
            self.channel.branched()
        else:
            descriptors.put_back()
            self.channel.returned(status)

    def visit(self, order: Visit, swapper: Swapper) -> None:
        try:
            if order.swap and order.swap["file"] not in bytecode.loaded:
                raise Unswappable
            swaps = swapper.prepare(**order.swap) if order.swap else []
        except Unswappable:
            return self.channel.unavailable()
        originals = [(function, function.__code__) for function, _ in swaps]
        swapper.apply(swaps)
        has_passed = self.run_aside(order.tests)
        swapper.apply(originals)
        if not self.visited.issuperset(order.tests):
            # A test's first run may have made functions that last.
            self.visited.update(order.tests)
            swapper.forget()
        self.channel.done(is_whole=has_passed, is_steady=False)
        self.channel.ended(int(not has_passed))

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not self.is_listening or not isinstance(arguments[0], str | os.PathLike):
            return
        if not (file := project_file(os.fspath(arguments[0]))):
            return
        self.opened.add(file)
        if file in self.unread:
            if not self.has_collected and get_ident() == self.main_thread:
                self.arrive(Point("read", file))
            self.unread.discard(file)
            self.segment["first_opened"].append(file)
        if self.is_tracing and file in self.files and not is_importing(sys._getframe(1)):
            self.segment["read"].append(file)


def new_segment() -> Segment:
    return Segment(
        first_opened=[],
        read=[],
        has_called=False,
        draws=False,
        fixture_lasts_to=None,
    )


def is_importing(frame: Any) -> bool:
    return bool(frame.f_code.co_filename.startswith("<frozen importlib"))
