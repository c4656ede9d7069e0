"""Records each different value that the outermost calls of a function return."""

import json
import math
import os
import sys
from enum import Enum, Flag
from types import FrameType
from typing import Any

from .boot import workspace

MOST_VALUES = 5000
LONGEST_VALUE = 4000
#: After this many returns, a function that never called itself is no longer expected to.
RETURNS_WATCHED = 1000
SCALARS = (int, float, complex, str, bytes)
CONTAINERS = (tuple, list, dict, set, frozenset)

write, encode = os.write, json.JSONEncoder().encode


def literal(value: Any) -> str:
    """The same text for equal sets, whatever their order. ValueError if no literal gives the value."""
    kind = type(value)
    if value is None or kind in (bool, int, str, bytes) or (kind is float and math.isfinite(value)):
        return ascii(value)
    if kind is dict:
        return "{" + ", ".join(f"{literal(key)}: {literal(it)}" for key, it in value.items()) + "}"
    if kind not in CONTAINERS:
        raise ValueError
    parts = ", ".join((sorted if kind in (set, frozenset) else list)(map(literal, value)))
    if kind is frozenset:
        return f"frozenset({{{parts}}})" if value else "frozenset()"
    if kind is set:
        return f"{{{parts or '*()'}}}"
    return f"[{parts}]" if kind is list else f"({parts}{',' * (len(value) == 1)})"


def member(value: Enum) -> dict[str, str]:
    kind = type(value)
    code = f"__import__('sys').modules[{kind.__module__!a}].{kind.__qualname__}[{value.name!a}]"
    return {
        "label": f"{kind.__name__}.{value.name}",
        "code": code,
        "form": "singleton",
        "kind": kind.__name__,
    }


def describe(value: Any) -> object:
    kind = type(value)
    is_named = kind.__qualname__.isascii() and "<" not in kind.__qualname__
    if issubclass(kind, Enum) and not issubclass(kind, Flag) and is_named:
        return {"returned": [member(value), [member(other) for other in kind]]}
    label = code = ascii(value)
    if len(label) > LONGEST_VALUE or any(
        it in label for it in (" at 0x", workspace["copy"], workspace["temporary"])
    ):
        return "unstable"
    try:
        label = code = literal(value)
        form = "singleton" if value is None or kind is bool else "equal"
        # Comparing containers could run the `__eq__` of whatever another call has put in them.
        is_shown = kind in CONTAINERS and "{" not in label
    except ValueError:
        form, is_shown = "opaque", kind in SCALARS + CONTAINERS and "{" not in label
    if is_shown:
        form, code = "shown", ascii(label)
    name = kind.__name__ if form != "opaque" or kind in CONTAINERS else f"{kind.__module__}.{kind.__name__}"
    return {"returned": [{"label": label, "code": code, "form": form, "kind": name}, []]}


def is_reentered(frame: FrameType) -> bool:
    caller = frame.f_back
    while caller and caller.f_code is not frame.f_code:
        caller = caller.f_back
    return caller is not None


class Outputs:
    def __init__(self, path: str) -> None:
        self.file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.written: dict[int, set[str]] = {}
        self.returns: dict[int, int] = {}
        self.is_describing = False

    def note(self, slot: int, value: Any) -> None:
        written = self.written.setdefault(slot, set())
        if self.is_describing or len(written) > MOST_VALUES:
            return
        self.is_describing = True
        try:
            sighting = describe(value)
        except Exception:
            sighting = "unstable"
        finally:
            self.is_describing = False
        line = encode([slot, sighting])
        self.returns[slot] = self.returns.get(slot, 0) + 1
        if (line not in written or self.returns[slot] < RETURNS_WATCHED) and is_reentered(sys._getframe(2)):
            line = encode([slot, "reentered"])
        if line not in written:
            written.add(line)
            write(self.file, f"{line}\n".encode())
