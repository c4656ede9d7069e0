"""A pytest plugin that says what the suite is. `audit` loads this one too, and nothing else of ours."""

import os
from collections import Counter
from collections.abc import Generator
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from .boot import project_file, workspace
from .identity import chosen, is_chosen, left_out, portable_id


class UnittestModule(pytest.Module):
    """A `tests.py`, of which unittest would run only the `TestCase` classes."""

    def istestfunction(self, obj: object, name: str) -> bool:
        return False

    def istestclass(self, obj: object, name: str) -> bool:
        return False


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    workspace["pytest_root"] = str(early_config.rootpath)
    # With nothing to measure, pytest-cov has no threshold to miss.
    early_config.known_args_namespace.cov_source = []
    yield


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--mutascope-without", action="append", default=[], help="takes back a path of tests")


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if taken_back := config.getoption("mutascope_without"):
        config.args[:] = Counter(config.args) - Counter(taken_back) or config.args
    # Under tox the cache lies outside the copy, where only a failure would write `lastfailed`.
    if hasattr(config, "cache") and not config.cache._cachedir.is_relative_to(config.rootpath):
        config.cache._cachedir = config.rootpath / ".pytest_cache"


@cache
def chosen_files() -> set[str]:
    return {it.partition("::")[0] for it in chosen()}


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    is_a_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
    if chosen() and is_a_module and project_file(str(collection_path)) not in chosen_files():
        return True
    return None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    if file_path.name != "tests.py" or parent.session.isinitpath(file_path):
        return None
    config = vars(parent.config)
    if "python_files" in config.get("_inicfg", config.get("inicfg", {})):
        return None
    if parent.config.getini("python_files") != ["test_*.py", "*_test.py"]:
        return None
    module: UnittestModule = UnittestModule.from_parent(parent, path=file_path)
    return module


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed and portable_id(collector.nodeid or os.curdir) in left_out():
        report.outcome, report.longrepr = "passed", None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if left_out():
        items[:] = [item for item in items if portable_id(item.nodeid, item.path) not in left_out()]
    if chosen():
        items[:] = [
            it for it in items if is_chosen(portable_id(it.nodeid, it.path), project_file(str(it.path)))
        ]
