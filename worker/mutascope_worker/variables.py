"""Sees which environment variables Python code reads, in the worker and in interpreters that tests start."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any


def watch(note: Callable[[str, FrameType], None]) -> None:
    """Each note comes with the frame that has asked."""
    kind: Any = type(os.environ)
    get, names = kind.__getitem__, kind.__iter__

    def noting_get(variables: object, name: Any) -> Any:
        note(f"v{name.decode(errors='replace') if isinstance(name, bytes) else name}", sys._getframe(1))
        return get(variables, name)

    def noting_names(variables: object) -> Any:
        note("V", sys._getframe(1))
        return names(variables)

    kind.__getitem__, kind.__iter__ = noting_get, noting_names


def report_to(file: str) -> None:
    """For an interpreter that a test has started. Its first note says that its reads are known."""
    append, write, close, noted = os.open, os.write, os.close, set()

    def note(text: str, _frame: object = None) -> None:
        if text in noted:
            return
        noted.add(text)
        try:
            # A descriptor that stayed open would show among the program's own.
            descriptor = append(file, os.O_WRONLY | os.O_APPEND)
        except OSError:
            return
        write(descriptor, f"{text}\0".encode(errors="replace"))
        close(descriptor)

    note(f"k{os.getpid()}")
    watch(note)
