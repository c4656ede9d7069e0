"""A pytest plugin that only prints what a file must be called to be collected."""

import json
import sys

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    print(f"\n{json.dumps(early_config.getini('python_files'))}", file=sys.__stdout__)
    raise SystemExit
