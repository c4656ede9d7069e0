"""Forked interpreters, each with the original or one mutant loaded. This process never loads the project."""

import ast
import mmap
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from multiprocessing.connection import Connection, Pipe
from types import CodeType
from typing import Any

from mutascope_worker.boot import project_file, workspace
from mutascope_worker.edits import Edit, edited
from mutascope_worker.units import quietly_compile

from . import instrument
from .instrument import Instrumenter, Probe
from .interpreter import Interpreter

LOADING_SECONDS, ANSWER_SECONDS = 60, 4
#: What a case leaves is undone, or else costs a new process. Past so many, it is a counter or a cache.
MOST_RESTARTS = 50


@dataclass
class Mutant:
    id: str
    file: str
    line: int
    function: str | None
    #: A Python mutant's edits as start, end and bytes; or a native one's place in the switch file.
    edits: list[Edit] = field(default_factory=list)
    switch: dict[str, int] | None = None


class Code:
    """The project's files, compiled once for all forks."""

    def __init__(self, files: list[str], modules: list[str], prelude: str = "") -> None:
        self.modules, self.prelude = modules, prelude
        self.probes: list[Probe] = []
        self.restarts = 0
        self.sources: dict[str, bytes] = {}
        self.compiled: dict[tuple[str, bool], CodeType] = {}
        for file in files:
            with open(os.path.join(workspace["copy"], file), "rb") as source:
                self.sources[file] = source.read()
            for has_probes in (False, True):
                self.compiled[file, has_probes] = self.compile(file, self.sources[file], has_probes)
        self.lines = {
            file: [it.decode(errors="replace") for it in text.splitlines()]
            for file, text in self.sources.items()
        }
        with open(workspace["switch"], "r+b") as switch:
            self.switch = mmap.mmap(switch.fileno(), 0)

    def compile(self, file: str, source: bytes, has_probes: bool) -> CodeType:
        path = os.path.join(workspace["copy"], file)
        tree = quietly_compile(source, path, ast.PyCF_ONLY_AST) if has_probes else source
        code: CodeType = quietly_compile(
            ast.fix_missing_locations(Instrumenter(file, self.probes).visit(tree)) if has_probes else tree,
            path,
        )
        return code

    def install(self, mutant: Mutant | None, has_probes: bool) -> None:
        if mutant and mutant.edits:
            self.compiled[mutant.file, has_probes] = self.compile(
                mutant.file, edited(self.sources[mutant.file], mutant.edits), has_probes
            )
        get_code = SourceFileLoader.get_code

        def from_memory(loader: Any, name: str) -> Any:
            file = project_file(loader.path)
            return self.compiled.get((file or "", has_probes)) or get_code(loader, name)

        SourceFileLoader.get_code = from_memory  # type: ignore[method-assign, assignment]
        instrument.install()


class Runner:
    """It starts again after a crash or a hang, for which it answers None."""

    def __init__(self, code: Code, mutant: Mutant | None = None, has_probes: bool = False) -> None:
        self.code, self.mutant, self.has_probes = code, mutant, has_probes
        self.child: tuple[int, Connection] | None = None

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def end(self) -> None:
        if self.child:
            os.kill(self.child[0], signal.SIGKILL)
            os.waitpid(self.child[0], 0)
            self.child[1].close()
        self.child = None

    def serve(self, connection: Connection) -> None:
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        self.code.install(self.mutant, self.has_probes)
        interpreter = Interpreter(self.code.modules, self.code.prelude)
        while True:
            method, arguments = connection.recv()
            connection.send((getattr(interpreter, method)(*arguments), interpreter.undo()))

    @contextmanager
    def switched(self) -> Iterator[None]:
        """All forks share the switch file, and only one of them runs at a time."""
        switch = self.mutant.switch if self.mutant else None
        if switch:
            self.code.switch[switch["state"]] = switch["value"]
        yield
        if switch:
            self.code.switch[switch["state"]] = 0

    def ask(self, method: str, *arguments: Any) -> Any:
        with self.switched():
            seconds = ANSWER_SECONDS if self.child else LOADING_SECONDS
            if not self.child:
                ours, theirs = Pipe()
                if (process := os.fork()) == 0:
                    try:
                        ours.close()
                        self.serve(theirs)
                    finally:
                        os._exit(0)
                theirs.close()
                self.child = process, ours
            try:
                self.child[1].send((method, arguments))
                if self.child[1].poll(seconds):
                    answer, is_as_loaded = self.child[1].recv()
                    if not is_as_loaded and method == "observe" and self.code.restarts < MOST_RESTARTS:
                        self.code.restarts += 1
                        self.end()
                    return answer
            except (OSError, EOFError):
                pass
            self.end()
            return None
