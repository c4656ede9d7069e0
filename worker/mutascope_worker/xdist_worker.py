"""A suite that asks for pytest-xdist runs in one process here, as one of xdist's workers would."""

import os
from collections.abc import Generator
from typing import Any
from uuid import uuid4

import pytest


class XdistWorker:
    name = "gw0"

    def __init__(self) -> None:
        self.workerinput: dict[str, object] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        if getattr(early_config.known_args_namespace, "numprocesses", None):
            run = uuid4().hex
            self.workerinput = {"workerid": self.name, "workercount": 1, "testrunuid": run}
            os.environ.update(
                PYTEST_XDIST_WORKER=self.name, PYTEST_XDIST_WORKER_COUNT="1", PYTEST_XDIST_TESTRUNUID=run
            )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Until now this process was also the controller, whose hooks may set up what the workers share."""
        if self.workerinput:
            vars(session.config).update(workerinput=self.workerinput, workeroutput={})
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        if self.workerinput:
            vars(session.config).pop("workerinput", None)
        yield
