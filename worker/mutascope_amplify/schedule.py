"""Which trials this run is for, and how long it may take."""

import json
import os
import time
from typing import Any

#: Ends the name of a trial that varies a test, and so need not also run all of that test's cases.
VARIED = "varied"

#: What crates/generate/src/amplifying/watching.rs says of it.
given: dict[str, Any] = {}
if "MUTASCOPE_SCHEDULE" in os.environ:
    with open(os.environ["MUTASCOPE_SCHEDULE"], "rb") as file:
        given.update(json.load(file))

#: By trial, when it first began. A test may freeze the usual clocks, and replace them in any module's names.
begun: dict[str, float] = {}
CLOCK = [time.monotonic]
#: Under pytest, the trial's item.
running: list[Any] = []


def note_start(trial: str) -> None:
    begun.setdefault(trial, CLOCK[0]())


def is_too_late(trial: str) -> bool:
    """The time counts from the first trial, so that slow fixtures take none of it."""
    is_over = bool(begun) and CLOCK[0]() > next(iter(begun.values())) + given["seconds"]
    return is_over and (trial.endswith(VARIED) or trial in begun)
