"""The fence where the kernel shows no calls: Python's audit events go to the supervisor's guard instead."""

import _socket
import json
import os
import sys
from _thread import get_ident
from collections.abc import Iterator
from typing import Any

from .boot import workspace

#: As crates/system/src/fence/call.rs spells one.
Call = dict[str, dict[str, object]]
WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

encode, getcwd, getpid = json.JSONEncoder().encode, os.getcwd, os.getpid
asking: set[int] = set()


def descriptor_path(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    # The guard resolves this as the process that asks would. Windows has no such path, and so no rule on it.
    return f"/dev/fd/{descriptor}"


def whole(path: Any, folder: int | None = None) -> str:
    if isinstance(path, int):
        return descriptor_path(path)
    name = os.fsencode(path).decode(errors="replace")
    if sys.platform == "win32":
        # This also knows each drive's own folder, and names such as NUL.
        return os.path.abspath(name)
    if os.path.isabs(name):
        return name
    return os.path.join(getcwd() if folder is None or folder < 0 else descriptor_path(folder), name)


def servers(socket: Any, address: Any) -> Iterator[object]:
    if socket.family == getattr(_socket, "AF_UNIX", None) and address[:1] not in ("", "\0", b"", b"\0"):
        yield {"path": whole(address)}
    elif socket.family in (_socket.AF_INET, _socket.AF_INET6):
        for family, _, _, _, (host, port, *_) in _socket.getaddrinfo(
            address[0] or None, address[1], socket.family
        )[:1]:
            name = str(host) if family == _socket.AF_INET else f"[{host!s}]"
            yield {"port": f"{name}:{port!s}"}


def calls(event: str, arguments: tuple[Any, ...]) -> Iterator[Call]:
    match event, arguments:
        case "open", (path, _, flags) if flags & WRITES and not isinstance(path, int):
            yield {"open": {"path": whole(path), "flags": flags}}
        case "os.truncate", (path, _):
            yield {"truncate": {"path": whole(path)}}
        case "sqlite3.connect", (path,) if not whole(path).endswith((os.sep, ":memory:")):
            for name in (whole(path), f"{whole(path)}-journal"):
                yield {"open": {"path": name, "flags": os.O_RDWR | os.O_CREAT}}
        case "_winapi.CopyFile2", (_, path, _):
            yield {"open": {"path": whole(path), "flags": os.O_WRONLY | os.O_CREAT | os.O_TRUNC}}
        case ("os.mkdir", (path, _, folder)) | ("os.symlink", (_, path, folder)):
            yield {"make": {"path": whole(path, folder)}}
        case "os.remove" | "os.rmdir", (path, folder):
            yield {"remove": {"path": whole(path, folder), "is_folder": event == "os.rmdir"}}
        case "os.rename" | "os.link", (old, new, old_folder, new_folder):
            yield {event[3:]: {"from": whole(old, old_folder), "to": whole(new, new_folder)}}
        case "os.chmod" | "os.chown" | "os.utime", (path, *_, folder):
            yield {
                "describe": {"path": whole(path, folder), "follows": True, "only_times": event == "os.utime"}
            }
        case "socket.connect" | "socket.sendto" | "socket.sendmsg", (socket, address) if address:
            transport = {"stream": {"descriptor": None}} if socket.type == _socket.SOCK_STREAM else "datagram"
            yield from (
                {"connect": {"server": it, "transport": transport}} for it in servers(socket, address)
            )
        case "socket.bind", (socket, address):
            yield from ({"bind": {"server": it}} for it in servers(socket, address))
        case "os.kill" | "os.killpg", (target, number) if number or sys.platform == "win32":
            yield {"signal": {"target": target if event == "os.kill" else -target, "number": int(number)}}


if sys.platform == "win32":
    import _winapi
    from io import FileIO

    def exchange(question: bytes) -> bytes:
        with FileIO(workspace["fence"]) as file:
            name = file.readall().decode()
        while True:
            try:
                pipe = _winapi.CreateFile(
                    name, _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, 0, 0, _winapi.OPEN_EXISTING, 0, 0
                )
                break
            except OSError as error:
                if error.winerror != _winapi.ERROR_PIPE_BUSY:
                    raise
                _winapi.WaitNamedPipe(name, _winapi.NMPWAIT_WAIT_FOREVER)
        try:
            _winapi.WriteFile(pipe, question)
            return _winapi.ReadFile(pipe, 16)[0]
        finally:
            _winapi.CloseHandle(pipe)

else:

    def exchange(question: bytes) -> bytes:
        guard = _socket.socket(_socket.AF_UNIX)
        try:
            guard.settimeout(None)
            guard.connect(workspace["fence"])
            guard.sendall(question)
            return guard.recv(16)
        finally:
            guard.close()


def ask(call: Call) -> int:
    """The `errno` with which the call is refused, or 0."""
    return int(exchange(f"{encode([getpid(), call])}\n".encode()) or 0)


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not event.startswith(("open", "os.", "socket.", "sqlite3.", "_winapi.")) or get_ident() in asking:
        return
    asking.add(get_ident())
    try:
        errno = next(filter(None, map(ask, calls(event, arguments))), 0)
    except (TypeError, IndexError, _socket.gaierror):
        # The call itself is about to fail for the same reason.
        errno = 0
    finally:
        asking.discard(get_ident())
    if errno:
        raise OSError(errno, os.strerror(errno))


def install() -> None:
    sys.addaudithook(audit)
