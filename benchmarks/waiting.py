"""Measures what a user waits for, against plain pytest: the first survivor, and `--matrix`."""

import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench import Cost, activated, command_line, unpack
from contenders import Entry, mutascope, read_json
from subjects import CAN_RUN, installed

FIRST_WORD_OF_A_SURVIVOR = "Likely to survive"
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


def matrix(entry: Entry) -> str:
    """Each test that reaches a mutant's function counts as the suite's mean one."""
    testing = plain(entry).cpu_seconds - plain(entry, "--collect-only").cpu_seconds
    cost = mutascope(entry, "--matrix", f"--sample={MATRIX_SAMPLE}").cost.cpu_seconds
    run = last_run(entry)
    shares = {it["id"]: it["reached_by_count"] / len(run["tests"]) for it in run["functions"]}
    judged = [it for it in run["mutants"] if it.get("verdict") in ("killed", "survived")]
    needed = testing * sum(shares.get(it["function_id"], 1) for it in judged)
    return f"{cost:.0f} CPU s, or {cost / needed:.1f} times what its tests take"


PARTS: dict[str, Callable[[Entry], str]] = {it.__name__: it for it in (first_survivor, matrix)}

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
                entry = Entry(installed(name), root, options.jobs, options.tool)
                print(f"{name}, {part}: {PARTS[part](entry)}", flush=True)
