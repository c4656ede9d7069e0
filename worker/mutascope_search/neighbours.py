"""The public state of other packages' modules that the project imports, such as a table of MIME types.

Only the surface is watched: below it, and under private names, are caches that change all the time.
"""

import gc
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from .undo import is_same

#: Their public state is a cache, or is put back by pytest, or is watched as part of the process.
RESTLESS = ("sys", "builtins", "linecache", "tempfile", "warnings", "pytest", "logging", "doctest")


class Neighbours:
    def __init__(self, own: Iterable[dict[str, Any]]) -> None:
        own = list(own)
        imported = {
            id(vars(it)): vars(it) for names in own for it in names.values() if type(it) is ModuleType
        }
        for names in own:
            imported.pop(id(names), None)
        self.namespaces = [names for names in imported.values() if names.get("__name__") not in RESTLESS]
        self.public = self.read()

    def read(self) -> list[Any]:
        named = (pair for names in self.namespaces for pair in list(names.items()))
        # Whatever runs a test has its own hook for a thread's errors.
        public = (value for name, value in named if name[:1] != "_" and name != "excepthook")
        values = [value for value in public if type(value) is not ModuleType]
        containers = [value for value in values if type(value) in (dict, list, set)]
        self.watched = self.namespaces + containers
        self.referents = gc.get_referents(*self.watched)
        return values + gc.get_referents(*containers)

    def take_change(self) -> bool:
        if is_same(gc.get_referents(*self.watched), self.referents):
            return False
        before, self.public = self.public, self.read()
        return not is_same(self.public, before)
