"""Measures a rerun against the first run: cachetools unchanged, and boltons with one function edited."""

import ast
import random
from pathlib import Path
from statistics import median
from typing import Any

from bench import command_line
from corpus import checkout

EDITS = 10


def edit(file: Path, function: Any) -> None:
    """Adds a statement that does nothing, just before the function's last."""
    source = file.read_bytes()
    (node,) = (
        it
        for it in ast.walk(ast.parse(source))
        if isinstance(it, ast.FunctionDef) and it.lineno == function["line"]
    )
    lines = source.splitlines(keepends=True)
    lines.insert(node.body[-1].lineno - 1, b" " * node.body[-1].col_offset + b"_edited = None\n")
    file.write_bytes(b"".join(lines))


def unchanged(tool: Path, jobs: str) -> None:
    with checkout("cachetools", tool) as project:
        first, again = (project.mutascope("run", "--jobs", jobs)[1] for _ in range(2))
    print(f"cachetools: {first.cpu_seconds:.1f} CPU-s, and unchanged {again.cpu_seconds:.2f}", end="")
    print(f": 1/{first.cpu_seconds / again.cpu_seconds:.0f}", flush=True)


def edited(tool: Path, jobs: str) -> None:
    with checkout("boltons", tool) as project:
        run, first = project.mutascope("run", "--jobs", jobs)
        print(f"boltons: {len(run['mutants'])} mutants in {first.cpu_seconds:.0f} CPU-s", flush=True)
        covered = [it["id"] for it in run["functions"] if it["reached_by_count"] and it["class"] != "trivial"]
        shares = []
        for chosen in random.Random(0).sample(covered, EDITS):
            (function,) = (it for it in run["functions"] if it["id"] == chosen)
            edit(project.root / function["file"], function)
            run, cost = project.mutascope("run", "--jobs", jobs)
            shares.append(cost.cpu_seconds / first.cpu_seconds)
            print(
                f"  {function['name']}: {run['reused']} reused, {shares[-1]:.1%} of the first run", flush=True
            )
    print(f"median: {median(shares):.1%}")


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--jobs", default="2")
    options = parser.parse_args()
    unchanged(options.tool, options.jobs)
    edited(options.tool, options.jobs)
