"""Notices and undoes what an invented call leaves behind in anything that the project's modules can reach.

A snapshot lists the objects that can change, and what each refers to, so checking it is one call of
`gc.get_referents`. It only saves the search a new process: plain pytest proves every test that is written.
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

from mutascope_worker.boot import project_file
from mutascope_worker.bytecode import loaded_modules, module_namespace

from .neighbours import Neighbours
from .undo import Undo, is_same

HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8
#: Past this many objects a part is not watched, and counts as changed whenever it is checked.
MOST_OBJECTS = 400_000

ATOMS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes, CodeType, FrameType, range)))
IMMUTABLE = frozenset(map(id, (tuple, frozenset, MethodType, BuiltinFunctionType, property)))
SIZED = frozenset(map(id, (list, dict, set)))
#: The machinery of imports, of pytest and of types keeps caches that no test's result depends on.
MACHINERY = (
    "_pytest",
    "pluggy",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "_abc",
    "typing",
    "mutascope_worker",
    "hypothesis",
)
#: Caches that CPython adds to modules and classes.
MODULE_CACHE, CLASS_CACHE = "__warningregistry__", "__slotnames__"
#: Types whose `repr` shows their state.
SHOWN = ("count", "lock", "RLock")

class_namespace = type.__dict__["__dict__"].__get__


def is_written_in_c(kind: type) -> bool:
    return not kind.__flags__ & HEAP_TYPE or bool(kind.__flags__ & IMMUTABLE_TYPE)


def module_name(kind: type) -> str:
    name = class_namespace(kind).get("__module__") if kind.__flags__ & HEAP_TYPE else kind.__module__
    return name if isinstance(name, str) else ""


def project_modules() -> dict[str, ModuleType]:
    return {name: sys.modules[name] for name, file in loaded_modules() if project_file(file)}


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
    def __init__(self) -> None:
        self.seen = {
            id(module_namespace(it)) for it in list(sys.modules.values()) if issubclass(type(it), ModuleType)
        }
        self.seen.update(
            map(id, (sys.modules, os.environ, vars(random)["_inst"], sys.stdin, sys.stdout, sys.stderr))
        )
        self.gauge_by_kind: dict[int, Any] = {}
        self.machinery: dict[int, bool] = {}
        self.modules = project_modules()
        self.parts = [Part([module_namespace(module)], self) for module in self.modules.values()]
        self.process = process_state()
        self.neighbours = Neighbours(map(module_namespace, self.modules.values()))

    def gauge(self, kind: type) -> Any:
        if id(kind) not in self.gauge_by_kind:
            self.gauge_by_kind[id(kind)] = gauge_for(kind)
        return self.gauge_by_kind[id(kind)]

    def is_machinery(self, kind: type) -> bool:
        if id(kind) not in self.machinery:
            is_opaque = issubclass(kind, ModuleType | weakref.ref | logging.Handler | io.FileIO)
            self.machinery[id(kind)] = is_opaque or module_name(kind).partition(".")[0] in MACHINERY
        return self.machinery[id(kind)]

    def prepare_to_undo(self) -> None:
        for part in self.parts:
            part.undo = Undo(part.watched, part.classes)

    def undo(self) -> bool:
        """Puts back all that it can of the project's own state. False if some is not as it was."""
        restored = [part.restore() for part in self.parts]
        return all(restored)

    def has_changed(self) -> bool:
        return (
            project_modules() != self.modules
            or any(part.has_changed() for part in self.parts)
            or process_state() != self.process
            or self.neighbours.take_change()
        )


def process_state() -> object:
    environment = dict(getattr(os.environ, "_data", os.environ))
    with suppress(OSError):
        environment[None] = os.getcwd()
    context = decimal.getcontext()
    return (
        environment,
        list(dict.fromkeys(sys.path)),
        list(sys.argv),
        sys.getrecursionlimit(),
        set(sys._current_frames()),
        (context.prec, context.rounding),
        (logging.root.level, logging.root.manager.disable),
    )
