"""Forks a process, where the system shows that the child would be as good as the original."""

from __future__ import annotations

import fcntl
import os
import sys
import threading
from contextlib import suppress

# Bound now, because a test may replace any of them and never put it back.
from os import (
    O_ACCMODE,
    O_RDWR,
    SEEK_CUR,
    SEEK_SET,
    _exit,
    fstat,
    ftruncate,
    getpid,
    isatty,
    killpg,
    listdir,
    lseek,
    pread,
    pwrite,
    setpgid,
    stat,
    stat_result,
    waitpid,
    waitstatus_to_exitcode,
)
from os import fork as system_fork
from signal import ITIMER_PROF, ITIMER_REAL, ITIMER_VIRTUAL, SIGKILL, getitimer
from stat import S_ISCHR, S_ISDIR, S_ISREG, S_ISSOCK

from . import fork_obstacles
from .chance import Chance

#: A file with no name is kept in memory while a fork runs.
MOST_UNNAMED_BYTES = 1 << 20
MOST_VAIN_FORKS = 4

#: A file's device and number.
Identity = tuple[int, int]


def files_of_ours(paths: list[str]) -> set[Identity]:
    """These, and whatever is open before any of the project's code has run."""
    found = set(map(stat, paths))
    for descriptor in map(int, listdir("/dev/fd")):
        with suppress(OSError):
            found.add(fstat(descriptor))
    return {(it.st_dev, it.st_ino) for it in found}


class Descriptors:
    """What a fork shares with its parent, and can be put back: places in files, and files with no name."""

    def __init__(self) -> None:
        self.open: list[int] = []
        self.places: list[tuple[int, int]] = []
        self.unnamed: list[tuple[int, bytes]] = []

    @classmethod
    def now(cls, own: set[Identity], is_optional: bool = False) -> Descriptors | None:
        """None if the process has something that a fork would lose, or would share for good.

        `is_optional` where a fork from a little earlier would do nearly as well.
        """
        fork_obstacles.now = obstacle_in_the_process(is_optional)
        if fork_obstacles.now:
            return None
        found = cls()
        for descriptor in map(int, listdir("/dev/fd")):
            with suppress(OSError):
                file = fstat(descriptor)
                found.open.append(descriptor)
                if (file.st_dev, file.st_ino) not in own and not found.add(descriptor, file):
                    fork_obstacles.now = f"{kind_of(file)} is open"
                    return None
        return found

    def add(self, descriptor: int, file: stat_result) -> bool:
        if not S_ISREG(file.st_mode):
            return S_ISDIR(file.st_mode) or (S_ISCHR(file.st_mode) and not isatty(descriptor))
        self.places.append((descriptor, lseek(descriptor, 0, SEEK_CUR)))
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & O_ACCMODE != O_RDWR:
            return True
        # One that has a name may be a database, with locks and mappings.
        if file.st_nlink or file.st_size > MOST_UNNAMED_BYTES:
            return False
        self.unnamed.append((descriptor, pread(descriptor, file.st_size, 0) if file.st_size else b""))
        return True

    def put_back(self) -> None:
        for descriptor, contents in self.unnamed:
            if contents or fstat(descriptor).st_size:
                ftruncate(descriptor, len(contents))
                pwrite(descriptor, contents, 0)
        for descriptor, place in self.places:
            lseek(descriptor, place, SEEK_SET)


def kind_of(file: stat_result) -> str:
    if S_ISREG(file.st_mode):
        return "a file for both reading and writing, such as a database,"
    return "a socket" if S_ISSOCK(file.st_mode) else "a pipe or an event loop"


def obstacle_in_the_process(is_optional: bool) -> str | None:
    if has_children():
        return "a child process is running"
    if has_threads(is_optional):
        others = [it.name for it in threading.enumerate() if it is not threading.current_thread()]
        return f"the thread `{others[0]}` is running" if others else "a library's thread is running"
    return "a timer is set" if has_timers() else None


def has_timers() -> bool:
    return any(getitimer(it)[0] for it in (ITIMER_REAL, ITIMER_PROF, ITIMER_VIRTUAL))


if sys.platform == "darwin":
    import ctypes

    system = ctypes.CDLL(None)

    def has_children() -> bool:
        found = (ctypes.c_int * 2)()
        return bool(system.proc_listchildpids(getpid(), found, ctypes.sizeof(found)))

    def has_native_threads(is_optional: bool) -> bool:
        """Or has ever had: Objective-C and Grand Central Dispatch then end a fork that calls them."""
        return bool(system.pthread_is_threaded_np())

else:
    from os import waitid

    def has_children() -> bool:
        try:
            waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return False
        return True

    #: How many forks have not ended the other threads.
    vain_forks = 0

    def has_native_threads(is_optional: bool) -> bool:
        global vain_forks
        if len(listdir("/proc/self/task")) == 1:
            return False
        # pytest's `faulthandler_timeout` has a thread in each test, and a large process is slow to fork.
        if is_optional and vain_forks >= MOST_VAIN_FORKS:
            return True
        # A library that is made for forks, as OpenBLAS is, ends its threads before one.
        if child := quiet_fork():
            waitpid(child, 0)
        else:
            _exit(0)
        are_left = len(listdir("/proc/self/task")) > 1
        vain_forks += are_left
        return are_left


def has_threads(is_optional: bool = False) -> bool:
    return len(sys._current_frames()) > 1 or has_native_threads(is_optional)


def quiet_fork() -> int:
    """CPython warns of a fork among threads, and pytest would count that against the suite."""
    import warnings

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return system_fork()


def fork(chance: Chance) -> int | None:
    """None in the child. In the parent, the child's exit status."""
    state = chance.getstate() if chance.is_seeded else None
    child = system_fork()
    if child == 0:
        setpgid(0, 0)
        if state:
            chance.setstate(state)
        return None
    status = waitstatus_to_exitcode(waitpid(child, 0)[1])
    with suppress(OSError):
        killpg(child, SIGKILL)
        # The keeper of a fork that could be rewound is a child too.
        waitpid(-child, 0)
    return status
