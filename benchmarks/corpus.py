"""A real project in a scratch folder, with mutascope at hand."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import Cost, environment, measure_success, unpack

NEEDS = {
    "humanize": ["freezegun", "pytest-benchmark", "pytest-codspeed"],
    "inflect": ["jaraco.functools", "more-itertools", "typeguard"],
    "semver": ["pytest-cov"],
}
PYTEST_ARGS = {"humanize": ["--benchmark-disable"]}


@dataclass
class Checkout:
    name: str
    root: Path
    tool: Path
    scripts: Path
    pytest_args: list[str]

    def mutascope(self, *arguments: str | Path) -> tuple[Any, Cost]:
        """The command's JSON, and what it cost."""
        report = self.root.parent / "report.json"
        more = ["--", *self.pytest_args] if arguments[0] == "run" else []
        cost = measure_success([self.tool, *arguments, "--json", report, *more], self.root, self.scripts)
        return json.loads(report.read_text()), cost


@contextmanager
def checkout(name: str, tool: Path, *packages: str) -> Iterator[Checkout]:
    with tempfile.TemporaryDirectory() as scratch:
        scripts = environment(*NEEDS.get(name, []), *packages)
        yield Checkout(name, unpack(name, Path(scratch)), tool, scripts, PYTEST_ARGS.get(name, []))


def results(run: Any) -> tuple[dict[str, str], dict[str, str]]:
    """Each mutant's verdict, and each function's class."""
    return {it["id"]: it["verdict"] for it in run["mutants"]}, {
        it["id"]: it["class"] for it in run["functions"]
    }
