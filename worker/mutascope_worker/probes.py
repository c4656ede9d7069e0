"""The three built-in names that a traced copy of the source calls. Each sets bytes in the switch file."""

import builtins
import json
import mmap
from collections.abc import Callable
from io import FileIO
from typing import Any

from .boot import workspace

NUMBERS = {bool, int, float}
SCALARS = NUMBERS | {str, bytes, type(None)}
COLLECTIONS = {tuple, list, set, frozenset, dict}
#: Only where it is short is a collection checked for holding nothing but scalars.
LONGEST_CHECKED = 32


def is_plain(value: Any) -> bool:
    kind = type(value)
    if kind in SCALARS:
        return True
    return kind in (tuple, list) and len(value) <= LONGEST_CHECKED and SCALARS.issuperset(map(type, value))


CAN_BE_USED_AGAIN: dict[str, Callable[[Any, Any], bool]] = {
    "numbers": lambda a, b: type(a) in NUMBERS and type(b) in NUMBERS,
    "scalars": lambda a, b: is_plain(a) and is_plain(b),
    "truths": lambda a, _: type(a) in SCALARS or type(a) in COLLECTIONS,
    "any": lambda _a, _b: True,
}


class Watches(dict[int, Callable[..., Any]]):
    """Each watch is compiled when its expression first runs."""

    def __init__(self, slots: mmap.mmap, table: dict[str, Any]) -> None:
        self.slots = slots
        self.table = table

    def __missing__(self, first: int) -> Callable[..., Any]:
        slots, watch = self.slots, self.table[str(first)]
        original = operation(watch["original"])
        variants = [(slot, operation(differs)) for slot, differs in watch["variants"]]
        can_be_used_again = CAN_BE_USED_AGAIN[watch["operands"]]

        def evaluate(a: Any, b: Any = None) -> Any:
            for slot, differs in variants:
                if not slots[slot]:
                    try:
                        if can_be_used_again(a, b) and (original(a, b), not differs(a, b))[1]:
                            continue
                    except Exception:
                        pass
                    slots[slot] = 1
            return original(a, b)

        self[first] = evaluate
        return evaluate


def operation(expression: str, evaluate: Callable[..., Any] = eval) -> Callable[[Any, Any], Any]:
    """`eval` is bound now, because a test may have replaced it by the time that a watch is compiled."""
    function: Callable[[Any, Any], Any] = evaluate(f"lambda a, b: ({expression})", {})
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
    by_identity = {id(kind): index for kind, index in kinds.items()}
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
            index = by_identity.get(id(kind))
            if index is None:
                is_iterator = type(kind) is type and "__next__" in vars(kind)
                index = iterator if is_iterator and kind.__module__ in ("builtins", "itertools") else other
            slots[first + index] = 1
        return value

    vars(builtins).update(__r__=returned, __w__=Watches(slots, table["watches"]))
