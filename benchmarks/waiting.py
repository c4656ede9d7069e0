"""Measures what a user waits for, against plain pytest: the first survivor, a rerun, and `--matrix`.

The reruns are of the one file that the benchmark of popular projects mutates.
"""

import ast
import random
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from bench import Cost, activated, command_line, unpack
from contenders import Entry, mutascope, read_json
from popular import sampled
from subjects import CAN_RUN, installed

FIRST_WORD_OF_A_SURVIVOR = "Likely to survive"
EDITS = 3
MATRIX_SAMPLE = 60


def plain(entry: Entry, *arguments: str) -> Cost:
    """The second run, when the bytecode is cached."""
    entry.run(None, "pytest", "-q", *arguments)
    return entry.run(None, "pytest", "-q", *arguments)


def last_run(entry: Entry) -> Any:
    return read_json(entry.root.parent / "report.json")


def first_survivor(entry: Entry) -> str:
    suite = plain(entry).wall_seconds
    start, scripts = entry.setting(None)
    variables = activated(scripts)
    command: list[str | Path] = [*start, entry.mutascope, "run", entry.subject.source, f"--jobs={entry.jobs}"]
    began = time.monotonic()
    with subprocess.Popen(
        command, cwd=entry.root, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        is_shown = any(it.startswith(FIRST_WORD_OF_A_SURVIVOR) for it in child.stdout or ())
        seconds = time.monotonic() - began
        child.send_signal(signal.SIGINT)
        child.communicate()
    return f"{seconds:.1f} s, or {seconds / suite:.1f} plain runs" if is_shown else "none was shown"


def add_a_statement(file: Path, body: list[ast.stmt]) -> None:
    """Before the last one, so that the code differs and does the same."""
    lines, last = file.read_text().splitlines(keepends=True), body[-1]
    first_line = min(it.lineno for it in [last, *getattr(last, "decorator_list", ())])
    lines.insert(first_line - 1, " " * last.col_offset + "_edited = __name__\n")
    file.write_text("".join(lines))


def rerun(entry: Entry) -> str:
    suite, first = plain(entry).cpu_seconds, mutascope(entry).cost.cpu_seconds
    reached = [it for it in last_run(entry)["functions"] if it["reached_by_count"]]
    chosen = random.Random(0).sample(reached, EDITS)
    costs = []
    # From the bottom up, so that an edit moves none of the others.
    for function in sorted(chosen, key=lambda it: -it["line"]):
        file = entry.root / function["file"]
        functions = (it for it in ast.walk(ast.parse(file.read_text())) if isinstance(it, ast.FunctionDef))
        add_a_statement(file, min(functions, key=lambda it: abs(it.lineno - function["line"])).body)
        costs.append(mutascope(entry).cost.cpu_seconds)
    add_a_statement(file, ast.parse(file.read_text()).body)
    at_import = mutascope(entry).cost.cpu_seconds
    return (
        f"first run {first:.0f} CPU s; after an edit to a function {median(costs) / first:.0%} of that, or "
        f"{median(costs) / suite:.1f} plain runs; to a module's top level {at_import / first:.0%}"
    )


def matrix(entry: Entry) -> str:
    """Each test that reaches a mutant's function counts as the suite's mean one."""
    testing = plain(entry).cpu_seconds - plain(entry, "--collect-only").cpu_seconds
    cost = mutascope(entry, "--matrix", f"--sample={MATRIX_SAMPLE}").cost.cpu_seconds
    run = last_run(entry)
    shares = {it["id"]: it["reached_by_count"] / len(run["tests"]) for it in run["functions"]}
    judged = [it for it in run["mutants"] if it.get("verdict") in ("killed", "survived")]
    needed = testing * sum(shares.get(it["function_id"], 1) for it in judged)
    return f"{cost:.0f} CPU s, or {cost / needed:.1f} times what its tests take"


PARTS: dict[str, Callable[[Entry], str]] = {it.__name__: it for it in (first_survivor, rerun, matrix)}

if __name__ == "__main__":
    parser = command_line(__doc__)
    under_pytest = [it for it in CAN_RUN if not installed(it).command and not installed(it).pytest_args]
    parser.add_argument("--projects", nargs="+", choices=under_pytest, default=["pluggy", "h11"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    for name in options.projects:
        for part in options.parts:
            with tempfile.TemporaryDirectory() as scratch:
                root = unpack(name, Path(scratch))
                subject = sampled(name, root, seed=0) if part == "rerun" else installed(name)
                entry = Entry(subject, root, options.jobs, options.tool)
                print(f"{name}, {part}: {PARTS[part](entry)}", flush=True)
