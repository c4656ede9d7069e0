"""How often loops go round: with a mutant that seems to hang, and with none."""

import sys
import threading
from _thread import get_ident
from collections import Counter
from collections.abc import Callable
from time import process_time
from types import CodeType, FrameType
from typing import Any

TURNS_THAT_SHOW_A_LOOP = 50
#: Before CPython 3.12 a thread can trace only itself.
trace_all_threads = getattr(sys, "_settraceallthreads", sys.settrace)


def stack_of(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame and not frame.f_globals.get("__name__", "").startswith(("mutascope_worker", "_pytest")):
        frames.append(frame)
        frame = frame.f_back
    return frames


def function_of(code: CodeType) -> str:
    """It has no line, since a mutant may move those."""
    return f"{code.co_filename}:{code.co_name}"


class Turns:
    """Sees that some thread is going round a loop, whether or not that will ever end.

    It gives the loop's function, and the CPU time of a turn, which being followed can only lengthen.
    """

    def __init__(self, frame: FrameType | None, on_loop: Callable[[str, float], None]) -> None:
        others = [it for thread, it in sys._current_frames().items() if thread != get_ident()]
        self.on_loop, self.frames = on_loop, [it for top in (frame, *others) for it in stack_of(top)]
        self.counts: Counter[tuple[FrameType, int]] = Counter()
        self.began = process_time()
        for outer in self.frames:
            outer.f_trace = self.on_line
        trace_all_threads(self.on_call)

    def on_call(self, *_: object) -> None:
        """A function that is called meanwhile is not followed."""

    def on_line(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        self.counts[frame, frame.f_lasti] += 1
        if self.counts[frame, frame.f_lasti] < TURNS_THAT_SHOW_A_LOOP:
            return self.on_line
        trace_all_threads(None)
        for outer in self.frames:
            outer.f_trace = None
        self.on_loop(function_of(frame.f_code), (process_time() - self.began) / TURNS_THAT_SHOW_A_LOOP)


class TurnCounter:
    """Counts how often each line of a function runs from now on. No loop of it can go round more often."""

    def __init__(self, function: str) -> None:
        self.function = function
        self.counts: Counter[int] = Counter()
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)

    def on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        return self.on_line if function_of(frame.f_code) == self.function else None

    def on_line(self, frame: FrameType, event: str, _argument: Any) -> Any:
        self.counts[frame.f_lineno] += event == "line"
        return self.on_line

    def most(self) -> int | None:
        """None if another tracer has taken over."""
        return max(self.counts.values(), default=0) if sys.gettrace() == self.on_call else None
