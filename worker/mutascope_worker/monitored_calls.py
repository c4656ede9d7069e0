"""Sees calls through `sys.monitoring`, from CPython 3.12 on."""

import sys
from types import CodeType
from typing import Any

from .footprint import Footprint, address
from .messages import getpid
from .units import descendants

#: CPython has given this number to no kind of tool.
TOOL = 4

monitoring: Any = getattr(sys, "monitoring", None)


class MonitoredFootprint(Footprint):
    def __init__(self) -> None:
        super().__init__()
        #: The project's modules whose functions are not watched yet, and the functions that no longer are.
        self.unwatched: list[CodeType] = []
        self.spent: list[CodeType] = []
        self.watches_each = False
        self.on_start = self.call_counter()

    def watch_calls(self, may_crash: bool) -> None:
        self.note(f"p{getpid()}")
        if not monitoring.get_tool(TOOL):
            monitoring.use_tool_id(TOOL, "mutascope")
            monitoring.set_events(TOOL, monitoring.events.PY_START)
        monitoring.register_callback(TOOL, monitoring.events.PY_START, self.on_start)

    def stop_watching(self) -> None:
        if self.watches_each:
            monitoring.register_callback(TOOL, monitoring.events.PY_START, None)

    def prepare_for_jobs(self) -> None:
        """A host watches only the project's code, or each fork would copy the pages of pytest's."""
        if not monitoring.get_tool(TOOL):
            monitoring.use_tool_id(TOOL, "mutascope")
        self.watches_each = True
        while self.unwatched:
            for code in descendants(self.unwatched.pop()):
                self.known[address(code)] = code, self.describe(code, 0)
                monitoring.set_local_events(TOOL, code, monitoring.events.PY_START)
        while self.spent:
            for events in (0, monitoring.events.PY_START):
                monitoring.set_local_events(TOOL, self.spent[-1], events)
            self.spent.pop()

    def call_counter(self) -> Any:
        calls = self.calls

        def on_start(code: CodeType, _offset: int) -> object:
            if (key := address(code)) in calls:
                calls[key] += 1
                return None
            if self.on_first_call(code, 2):
                return None
            self.spent.append(code)
            return monitoring.DISABLE

        return on_start

    def note_loading(self, code: CodeType, file: str) -> None:
        if self.is_counting:
            return
        self.unwatched.append(code)
        if self.is_on and self.watches_each:
            self.note(f"c1 1 <module> {file}")
            self.prepare_for_jobs()
