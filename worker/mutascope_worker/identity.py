"""Matches the tests of one process with those of the trace."""

from collections import defaultdict, deque
from collections.abc import Callable


def without_parameters(node_id: str) -> str:
    file, _, name = node_id.partition("::")
    return f"{file}::{name.partition('[')[0]}"


def places(ids: list[str], traced: list[str]) -> list[int | None]:
    """For each id, its place in the trace. Ids made of an address or the time pair up in their function's order."""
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
