"""Measures how mutascope's cost grows with workers and with the size of a project."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from bench import command_line, environment, measure_success, unpack
from contenders import Entry, Result, Subject, mutascope, mutmut_generation_seconds
from generated import Shape, write_project


def run_generated(tool: Path, shape: Shape, jobs: int, *flags: str) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        write_project(root, shape, seed=0)
        return mutascope(Entry(Subject("shop", "tests"), root, jobs, tool), *flags)


def workers(tool: Path) -> None:
    shape = Shape(modules=40, functions=16, tests=40)
    one, two = (run_generated(tool, shape, jobs) for jobs in (1, 2))
    seconds = one.cost.wall_seconds, two.cost.wall_seconds
    print(f"{one.mutants} mutants: {seconds[0]:.1f} s with one worker, {seconds[1]:.1f} s with two", end="")
    print(f", {seconds[0] / seconds[1]:.2f} times as fast")
    # Runs that share nothing show what the second core is worth on this machine.
    with ProcessPoolExecutor(2) as pool:
        both = pool.map(run_generated, [tool] * 2, [shape] * 2, [1, 1])
        apart = max(it.cost.wall_seconds for it in both)
    print(f"two runs of one worker at once: {apart:.1f} s", end="")
    print(f", so two cores give {2 * seconds[0] / apart:.2f} times one")


def size(tool: Path) -> None:
    small = Shape(modules=1, functions=16, tests=200)
    base = run_generated(tool, small, jobs=2)
    for grown, shape in {
        "mutants": replace(small, functions=160),
        "tests": replace(small, tests=2000),
    }.items():
        result = run_generated(tool, shape, jobs=2)
        times = result.cost.cpu_seconds / base.cost.cpu_seconds
        print(
            f"ten times the {grown} cost {times:.1f} times the CPU ({base.judged} and {result.judged} judged)"
        )


def memory(tool: Path) -> None:
    """A whole run of this size takes hours."""
    result = run_generated(tool, Shape(modules=100, functions=80, tests=200), 1, "--sample=20")
    print(f"{result.mutants} mutants, {result.judged} of them judged, and 20,000 tests: ", end="")
    print(f"the controller peaks at {result.cost.own_peak_megabytes:.0f} MB")


def listing(tool: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = unpack("boltons", Path(scratch))
        ours = measure_success([tool, "list"], root, environment()).wall_seconds
        theirs = mutmut_generation_seconds(Entry(Subject("boltons", "tests"), root, 2, tool))
    print(
        f"boltons: `list` takes {ours:.2f} s and mutmut generates for {theirs:.1f} s: 1/{theirs / ours:.0f}"
    )


PARTS: dict[str, Callable[[Path], None]] = {it.__name__: it for it in (workers, size, memory, listing)}

if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for part in options.parts:
        PARTS[part](options.tool)
