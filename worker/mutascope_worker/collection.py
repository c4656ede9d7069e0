"""Collects all of the suite or only some of it, and matches what it finds with the trace's tests."""

import os
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .boot import lane, project_file
from .state import EVERYONE
from .suite import portable_id

#: A test's id without its parameters, and its place among those that share that much. Unlike a whole id,
#: this is the same in every process, even when parameters are addresses, times or a mutant's values.
Key = tuple[str, int]


class Collection:
    def __init__(self) -> None:
        self.traced: list[Key] = []
        #: Tests that the trace could not call directly.
        self.indirect: set[int] = set()
        self.index_of: dict[Key, int] = {}
        self.keys: dict[pytest.Item, Key] = {}
        self.counts: Counter[str] = Counter()
        self.errors: list[tuple[str, str]] = []
        self.paths: set[str] | None = None
        self.names: set[str] | None = None
        self.wanted: set[Key] = set()
        #: For a parametrized test of which only some cases are made, their places among all.
        self.places: dict[str, list[int]] = {}

    def know(self, traced: list[Key]) -> None:
        self.traced = traced
        self.index_of = {key: index for index, key in enumerate(traced)}

    def limit(self, files: list[str] | None, tests: list[int] | None) -> None:
        if files is not None:
            wanted = [Path(lane["copy"], file) for file in files]
            self.paths = {str(path) for file in wanted for path in (file, *file.parents)}
        if tests is not None:
            self.names = {name for index in tests for name in self.traced[index][0].split("::")[1:]}
            self.wanted = {self.traced[index] for index in tests}

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return True if self.paths is not None and str(collection_path) not in self.paths else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[pytest.Item] | None:
        return [] if self.names is not None and name not in self.names else None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> Generator[None, Any, None]:
        """Making a case costs more than running it."""
        yield
        base, cases = metafunc.definition.nodeid, metafunc._calls
        if places := [place for place in range(len(cases)) if (base, place) in self.wanted]:
            cases[:], self.places[base] = [cases[place] for place in places], places[::-1]

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        file, _, name = item.nodeid.partition("::")
        base = f"{file}::{name.partition('[')[0]}"
        self.keys[item] = base, self.places[base].pop() if self.places.get(base) else self.counts[base]
        self.counts[base] += 1

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.errors.append((portable_id(report.nodeid or os.curdir), str(report.longrepr)[-2000:]))

    def key(self, item: pytest.Item) -> Key:
        return self.keys.get(item, (item.nodeid, 0))

    def indexed(self, items: list[pytest.Item]) -> list[tuple[int | None, pytest.Item]]:
        wanted = (item for item in items if self.paths is None or str(item.path) in self.paths)
        return [(self.index_of.get(self.key(item)), item) for item in wanted]

    def describe(self, item: pytest.Item) -> dict[str, Any]:
        file = os.path.relpath(item.path, lane["copy"])
        is_code = isinstance(item, pytest.Function)
        return {"id": portable_id(item.nodeid), "key": self.key(item), "file": file, "is_function": is_code}


def parameters_by_owner(items: list[pytest.Item]) -> dict[str, list[Any]]:
    """A value belongs to the one test function or class that takes it, else to the files of all that do."""
    takers: dict[int, set[tuple[str, str]]] = {}
    values = {}
    for item in items:
        for value in item.callspec.params.values() if hasattr(item, "callspec") else ():
            name = item.nodeid.partition("[")[0].split("::")[1]
            takers.setdefault(id(value), set()).add((str(item.path), name))
            values[id(value)] = value
    by_owner: dict[str, list[Any]] = {}
    for address, (first, *others) in takers.items():
        file = project_file(first[0])
        if file is None or any(path != first[0] for path, _ in others):
            owner = EVERYONE
        else:
            owner = file if others else f"{file}::{first[1]}"
        by_owner.setdefault(owner, []).append(values[address])
    # What is shared is claimed first, in case a value of one test holds it too.
    return dict(sorted(by_owner.items(), key=lambda pair: "::" in pair[0]))
