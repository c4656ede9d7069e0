"""Gives one plain run another clock and machine. What depends on those then differs, and is not checked."""

import ctypes
import gc
import platform
import socket
import sys
import time
from collections.abc import Callable
from datetime import date, datetime, timezone, tzinfo
from types import ModuleType

#: Another year, month, day, weekday and hour, in the other half of the day.
SECONDS = (403 * 24 + (13 if time.localtime().tm_hour % 12 < 6 else 10)) * 3600 + 1234
FACTS: list[Callable[..., str]] = [
    socket.gethostname,
    platform.node,
    platform.platform,
    platform.python_version,
]


def other_than(fact: Callable[..., str]) -> Callable[..., str]:
    return lambda *arguments, **options: fact(*arguments, **options) + "1"


def move_to_another_time_and_machine() -> None:
    real, real_ns = time.time, time.time_ns

    def now() -> float:
        return real() + SECONDS

    def now_ns() -> int:
        return real_ns() + SECONDS * 10**9

    def moment(kind: type[datetime], tz: tzinfo | None = None) -> datetime:
        return kind.fromtimestamp(now(), tz)

    others: dict[int, Callable[..., object]] = {id(real): now, id(real_ns): now_ns}
    others |= {id(it): other_than(it) for it in FACTS}
    for module in list(sys.modules.values()):
        names = vars(module) if type(module) is ModuleType else {}
        for name, value in list(names.items()):
            if id(value) in others:
                # As the function that it replaces, it must not become a method of a class that holds it.
                names[name] = staticmethod(others[id(value)])
    methods: dict[tuple[type, str], Callable[..., date]] = {
        (date, "today"): lambda kind: kind.fromtimestamp(now()),
        (datetime, "now"): moment,
        (datetime, "utcnow"): lambda kind: kind.fromtimestamp(now(), timezone.utc).replace(tzinfo=None),
    }
    for (kind, name), method in methods.items():
        # These ask the system themselves, and their types can be changed in no other way.
        gc.get_referents(vars(kind))[0][name] = classmethod(method)
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))
