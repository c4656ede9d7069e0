"""The values that the project's modules hold, which is where a mutant that runs at import shows."""

import re
from collections.abc import Iterator
from types import ModuleType
from typing import Any

MOST_LEAVES = 2000
#: By a dotted name, the strings and numbers in its value.
Data = dict[str, list[object]]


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


def read(modules: dict[str, ModuleType]) -> Data:
    held = ((f"{name}.{key}", it) for name, module in modules.items() for key, it in vars(module).items())
    return {path: leaves(it) for path, it in held if not path.endswith("__") and not callable(it)}


def differences(ours: Data, theirs: Data) -> Iterator[tuple[str, list[object]]]:
    """Each name whose value differs, with its parts that are new or gone, or else that have moved."""
    for path, own in ours.items():
        other = theirs.get(path, [])
        if own != other:
            new_or_gone = [it for a, b in ((own, other), (other, own)) for it in a if it not in b]
            yield path, new_or_gone or [a for a, b in zip(own, other, strict=False) if a != b]
