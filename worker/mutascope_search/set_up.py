"""Runs the search as a new test would run: after pytest has loaded its plugins and conftest files."""

from collections.abc import Callable
from contextlib import suppress

import pytest


def in_one_process(config: pytest.Config) -> None:
    vars(config.option).update(maxfail=0, numprocesses=0, dist="no", tx=[])


def inside_set_up(arguments: list[str], work: Callable[[], object]) -> None:
    """It returns only if the set-up fails. No fixture runs."""

    class Plugin:
        @pytest.hookimpl(tryfirst=True)
        def pytest_configure(self, config: pytest.Config) -> None:
            in_one_process(config)

        @pytest.hookimpl(tryfirst=True)
        def pytest_collection(self) -> None:
            work()

    with suppress(Exception, SystemExit):
        pytest.main([*arguments, "--capture=no", "--assert=plain"], plugins=[Plugin()])
