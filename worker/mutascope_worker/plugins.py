"""Which parts of pytest's protocol the installed plugins need."""

import os
from collections.abc import Callable
from typing import Any

import pytest

from .unreported import PHASES

#: A plugin with one of these needs the whole protocol, and one with a hook of a phase needs that phase.
PROTOCOL_HOOKS = ("pytest_runtest_protocol", "pytest_runtest_makereport")
PHASE_HOOKS = (*PHASES, "pytest_pyfunc_call", "pytest_fixture_setup")
OWN_PLUGINS = ("_pytest.", "mutascope_worker.")

#: Plugins that are often installed and idle. Each says whether its protocol hooks leave a test alone.
IS_IDLE: dict[str, Callable[[Any], bool]] = {
    "_hypothesis_pytestplugin": lambda _: True,
    "pytest_benchmark.plugin": lambda item: "benchmark" not in getattr(item, "fixturenames", ()),
    "pytest_codspeed.plugin": lambda item: (
        not (item.config.getoption("--codspeed", True) or "CODSPEED_ENV" in os.environ)
    ),
    "pytest_timeout": lambda item: (
        not (getattr(item.config, "_env_timeout", True) or item.get_closest_marker("timeout"))
    ),
}


def others_with(config: pytest.Config, hooks: tuple[str, ...]) -> set[str]:
    implementations = (it for hook in hooks for it in getattr(config.hook, hook).get_hookimpls())
    modules = {getattr(it.function, "__module__", "") for it in implementations}
    return {it for it in modules if not it.startswith(OWN_PLUGINS)}


class Plugins:
    def __init__(self, config: pytest.Config) -> None:
        self.in_protocol = others_with(config, PROTOCOL_HOOKS)
        self.need_phases = bool(others_with(config, PHASE_HOOKS))

    def need_protocol(self, item: pytest.Item) -> bool:
        return not all(it in IS_IDLE and IS_IDLE[it](item) for it in self.in_protocol)
