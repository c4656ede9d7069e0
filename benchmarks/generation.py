"""Measures how many survivors of real projects `generate` kills or proves equivalent, and checks its claims.

The next run must kill all that is claimed and nothing proved, and the suite must pass in three random orders.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench import command_line, unpack
from contenders import Entry, json_of, run_arguments
from subjects import CAN_RUN, subject_of

LIBRARIES = ["inflection", "isodate", "semver", "humanize", "toolz", "ujson"]
COLUMNS = ["project", "survivors", "killed", "proved", "CPU s", "claims denied", "random orders that pass"]


def mutascope(entry: Entry, command: str, *arguments: str) -> tuple[Any, float]:
    return json_of(entry, command, *arguments, package="z3-solver")


def passes_shuffled(entry: Entry, seed: int, unsound: list[str]) -> bool:
    if (command := entry.subject.command) and not command.startswith("pytest"):
        return entry.run(None, "sh", "-c", f"{command} --shuffle {seed}").status == 0
    arguments = [f"--randomly-seed={seed}", *(f"--deselect={it}" for it in unsound)]
    cost = entry.run(
        "pytest-randomly", "python", "-m", "pytest", "-q", *entry.subject.pytest_args, *arguments
    )
    if cost.status != 0:
        print(cost.output[-600:], file=sys.stderr)
    return cost.status == 0


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--projects", nargs="+", choices=[*LIBRARIES, *CAN_RUN], default=LIBRARIES)
    parser.add_argument("--sample", help="judge only this many mutants of each, by seed")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--budget", default="10")
    parser.add_argument("--keep", type=Path, help="a folder for the written tests")
    options = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n" + "| --- " * len(COLUMNS) + "|")
    for name in options.projects:
        with tempfile.TemporaryDirectory() as scratch:
            entry = Entry(
                subject := subject_of(name), unpack(name, Path(scratch)), options.jobs, options.tool
            )
            choice = [f"--sample={options.sample}"] if options.sample else []
            choice += run_arguments(subject)
            run, _ = mutascope(entry, "run", *choice)
            ids = [it["id"] for it in run["mutants"] if it.get("verdict") == "survived"]
            made, seconds = mutascope(
                entry, "generate", *ids, "--output", subject.tests, "--budget", options.budget
            )
            for file in made["files"] if options.keep else ():
                (options.keep / name).mkdir(parents=True, exist_ok=True)
                shutil.copy(entry.root / file, options.keep / name)
            again, _ = mutascope(entry, "run", *choice)
            killed = {it["id"] for it in again["mutants"] if it.get("verdict") == "killed"}
            denied = set(made["killed"]) - killed | killed.intersection(made["proved"])
            unsound = [it["id"] for it in run["tests"] if it["status"] in ("failing", "flaky")]
            passes = sum(passes_shuffled(entry, seed, unsound) for seed in range(1, 4))
            cells = [
                name,
                len(ids),
                len(made["killed"]),
                len(made["proved"]),
                round(seconds),
                len(denied),
                passes,
            ]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
