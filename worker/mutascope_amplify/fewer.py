"""A pytest plugin: a trial that varies a test need not also run all of that test's cases."""

from typing import Any

#: Ends the name of such a trial.
VARIED = "varied"


def pytest_collection_modifyitems(items: list[Any]) -> None:
    kept: dict[object, Any] = {}
    for item in items:
        name = getattr(item, "originalname", "")
        kept.setdefault(name if name.endswith(VARIED) else item, item)
    items[:] = kept.values()
