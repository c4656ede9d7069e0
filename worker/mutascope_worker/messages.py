"""What the controller and a worker say to each other. crates/runner/src/protocol.rs is the other end."""

from __future__ import annotations

import json
import os
from typing import Any, Literal, NamedTuple, NoReturn, TypedDict, get_args

# Bound now, because a test may replace any of them and never put it back.
read, write, exit_now, getpid = os.read, os.write, os._exit, os.getpid
encode, decode = json.JSONEncoder().encode, json.JSONDecoder().decode


class Point(NamedTuple):
    """A moment of the suite: before a mutated `file` is read or a `test` starts, after a wide fixture,
    or before the `call` of a test's body."""

    kind: Literal["start", "read", "configured", "test", "fixture", "call", "finished"]
    file: str = ""
    test: int = -1
    #: How many points the test has had before.
    step: int = 0


class Begin(NamedTuple):
    #: For pytest, or for Python itself.
    arguments: list[str]
    is_script: bool
    #: Its path, if pytest is to seem started by that and not by `python -m`.
    console_script: str | None
    #: The mutated Python files.
    files: list[str]
    #: The ids of the trace's tests; None in the trace itself.
    tests: list[str] | None
    may_fork: bool
    #: Whether the suite has things outside its workspace to tear down, and so must not just end.
    is_shared: bool
    #: Whether to note what runs and what is read, from each point to the next.
    notes: bool


class Digest(NamedTuple):
    texts: list[str]


class Advance(NamedTuple):
    """Runs the real suite on to a point, or with None to the next one."""

    to: list[Any] | None
    ignored: list[int]
    skipped: list[int]


class Swap(TypedDict):
    file: str
    #: The unit with the mutant in it; None unless the mutant is in the body of a `def`.
    text: str | None
    first_line: int


class Run(NamedTuple):
    """Goes on from here, in a fork or not, with whatever mutants the files and the switch hold."""

    forks: bool
    #: Whether the fork is to be rewound afterwards, if it can be, and then to take the next such job.
    rewinds: bool
    #: The files that have been edited, which must not have been read yet unless they are swapped.
    edited: list[str]
    swaps: list[Swap]
    has_probes: bool
    #: The tests to run, if not all; and the last, if the session is not to come to its end.
    only: list[int] | None
    #: The test files to collect, if not all.
    files: list[str] | None
    last: int | None
    ignored: list[int]
    skipped: list[int]
    most_failures: int
    until_check: bool
    #: How often to run a test that has failed again.
    repeats: int
    notes: bool
    #: Whether tests that need nothing of pytest may be called directly.
    may_call: bool
    #: A function whose loops' turns are to be counted.
    counted_function: str | None


class InPlace(NamedTuple):
    """Runs these tests in the host itself, up to the first that fails. It then waits where it did."""

    swaps: list[Swap]
    #: Whether to go on though a module is not loaded, as when only child processes import it.
    may_be_unloaded: bool
    #: Whether it decides nothing, so that tests may be called directly, but for those that need the protocol.
    is_a_guess: bool
    tests: list[int]
    #: The slots to look at after each test.
    watched: list[int]
    ignored: list[int]
    need_protocol: list[int]
    notes: bool


class Preload(NamedTuple):
    """Imports these libraries now, so that each fork from here need not."""

    modules: list[str]


class Branch(NamedTuple):
    """A fork takes the orders from here on, until it ends. The host then waits where it did."""


class Leave(NamedTuple):
    """Ends a branch, as Ctrl-C would."""


Order = Begin | Digest | Advance | Run | InPlace | Preload | Branch | Leave
ORDERS: dict[str, type[Order]] = {kind.__name__.lower(): kind for kind in get_args(Order)}


class Failure(TypedDict):
    how: Literal["assertion", "exception", "import", "memory"]
    by_check: bool
    message: str


class Collected(TypedDict):
    id: str
    file: str
    #: False for a doctest, whose file may be source.
    is_function: bool


class Segment(TypedDict):
    """What the trace saw since the last point."""

    #: The mutated files that were opened for the first time, and those that were read as text.
    first_opened: list[str]
    read: list[str]
    #: Whether a test's own code ran to its end, and whether it drew from an unseeded `random`.
    has_called: bool
    draws: bool
    #: Of a test's body.
    cpu_seconds: float
    #: If a wide fixture was set up, the last test that it lives through.
    fixture_lasts_to: int | None


class Channel:
    """One JSON object on a line, over two pipes that a process shares with its fork. One of them waits."""

    def __init__(self) -> None:
        # Far above the descriptors that tests open and close.
        self.orders, self.replies = 203, 204
        os.dup2(0, self.orders, inheritable=False)
        os.dup2(1, self.replies, inheritable=False)
        os.dup2(2, 1)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        self.pid = getpid()
        self.unread = b""

    def receive(self) -> Order:
        chunks = [self.unread]
        while b"\n" not in chunks[-1]:
            chunks.append(read(self.orders, 1 << 16))
            if not chunks[-1]:
                # The framework then tears down what the suite has set up.
                raise KeyboardInterrupt
        line, self.unread = b"".join(chunks).split(b"\n", 1)
        fields = decode(line.decode())
        return ORDERS[fields.pop("do")](**fields)

    def send(self, kind: str, **fields: object) -> None:
        if getpid() != self.pid:
            # A test forked, and its child ran on into pytest.
            return
        # The first newline ends whatever a killed process left half written.
        data = f"\n{encode({'is': kind, **fields})}\n".encode()
        while data:
            data = data[write(self.replies, data) :]

    def paused(self, point: Point, can_fork: bool, segment: Segment | None) -> None:
        self.send("paused", point=point, can_fork=can_fork, segment=segment)

    def digests(self, units: list[dict[str, str]]) -> None:
        self.send("digests", units=units)

    def collected(self, tests: list[Collected], libraries: list[str]) -> None:
        self.send("collected", tests=tests, libraries=libraries)

    def preloaded(self, refused: list[str], can_fork: bool) -> None:
        self.send("preloaded", refused=refused, can_fork=can_fork)

    def loaded(self, modules: list[tuple[str, str]], opened: list[str]) -> None:
        self.send("loaded", modules=modules, opened=opened)

    def forked(self) -> None:
        self.pid = getpid()
        self.send("forked", pid=self.pid)

    def rewound(self, status: int) -> None:
        self.send("rewound", status=status)

    def declined(self) -> NoReturn:
        """The fork's parent is to have the job."""
        self.send("declined")
        exit_now(0)

    def branched(self) -> None:
        self.pid = getpid()
        self.send("branched", pid=self.pid)

    def returned(self, status: int) -> None:
        self.send("returned", status=status, pid=self.pid)

    def unavailable(self) -> None:
        self.send("unavailable")

    def failed(self, failure: Failure, test: int | None, name: str) -> None:
        self.send("failed", test=test, id=name, **failure)

    def called_directly(self) -> None:
        self.send("called_directly")

    def excused(self, test: int | None) -> None:
        self.send("excused", test=test)

    def done(self, is_whole: bool, is_repeated: bool) -> None:
        self.send("done", is_whole=is_whole, is_repeated=is_repeated)

    def ran_in_place(self, passed: list[tuple[int, list[int]]], is_whole: bool) -> None:
        self.send("ran_in_place", passed=passed, is_whole=is_whole)

    def not_loaded(self) -> None:
        self.send("notloaded")

    def looping(self, function: str, turn_seconds: float) -> None:
        self.send("looping", function=function, turn_seconds=turn_seconds)

    def counted(self, turns: int | None) -> None:
        self.send("counted", turns=turns)

    def endless(self) -> None:
        self.send("endless")
        exit_now(1)

    def ended(self, status: int) -> None:
        self.send("ended", status=status)

    def fault(self, traceback: str) -> None:
        self.send("fault", traceback=traceback)
