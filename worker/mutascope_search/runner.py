"""Forked interpreters, each with the original or one mutant loaded. This process never loads the project."""

import ast
import mmap
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from types import CodeType
from typing import Any, NoReturn

from mutascope_worker.boot import project_file, workspace
from mutascope_worker.edits import Edit, edited
from mutascope_worker.units import quietly_compile

from . import instrument
from .instrument import Instrumenter, Probe
from .interpreter import Interpreter
from .set_up import inside_set_up

LOADING_SECONDS, ANSWER_SECONDS = 60, 4
#: What a case leaves is undone, or else costs a new process. Past so many, it is a counter or a cache.
MOST_RESTARTS = 50


@dataclass
class Mutant:
    id: str
    file: str
    module: str
    line: int
    function: str | None
    #: A Python mutant's edits as start, end and bytes; or a native one's place in the switch file.
    edits: list[Edit] = field(default_factory=list)
    switch: dict[str, int] | None = None
    #: Whether the suite runs it, and so shows a way to it that callers take.
    is_reached: bool = False


class Code:
    """The project's files, compiled once for all forks."""

    def __init__(self, files: list[str], modules: list[str], set_up: list[str], prelude: str = "") -> None:
        #: `set_up` has pytest's arguments, if its set-up is to come before the modules load.
        self.modules, self.set_up, self.prelude = modules, set_up, prelude
        self.templates: dict[tuple[str | None, bool], Template] = {}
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

    def template(self, mutant: Mutant | None, has_probes: bool) -> "Template":
        key = mutant.id if mutant else None, has_probes
        if key not in self.templates or not self.templates[key].is_usable:
            self.templates[key] = Template(self, mutant, has_probes)
        return self.templates[key]

    def forget(self, mutant: Mutant) -> None:
        for key in self.templates.keys() & {(mutant.id, False), (mutant.id, True)}:
            self.templates.pop(key).end()


def serve(interpreter: Interpreter, connection: Connection) -> NoReturn:
    try:
        while True:
            method, arguments = connection.recv()
            connection.send((getattr(interpreter, method)(*arguments), interpreter.undo()))
    finally:
        os._exit(0)


def end(process: int) -> None:
    os.kill(process, signal.SIGKILL)
    os.waitpid(process, 0)


class Template:
    """It loads the project once, and is forked for each runner: a framework takes seconds to load."""

    def __init__(self, code: Code, mutant: Mutant | None, has_probes: bool) -> None:
        self.connection, theirs = Pipe()
        self.process = os.fork()
        if not self.process:
            try:
                self.connection.close()
                nothing = os.open(os.devnull, os.O_RDWR)
                for descriptor in (0, 1, 2):
                    os.dup2(nothing, descriptor)
                code.install(mutant, has_probes)
                if code.set_up:
                    inside_set_up(code.set_up, lambda: self.wait(code, theirs))
                else:
                    self.wait(code, theirs)
            finally:
                os._exit(0)
        theirs.close()
        #: A fork would lack the threads that loading has started, so this one then serves one runner itself.
        self.has_threads = self.hear(LOADING_SECONDS)
        self.is_usable = True

    @staticmethod
    def wait(code: Code, connection: Connection) -> NoReturn:
        try:
            interpreter = Interpreter(code.modules, code.prelude)
            connection.send(has_threads := threading.active_count() > 1)
            while not has_threads:
                if finished := connection.recv():
                    end(finished)
                    connection.send(None)
                    continue
                with Connection(recv_handle(connection)) as theirs:
                    connection.send(os.fork() or serve(interpreter, theirs))
            serve(interpreter, connection)
        finally:
            os._exit(0)

    def hear(self, seconds: float) -> Any:
        with suppress(OSError, EOFError):
            return self.connection.recv() if self.connection.poll(seconds) else None
        return None

    def fork(self) -> tuple[int, Connection] | None:
        """None if the project does not load. That would happen again, so it is not tried again."""
        if self.has_threads:
            self.is_usable = False
            return self.process, self.connection
        ours, theirs = Pipe()
        with theirs, suppress(OSError):
            if self.has_threads is not None:
                self.connection.send(None)
                send_handle(self.connection, theirs.fileno(), self.process)
                return (process, ours) if (process := self.hear(LOADING_SECONDS)) else None
        return None

    def end_fork(self, process: int) -> None:
        if process == self.process:
            return self.end()
        with suppress(OSError):
            self.connection.send(process)
            self.hear(LOADING_SECONDS)

    def end(self) -> None:
        if not self.connection.closed:
            self.connection.close()
            end(self.process)


class Runner:
    """It starts again after a crash or a hang, for which it answers None."""

    def __init__(self, code: Code, mutant: Mutant | None = None, has_probes: bool = False) -> None:
        self.code, self.mutant, self.has_probes = code, mutant, has_probes
        self.child: tuple[int, Connection] | None = None
        self.template: Template | None = None

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def end(self) -> None:
        if self.child and self.template:
            self.template.end_fork(self.child[0])
            self.child[1].close()
        self.child = None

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
                self.template = self.code.template(self.mutant, self.has_probes)
                self.child = self.template.fork()
            if not self.child:
                return None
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
