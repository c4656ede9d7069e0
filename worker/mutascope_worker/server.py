"""A stack of forked processes that share one socket. Only the deepest one reads; the others wait for it."""

import json
import os
import random
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

from .state import module_namespace

Message = dict[str, Any]

# Bound now, because a test may replace any of them and never put it back.
read, write, fork, exit_now, getpid = os.read, os.write, os.fork, os._exit, os.getpid
seed = random.seed
encode, decode = json.JSONEncoder().encode, json.JSONDecoder().decode


class Server:
    def __init__(self) -> None:
        # Far above the descriptors that tests open and close.
        self.socket = os.dup2(0, 203, inheritable=False)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        self.depth = 0
        self.pid = getpid()
        self.unread = b""
        self.random_is_seeded = False
        self.after_fork: Callable[[], None] = lambda: None

    def send(self, kind: str, **fields: Any) -> None:
        if getpid() != self.pid:
            # A test forked, and its child ran on into our code.
            exit_now(0)
        # The first newline ends whatever a killed process left half written.
        data = f"\n{encode({'is': kind, **fields})}\n".encode()
        while data:
            data = data[write(self.socket, data) :]

    def receive(self) -> Message:
        while True:
            chunks = [self.unread]
            while b"\n" not in chunks[-1]:
                chunks.append(read(self.socket, 1 << 16))
                if not chunks[-1]:
                    exit_now(0)
            line, self.unread = b"".join(chunks).split(b"\n", 1)
            # What was meant for a process that has died is dropped.
            with suppress(ValueError):
                message: Message = decode(line.decode())
                if message.pop("depth") == self.depth:
                    return message

    def serve(self, handlers: Mapping[str, Callable[..., None]]) -> Message:
        """Answers commands until one comes that ends this stage, and returns that one."""
        while True:
            message = self.receive()
            handler = {"fork": self.fork, "modules": self.modules, **handlers}.get(message["do"])
            if handler is None:
                return message
            del message["do"]
            try:
                handler(**message)
            except Exception:
                self.send("fault", traceback=traceback.format_exc())

    def fork(self) -> None:
        random_state = random.getstate() if self.random_is_seeded else None
        child = fork()
        if child == 0:
            os.setpgid(0, 0)
            self.depth, self.pid = self.depth + 1, getpid()
            if random_state:
                # A fork seeds `random` afresh, which a suite that seeds it at import would never see.
                random.setstate(random_state)
            self.after_fork()
            self.send("forked", pid=self.pid)
            return
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
        self.send("ended", depth=self.depth + 1, status=status)

    def modules(self) -> None:
        modules = [(name, it) for name, it in list(sys.modules.items()) if issubclass(type(it), ModuleType)]
        files = [(name, module_namespace(module).get("__file__")) for name, module in modules]
        self.send(
            "modules", loaded=[(name, os.path.abspath(it)) for name, it in files if isinstance(it, str)]
        )

    def end_as_endless(self) -> None:
        self.send("endless")
        exit_now(0)

    def renew_chance(self) -> None:
        """A replay in the same process must be as much of a new try as one in another."""
        if not self.random_is_seeded:
            seed()

    def notice_seeding(self) -> None:
        def noting_seed(a: Any = None, version: int = 2) -> None:
            self.random_is_seeded = a is not None
            seed(a, version)

        random.seed = noting_seed


def open_descriptors() -> set[int]:
    """Those that a fork would share a position or a connection through."""
    import fcntl

    shared = set()
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            mode = os.fstat(descriptor).st_mode
            appends = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND
            is_device_or_folder = mode & 0o170000 in (0o020000, 0o040000)
            if not appends and not is_device_or_folder:
                shared.add(descriptor)
    return shared


def has_other_threads() -> bool:
    return len(sys._current_frames()) > 1
