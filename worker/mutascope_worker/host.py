"""The real suite, which waits at the points that it is told, and there runs each job, or forks for it."""

import gc
import mmap
import os
import sys
import traceback
from _thread import get_ident
from collections.abc import Callable
from typing import Any, NoReturn, cast

from . import bytecode, footprint, preloading, probes, units
from .boot import copied_path, project_file, workspace
from .chance import Chance
from .messages import (
    Advance,
    Begin,
    Branch,
    Channel,
    Digest,
    InPlace,
    Leave,
    Point,
    Preload,
    Run,
    Segment,
    exit_now,
    getpid,
)
from .swap import NeedsALook, Swapper, Swaps, Unswappable
from .turns import TurnCounter

if hasattr(sys, "monitoring"):
    from .monitored_calls import MonitoredFootprint as Footprint
else:
    from .profiled_calls import ProfiledFootprint as Footprint  # type: ignore[assignment]
if sys.platform != "win32":
    from . import endless, forking, rewinding


class Host:
    def __init__(self) -> None:
        self.channel = Channel()
        self.own_files: set[forking.Identity] = set()
        self.begun = Begin([], False, None, [], None, False, False, False)
        #: Once the tests are collected: runs one out of turn, directly if it may, and says whether to go on.
        self.run_aside: Callable[[int, bool], bool] = lambda _test, _may_call: False
        #: Once it has run a job itself, the switch file.
        self.slots: mmap.mmap | None = None
        self.swapper = Swapper()
        self.is_tracing = False
        self.order: Advance | Run = Advance(None, [], [])
        self.ignored: set[int | None] = set()
        self.skipped: set[int | None] = set()
        self.chance = Chance()
        self.footprint = Footprint()
        self.files: set[str] = set()
        #: The mutated files that nothing has opened yet, and every file of the project that something has.
        self.unread: set[str] = set()
        self.opened: set[str] = set()
        self.segment = new_segment()
        self.is_listening = self.is_preloading = self.has_collected = False
        self.main_thread = get_ident()
        #: Ends a job early, with a status.
        self.end_job: Callable[[int], NoReturn] = exit_now
        self.is_watching_loops = False
        self.turn_counter: TurnCounter | None = None

    @classmethod
    def start(cls) -> "Host":
        host = cls()
        host.arrive(Point("start"))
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
            self.footprint.end()
            probes.wake_watches()
            self.serve(point)
            probes.wake_watches()
            self.begin_noting()
        except Exception:
            self.channel.fault(traceback.format_exc())
            exit_now(1)
        self.is_listening = was_listening and (self.is_tracing or isinstance(self.order, Advance))

    def begin_noting(self) -> None:
        if isinstance(self.order, Run):
            if self.order.notes:
                # A mutant that is in no edited file is native.
                self.footprint.begin(is_counting=False, may_crash=not self.order.edited)
        elif self.begun.notes:
            self.footprint.begin(is_counting=True)
            if sys.platform != "win32" and forking.has_children():
                self.footprint.note_unseen()

    def serve(self, point: Point) -> None:
        is_optional = self.is_tracing and point.kind == "call"
        descriptors = forking.Descriptors.now(self.own_files, is_optional) if self.begun.may_fork else None
        self.channel.paused(point, descriptors is not None, self.segment if self.is_tracing else None)
        self.segment = new_segment()
        self.swapper.expect_changes()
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
            elif isinstance(order, InPlace):
                self.run_in_place(order)
            elif isinstance(order, Preload):
                self.is_preloading = True
                refused, self.is_preloading = preloading.preload(order.modules), False
                descriptors = forking.Descriptors.now(self.own_files)
                self.channel.preloaded(refused, can_fork=descriptors is not None)
            elif isinstance(order, Branch):
                self.branch(descriptors)
            elif isinstance(order, Leave):
                raise KeyboardInterrupt
            elif isinstance(order, Advance) or not order.forks:
                break
            elif job := self.fork(order, descriptors):
                order = job
                break
        self.order, self.ignored, self.skipped = order, set(order.ignored), set(order.skipped)
        if isinstance(order, Run):
            bytecode.edited.update(copied_path(file) for file in order.edited)
            if not self.is_watching_loops:
                self.watch_loops()
            if order.has_probes:
                probes.install_reach()
            if order.counted_function:
                self.turn_counter = TurnCounter(order.counted_function)

    def watch_loops(self) -> None:
        if sys.platform != "win32":
            endless.inspect_on_signal(
                self.footprint.expect_to_be_killed,
                None if self.begun.is_shared else self.channel.endless,
                self.channel.looping,
            )

    def prepare(self, job: Run) -> Swaps:
        if not (job.swaps or self.unread.issuperset(job.edited)):
            raise Unswappable
        return self.swapper.prepare(job.swaps)

    def fork(self, job: Run, descriptors: "forking.Descriptors | None") -> Run | None:
        """In the child, the job that it is to run. The parent returns once that has ended."""
        try:
            if descriptors is None:
                raise Unswappable
            swaps = self.prepare(job)
        except Unswappable:
            self.channel.unavailable()
            return None
        if (job.notes or job.rewinds) and self.has_collected:
            self.footprint.prepare_for_jobs()
        status = forking.fork(self.chance)
        if status is not None:
            descriptors.put_back()
            self.channel.ended(status)
            return None
        if job.rewinds and (status := self.set_checkpoint(descriptors)) is not None:
            descriptors.put_back()
            self.chance.draw_afresh()
            self.channel.rewound(status)
            try:
                job = cast(Run, self.channel.receive())
                swaps = self.prepare(job)
            except (Unswappable, NeedsALook):
                self.channel.declined()
        self.channel.forked()
        self.swapper.apply(swaps)
        return job

    def set_checkpoint(self, descriptors: "forking.Descriptors") -> int | None:
        """It returns again after each job that could be rewound, with that job's status."""
        self.watch_loops()
        self.channel.pid, self.is_watching_loops, self.swapper.may_look = getpid(), True, False
        try:
            checkpoint = rewinding.Checkpoint(descriptors.open)
            status = checkpoint.set()
        except rewinding.Unavailable:
            return None
        self.end_job = checkpoint.rewind
        return status

    def branch(self, descriptors: "forking.Descriptors | None") -> None:
        if descriptors is None:
            self.channel.unavailable()
        elif (status := forking.fork(self.chance)) is None:
            self.channel.branched()
        else:
            descriptors.put_back()
            self.channel.returned(status)

    def run_in_place(self, order: InPlace) -> None:
        unloaded = {it["file"] for it in order.swaps}.difference(bytecode.loaded)
        if unloaded and not order.may_be_unloaded:
            return self.channel.not_loaded()
        try:
            swaps = self.swapper.prepare(order.swaps)
        except Unswappable:
            return self.channel.unavailable()
        if self.slots is None:
            self.slots = probes.install_reach() if order.is_a_guess else probes.open_slots()
            self.watch_loops()
        slots, self.ignored, passed = self.slots, set(order.ignored), []
        originals = [(function, function.__code__) for function, _ in swaps]
        self.swapper.apply(swaps)
        if order.notes:
            self.footprint.prepare_for_jobs()
            self.footprint.begin(is_counting=False, may_crash=not order.swaps)
        for test in order.tests:
            for slot in order.watched:
                slots[slot] = 0
            if not self.run_aside(test, order.is_a_guess and test not in order.need_protocol):
                break
            passed.append((test, [place for place, slot in enumerate(order.watched) if slots[slot]]))
        self.footprint.end()
        self.swapper.apply(originals)
        if not unloaded.isdisjoint(bytecode.loaded):
            # The mutant has been imported for good.
            exit_now(0)
        if not order.is_a_guess:
            self.swapper.expect_changes()
        self.channel.ran_in_place(passed, is_whole=len(passed) == len(order.tests))

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in footprint.EVENTS:
            self.footprint.audit(event, arguments)
        if event != "open" or not (self.is_listening or self.is_preloading):
            return
        if not isinstance(arguments[0], str | os.PathLike):
            return
        if not (file := project_file(os.fspath(arguments[0]))):
            return
        if self.is_preloading:
            raise preloading.NeedsTheProject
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
        cpu_seconds=0.0,
        fixture_lasts_to=None,
    )


def is_importing(frame: Any) -> bool:
    return bool(frame.f_code.co_filename.startswith("<frozen importlib"))
