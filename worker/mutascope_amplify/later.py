"""Moves the clock on for one plain run, so that what depends on it differs, and is not checked."""

import ctypes
import gc
import sys
import time
from collections.abc import Callable
from datetime import date, datetime, timezone, tzinfo
from types import ModuleType

#: Another year, month, day, weekday and hour.
SECONDS = (403 * 24 + 7) * 3600 + 1234


def move_the_clock() -> None:
    real, real_ns = time.time, time.time_ns

    def now() -> float:
        return real() + SECONDS

    def now_ns() -> int:
        return real_ns() + SECONDS * 10**9

    def moment(kind: type[datetime], tz: tzinfo | None = None) -> datetime:
        return kind.fromtimestamp(now(), tz)

    for module in list(sys.modules.values()):
        names = vars(module) if type(module) is ModuleType else {}
        for name, value in list(names.items()):
            if value is real or value is real_ns:
                # As the function that it replaces, it must not become a method of a class that holds it.
                names[name] = staticmethod(now if value is real else now_ns)
    methods: dict[tuple[type, str], Callable[..., date]] = {
        (date, "today"): lambda kind: kind.fromtimestamp(now()),
        (datetime, "now"): moment,
        (datetime, "utcnow"): lambda kind: kind.fromtimestamp(now(), timezone.utc).replace(tzinfo=None),
    }
    for (kind, name), method in methods.items():
        # These ask the system themselves, and their types can be changed in no other way.
        gc.get_referents(vars(kind))[0][name] = classmethod(method)
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))
