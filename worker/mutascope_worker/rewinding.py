"""Takes a fork back to where it began, so that it can run another job. crates/rewind restores its memory."""

import os
from fcntl import F_DUPFD_CLOEXEC, fcntl

# Bound now, because a test may replace any of them and never put it back.
from os import dup2, get_inheritable
from typing import Any, NoReturn

#: Copies of the fork's descriptors are kept from here on: above those of tests, and within a usual limit.
FIRST_SPARE = 512


def load() -> Any:
    """None on a system for which it is not built, and in an interpreter without `ctypes`."""
    try:
        from ctypes import PyDLL, c_ssize_t

        library = PyDLL(os.path.join(os.path.dirname(__file__), "rewind.so"))
    except (ImportError, OSError):
        return None
    library.checkpoint.argtypes, library.rewind_to_checkpoint.argtypes = [c_ssize_t] * 2, [c_ssize_t]
    return library


library = load()


class Unavailable(Exception):
    """The fork ends with its job, as any other does."""


class Checkpoint:
    def __init__(self, descriptors: list[int]) -> None:
        if not library or max(descriptors) >= FIRST_SPARE:
            raise Unavailable
        try:
            self.copies = {
                it: (fcntl(it, F_DUPFD_CLOEXEC, FIRST_SPARE), get_inheritable(it)) for it in descriptors
            }
        except OSError as error:
            raise Unavailable from error

    def set(self) -> int | None:
        """None at first. After each rewind it returns again, with the job's status."""
        outcome: int = library.checkpoint(FIRST_SPARE, len(self.copies))
        if outcome < 0:
            raise Unavailable
        if outcome == 0:
            return None
        for descriptor, (copy, is_inheritable) in self.copies.items():
            dup2(copy, descriptor, is_inheritable)
        return outcome - 1

    def rewind(self, status: int) -> NoReturn:
        """If the job has done anything that can't be undone, the process exits with the status."""
        library.rewind_to_checkpoint(status)
        raise AssertionError
