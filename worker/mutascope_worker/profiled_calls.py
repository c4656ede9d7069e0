"""Sees calls before CPython 3.12: through the profiler where it can, and otherwise through a tracer."""

import importlib
import sys
import threading
from _lsprof import Profiler
from types import CodeType, FrameType
from typing import Any

from .footprint import IMPORT_MODULE, Footprint, address
from .messages import getpid


class ProfiledFootprint(Footprint):
    def __init__(self) -> None:
        super().__init__()
        #: What counts this thread's calls, and the place of its mark in the notes.
        self.profiler: Any = None
        self.mark_at = 0
        self.watch_imports()

    def watch_calls(self, may_crash: bool) -> None:
        if not (may_crash or sys.gettrace() or sys.getprofile()):
            return self.begin_profiling()
        self.note(f"p{getpid()}")
        if not sys.gettrace():
            threading.settrace(self.on_frame)
            sys.settrace(self.on_frame)

    def stop_watching(self) -> None:
        if self.profiler:
            self.end_profiling()
        elif sys.gettrace() != self.on_frame:
            self.note_unseen()
        else:
            sys.settrace(None)

    def begin_profiling(self) -> None:
        """A tracer can triple a suite's time. The profiler is in C, but a crash loses what it has seen."""
        self.mark_at = self.end_of_notes()
        self.write(f"*{getpid()}\0")
        threading.settrace(self.on_frame)
        self.profiler = Profiler(subcalls=False, builtins=False)
        self.profiler.enable()

    def end_profiling(self) -> None:
        profiler, self.profiler = self.profiler, None
        if sys.getprofile() != profiler:
            return
        profiler.disable()
        for entry in profiler.getstats():
            code, in_threads = entry.code, self.calls.get(key := address(entry.code), 0)
            if code.co_name != "<module>" and code is not IMPORT_MODULE and self.on_first_call(code, 0):
                self.calls[key] = in_threads + entry.callcount
        # Nothing is unseen after all.
        self.file[self.mark_at : self.mark_at + 1] = b"p" * (self.mark_at < len(self.file))

    def expect_to_be_killed(self) -> None:
        if self.profiler and not sys.gettrace():
            self.end_profiling()
            sys.settrace(self.on_frame)

    def on_frame(self, frame: FrameType, _event: str, _argument: object) -> None:
        if (key := address(code := frame.f_code)) in self.calls:
            self.calls[key] += 1
        elif key not in self.known or self.known[key][1] or code is IMPORT_MODULE:
            self.on_first_call(code, 2)

    def on_one_frame(self, frame: FrameType, _event: str, _argument: object) -> None:
        sys.settrace(None)
        self.on_first_call(frame.f_code, 2)

    def note_loading(self, code: CodeType, file: str) -> None:
        if self.profiler and sys.gettrace() in (None, self.on_frame):
            # Only a module's frame shows who has imported it. Another thread has its tracer already.
            sys.settrace(sys.gettrace() or self.on_one_frame)
        elif self.profiler:
            self.note_unseen()

    def watch_imports(self) -> None:
        """`import_module` calls this first, and it has returned before any module runs."""
        machinery: Any = vars(importlib)["_bootstrap"]
        check = machinery._sanity_check

        def noting_check(name: str, package: str | None, level: int) -> None:
            check(name, package, level)
            if self.profiler:
                self.note(f"i{'.' * level}{name}")

        machinery._sanity_check = noting_check
