"""Cuts short the wait for an endless loop: it has come round to the same state, and nothing else runs.

A proof decides nothing that waiting would not. In any doubt, the controller's limit on time applies.
"""

import dis
import signal
import sys
from collections.abc import Callable
from itertools import count
from types import CodeType, FrameType
from typing import Any

from .footprint import Footprint
from .forking import has_children, has_threads, has_timers
from .loop_code import INDIRECT_READERS, instructions, steering_and_tallies
from .loop_state import PURE, READABLE, LoopState, Unreadable, is_among
from .turns import Turns, stack_of

MOST_EVENTS = 2000
STEPS = {dis.opmap[name] for name in ("FOR_ITER", "GET_ANEXT", "YIELD_VALUE")}


class Inspection:
    """Follows a few turns of whatever loop the stack is in."""

    def __init__(self, frame: FrameType | None, on_proof: Callable[[], None]) -> None:
        self.on_proof = on_proof
        self.frames = stack_of(frame)
        self.seen: set[tuple[FrameType, int]] = set()
        self.turn: tuple[FrameType, int] | None = None
        self.turn_line = 0
        self.state: LoopState | None = None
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
        is_pure = event != "c_call" or is_among(callee, PURE) or is_method_of_plain_data(callee)
        if (self.turn and not is_pure) or self.events > MOST_EVENTS:
            self.stop()

    def on_line(self, frame: FrameType, event: str, _argument: Any) -> Any:
        self.events += 1
        place = frame, frame.f_lasti
        if event != "line" or not self.frames:
            return self.on_line if self.frames else None
        if self.turn is None and place in self.seen and not steps_an_iterator(frame):
            self.turn, self.turn_line = place, frame.f_lineno
            self.namespaces[id(frame.f_globals)] = frame.f_globals
        self.seen.add(place)
        if self.turn and frame is not self.turn[0]:
            # The loop has ended.
            self.turn = self.state = None
            self.lines.clear()
        elif self.turn and frame.f_lineno not in self.lines:
            self.lines.add(frame.f_lineno)
            self.state = None
        if self.events > MOST_EVENTS:
            self.stop()
        elif self.turn and frame is self.turn[0] and may_outlast(frame, self.turn[1], self.turn_line):
            # An outer loop may yet prove endless.
            self.turn = self.state = None
        elif place == self.turn:
            self.compare(frame)
        return self.on_line if self.frames else None

    def compare(self, frame: FrameType) -> None:
        runs = [instructions(frame.f_code, self.lines), *map(instructions, self.callees)]
        steering, tallies = steering_and_tallies(runs)
        # `super()` uses the first argument without naming it.
        names = steering | tallies | set(frame.f_code.co_varnames[: "super" in steering])
        try:
            if names & INDIRECT_READERS:
                raise Unreadable
            namespaces = [frame.f_locals, *self.namespaces.values(), frame.f_builtins]
            now = LoopState(namespaces, self.callees, names, tallies)
        except Exception:
            return self.stop()
        if self.state is None:
            self.state = now
        elif now.is_same(self.state):
            self.on_proof()
        else:
            self.stop()


def is_method_of_plain_data(callee: Any) -> bool:
    return any(callee.__qualname__.startswith(f"{kind.__name__}.") for kind in READABLE)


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


def inspect_on_signal(
    before: Callable[[], None], on_proof: Callable[[], None] | None, on_loop: Callable[[str, float], None]
) -> None:
    """The controller sends SIGURG, which does nothing by default, to a test that is taking too long."""
    signals = count()

    def look(_signal: int, frame: FrameType | None) -> None:
        before()
        # Another tracer must not be disturbed.
        tracer = sys.gettrace()
        if (
            tracer and not isinstance(getattr(tracer, "__self__", None), Turns | Footprint)
        ) or sys.getprofile():
            return
        if next(signals) % 2 == 0 and on_proof and not (has_timers() or has_children() or has_threads()):
            Inspection(frame, on_proof)
        else:
            Turns(frame, on_loop)

    signal.signal(signal.SIGURG, look)
    # The test did not ask for this signal, so no call of its own may fail by it.
    signal.siginterrupt(signal.SIGURG, False)
