"""Proves that a loop will never end: it has come round to the same state, and nothing outside can change it.

Variables that the loop does not use are no part of that state, nor are integers that it only counts with.
A loop that only looks endless is left to the controller's limit on time, which is much longer.
So is one that another thread could end, but it is slowed down for as long as it gets nowhere.
"""

import dis
import signal
import sys
from collections import OrderedDict, deque
from collections.abc import Callable
from time import sleep
from types import CellType, CodeType, FrameType
from typing import Any

from .likeness import is_written_in_c
from .loop_code import instructions, steering_and_tallies
from .server import has_other_threads
from .state import Snapshot

MOST_EVENTS = 2000
NAP_SECONDS = 0.03
STEPS = {dis.opmap[name] for name in ("FOR_ITER", "GET_ANEXT", "YIELD_VALUE")}

#: Types that keep all of their state where the snapshot sees it.
TRANSPARENT = (dict, list, set, OrderedDict, deque, CellType, str, bytes, tuple, int, float, object)
PURE = (len, isinstance, iter, next, min, max, abs, hash, getattr, hasattr, sum, any, all, ord, chr, divmod)


class Inspection:
    """Follows a few turns of whatever loop the stack is in. There is no `on_proof` among other threads."""

    def __init__(self, frame: FrameType | None, on_proof: Callable[[], None] | None) -> None:
        self.on_proof = on_proof
        self.frames = stack_of(frame)
        self.is_waiting = False
        self.seen: set[tuple[FrameType, int]] = set()
        self.turn: tuple[FrameType, int] | None = None
        self.turn_line = 0
        self.state: State | None = None
        #: What the turns have run: lines of the loop's own frame, and the code that those call.
        self.lines: set[int] = set()
        self.callees: set[CodeType] = set()
        self.namespaces: dict[int, dict[str, Any]] = {}
        self.events = 0
        for outer in self.frames:
            outer.f_trace = self.on_line
        sys.setprofile(self.on_call)
        sys.settrace(lambda *_: None)

    def stop(self) -> None:
        sys.settrace(None)
        sys.setprofile(None)
        for frame in self.frames:
            frame.f_trace = None
        self.frames.clear()

    def on_call(self, frame: FrameType, event: str, callee: Any) -> None:
        self.events += 1
        if self.turn and event == "call":
            if frame.f_code not in self.callees or id(frame.f_globals) not in self.namespaces:
                self.state = None
            self.callees.add(frame.f_code)
            self.namespaces[id(frame.f_globals)] = frame.f_globals
        is_pure = event != "c_call" or callee in PURE or is_method_of_plain_data(callee)
        if (self.turn and not is_pure) or self.events > MOST_EVENTS:
            self.stop()

    def on_line(self, frame: FrameType, event: str, _argument: Any) -> Any:
        self.events += 1
        place = frame, frame.f_lasti
        if event != "line" or not self.frames:
            return self.on_line if self.frames else None
        if self.is_waiting:
            # At every line, since the thread that it waits for may need a lock that some of them hold.
            sleep(NAP_SECONDS)
        if self.turn is None and place in self.seen and not steps_an_iterator(frame):
            self.turn, self.turn_line = place, frame.f_lineno
            self.namespaces[id(frame.f_globals)] = frame.f_globals
        self.seen.add(place)
        if self.turn and frame is not self.turn[0]:
            # The loop has ended.
            self.turn, self.state, self.is_waiting = None, None, False
            self.lines.clear()
        elif self.turn and frame.f_lineno not in self.lines:
            self.lines.add(frame.f_lineno)
            self.state, self.is_waiting = None, False
        if self.events > MOST_EVENTS:
            self.stop()
        elif self.turn and frame is self.turn[0] and may_outlast(frame, self.turn[1], self.turn_line):
            # An outer loop may yet prove endless.
            self.turn, self.state, self.is_waiting = None, None, False
        elif place == self.turn:
            self.compare(frame)
        return self.on_line if self.frames else None

    def compare(self, frame: FrameType) -> None:
        if not self.on_proof and (frame.f_code.co_freevars or frame.f_code.co_cellvars):
            # CPython 3.12 writes a traced frame back, over what another thread has put in its cells.
            self.stop()
        elif self.state is None:
            runs = [instructions(frame.f_code, self.lines), *map(instructions, self.callees)]
            steering, tallies = steering_and_tallies(runs)
            if not self.on_proof:
                # Another thread may watch a tally.
                steering, tallies = steering | tallies, set()
            self.state = State(frame, list(self.namespaces.values()), steering, tallies)
            if self.state.hides_progress:
                self.stop()
        elif not self.state.has_come_round(frame):
            self.stop()
        elif self.on_proof:
            self.on_proof()
        else:
            self.is_waiting, self.events = True, 0


class State:
    """All that can steer a loop, as it was at the start of one turn."""

    def __init__(
        self, frame: FrameType, namespaces: list[dict[str, Any]], steering: set[str], tallies: set[str]
    ) -> None:
        # `super()` uses the first argument without naming it.
        self.names = steering | tallies | set(frame.f_code.co_varnames[: "super" in steering])
        self.tallies = tallies
        self.values = self.variables(frame)
        self.snapshot = Snapshot({}, lambda: False)
        self.snapshot.add(self, "", [list(self.values.values()), *namespaces])
        watched = self.snapshot.parts[self][1].watched
        self.hides_progress = any(
            hides_progress(thing) for _, part in self.snapshot.parts.values() for thing in part.watched
        )
        owners = [it for it in watched if type(it).__dictoffset__ and not is_written_in_c(type(it))]
        holders = [*namespaces, *(object.__getattribute__(it, "__dict__") for it in owners)]
        self.counts = [
            (it, name, it[name]) for it in holders for name in tallies if type(it.get(name)) is int
        ]

    def variables(self, frame: FrameType) -> dict[str, Any]:
        named = {name: value for name, value in frame.f_locals.items() if name in self.names}
        return {name: it for name, it in named.items() if name not in self.tallies or type(it) is not int}

    def has_come_round(self, frame: FrameType) -> bool:
        values = self.variables(frame)
        if values.keys() != self.values.keys() or not all(
            map(is_same_value, values.values(), self.values.values())
        ):
            return False
        counted = [(holder, name, holder.get(name)) for holder, name, _ in self.counts]
        if any(type(count) is not int for *_, count in counted):
            return False
        put(self.counts)
        has_changed = self.snapshot.take_changes()
        put(counted)
        return not has_changed


def stack_of(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame and not frame.f_globals.get("__name__", "").startswith(("mutascope_worker", "_pytest")):
        frames.append(frame)
        frame = frame.f_back
    return frames


def put(counts: list[tuple[dict[str, Any], str, Any]]) -> None:
    for holder, name, count in counts:
        holder[name] = count


def is_method_of_plain_data(callee: Any) -> bool:
    return any(callee.__qualname__.startswith(f"{kind.__name__}.") for kind in TRANSPARENT)


def is_same_value(now: Any, before: Any) -> bool:
    return now is before or (type(now) is type(before) and type(now) in (int, str, bytes) and now == before)


def hides_progress(thing: Any) -> bool:
    """An iterator or a buffer written in C can move on with no sign."""
    written_in_c = [kind for kind in type(thing).__mro__ if kind not in TRANSPARENT and is_written_in_c(kind)]
    return any(name in vars(kind) for kind in written_in_c for name in ("__next__", "__setitem__"))


def steps_an_iterator(frame: FrameType) -> bool:
    """A `for` keeps its iterator on the frame's stack, out of sight."""
    code = frame.f_code
    return any(
        line == frame.f_lineno and STEPS.intersection(code.co_code[start:end:2])
        for start, end, line in code.co_lines()
    )


def may_outlast(frame: FrameType, offset: int, line: int) -> bool:
    """Whether the frame now steps an iterator that could still be alive at another place in its code."""
    if not steps_an_iterator(frame):
        return False
    steps = [it for it in dis.get_instructions(frame.f_code) if it.opcode in STEPS]
    # A handler's code is moved out of its loop, and a comprehension's element is written above its `for`.
    return line >= frame.f_lineno or any(
        it.opname != "FOR_ITER" or it.offset <= offset < it.argval for it in steps
    )


def inspect_the_next_thread_to_run(own: FrameType | None) -> None:
    """Before CPython 3.12, a thread can trace only itself."""
    if not (trace_all := getattr(sys, "_settraceallthreads", None)):
        return
    frames = [it for top in (own, *sys._current_frames().values()) for it in stack_of(top)]

    def begin(frame: FrameType, _event: str, _argument: Any) -> None:
        trace_all(None)
        while frames:
            frames.pop().f_trace = None
        Inspection(frame, None)

    for frame in frames:
        frame.f_trace = begin
    trace_all(lambda *_: None)


def inspect_on_signal(on_proof: Callable[[], None]) -> None:
    """The controller sends SIGURG, which does nothing by default, to a test that is taking too long."""

    def look(_signal: int, frame: FrameType | None) -> None:
        # An alarm could end the loop, and another tracer must not be disturbed.
        if signal.getitimer(signal.ITIMER_REAL)[0] or sys.gettrace() or sys.getprofile():
            return
        if has_other_threads():
            inspect_the_next_thread_to_run(frame)
        else:
            Inspection(frame, on_proof)

    signal.signal(signal.SIGURG, look)
