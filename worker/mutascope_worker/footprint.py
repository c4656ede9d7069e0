"""Notes what the suite runs and reads, so that a later run can tell what a change has touched.

The notes go into the progress file, which crates/reuse/src/notes.rs reads. How calls are seen depends on the
interpreter: `monitored_calls` and `profiled_calls` each have one way.
"""

import importlib
import mmap
import os
import struct
import sys
from abc import ABC, abstractmethod
from inspect import CO_OPTIMIZED
from io import FileIO
from types import CodeType, FrameType
from typing import Any

from . import variables
from .boot import project_file, workspace

#: Where the progress file says how long the notes are, and where they start.
LENGTH_AT, NOTES_AT = 8, 12
EVENTS = frozenset(("exec", "open", "os.listdir", "os.scandir", "os.fork", "os.forkpty"))
#: What these read is code that they load, or only words a message.
LOADERS = {"importlib", "_frozen_importlib", "_frozen_importlib_external", "traceback", "warnings"}
RUNNERS = {"_pytest", __package__}

IMPORT_MODULE = importlib.import_module.__code__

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


class Footprint(ABC):
    def __init__(self) -> None:
        with FileIO(workspace["progress"], "r+") as file:
            self.file = mmap.mmap(file.fileno(), 0)
        #: The trace counts each function's calls. A job only notes the first.
        self.is_on = self.is_counting = False
        self.calls: dict[int, int] = {}
        #: By its address: each code object, which this keeps alive, and its note if it is the project's.
        self.known: dict[int, tuple[CodeType, str | None]] = {}
        self.noted: set[str] = set()
        variables.watch(self.note_variable)

    @abstractmethod
    def watch_calls(self, may_crash: bool) -> None: ...

    @abstractmethod
    def stop_watching(self) -> None: ...

    @abstractmethod
    def note_loading(self, code: CodeType, file: str) -> None:
        """One of the project's modules is about to run."""

    def prepare_for_jobs(self) -> None:  # noqa: B027
        """Does in a host what each of its jobs would have to."""

    def expect_to_be_killed(self) -> None:  # noqa: B027
        """Writes down what has only been kept in memory."""

    def begin(self, is_counting: bool, may_crash: bool = False) -> None:
        self.is_on, self.is_counting = True, is_counting
        self.calls.clear()
        self.noted.clear()
        self.watch_calls(may_crash)

    def end(self) -> None:
        if not self.is_on:
            return
        self.stop_watching()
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
            code = arguments[0]
            is_from_a_file = type(code) is CodeType and not code.co_filename.startswith("<")
            if is_from_a_file and (file := project_file(code.co_filename)):
                self.note_loading(code, file)
            return None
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

    def note_variable(self, text: str, reader: FrameType) -> None:
        # With a mutant, pytest reads some only to word its failure.
        if self.is_on and (self.is_counting or text == "V" or is_for_the_suite(reader)):
            self.note(text)
