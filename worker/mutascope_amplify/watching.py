"""What a trial calls as it runs. Each look is a line of JSON in the file that the controller names."""

import json
import os
import signal
import unittest
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, ModuleType
from typing import Any

from mutascope_search.fitness import is_raised_by_the_project

from . import extras, rows, schedule
from .checks import PASSES, RAISES, START, UNFIT
from .later import move_to_another_time_and_machine
from .views import MESSAGE, literal, used_by_tests, views

#: A changed literal may make a test endless, and other trials wait behind it.
MOST_SECONDS, SECONDS_TO_NEXT_TRY = 10, 0.05
# Bound now, because a test may replace any of them.
append, write, close, encode = os.open, os.write, os.close, json.JSONEncoder().encode
used_by_tests.update(schedule.given["used_by_tests"])
if schedule.given["is_later"]:
    move_to_another_time_and_machine()


def give_up(_signal: int, frame: FrameType | None) -> None:
    while frame and "_watch" not in frame.f_code.co_varnames:
        frame = frame.f_back
    if frame:
        # The loop may catch this one.
        signal.setitimer(signal.ITIMER_REAL, SECONDS_TO_NEXT_TRY)
        raise TimeoutError


def is_deliberate(error: Exception) -> bool:
    can_be_named = "<" not in type(error).__qualname__
    return can_be_named and not isinstance(error, AssertionError) and is_raised_by_the_project(error)


class _Watch:
    """No test has such a name."""

    def __init__(
        self, trial: str, case: dict[str, Any], names: list[str], mutated: list[str], module: dict[str, Any]
    ) -> None:
        if schedule.is_too_late(trial):
            raise unittest.SkipTest("no time is left")
        schedule.note_start(trial)
        self.trial, self.mutated = trial, mutated
        #: The literals for a parametrized test's arguments; None where one has none.
        self.case = {name: literal(value) for name, value in case.items()}
        self.note(START, [])
        self.results: dict[int, Any] = {}
        modules = [it for it in names if isinstance(module.get(it), ModuleType)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            #: What a module holds is a test's business only if the test changes it.
            self.untouched = {view for it in modules for view in views(it, module[it])}
        if hasattr(signal, "alarm"):
            signal.signal(signal.SIGALRM, give_up)
            signal.alarm(MOST_SECONDS // 3 if trial.endswith(schedule.VARIED) else MOST_SECONDS)

    def keep(self, call: int, result: Any) -> Any:
        self.results[call] = result
        return result

    @contextmanager
    def step(self, step: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            kind = f"{type(error).__module__}.{type(error).__qualname__}"
            self.note(step, [(-1, RAISES, kind, 1 if is_deliberate(error) else UNFIT, "")])
            raise

    def passed(self, step: int) -> None:
        self.note(step, [(-1, PASSES, "", 0, "")])

    def look(
        self,
        step: int,
        reads_rows: bool,
        is_last: bool,
        names: list[str],
        own: dict[str, Any],
        module: dict[str, Any],
    ) -> None:
        named = {it: scope[it] for scope in (module, own) for it in names if it in scope}
        roots = [
            (-1, name, it) for name, it in named.items() if name[:1] not in "_@" and name not in self.case
        ]
        roots += [(call, "result", it) for call, it in self.results.items()]
        roots = [
            it
            for it in roots
            if it[0] >= 0 or it[2] is None or not any(it[2] is other for other in self.results.values())
        ]
        more = extras.extras(self.mutated, own, module) if is_last else {}
        values = {name: it.value for name, it in more.items()}
        roots += [(-1, name, it) for name, it in values.items() if not isinstance(it, type)]
        roots += [(-1, "Path()", values["Path"]())] if "Path" in values else []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            seen = [
                (call, *view)
                for call, name, it in roots
                for view in views(name, it)
                if view not in self.untouched
            ]
            seen += [(-1, *view) for view in rows.views(module | values, own | values)] if reads_rows else []
            if is_last and "capsys" in own:
                # Reading takes the output away, so no earlier step may.
                seen += [
                    (-1, *view) for view in views("capsys.readouterr().out", own["capsys"].readouterr().out)
                ]
        self.results.clear()
        # The test may ask for a message itself, as with `str(error)`.
        messages = {value for _, _, value, poorness in seen if poorness >= MESSAGE}
        noted = []
        for call, expression, value, poorness in seen:
            poorness += MESSAGE * (expression == "result" and value in messages)
            needs = extras.needs_of(expression, more, module)
            noted.append((call, expression, value, poorness + len(needs), " ".join(needs)))
        self.note(step, noted)

    def note(self, step: int, seen: list[tuple[int, str, str, int, str]]) -> None:
        file = append(schedule.given["sightings"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        write(file, f"{encode([self.trial, self.case, step, seen])}\n".encode())
        close(file)
