"""Stops a case that would write outside its folder, use the network, start a process or run too long."""

import atexit
import os
import resource
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from mutascope_worker.boot import is_under

from .clock import is_clock

CPU_SECONDS, WALL_SECONDS = 0.25, 1.5
#: Then the process ends. Native code heeds no handler, and a bare `except` swallows what one raises.
FATAL_CPU_SECONDS = 1
MEMORY_BYTES = 2 << 30
FORBIDDEN = (
    *(
        "os.system",
        "os.exec",
        "os.fork",
        "os.posix_spawn",
        "os.spawn",
        "os.kill",
        "subprocess.",
        "pty.",
        "webbrowser.",
    ),
    *("os.link", "os.symlink"),
    *(
        "os.chown",
        "os.chdir",
        "os.setxattr",
        "os.removexattr",
        "syslog.",
        "socket.",
        "resource.",
    ),
)
WRITES = "would write a file"
#: All the paths among their arguments must lie in the scratch folder.
CHANGE_FILES = (
    "os.remove",
    "os.rename",
    "os.rmdir",
    "os.mkdir",
    "os.truncate",
    "os.utime",
    "os.chmod",
    "shutil.",
)
#: Functions whose answers differ from one run, day or machine to the next.
UNSTEADY = {
    *("localtime", "mktime", "fromtimestamp"),
    *("random", "getrandbits", "urandom", "getpid", "getcwd", "uname"),
}
#: These read the clock only for themselves.
KEEP_THEIR_OWN_TIME = ("asyncio", "logging", "importlib")


class Stopped(BaseException):
    """The code under test may swallow this, so the reason is kept apart."""


class Sandbox:
    def __init__(self) -> None:
        self.is_closed = False
        self.scratch: str | None = None
        self.stopped_for: str | None = None
        self.has_read_the_clock = False
        sys.addaudithook(self.audit)
        for number in (signal.SIGPROF, signal.SIGALRM):
            signal.signal(
                number, lambda _signal, _frame: self.stop("ran too long") if self.is_closed else None
            )
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))

    def stop(self, reason: str) -> None:
        self.stopped_for = reason
        raise Stopped

    def allow_in_scratch(self, arguments: tuple[Any, ...]) -> None:
        paths = [os.fsdecode(it) for it in arguments if isinstance(it, str | bytes | os.PathLike)]
        # A test could not name its own folder by a full path, and SQLite reads a URI as one.
        is_inside = (
            self.scratch
            and not os.path.isabs(it)
            and ":" not in it
            and is_under(os.path.realpath(it), self.scratch)
            for it in paths
        )
        if not (paths and all(is_inside)):
            self.stop(WRITES)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.is_closed:
            return
        if event == "open":
            # Opening a descriptor by its number would later close it.
            if isinstance(arguments[0], int) or arguments[2] & (
                os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
            ):
                self.allow_in_scratch(arguments[:1])
        elif event.startswith(CHANGE_FILES) or (event == "sqlite3.connect" and arguments[0] != ":memory:"):
            self.allow_in_scratch(arguments)
        # An event loop talks to itself through a pair of local sockets.
        elif event.startswith(FORBIDDEN) and not (
            event == "socket.__new__" and arguments[1] == socket.AF_UNIX
        ):
            self.stop(f"would call {event}")

    @contextmanager
    def closed(self) -> Iterator[None]:
        self.stopped_for, self.has_read_the_clock = None, False
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS, 0.05)
        signal.setitimer(signal.ITIMER_REAL, WALL_SECONDS, 0.05)
        signal.setitimer(signal.ITIMER_VIRTUAL, FATAL_CPU_SECONDS)
        self.is_closed = True
        # What a case leaves for the process's exit is part of it, and this process never comes to that.
        atexit._clear()
        try:
            with suppress(Stopped):
                yield
                atexit._run_exitfuncs()
        finally:
            self.is_closed = False
            for timer in (signal.ITIMER_PROF, signal.ITIMER_REAL, signal.ITIMER_VIRTUAL):
                signal.setitimer(timer, 0)

    def note_the_unsteady(self, frame: FrameType, event: str, callee: Any) -> None:
        """A profiler."""
        if event != "c_call" or frame.f_globals.get("__name__", "").startswith(KEEP_THEIR_OWN_TIME):
            return
        self.has_read_the_clock |= is_clock(callee)
        if callee.__name__ in UNSTEADY and type(callee.__self__).__name__ != "datetime":
            self.stopped_for = "depends on chance or on the machine"
