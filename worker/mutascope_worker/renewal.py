"""Lets a collected test run again, which pytest does not expect."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest


@contextmanager
def renewed(item: Any) -> Iterator[None]:
    """pytest empties a doctest's names after it, and keeps the instance of a test's class."""
    own_names = [item.dtest.globs] if hasattr(item, "dtest") else []
    if type(item.parent) is pytest.Class and hasattr(getattr(item, "instance", None), "__dict__"):
        own_names.append(vars(item.instance))
    saved = [dict(names) for names in own_names]
    try:
        yield
    finally:
        for names, before in zip(own_names, saved, strict=True):
            names.clear()
            names.update(before)
