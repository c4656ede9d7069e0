"""The values that the project's modules hold, which is where a mutant that runs at import shows."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from types import ModuleType
from typing import Any, NamedTuple

MOST_LEAVES = 2000
#: Python gives these to every module.
NOT_ITS_OWN = ("__builtins__", "__cached__", "__doc__", "__file__", "__path__", "__warningregistry__")


class Place(NamedTuple):
    #: A dotted name; and for an entry of a dict, the source of its key.
    path: str
    key: str = ""


#: The strings and numbers in the value at each place.
Data = dict[Place, list[object]]


def leaves(value: Any) -> list[object]:
    found: list[object] = []
    pending = [value]
    for it in pending:
        if len(pending) > MOST_LEAVES:
            break
        if type(it) in (str, bool, int, float, type(None)):
            found.append(it)
        elif type(it) is re.Pattern:
            pending.append(it.pattern)
        elif type(it) is dict:
            pending += it.items()
        elif type(it) in (list, tuple, set, frozenset):
            pending += it
    return found


def read(modules: dict[str, ModuleType], spell: Callable[[object], str | None]) -> Data:
    found: Data = {}
    for module_name, module in modules.items():
        for name, value in vars(module).items():
            if name not in NOT_ITS_OWN and not callable(value):
                found[Place(path := f"{module_name}.{name}")] = leaves(value)
                for key, it in islice(value.items(), MOST_LEAVES) if type(value) is dict else ():
                    if source := spell(key):
                        found[Place(path, source)] = leaves(it)
    return found


def differences(ours: Data, theirs: Data) -> Iterator[tuple[Place, list[object]]]:
    """Each place whose value differs, with its parts that are new or gone, or else that have moved."""
    for place, own in ours.items():
        other = theirs.get(place, [])
        if own != other:
            new_or_gone = [it for a, b in ((own, other), (other, own)) for it in a if it not in b]
            yield place, new_or_gone or [a for a, b in zip(own, other, strict=False) if a != b]
