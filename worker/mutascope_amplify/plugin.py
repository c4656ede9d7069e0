"""The pytest plugin beside which trials run."""

import inspect
from typing import Any

from mutascope_worker.boot import project_file

#: Ends the name of a trial that varies a test, and so need not also run all of that test's cases.
VARIED = "varied"

running: list[Any] = []


def pytest_collection_modifyitems(items: list[Any]) -> None:
    kept: dict[object, Any] = {}
    for item in items:
        name = getattr(item, "originalname", "")
        kept.setdefault(name if name.endswith(VARIED) else item, item)
    items[:] = kept.values()


def pytest_runtest_setup(item: Any) -> None:
    running[:] = [item]


def fixtures() -> dict[str, Any]:
    """The project's own that the running test has, if only through others. A `TestCase` takes none."""
    if not running or hasattr(running[0].cls, "assertEqual"):
        return {}
    definitions = running[0]._fixtureinfo.name2fixturedefs
    codes = {name: getattr(inspect.unwrap(it[-1].func), "__code__", None) for name, it in definitions.items()}
    own = [name for name, it in codes.items() if it and project_file(it.co_filename)]
    return {name: it for name, it in running[0].funcargs.items() if name in own and name[0] != "_"}
