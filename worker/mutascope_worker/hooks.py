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


def whole(path: Any, folder: int | None = None) -> str:
    if isinstance(path, int):
        return f"/dev/fd/{path}"
    name = os.fsencode(path).decode(errors="replace")
    if os.path.isabs(name):
        return name
    return os.path.join(getcwd() if folder is None or folder < 0 else f"/dev/fd/{folder}", name)


def connections(socket: Any, address: Any) -> Iterator[Call]:
    if socket.family == _socket.AF_UNIX and address[:1] not in ("", "\0", b"", b"\0"):
        yield {"connect-locally": {"path": whole(address)}}
    elif socket.family in (_socket.AF_INET, _socket.AF_INET6):
        for family, _, _, _, (host, port, *_) in _socket.getaddrinfo(
            address[0] or None, address[1], socket.family
        )[:1]:
            name = str(host) if family == _socket.AF_INET else f"[{host!s}]"
            yield {"connect": {"address": f"{name}:{port!s}"}}


def calls(event: str, arguments: tuple[Any, ...]) -> Iterator[Call]:
    match event, arguments:
        case "open", (path, _, flags) if flags & WRITES and not isinstance(path, int):
            yield {"open": {"path": whole(path), "flags": flags}}
        case "os.truncate", (path, _) if not isinstance(path, int):
            yield {"open": {"path": whole(path), "flags": os.O_WRONLY}}
        case "sqlite3.connect", (path,) if not whole(path).endswith(("/", ":memory:")):
            for name in (whole(path), f"{whole(path)}-journal"):
                yield {"open": {"path": name, "flags": os.O_RDWR | os.O_CREAT}}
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
            yield from connections(socket, address)
        case "socket.bind", (_, (_, int(port), *_)):
            yield {"bind": {"port": port}}
        case "socket.bind", (_, str(path)) if path[:1] not in ("", "\0"):
            yield {"make": {"path": whole(path)}}
        case "os.kill" | "os.killpg", (target, number) if number:
            yield {"signal": {"target": target if event == "os.kill" else -target, "number": int(number)}}


def ask(call: Call) -> int:
    """The `errno` with which the call is refused, or 0."""
    guard = _socket.socket(_socket.AF_UNIX)
    try:
        guard.settimeout(None)
        guard.connect(workspace["fence"])
        guard.sendall(f"{encode([getpid(), call])}\n".encode())
        return int(guard.recv(16) or 0)
    finally:
        guard.close()


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not event.startswith(("open", "os.", "socket.", "sqlite3.")) or get_ident() in asking:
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
