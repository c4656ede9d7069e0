from typing import Any

import pytest


class Renewal:
    """Lets a test run again, which pytest does not expect: it empties a doctest's names after it."""

    def __init__(self, item: pytest.Item) -> None:
        doctest = vars(item).get("dtest")
        self.names: dict[str, Any] = doctest.globs if doctest else {}
        self.before = dict(self.names)

    def apply(self) -> None:
        self.names.clear()
        self.names.update(self.before)
