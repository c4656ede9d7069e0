"""Notices what a test leaves behind: a change to anything that the project's modules can reach.

A snapshot lists the objects that can change, and what each refers to. Checking it is one call of
`gc.get_referents`, so it is cheap enough to do after every test. Each part has an owner: the file through
which it was found, or `EVERYONE` for the state of the process.
"""

import decimal
import gc
import io
import logging
import operator
import os
import random
import sys
import weakref
import zlib
from collections.abc import Callable
from contextlib import suppress
from time import sleep
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
)
from typing import Any

from .boot import project_file
from .likeness import HEAP_TYPE, is_written_in_c, likeness
from .neighbours import Neighbours
from .undo import Undo, is_same

EVERYONE = ""
#: Past this many objects a part is not watched, and counts as changed whenever it is checked.
MOST_OBJECTS = 400_000
#: The trace waits so long for a test's threads to end, until so many have outlived that.
THREAD_ENDING_MILLISECONDS, MOST_AWAITED_THREADS = 200, 10

ATOMS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes, CodeType, FrameType, range)))
IMMUTABLE = frozenset(map(id, (tuple, frozenset, MethodType, BuiltinFunctionType, property)))
SIZED = frozenset(map(id, (list, dict, set)))
#: The machinery of imports, of pytest and of types keeps caches that no test's result depends on.
MACHINERY = ("_pytest", "pluggy", "_frozen_importlib", "_abc", "typing", "mutascope_worker", "hypothesis")
#: These decorate tests. Beside a mock's `new`, they keep only what they need to undo their patches.
PATCHERS = {
    "_patch": ("unittest.mock", "mock.mock"),
    "_freeze_time": ("freezegun.api",),
    "travel": ("time_machine",),
}
#: Caches that CPython adds to modules and classes.
MODULE_CACHE, CLASS_CACHE = "__warningregistry__", "__slotnames__"
#: Types whose `repr` shows their state.
SHOWN = ("count", "lock", "RLock")

#: For each owner, a digest of its new state, where one can be made.
Changes = dict[str, str | None]

class_namespace = type.__dict__["__dict__"].__get__
module_namespace = vars(ModuleType)["__dict__"].__get__


def module_name(kind: type) -> str:
    name = class_namespace(kind).get("__module__") if kind.__flags__ & HEAP_TYPE else kind.__module__
    return name if isinstance(name, str) else ""


def project_modules() -> dict[str, tuple[str, ModuleType]]:
    """By name, each with its file."""
    modules = {}
    for name, module in list(sys.modules.items()):
        if issubclass(type(module), ModuleType) and (
            file := project_file(module_namespace(module).get("__file__"))
        ):
            modules[name] = file, module
    return modules


def logger_state(logger: logging.Logger) -> object:
    return (
        logger.level,
        logger.disabled,
        logger.propagate,
        len(logger.filters),
        logger.parent and len(logger.handlers),
    )


def gauge_for(kind: type) -> Callable[[Any], object] | None:
    """How to read the state of an object that keeps it where the garbage collector can't see."""
    if issubclass(kind, logging.Logger):
        return logger_state
    if issubclass(kind, random.Random) and not issubclass(kind, random.SystemRandom):
        return random.Random.getstate
    if kind in (io.BytesIO, io.StringIO):
        return lambda stream: (stream.tell(), stream.getvalue())
    if kind is GeneratorType:
        return lambda generator: generator.gi_frame and generator.gi_frame.f_lasti
    if kind is bytearray or (module_name(kind), kind.__name__) in (("numpy", "ndarray"), ("array", "array")):
        return lambda array: zlib.crc32(bytes(memoryview(array)))
    if module_name(kind) in ("builtins", "itertools", "_thread"):
        return (
            operator.length_hint
            if hasattr(kind, "__length_hint__")
            else repr
            if kind.__name__ in SHOWN
            else None
        )
    return operator.attrgetter("total_changes") if module_name(kind) == "sqlite3" else None


def read_gauge(gauge: Callable[[Any], object], thing: object) -> object:
    try:
        return gauge(thing)
    except Exception:
        return None


class Part:
    """All that can be reached from some roots, up to what other parts or other packages own."""

    def __init__(self, roots: list[Any], snapshot: "Snapshot") -> None:
        self.roots = roots
        self.watched: list[Any] = []
        self.sized: list[Any] = []
        self.classes: list[type] = []
        self.gauges: list[tuple[Callable[[Any], object], Any]] = []
        self.claimed: dict[int, Any] = {}
        self.walk(snapshot)
        # Reading a generator gives it a frame, which it then refers to.
        self.readings = [read_gauge(*gauge) for gauge in self.gauges]
        self.referents = gc.get_referents(*self.watched)
        self.lengths = list(map(len, self.sized))
        self.undo: Undo | None = None

    def walk(self, snapshot: "Snapshot") -> None:
        seen, claimed, pending = snapshot.seen, self.claimed, list(self.roots)
        seen.difference_update(map(id, pending))
        while pending and len(claimed) < MOST_OBJECTS:
            thing = pending.pop()
            kind = type(thing)
            if id(kind) in ATOMS or id(thing) in seen:
                continue
            if kind is FunctionType:
                pending += (thing.__dict__, thing.__defaults__, thing.__kwdefaults__, thing.__closure__)
            elif id(kind) in SIZED:
                self.watched.append(thing)
                self.sized.append(thing)
                pending += gc.get_referents(thing)
            elif id(kind) in IMMUTABLE:
                pending += gc.get_referents(thing)
            elif issubclass(kind, type):
                if module_name(thing) not in snapshot.modules:
                    continue
                self.classes.append(thing)
                pending += gc.get_referents(thing)
            elif kind.__name__ in PATCHERS and module_name(kind) in PATCHERS[kind.__name__]:
                pending.append(getattr(thing, "new", None))
            elif not snapshot.is_machinery(kind):
                if gauge := snapshot.gauge(kind):
                    self.gauges.append((gauge, thing))
                if kind.__dictoffset__ and not is_written_in_c(kind):
                    # Until it is asked for there is no such dict, and attributes can't be put back.
                    with suppress(Exception):
                        object.__getattribute__(thing, "__dict__")
                if sys.version_info < (3, 11) and kind is GeneratorType and thing.gi_frame:
                    # Its variables are in its frame; later versions keep them in the generator.
                    self.watched.append(thing.gi_frame)
                    pending += gc.get_referents(thing.gi_frame)
                if gauge is not logger_state:
                    self.watched.append(thing)
                    pending += gc.get_referents(thing)
            seen.add(id(thing))
            claimed[id(thing)] = thing

    def is_same(self) -> bool:
        if len(self.claimed) >= MOST_OBJECTS or list(map(len, self.sized)) != self.lengths:
            return False
        if not is_same(gc.get_referents(*self.watched), self.referents):
            return False
        return not self.gauges or [read_gauge(*gauge) for gauge in self.gauges] == self.readings

    def has_changed(self) -> bool:
        if self.is_same():
            return False
        for root in self.roots:
            if type(root) is dict:
                root.pop(MODULE_CACHE, None)
        for kind in self.classes:
            if CLASS_CACHE in class_namespace(kind):
                with suppress(TypeError):
                    type.__delattr__(kind, CLASS_CACHE)
        return not self.is_same()

    def restore(self) -> bool:
        if not self.has_changed():
            return True
        with suppress(Exception):
            if self.undo:
                self.undo.apply()
        return self.is_same()


class Snapshot:
    def __init__(self, parameters: dict[str, list[Any]], random_is_seeded: Callable[[], bool]) -> None:
        self.random_is_seeded = random_is_seeded
        self.seen = {
            id(module_namespace(it)) for it in list(sys.modules.values()) if issubclass(type(it), ModuleType)
        }
        self.seen.update(
            map(id, (sys.modules, os.environ, vars(random)["_inst"], sys.stdin, sys.stdout, sys.stderr))
        )
        self.gauge_by_kind: dict[int, Any] = {}
        self.machinery: dict[int, bool] = {}
        self.modules: dict[str, tuple[str, ModuleType]] = {}
        self.module_count = 0
        #: Whether it now describes a later state than the first.
        self.has_moved_on = False
        self.retired: Changes = {}
        #: Everything that a fork inherits, kept alive so that no address is used again. None while tracing.
        self.inherited: dict[int, Any] | None = None
        self.parts: dict[object, tuple[str, Part]] = {}
        self.adopt_new_modules()
        for owner, values in parameters.items():
            self.add(("parameters", owner), owner, values)
            if not self.parts["parameters", owner][1].watched:
                self.remove(("parameters", owner))
        self.threads: set[int] = set()
        self.threads_started = 0
        self.process = self.process_state()
        self.neighbours = Neighbours(module_namespace(module) for _, module in self.modules.values())

    def gauge(self, kind: type) -> Any:
        if id(kind) not in self.gauge_by_kind:
            self.gauge_by_kind[id(kind)] = gauge_for(kind)
        return self.gauge_by_kind[id(kind)]

    def is_machinery(self, kind: type) -> bool:
        if id(kind) not in self.machinery:
            is_opaque = issubclass(kind, ModuleType | weakref.ref | logging.Handler | io.FileIO)
            self.machinery[id(kind)] = is_opaque or module_name(kind).startswith(MACHINERY)
        return self.machinery[id(kind)]

    def add(self, key: object, owner: str, roots: list[Any]) -> None:
        self.remove(key)
        self.parts[key] = owner, Part(roots, self)

    def remove(self, key: object) -> None:
        if key in self.parts:
            self.seen.difference_update(self.parts.pop(key)[1].claimed)

    def retire(self, key: object) -> None:
        """Removes a part. A change to it is still reported, since more tests could have come after."""
        if key in self.parts:
            self.note_change(key, self.retired)
        self.remove(key)

    def note_change(self, key: object, changes: Changes) -> None:
        owner, part = self.parts[key]
        if not part.has_changed():
            return
        if len(part.claimed) < MOST_OBJECTS:
            self.add(key, owner, part.roots)
            self.note(owner, self.parts[key][1].watched, self.parts[key][1].readings, changes)
        else:
            changes[owner] = None

    def note(self, owner: str, watched: list[Any], readings: object, changes: Changes) -> None:
        before = changes.get(owner, "")
        if self.inherited is None or before is None:
            changes[owner] = None
        else:
            changes[owner] = likeness(watched, self.inherited, (before, readings))

    def has_the_same_modules(self) -> bool:
        return len(sys.modules) == self.module_count and all(
            sys.modules.get(name) is module for name, (_, module) in self.modules.items()
        )

    def adopt_new_modules(self) -> set[str]:
        if self.has_the_same_modules():
            return set()
        before, self.modules, self.module_count = self.modules, project_modules(), len(sys.modules)
        changed = {file for name, (file, _) in before.items() if name not in self.modules}
        new = {
            name: it
            for name, it in self.modules.items()
            if name not in before or before[name][1] is not it[1]
        }
        self.seen.update(id(module_namespace(module)) for _, module in new.values())
        # `sys.modules` is in the order in which imports ended, so what a module imported has an owner by now.
        for name, (file, module) in new.items():
            self.add(name, file, [module_namespace(module)])
            changed.add(file)
        return changed

    def count_new_threads(self) -> int:
        """A thread that is left running is a change; its end, during some later test, is not."""
        if self.inherited is None and self.threads and self.threads_started < MOST_AWAITED_THREADS:
            # Or else a race would decide whether the trace says that this test leaves state behind.
            for _ in range(THREAD_ENDING_MILLISECONDS):
                if self.threads.issuperset(sys._current_frames()):
                    break
                sleep(0.001)
        before, self.threads = self.threads, set(sys._current_frames())
        self.threads_started += len(self.threads - before)
        return self.threads_started

    def process_state(self) -> object:
        environment = dict(getattr(os.environ, "_data", os.environ))
        environment.pop(b"PYTEST_CURRENT_TEST", None)
        with suppress(OSError):
            environment[None] = os.getcwd()
        context = decimal.getcontext()
        return (
            environment,
            list(dict.fromkeys(sys.path)),
            list(sys.argv),
            sys.getrecursionlimit(),
            self.count_new_threads(),
            (context.prec, context.rounding),
            (logging.root.level, logging.root.manager.disable),
            self.random_is_seeded() and random.getstate(),
        )

    def prepare_to_undo(self) -> None:
        for _, part in self.parts.values():
            part.undo = Undo(part.watched, part.classes)

    def undo(self) -> bool:
        """Puts back all that it can of the project's own state. False if some is not as it was."""
        restored = [part.restore() for _, part in self.parts.values()]
        return all(restored)

    def prepare_to_restore(self) -> None:
        self.prepare_to_undo()
        self.inherited = {id(it): it for it in gc.get_objects()}
        for _, part in self.parts.values():
            self.inherited |= part.claimed

    def forget_new_modules(self) -> bool:
        """The project's modules that tests have imported are dropped. False if some can't be."""
        if self.has_the_same_modules():
            return True
        for name, (file, _) in project_modules().items():
            if name not in self.modules and file.endswith(".py"):
                del sys.modules[name]
        return not self.adopt_new_modules()

    def restore(self, takes_parameters: Callable[[str], bool]) -> bool:
        """Puts back what tests have changed. False if something that later tests see is not as it was."""
        self.retired.clear()
        if self.has_moved_on or not self.forget_new_modules() or self.process_state() != self.process:
            return False
        seen = (part for owner, part in self.parts.values() if "::" not in owner or takes_parameters(owner))
        return not self.neighbours.take_change() and all(part.restore() for part in seen)

    def take_changes(self) -> Changes:
        """What has changed since the last call."""
        changes, self.retired = self.retired | dict.fromkeys(self.adopt_new_modules()), {}
        for key in list(self.parts):
            self.note_change(key, changes)
        before, self.process = self.process, self.process_state()
        if before != self.process:
            self.note(EVERYONE, [], self.process, changes)
        if self.neighbours.take_change():
            changes[EVERYONE] = None
        self.has_moved_on |= bool(changes)
        return changes
