"""A digest of some state, which is the same in two forks of one process only if the state is."""

import gc
import hashlib
import marshal
from collections.abc import Container, Iterable
from contextlib import suppress
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

HEAP_TYPE = 1 << 9
IMMUTABLE_TYPE = 1 << 8
SCALARS = (type(None), bool, int, float, complex, str, bytes, range)
#: Types that have no state but what they refer to.
TRANSPARENT = (object, dict, list, set, tuple, frozenset, CellType, MethodType)


class Unknowable(Exception):
    """It holds an object whose state can't be read."""


def is_written_in_c(kind: type) -> bool:
    return not kind.__flags__ & HEAP_TYPE or bool(kind.__flags__ & IMMUTABLE_TYPE)


def hidden_state(thing: Any) -> str:
    """What a type written in C keeps outside the objects that it refers to."""
    base = next(kind for kind in type(thing).__mro__ if is_written_in_c(kind))
    if base in TRANSPARENT or base is FunctionType:
        return ""
    if base.__module__ not in ("builtins", "collections", "datetime", "decimal", "re"):
        raise Unknowable
    shown: str = base.__repr__(thing)  # type: ignore[call-arg]
    if " at 0x" in shown:
        raise Unknowable
    return shown


def contents(thing: Any) -> list[Any]:
    if type(thing) is FunctionType:
        return [thing.__code__, thing.__dict__, thing.__defaults__, thing.__kwdefaults__, thing.__closure__]
    # The collector passes over keys that are all strings.
    return [*(dict.keys(thing) if isinstance(thing, dict) else ()), *gc.get_referents(thing)]


def likeness(watched: Iterable[Any], inherited: Container[int], readings: object) -> str | None:
    """`inherited` has the addresses of objects from before the fork, which are the same on both sides."""
    pending = [part for thing in watched if id(thing) in inherited for part in contents(thing)]
    pending += [thing for thing in watched if id(thing) not in inherited]
    numbers: dict[int, int] = {}
    words: list[object] = [readings]
    with suppress(Unknowable, ValueError):
        for thing in pending:
            kind = type(thing)
            if type(kind) is type and kind in SCALARS:
                words.append(thing)
            elif id(thing) in inherited or (issubclass(kind, type) and is_written_in_c(thing)):
                words.append([id(thing)])
            elif kind is CodeType:
                words.append(marshal.dumps(thing, 2))
            elif id(thing) in numbers:
                words.append((numbers[id(thing)],))
            else:
                numbers[id(thing)] = len(numbers)
                parts = contents(thing)
                words.append((kind.__qualname__, hidden_state(thing), len(parts)))
                pending += parts
        return hashlib.blake2b(ascii(words).encode(), digest_size=12).hexdigest()
    return None
