"""A pytest plugin for the survey's plain run. It lists the tests that pass, beside the project's folder."""

import json
from pathlib import Path
from typing import Any

passed: dict[str, bool] = {}
listing = Path.cwd().with_name("passed.json")


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed:
        passed[report.nodeid] = False
    elif report.when == "call" and report.passed:
        passed.setdefault(report.nodeid, True)


def pytest_unconfigure(config: Any) -> None:
    # pytest names tests from its own root, and mutascope from the project's.
    inner = "".join(f"{part}/" for part in config.rootpath.relative_to(config.invocation_params.dir).parts)
    tests = [inner + test for test, has_passed in passed.items() if has_passed]
    listing.write_text(json.dumps(tests))
