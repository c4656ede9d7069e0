"""Stands in for pytest's `faulthandler_timeout`, whose thread in each test would rule out rewinding."""

from collections.abc import Generator
from contextlib import suppress

# Bound now, because a test may replace any of them. No library for tests freezes this clock.
from os import _exit, times
from typing import Any

import pytest


class Deadline:
    """Ends the process once a test that took too long is over. The controller ends one that hangs."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        began = times().elapsed
        yield
        if times().elapsed - began > self.seconds:
            _exit(1)


def replace_watchdog(config: pytest.Config) -> None:
    # The plugin may be switched off, and before pytest 9 it never ends the process.
    with suppress(ValueError):
        seconds = float(config.getini("faulthandler_timeout") or 0)
        config._inicache["faulthandler_timeout"] = 0
        if seconds and config.getini("faulthandler_exit_on_timeout"):
            config.pluginmanager.register(Deadline(seconds))
