"""The three built-in names that a traced copy of the source calls. Each sets bytes in the switch file."""

import builtins
import json
import mmap
import os
import sys
from collections.abc import Callable
from enum import EnumMeta
from io import FileIO
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from .boot import workspace

NUMBERS = {bool, int, float}
SCALARS = NUMBERS | {str, bytes, type(None)}
COLLECTIONS = {tuple, list, set, frozenset, dict}
#: Only where it is short is a collection checked for holding nothing but scalars.
LONGEST_CHECKED = 32
#: The modules whose classes compare their values without running any of the user's code.
STANDARD = {"builtins", "datetime", "decimal", "fractions", "uuid", "pathlib", "ipaddress", "zoneinfo"}
COMPARISONS = {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__getattribute__", "tzinfo"}
#: Arithmetic on a `Decimal` sets flags in its context.
QUANTITIES = {
    ("datetime", "date"),
    ("datetime", "datetime"),
    ("datetime", "timedelta"),
    ("fractions", "Fraction"),
}


def is_standard(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in STANDARD


def has_standard_zone(value: Any, kind: type) -> bool:
    return kind.__module__ != "datetime" or is_standard(type(getattr(value, "tzinfo", None)))


def is_scalar(value: Any) -> bool:
    """Also a date, a `Decimal` and the like, an enum's member, and a subclass that compares as those do."""
    if type(value) in SCALARS:
        return True
    kind = next(it for it in type(value).__mro__ if not COMPARISONS.isdisjoint(vars(it)))
    if kind is object:
        return isinstance(type(value), EnumMeta)
    if kind.__module__ == "builtins":
        return kind in SCALARS
    return is_standard(kind) and has_standard_zone(value, kind)


def is_plain(value: Any) -> bool:
    if type(value) in (tuple, list, set, frozenset):
        return len(value) <= LONGEST_CHECKED and all(map(is_scalar, value))
    return is_scalar(value)


def is_quantity(value: Any) -> bool:
    kind = type(value)
    return kind in NUMBERS or (
        (kind.__module__, kind.__name__) in QUANTITIES and has_standard_zone(value, kind)
    )


def is_default(callee: Any, name: str, value: Any) -> bool:
    """Not by `inspect.signature`, which looks through a wrapper that may well see the keyword."""
    if type(callee) is MethodType:
        callee = callee.__func__
    elif isinstance(callee, type) and type(callee).__call__ is type.__call__:
        made: Any = callee
        callee = made.__init__ if made.__new__ is object.__new__ else None
    if type(callee) is BuiltinFunctionType:
        signature = getattr(callee, "__text_signature__", None) or ""
        parameters = signature.strip("()").rpartition("/")[2].split(",")
        return f"{name}={value!r}" in map(str.strip, parameters)
    if type(callee) is not FunctionType:
        return False
    code = callee.__code__
    named = code.co_varnames[code.co_posonlyargcount : code.co_argcount]
    defaults = dict(zip(reversed(named), reversed(callee.__defaults__ or ()), strict=False))
    default = (defaults | (callee.__kwdefaults__ or {})).get(name, defaults)
    return type(default) is type(value) and repr(default) == repr(value)


CAN_BE_USED_AGAIN: dict[str, Callable[[Any, Any], bool]] = {
    "numbers": lambda a, b: is_quantity(a) and is_quantity(b),
    "scalars": lambda a, b: is_plain(a) and is_plain(b),
    "truths": lambda a, _: type(a) in SCALARS or type(a) in COLLECTIONS,
    "any": lambda _a, _b: True,
}


class Watches(dict[int, Callable[..., Any]]):
    """Each watch is compiled when its expression first runs."""

    def __init__(self, slots: mmap.mmap, table: dict[str, Any]) -> None:
        self.slots = slots
        self.table = table
        #: A watch whose slots are all set has nothing to see until they are cleared. Only the process
        #: that pauses for that learns of it, so only there may a watch rest.
        self.may_rest = False
        self.resting: dict[int, Callable[..., Any]] = {}
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: self.wake(may_rest=False))
        self.originals = {it: operation(it) for it in {watch["original"] for watch in table.values()}}

    def wake(self, may_rest: bool) -> None:
        self.may_rest = may_rest
        while self.resting:
            self.update([self.resting.popitem()])

    def __missing__(self, first: int) -> Callable[..., Any]:
        slots, watch = self.slots, self.table[str(first)]
        # Compiling calls each audit hook, and one of the project's may hold this very expression.
        original = self[first] = self.originals[watch["original"]]
        variants = [(slot, witness, operation(differs)) for slot, witness, differs in watch["variants"]]
        can_be_used_again = CAN_BE_USED_AGAIN[watch["operands"]]

        def evaluate(a: Any, b: Any = None) -> Any:
            is_done = self.may_rest
            for slot, witness, differs in variants:
                if not slots[slot]:
                    try:
                        if can_be_used_again(a, b):
                            original(a, b)
                            if not differs(a, b):
                                is_done = False
                                continue
                            slots[witness] = 1
                    except Exception:
                        pass
                    slots[slot] = 1
            if is_done:
                self[first] = original
                self.resting[first] = evaluate
            return original(a, b)

        self[first] = evaluate
        return evaluate


def wake_watches() -> None:
    """For the process that the trace pauses, before its slots are read and after."""
    if isinstance(watches := vars(builtins).get("__w__"), Watches):
        # Another thread could put a watch to rest for slots that have just been cleared.
        watches.wake(may_rest=len(sys._current_frames()) == 1)


def operation(expression: str, evaluate: Callable[..., Any] = eval) -> Callable[[Any, Any], Any]:
    """`eval` is bound now, because a test may have replaced it by the time that a watch is compiled."""
    function: Callable[[Any, Any], Any] = evaluate(
        f"lambda a, b=None: ({expression})", {"is_default": is_default}
    )
    return function


def open_slots() -> mmap.mmap:
    with FileIO(workspace["switch"], "r+") as switch:
        return mmap.mmap(switch.fileno(), 0)


def install_reach() -> mmap.mmap:
    slots = open_slots()
    vars(builtins).update(__m__=slots.__setitem__)
    return slots


def install() -> None:
    with open(workspace["watches"], "rb") as file:
        table = json.load(file)
    slots = install_reach()
    names: list[str] = table["return_kinds"]
    kinds = {getattr(builtins, name): index for index, name in enumerate(names) if hasattr(builtins, name)}
    kinds[type(None)] = names.index("NoneType")
    # `id` would call each audit hook too.
    address = object.__hash__
    by_identity = {address(kind): index for kind, index in kinds.items()}
    iterator, other = names.index("iterator"), names.index("other")

    outputs = None
    if table["outputs"]:
        from .outputs import Outputs

        outputs = Outputs(table["outputs"])

    def returned(first: int, value: Any) -> Any:
        if value is not NotImplemented:
            if outputs:
                outputs.note(first, value)
            kind = type(value)
            index = by_identity.get(address(kind))
            if index is None:
                is_iterator = type(kind) is type and "__next__" in vars(kind)
                index = iterator if is_iterator and kind.__module__ in ("builtins", "itertools") else other
            slots[first + index] = 1
        return value

    vars(builtins).update(__r__=returned, __w__=Watches(slots, table["watches"]))
