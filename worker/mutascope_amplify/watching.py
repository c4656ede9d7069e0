"""What a trial calls as it runs. Each look is a line of JSON in the file that the controller names."""

import json
import os
import signal
import warnings
from types import FrameType
from typing import Any

from . import rows
from .later import move_the_clock
from .views import literal, views

FILE = os.environ["MUTASCOPE_SIGHTINGS"]
#: A changed literal may make a test endless, and other trials wait behind it.
MOST_SECONDS = 10
# Bound now, because a test may replace any of them.
append, write, close, encode = os.open, os.write, os.close, json.JSONEncoder().encode
if "MUTASCOPE_LATER" in os.environ:
    move_the_clock()


def give_up(_signal: int, frame: FrameType | None) -> None:
    while frame and "_watch" not in frame.f_code.co_varnames:
        frame = frame.f_back
    if frame:
        raise TimeoutError


class Watch:
    def __init__(self, trial: str, case: dict[str, Any], written: list[str]) -> None:
        self.trial, self.written = trial, written
        #: The literals for a parametrized test's arguments; None where one has none.
        self.case = {name: literal(value) for name, value in case.items()}
        self.results: dict[int, Any] = {}
        if hasattr(signal, "alarm"):
            signal.signal(signal.SIGALRM, give_up)
            signal.alarm(MOST_SECONDS)

    def keep(self, call: int, result: Any) -> Any:
        self.results[call] = result
        return result

    def look(self, step: int, is_outermost: bool, own: dict[str, Any], module: dict[str, Any]) -> None:
        """Inside a `with`, a query could be counted against the test."""
        named = {it: module[it] for it in self.written if it in module} | own
        roots = [
            (-1, name, it) for name, it in named.items() if name[:1] not in "_@" and name not in self.case
        ]
        roots += [(call, "result", it) for call, it in self.results.items()]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            seen = [(call, *view) for call, name, it in roots for view in views(name, it)]
            seen += [(-1, *view) for view in rows.views(module, own) if is_outermost]
        self.results.clear()
        file = append(FILE, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        write(file, f"{encode([self.trial, self.case, step, seen])}\n".encode())
        close(file)
