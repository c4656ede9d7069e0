"""Keeps the values of fixtures that outlive a test in the snapshot, for as long as they live."""

from collections.abc import Generator
from typing import Any

import pytest

from .boot import project_file
from .state import EVERYONE, Snapshot


class WideFixtures:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        outcome = yield
        if fixturedef.scope != "function" and outcome.excinfo is None and outcome.get_result() is not None:
            file = getattr(getattr(fixturedef.func, "__code__", None), "co_filename", None)
            self.snapshot.add(fixturedef, project_file(file) or EVERYONE, [[outcome.get_result()]])
            fixturedef.addfinalizer(lambda: self.snapshot.retire(fixturedef))
