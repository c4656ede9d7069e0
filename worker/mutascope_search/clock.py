"""Tells a call that only reads the clock from one whose result depends on what the clock says."""

import sys
from types import BuiltinFunctionType
from typing import Any, NoReturn

CLOCKS = {
    *("time", "time_ns", "monotonic", "monotonic_ns", "perf_counter", "perf_counter_ns", "process_time"),
    *("now", "utcnow", "today"),
}
DEPENDS_ON_TIME = "depends on the time"


def is_clock(function: Any) -> bool:
    """A datetime's own `time` is no clock."""
    return (
        type(function) is BuiltinFunctionType
        and function.__name__ in CLOCKS
        and type(function.__self__).__name__ != "datetime"
    )


class Veil:
    """While it is down, the project's code gets a `Reading` from each clock that it calls."""

    is_down = False
    #: Whether the project's code has called a clock, veiled or not.
    was_needed = False
    was_looked_behind = False


class Reading:
    """A time that can be kept and calculated with, but that nothing can learn."""

    def calculate(self, *_: object) -> "Reading":
        return self

    def look(self, *_: object) -> NoReturn:
        Veil.was_looked_behind = True
        raise TypeError

    def __getattribute__(self, name: str) -> Any:
        Veil.was_looked_behind = True
        return object.__getattribute__(self, name)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = calculate


for name in ("eq", "lt", "le", "gt", "ge", "hash", "bool", "repr", "format", "index"):
    setattr(Reading, f"__{name}__", Reading.look)


def veiled(function: Any) -> Any:
    if not is_clock(function):
        return function
    Veil.was_needed = True
    if not Veil.is_down:
        return function

    def read(*arguments: Any, **named: Any) -> Reading:
        # The call may refuse its arguments. The profiler would take it for a reading that is not veiled.
        profiler = sys.getprofile()
        sys.setprofile(None)
        try:
            function(*arguments, **named)
        finally:
            sys.setprofile(profiler)
        return Reading()

    return read
