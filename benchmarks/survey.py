"""Runs mutascope with no setting on real projects, and checks what it did against plain pytest.

For each project: does `run --sample 15` work, on which route, are any passing tests left out, what does it
cost in plain runs of the suite, and do four audited verdicts agree. The suites get no network but loopback.
A project with native code keeps the network, from which its build gets its requirements, and its audit is of
that code alone.
"""

import json
import shlex
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench import Cost, command_line, measure, must, unpack
from survey_projects import LIBRARIES, NATIVE, PROJECTS, SERVICES

AUDITED = 4
COLUMNS = ["project", "passing tests", "plain CPU s", "route", "left out", "plain runs", "audits that agree"]
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@dataclass
class Installed:
    root: Path
    scripts: Path
    is_offline: bool

    def run(self, step: str, *command: str | Path) -> Cost:
        home = self.root.with_name("home")
        home.mkdir(exist_ok=True)
        apart = [*OFFLINE, "env", f"HOME={home}"] if self.is_offline else []
        cost = measure([*apart, *command], self.root, self.scripts)
        self.root.with_name(f"{step}.log").write_text(cost.output)
        return cost

    def result(self, step: str) -> Any:
        return json.loads(self.root.with_name(f"{step}.json").read_text())


def install(name: str, folder: Path, tests: Path | None) -> Installed:
    """As a contributor would have it: editable, in an environment of its own."""
    project, uv = PROJECTS[name], [sys.executable, "-m", "uv"]
    root, environment = folder / name / name, folder / name / "environment"
    if not (environment / "ready").exists():
        shutil.rmtree(root.parent, ignore_errors=True)
        root.parent.mkdir(parents=True)
        unpack(name, root.parent, project.version).rename(root)
        if tests and (tests / name).is_dir():
            shutil.copytree(tests / name, root / "tests")
        extras = [it for it in project.needs.split() if it.startswith(".")] or ["."]
        others = [it for it in project.needs.split() if not it.startswith(".")]
        must(*uv, "venv", "--no-project", "--python", sys.executable, environment)
        must(*uv, "pip", "install", "--python", environment, "pytest", *others, "-e", *extras, folder=root)
        site = next(environment.glob("lib/*/site-packages"))
        shutil.copy(Path(__file__).with_name("survey_outcomes.py"), site)
        (environment / "ready").touch()
    return Installed(root, environment / "bin", is_offline=name not in NATIVE)


def functions(tests: list[str]) -> Counter[str]:
    """A case's id may hold a path, an address or the time, so only their number is compared."""
    return Counter(test.partition("[")[0] for test in tests)


def route(run: Any) -> str:
    if not any("::" in test["id"] for test in run["tests"]):
        return "whole command"
    notes = " ".join(run["notes"])
    if "each mutant faced all" in notes:
        return "whole suite"
    return "test by test, partly forked" if "can't be forked" in notes else "test by test"


def survey(name: str, project: Installed, tool: Path, jobs: int) -> tuple[list[object], bool]:
    """The project's row, and whether all is well with it."""
    part = shlex.split(PROJECTS[name].part)
    pytest = ["python", "-m", "pytest", "-p", "survey_outcomes", "--continue-on-collection-errors", *part]
    # A user's bytecode is already there, which the plain run must not be charged for.
    if not project.root.with_name("plain.log").exists():
        project.run("collection", *pytest, "--collect-only")
    plain = project.run("plain", *pytest)
    passed = project.result("passed")
    row: list[object] = [f"{name} {PROJECTS[name].version}", len(passed), f"{plain.cpu_seconds:.1f}"]
    flags = ["--no-cache", f"--sample={PROJECTS[name].sample}", f"--jobs={jobs}", "--json=../run.json"]
    cost = project.run("run", tool, "run", *flags, "--", *part)
    if cost.status != 0:
        print(f"{name}: {cost.output[-1500:]}", file=sys.stderr)
        return [*row, f"exits with {cost.status}", "", "", ""], False
    run = project.result("run")
    left_out = functions(passed) - functions([it["id"] for it in run["tests"] if it["status"] == "passed"])
    row += [route(run), left_out.total(), f"{cost.cpu_seconds / plain.cpu_seconds:.1f}"]
    if left_out:
        print(f"{name}: left out {', '.join(list(left_out)[:10])}", file=sys.stderr)
    choice = [f"--sample={AUDITED}", f"--jobs={jobs}", *(["--native"] if name in NATIVE else [])]
    audit = project.run("audit", tool, "audit", *choice, "--json=../audit.json")
    if audit.status not in (0, 1):
        print(f"{name}: {audit.output[-1500:]}", file=sys.stderr)
        return [*row, f"exits with {audit.status}"], False
    found = project.result("audit")
    row.append(f"{found['checked'] - found['wrong']} of {found['checked']}")
    is_right = found["checked"] == AUDITED and not found["wrong"]
    return row, route(run).startswith("test by test") and not left_out and is_right


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=[*LIBRARIES, *SERVICES])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--keep", type=Path, help="a folder for the projects and their logs, to be used again"
    )
    parser.add_argument("--tests", type=Path, help="holds a folder of tests for each sdist that has none")
    options = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n" + "| --- " * len(COLUMNS) + "|")
    is_all_well = True
    for name in options.projects:
        with TemporaryDirectory() as scratch:
            project = install(name, (options.keep or Path(scratch)).resolve(), options.tests)
            row, is_well = survey(name, project, options.tool, options.jobs)
        is_all_well &= is_well
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    return int(not is_all_well)


if __name__ == "__main__":
    sys.exit(main())
