"""The pytest plugin beside which trials run."""

from typing import Any

import pytest
from mutascope_search.set_up import in_one_process

from . import schedule


def pytest_configure(config: pytest.Config) -> None:
    in_one_process(config)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    places = {name: place for place, name in enumerate(schedule.given["trials"])}
    kept: dict[object, Any] = {}
    for item in items:
        if (name := getattr(item, "originalname", "")) in places:
            kept.setdefault(name if name.endswith(schedule.VARIED) else item, item)
    items[:] = sorted(kept.values(), key=lambda it: places[it.originalname])


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool:
    """Passes over those that there is no time for, without the cost of a report."""
    waiting = list(reversed(session.items))
    while waiting:
        schedule.running[:] = [item := waiting.pop()]
        while waiting and schedule.is_too_late(waiting[-1].originalname):  # type: ignore[attr-defined]
            waiting.pop()
        item.ihook.pytest_runtest_protocol(item=item, nextitem=waiting[-1] if waiting else None)
    return True
