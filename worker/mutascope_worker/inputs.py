"""Notes the files that the suite reads, so that a later run can tell whether a change could matter."""

import os
import sys
from typing import Any

STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork")
#: Looking for modules and for tests is not reading data.
SEARCHERS = ("importlib._bootstrap", "importlib.metadata", "_frozen_importlib", "_pytest", "mutascope_worker")
WALKERS = ("os", "pathlib", "glob")


class Inputs:
    def __init__(self) -> None:
        self.opened: set[str] = set()
        self.listed: set[str] = set()
        self.written: set[str] = set()
        self.programs = 0

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect"):
            replaces = event == "open" and arguments[2] & (os.O_TRUNC | os.O_EXCL)
            self.add(self.written if replaces else self.opened, arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            caller = sys._getframe(1)
            while caller.f_back and caller.f_globals.get("__name__", "").partition(".")[0] in WALKERS:
                caller = caller.f_back
            if not caller.f_globals.get("__name__", "").startswith(SEARCHERS):
                self.add(self.listed, arguments[0] or os.curdir)
        elif event in STARTS_A_PROGRAM:
            self.programs += 1

    def add(self, paths: set[str], path: object) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            try:
                whole = os.path.abspath(os.fsdecode(path))
            except (OSError, TypeError):
                return
            if whole.isprintable() and whole not in self.written:
                paths.add(whole)
