"""Measures how many survivors of real projects `generate` kills or proves equivalent, and checks its claims.

The next run must kill all that is claimed and nothing proved, and the suite must pass in three random orders.
With --keep, the written tests are saved, and REVIEW.md there has 30 of them, picked by seed, for a reviewer.
"""

import ast
import random
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench import command_line, unpack
from contenders import Entry, json_of, run_arguments
from subjects import CAN_RUN, LIBRARIES, NEW_TO_GENERATE, subject_of

REVIEWED = 30
COLUMNS = [
    "project",
    "survivors",
    "killed",
    "share",
    "not covered, killed",
    "proved",
    "CPU s",
    "claims denied",
    "random orders that pass",
]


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


def is_a_test(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    is_a_fixture = any("fixture" in ast.unparse(it).partition("(")[0] for it in function.decorator_list)
    return function.name.startswith("test") and not is_a_fixture


def review_sheet(folder: Path, seed: int) -> str:
    tests = []
    for file in sorted(folder.glob("*/*.py")):
        lines = (text := file.read_text(encoding="utf-8")).splitlines()
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and is_a_test(node):
                first = min(it.lineno for it in [node, *node.decorator_list])
                tests.append((file.relative_to(folder), "\n".join(lines[first - 1 : node.end_lineno])))
    picked = random.Random(seed).sample(tests, min(REVIEWED, len(tests)))
    return "".join(
        f"## {n}. {file}\n\n```python\n{code}\n```\n\n" for n, (file, code) in enumerate(picked, 1)
    )


def main() -> None:
    parser = command_line(__doc__)
    names = [*NEW_TO_GENERATE, *LIBRARIES, *CAN_RUN]
    parser.add_argument("--projects", nargs="+", choices=names, default=[*NEW_TO_GENERATE])
    parser.add_argument("--sample", help="judge only this many mutants of each, by seed")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--budget", default="10")
    parser.add_argument("--keep", type=Path, help="a folder for the written tests")
    parser.add_argument("--review-seed", type=int, default=0)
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
            missed = (it for it in run["mutants"] if it.get("verdict") in ("survived", "not-covered"))
            # Those that only log or word a message count for no gate.
            ids = {it["id"]: it["verdict"] for it in missed if "incidental" not in it.get("tags", ())}
            survivors = {key for key, verdict in ids.items() if verdict == "survived"}
            made, seconds = mutascope(
                entry, "generate", *ids, "--output", subject.tests, "--budget", options.budget
            )
            for file in made["files"] if options.keep else ():
                (options.keep / name).mkdir(parents=True, exist_ok=True)
                shutil.copy(entry.root / file, options.keep / name)
            again, _ = mutascope(entry, "run", *choice)
            killed = {it["id"] for it in again["mutants"] if it.get("verdict") == "killed"}
            # A function that now runs gets bodies of the type that it returns, in place of those that it had.
            bodies = (it for it in run["mutants"] if it["family"] == "extreme")
            gone = {it["id"] for it in bodies if it.get("verdict") == "not-covered"} & set(made["killed"])
            gone -= {it["id"] for it in again["mutants"]}
            denied = set(made["killed"]) - gone - killed | killed.intersection(made["proved"])
            for it in (it for it in run["mutants"] if it["id"] in denied | gone):
                fate = "is no longer a mutant" if it["id"] in gone else "is denied"
                print(f"{it['file']}:{it['line']} {it['description']} {fate}", file=sys.stderr)
            unsound = [it["id"] for it in run["tests"] if it["status"] in ("failing", "flaky")]
            passes = sum(passes_shuffled(entry, seed, unsound) for seed in range(1, 4))
            cells = [
                name,
                len(survivors),
                len(won := survivors.intersection(made["killed"])),
                f"{len(won) / max(len(survivors), 1):.0%}",
                f"{len(made['killed']) - len(won)} of {len(ids) - len(survivors)}",
                len(made["proved"]),
                round(seconds),
                len(denied),
                passes,
            ]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
    if options.keep:
        options.keep.mkdir(exist_ok=True)
        (options.keep / "REVIEW.md").write_text(
            review_sheet(options.keep, options.review_seed), encoding="utf-8"
        )


if __name__ == "__main__":
    main()
