"""Notes what the suite runs and reads, so that a later run can tell what a change has touched.

The notes go straight into the progress file, where a crash can't lose them. crates/reuse/src/notes.rs reads
them.
"""

import importlib
import mmap
import os
import struct
import sys
import threading
from inspect import CO_OPTIMIZED
from io import FileIO
from types import CodeType, FrameType
from typing import Any

from . import variables
from .boot import project_file, workspace
from .messages import getpid
from .units import descendants

#: Where the progress file says how long the notes are, and where they start.
LENGTH_AT, NOTES_AT = 8, 12
EVENTS = frozenset(("exec", "open", "os.listdir", "os.scandir", "os.fork", "os.forkpty"))
#: CPython has given this number to no kind of tool.
TOOL = 4
#: What these read is code that they load, or only words a message.
LOADERS = {"importlib", "_frozen_importlib", "_frozen_importlib_external", "traceback", "warnings"}
RUNNERS = {"_pytest", __package__}

IMPORT_MODULE = importlib.import_module.__code__

monitoring: Any = getattr(sys, "monitoring", None)
if not monitoring:
    from _lsprof import Profiler
#: `id` would call every audit hook.
address = object.__hash__


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_for_the_suite(frame: FrameType | None) -> bool:
    """Whether a read is the doing of the project or a library, and not of the machinery that runs them."""
    while frame and (package := package_of(frame)) not in LOADERS:
        if package not in sys.stdlib_module_names:
            return package not in RUNNERS
        frame = frame.f_back
    return False


class Footprint:
    def __init__(self) -> None:
        with FileIO(workspace["progress"], "r+") as file:
            self.file = mmap.mmap(file.fileno(), 0)
        #: The trace counts each function's calls. A job only notes the first.
        self.is_on = self.is_counting = False
        self.calls: dict[int, int] = {}
        #: By its address: each code object, which this keeps alive, and its note if it is the project's.
        self.known: dict[int, tuple[CodeType, str | None]] = {}
        self.noted: set[str] = set()
        #: The project's modules whose functions are not watched yet, and the functions that no longer are.
        self.unwatched: list[CodeType] = []
        self.spent: list[CodeType] = []
        self.watches_each = False
        self.on_start = self.call_counter()
        #: Before CPython 3.12: what counts this thread's calls, and the place of its mark in the notes.
        self.profiler: Any = None
        self.mark_at = 0
        variables.watch(self.note_variable)
        if not monitoring:
            self.watch_imports()

    def begin(self, is_counting: bool, may_crash: bool = False) -> None:
        self.is_on, self.is_counting = True, is_counting
        self.calls.clear()
        self.noted.clear()
        if not (monitoring or may_crash or sys.gettrace() or sys.getprofile()):
            return self.begin_profiling()
        self.note(f"p{getpid()}")
        if not monitoring:
            if not sys.gettrace():
                threading.settrace(self.on_frame)
                sys.settrace(self.on_frame)
            return
        if not monitoring.get_tool(TOOL):
            monitoring.use_tool_id(TOOL, "mutascope")
            monitoring.set_events(TOOL, monitoring.events.PY_START)
        monitoring.register_callback(TOOL, monitoring.events.PY_START, self.on_start)

    def begin_profiling(self) -> None:
        """A tracer can triple a suite's time. The profiler is in C, but a crash loses what it has seen."""
        self.mark_at = self.end_of_notes()
        self.write(f"*{getpid()}\0")
        threading.settrace(self.on_frame)
        self.profiler = Profiler(subcalls=False, builtins=False)
        self.profiler.enable()

    def end_profiling(self) -> None:
        profiler, self.profiler = self.profiler, None
        if sys.getprofile() != profiler:
            return
        profiler.disable()
        for entry in profiler.getstats():
            code, in_threads = entry.code, self.calls.get(key := address(entry.code), 0)
            if code.co_name != "<module>" and code is not IMPORT_MODULE and self.on_first_call(code, 0):
                self.calls[key] = in_threads + entry.callcount
        # Nothing is unseen after all.
        self.file[self.mark_at : self.mark_at + 1] = b"p" * (self.mark_at < len(self.file))

    def expect_to_be_killed(self) -> None:
        if self.profiler and not sys.gettrace():
            self.end_profiling()
            sys.settrace(self.on_frame)

    def prepare_for_jobs(self) -> None:
        """A host watches only the project's code, or each fork would copy the pages of pytest's."""
        if not monitoring:
            return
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

    def end(self) -> None:
        if not self.is_on:
            return
        if self.profiler:
            self.end_profiling()
        elif not monitoring and sys.gettrace() != self.on_frame:
            self.note_unseen()
        elif not monitoring:
            sys.settrace(None)
        elif self.watches_each:
            monitoring.register_callback(TOOL, monitoring.events.PY_START, None)
        if self.is_counting:
            notes = ((self.known[key][1], count) for key, count in self.calls.items())
            self.write("".join(f"c{count} {note}\0" for note, count in notes))
        self.is_on = False

    def note_unseen(self) -> None:
        self.note("*")

    def note(self, text: str) -> None:
        if text not in self.noted:
            self.noted.add(text)
            self.write(f"{text}\0")

    def end_of_notes(self) -> int:
        return NOTES_AT + int(struct.unpack_from("<I", self.file, LENGTH_AT)[0])

    def write(self, text: str) -> None:
        """A length past the file's end says that some notes are missing."""
        data = text.encode(errors="replace")
        start = self.end_of_notes()
        if start + len(data) <= len(self.file):
            self.file[start : start + len(data)] = data
        struct.pack_into("<I", self.file, LENGTH_AT, min(start + len(data) - NOTES_AT, len(self.file)))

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

    def on_frame(self, frame: FrameType, _event: str, _argument: object) -> None:
        if (key := address(code := frame.f_code)) in self.calls:
            self.calls[key] += 1
        elif key not in self.known or self.known[key][1] or code is IMPORT_MODULE:
            self.on_first_call(code, 2)

    def on_one_frame(self, frame: FrameType, _event: str, _argument: object) -> None:
        sys.settrace(None)
        self.on_first_call(frame.f_code, 2)

    def on_first_call(self, code: CodeType, depth: int) -> bool:
        """True if its later calls are wanted too. Its frame lies `depth` below this one."""
        if not self.is_on:
            return False
        if code is IMPORT_MODULE:
            self.note(f"i{sys._getframe(depth).f_locals['name']}")
            return True
        if (key := address(code)) not in self.known:
            self.known[key] = code, self.describe(code, depth + 1)
        note = self.known[key][1]
        if note and self.is_counting:
            self.calls[key] = 1
        elif note:
            self.note(f"c1 {note}")
        return bool(note and self.is_counting)

    def describe(self, code: CodeType, depth: int) -> str | None:
        name = code.co_name
        if code.co_filename.startswith("<") or not (file := project_file(code.co_filename)):
            return None
        if name == "<module>":
            frame = sys._getframe(depth)
            importer = frame.f_back
            while importer and package_of(importer) in LOADERS:
                importer = importer.f_back
            if not (importer and project_file(importer.f_code.co_filename)):
                self.note(f"i{frame.f_globals.get('__name__')}")
        elif not code.co_flags & CO_OPTIMIZED or not (name.isidentifier() or name == "<lambda>"):
            return None
        return f"{code.co_firstlineno} {name.replace(' ', '_')} {file}"

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """The fence sees every other use of a file. Only here can a text be told from a module that loads."""
        if event == "exec":
            return self.note_loading(arguments[0])
        if not self.is_on:
            return
        if event.startswith("os.fork"):
            return self.note_unseen()
        path = os.curdir if arguments[0] is None else arguments[0]
        path = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else None
        if path is None or (event == "open" and not path.endswith(".py")):
            return
        if (file := project_file(path)) is not None and is_for_the_suite(sys._getframe(2)):
            self.note(f"{'r' if event == 'open' else 'l'}{file}")

    def note_loading(self, code: object) -> None:
        if type(code) is not CodeType or code.co_filename.startswith("<"):
            return
        if not (file := project_file(code.co_filename)):
            return
        if self.profiler and sys.gettrace() in (None, self.on_frame):
            # Only a module's frame shows who has imported it. Another thread has its tracer already.
            sys.settrace(sys.gettrace() or self.on_one_frame)
        elif self.profiler:
            self.note_unseen()
        if self.is_counting:
            return
        self.unwatched.append(code)
        if self.is_on and self.watches_each:
            self.note(f"c1 1 <module> {file}")
            self.prepare_for_jobs()

    def watch_imports(self) -> None:
        """`import_module` calls this first, and it has returned before any module runs."""
        machinery: Any = vars(importlib)["_bootstrap"]
        check = machinery._sanity_check

        def noting_check(name: str, package: str | None, level: int) -> None:
            check(name, package, level)
            if self.profiler:
                self.note(f"i{'.' * level}{name}")

        machinery._sanity_check = noting_check

    def note_variable(self, text: str, reader: FrameType) -> None:
        # With a mutant, pytest reads some only to word its failure.
        if self.is_on and (self.is_counting or text == "V" or is_for_the_suite(reader)):
            self.note(text)
