"""A suite that asks for pytest-xdist runs in one process here, as one of xdist's workers would."""

import os
import sys
from collections.abc import Generator
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

import pytest


class Node:
    def __init__(self, **attributes: object) -> None:
        vars(self).update(attributes)


def call_users(settings: pytest.Config, hook: str, /, **arguments: object) -> None:
    """xdist's own plugins are left out, since they would talk to a process that is not there."""
    plugins = settings.pluginmanager
    own = [it for it in plugins.get_plugins() if type(it).__module__.startswith(("xdist.", "pytest_cov."))]
    plugins.subset_hook_caller(hook, own)(**arguments)


class XdistWorker:
    name = "gw0"

    def __init__(self) -> None:
        self.workerinput: dict[str, object] = {}
        #: The worker, as the controller's hooks know it.
        self.node: Any = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        if getattr(early_config.known_args_namespace, "numprocesses", None):
            run = uuid4().hex
            self.workerinput = {
                "workerid": self.name,
                "workercount": 1,
                "testrunuid": run,
                "mainargv": sys.argv,
            }
            os.environ.update(
                PYTEST_XDIST_WORKER=self.name, PYTEST_XDIST_WORKER_COUNT="1", PYTEST_XDIST_TESTRUNUID=run
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self) -> None:
        """Beside xdist, pytest-rerunfailures always starts a server thread, which bars forks."""
        if reruns := sys.modules.get("pytest_rerunfailures"):
            vars(reruns).update(HAS_PYTEST_HANDLECRASHITEM=False)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Until now this process was also the controller, whose hooks may set up what the workers share."""
        if self.workerinput:
            config, spec = session.config, SimpleNamespace(id=self.name, popen=True)
            shared = {"workerinput": self.workerinput, "workeroutput": {}}
            self.node = Node(config=config, gateway=SimpleNamespace(id=self.name, spec=spec), **shared)
            call_users(config, "pytest_xdist_setupnodes", config=config, specs=[spec])
            call_users(config, "pytest_configure_node", node=self.node)
            call_users(config, "pytest_testnodeready", node=self.node)
            vars(config).update(shared)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        if self.node:
            vars(session.config).pop("workerinput", None)
            call_users(session.config, "pytest_testnodedown", node=self.node, error=None)
        yield
