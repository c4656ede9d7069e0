"""How each tool is set up and run on a project, and how its verdicts are counted.

A mutant is judged if it was killed, by a crash or a hang too, or survived tests that ran it.
"""

import json
import re
import sqlite3
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench import Cost, environment, measure

#: The tools that start pytest for each mutant judge at a steady rate, so they are stopped after this long.
SLOW_TOOL_SECONDS = 20
#: What mutascope allows a test by default; these peers would wait much longer.
HANG_SECONDS = "5"


@dataclass
class Subject:
    source: str
    tests: str
    packages: list[str] = field(default_factory=list)
    pytest_args: list[str] = field(default_factory=list)
    also_copy: list[str] = field(default_factory=list)
    #: The one file to mutate, if not all of the source.
    only: str = ""
    #: The project's own test command, where that is not plain pytest.
    command: str = ""
    variables: dict[str, str] = field(default_factory=dict)


@dataclass
class Entry:
    subject: Subject
    root: Path
    jobs: int
    mutascope: Path

    def setting(self, package: str | None) -> tuple[list[str], Path]:
        """What comes before a command, and the scripts of its environment."""
        needed = {*self.subject.packages, *filter(None, [package])}
        needed |= {"pytest-cov"} if package in ("fermut", "moonbuggy") else set()
        # This stands in for an editable install. mutmut and irradiate put their own copies first.
        path = ["PYTHONPATH=src"] if (self.root / "src").is_dir() and package != "mutmut" else []
        variables = map("=".join, self.subject.variables.items())
        return ["env", *path, *variables], environment(*sorted(needed))

    def run(self, package: str | None, *command: str | Path, limit: float = float("inf")) -> Cost:
        start, scripts = self.setting(package)
        return measure([*start, *command], self.root, scripts, limit)


@dataclass
class Result:
    cost: Cost
    mutants: int
    judged: int
    survived: int


def mutascope(entry: Entry, *flags: str) -> Result:
    report, subject = entry.root.parent / "report.json", entry.subject
    flags = (*flags, "--jobs", str(entry.jobs), "--json", str(report))
    flags += ("--test-command", subject.command) if subject.command else ()
    cost = entry.run(None, entry.mutascope, "run", subject.only or subject.source, *flags)
    counts = Counter(mutant.get("verdict") for mutant in read_json(report).get("mutants", []))
    return Result(cost, counts.total(), counts["killed"] + counts["survived"], counts["survived"])


def json_of(entry: Entry, command: str, *arguments: str, package: str | None = None) -> tuple[Any, float]:
    """What a command of mutascope's reports, and its CPU time."""
    report = entry.root.parent / f"{command}.json"
    cost = entry.run(package, entry.mutascope, command, f"--jobs={entry.jobs}", "--json", report, *arguments)
    has_found_a_wrong_verdict = command == "audit" and cost.status == 1
    if cost.status != 0 and not has_found_a_wrong_verdict:
        sys.exit(f"mutascope {command} failed:\n{cost.output}")
    return read_json(report), cost.cpu_seconds


def run_arguments(subject: Subject) -> list[str]:
    return ["--test-command", subject.command] if subject.command else ["--", *subject.pytest_args]


def configure_mutmut(entry: Entry) -> None:
    subject = entry.subject
    settings = {
        "source_paths": [subject.source],
        "only_mutate": [subject.only] if subject.only else [],
        "do_not_mutate": ["*/tests/*"],
        "also_copy": [subject.tests, *subject.also_copy],
        "pytest_add_cli_args": subject.pytest_args,
        "pytest_add_cli_args_test_selection": [subject.tests],
    }
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    with open(entry.root / "pyproject.toml", "a") as file:
        print("\n[tool.mutmut]", *lines, sep="\n", file=file)


def mutmut(entry: Entry) -> Result:
    configure_mutmut(entry)
    cost = entry.run("mutmut", "mutmut", "run", "--max-children", str(entry.jobs))
    files = (entry.root / "mutants").rglob("*.meta")
    statuses = Counter(
        it for file in files for it in json.loads(file.read_text())["exit_code_by_key"].values()
    )
    unjudged = sum(statuses[status] for status in (None, 5, 33, 34))
    return Result(cost, statuses.total(), statuses.total() - unjudged, statuses[0])


def irradiate(entry: Entry) -> Result:
    subject = entry.subject
    arguments = [f"--pytest-args={it}" for it in ("--tb=native", *subject.pytest_args)]
    arguments += ["--tests-dir", subject.tests, "--workers", str(entry.jobs), "--ignore", "**/tests/*"]
    arguments += ["--covered-only", "--report", "json", "--output", "report.json"]
    cost = entry.run("irradiate", "irradiate", "run", subject.only or subject.source, *arguments)
    files = read_json(entry.root / "report.json").get("files", {}).values()
    counts = Counter(mutant["status"] for file in files for mutant in file["mutants"])
    judged = counts["Killed"] + counts["Survived"] + counts["Timeout"]
    return Result(cost, counts.total(), judged, counts["Survived"])


def moonbuggy(entry: Entry) -> Result:
    arguments = [f"--pytest-arg={it}" for it in entry.subject.pytest_args if it != "--no-cov"]
    arguments += ["--jobs", str(entry.jobs), "--timeout", HANG_SECONDS, "--exclude", "tests/"]
    cost = entry.run("moonbuggy", "moonbuggy", "--source", entry.subject.source, *arguments)
    results = entry.root / ".moonbuggy/results.jsonl"
    lines = results.read_text().splitlines() if results.exists() else []
    counts = Counter(json.loads(line)["status"] for line in lines)
    judged = sum(counts[status] for status in ("KILLED", "KILLED_BY_ERROR", "SURVIVED", "TIMEOUT"))
    return Result(cost, counts.total(), judged, counts["SURVIVED"])


def fermut(entry: Entry) -> Result:
    subject = entry.subject
    arguments = "".join(f" --pytest-arg={it}" for it in subject.pytest_args)
    script = (
        f"fermut coverage --source {subject.source} --tests {subject.tests};"
        f" fermut run {subject.source} --tests {subject.tests} --coverage .coverage --jobs {entry.jobs}"
        f" --no-ty-filter --exclude '**/tests/**' --timeout {HANG_SECONDS} --max-time {SLOW_TOOL_SECONDS}"
        f" --json report.json{arguments}"
    )
    cost = entry.run("fermut", "sh", "-c", script)
    counts = Counter(it["status"] for it in read_json(entry.root / "report.json").get("outcomes", []))
    judged = counts["killed"] + counts["survived"] + counts["timed_out"]
    return Result(cost, counts.total(), judged, counts["survived"])


def cosmic_ray(entry: Entry) -> Result:
    """Its local distributor has one worker, which does not change the cost in CPU time."""
    subject = entry.subject
    tests = " ".join(["python -m pytest -xq --tb=no", *subject.pytest_args, subject.tests])
    (entry.root / "cosmic-ray.toml").write_text(
        f'[cosmic-ray]\nmodule-path = "{subject.source}"\ntimeout = {HANG_SECONDS}\n'
        f'excluded-modules = ["**/tests/*"]\ntest-command = "{tests}"\n'
        '[cosmic-ray.distributor]\nname = "local"\n'
    )
    script = "cosmic-ray init cosmic-ray.toml work.sqlite && cosmic-ray exec cosmic-ray.toml work.sqlite"
    cost = entry.run("cosmic-ray", "sh", "-c", script, limit=SLOW_TOOL_SECONDS * entry.jobs)
    database = sqlite3.connect(entry.root / "work.sqlite")
    counts = Counter(outcome for (outcome,) in database.execute("SELECT test_outcome FROM work_results"))
    (mutants,) = database.execute("SELECT count(*) FROM work_items").fetchone()
    return Result(cost, mutants, counts["KILLED"] + counts["SURVIVED"], counts["SURVIVED"])


def read_json(file: Path) -> dict[str, Any]:
    """A tool that can't run a project writes no report."""
    return dict(json.loads(file.read_text())) if file.exists() else {}


def mutmut_generation_seconds(entry: Entry) -> float:
    """By its own report. Asking for a mutant that does not exist spares it the judging."""
    configure_mutmut(entry)
    output = entry.run("mutmut", "mutmut", "run", "--max-children", str(entry.jobs), "none").output
    return int(re.findall(r"done in (\d+)ms", output)[0]) / 1000


TOOLS: dict[str, Callable[[Entry], Result]] = {
    "mutascope": mutascope,
    "mutmut": mutmut,
    "irradiate": irradiate,
    "moonbuggy": moonbuggy,
    "fermut": fermut,
    "cosmic-ray": cosmic_ray,
}
