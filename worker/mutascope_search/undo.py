"""Puts the usual kinds of state back as they were, which saves a fork. The snapshot checks the result."""

import gc
import operator
from collections import OrderedDict, defaultdict
from functools import _lru_cache_wrapper
from types import CellType
from typing import Any

REFILLABLE = frozenset(map(id, (dict, list, set, OrderedDict, defaultdict)))


def is_same(now: list[Any], before: list[Any]) -> bool:
    return len(now) == len(before) and all(map(operator.is_, now, before))


def held_by(container: Any) -> list[Any]:
    """From CPython 3.13, an instance's dict hides its values from the collector."""
    return list(container.values()) if type(container) is dict else gc.get_referents(container)


class Undo:
    def __init__(self, watched: list[Any], classes: list[type]) -> None:
        # A class's dict must change through the class, or its method cache goes stale.
        self.owners = {id(gc.get_referents(kind.__dict__)[0]): kind for kind in classes}
        self.containers = [(it, it.copy(), held_by(it)) for it in watched if id(type(it)) in REFILLABLE]
        self.cells = [(it, gc.get_referents(it)) for it in watched if type(it) is CellType]
        self.caches = [
            it for it in watched if type(it) is _lru_cache_wrapper and not it.cache_info().currsize
        ]

    def apply(self) -> None:
        for cache in self.caches:
            cache.cache_clear()
        for cell, contents in self.cells:
            if contents:
                cell.cell_contents = contents[0]
        for container, contents, referents in self.containers:
            if len(container) != len(contents) or not is_same(held_by(container), referents):
                self.refill(container, contents)

    def refill(self, container: Any, contents: Any) -> None:
        if type(container) is list:
            container[:] = contents
        elif type(container) is set:
            container.intersection_update(contents)
            container.update(contents)
        else:
            # What is replaced must outlive the loop: its finalizer could see a half-filled dict.
            replaced = container.copy()
            owner = self.owners.get(id(container))
            for key in replaced.keys() - contents.keys():
                type.__delattr__(owner, key) if owner else container.pop(key)
            for key, value in contents.items():
                if key not in replaced or replaced[key] is not value:
                    type.__setattr__(owner, key, value) if owner else container.__setitem__(key, value)
            if not owner and not is_same(list(container), list(contents)):
                container.clear()
                container.update(contents)
