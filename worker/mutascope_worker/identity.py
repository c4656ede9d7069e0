"""Names tests, and matches those of one process with those of the trace."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Callable
from functools import cache

from .boot import is_under, slashed, workspace

TEST_FOLDERS = {"test", "tests", "testing", "Tests"}
#: The files that are source whatever their names, where that is known.
mutated: set[str] = set()


def is_test_code(file: str) -> bool:
    if file in mutated:
        return False
    *folders, name = file.split("/")
    is_named_so = name.startswith("test") or name.endswith("_test.py") or name == "conftest.py"
    return is_named_so or not TEST_FOLDERS.isdisjoint(folders)


def portable_test_name(name: str) -> str:
    """It is without the workspace's own folder, which parameters that are paths put in it."""
    for folder, label in ((workspace["copy"], "<root>"), (workspace["copy_top"], "<top>")):
        name = name.replace(folder, label).replace(folder.encode("unicode_escape").decode(), label)
    return name


def portable_id(node_id: str, path: os.PathLike[str] | None = None) -> str:
    """The id that names a test on pytest's command line, in the project's root."""
    if path and not is_under(os.fspath(path), workspace["pytest_root"]):
        # Outside its root, pytest names a test from whichever argument has led to it.
        node_id = slashed(os.path.relpath(path, workspace["copy"])) + "".join(node_id.partition("::")[1:])
    elif workspace["pytest_root"] != workspace["copy"]:
        file, mark, name = node_id.partition("::")
        node_id = (
            slashed(os.path.relpath(os.path.join(workspace["pytest_root"], file), workspace["copy"]))
            + mark
            + name
        )
    return portable_test_name(node_id)


@cache
def left_out() -> frozenset[str]:
    """The tests, and the files, that fail with no mutant."""
    with open(workspace["left_out"], "rb") as file:
        return frozenset(json.load(file))


@cache
def chosen() -> frozenset[str]:
    return frozenset(workspace["chosen_tests"])


def is_chosen(test_id: str, file: str | None) -> bool:
    """A preview names the only files and functions to run."""
    return not chosen() or file in chosen() or test_id.partition("[")[0] in chosen()


def without_parameters(node_id: str) -> str:
    file, _, name = node_id.partition("::")
    return f"{file}::{name.partition('[')[0]}"


def places(ids: list[str], traced: list[str]) -> list[int | None]:
    """Each id's place in the trace. Ids made of an address or the time pair up in their function's order."""
    found: list[int | None] = [None] * len(ids)
    keys: tuple[Callable[[str], str], ...] = (str, without_parameters)
    for key in keys:
        taken = set(found)
        free: dict[str, deque[int]] = defaultdict(deque)
        for place, node_id in enumerate(traced):
            if place not in taken:
                free[key(node_id)].append(place)
        for index, node_id in enumerate(ids):
            if found[index] is None and (candidates := free[key(node_id)]):
                found[index] = candidates.popleft()
    return found
