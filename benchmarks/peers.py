"""Sets mutascope beside its peers on real projects, in mutants judged for each CPU-second."""

import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from bench import command_line, unpack
from contenders import OURS, TOOLS, Entry, Subject

SUBJECTS = {
    "inflection": Subject("inflection", "test_inflection.py"),
    "cachetools": Subject("src/cachetools", "tests"),
    "isodate": Subject("src/isodate", "tests"),
    "semver": Subject("src/semver", "tests", ["pytest-cov"], ["--no-cov"], [".pytest.ini", "docs"]),
    "toolz": Subject("toolz", "toolz/tests", also_copy=["tlz"]),
}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--projects", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    rates: dict[str, dict[str, float]] = {tool: {} for tool in options.tools}
    print("| project | tool | mutants | judged | CPU s | wall s | peak MB | judged per CPU s |")
    print("| --- " * 8 + "|")
    for project in options.projects:
        for tool in options.tools:
            with tempfile.TemporaryDirectory() as scratch:
                root = unpack(project, Path(scratch))
                result = TOOLS[tool](Entry(SUBJECTS[project], root, options.jobs, options.tool))
            cost = result.cost
            if not result.judged:
                print(f"| {project} | {tool} | does not run | | | | | |", flush=True)
                print(cost.output[-1500:], file=sys.stderr)
                continue
            rate = rates[tool][project] = result.judged / cost.cpu_seconds
            print(
                f"| {project} | {tool} | {result.mutants} | {result.judged} | {cost.cpu_seconds:.1f} "
                f"| {cost.wall_seconds:.1f} | {cost.peak_megabytes:.0f} | {rate:.1f} |",
                flush=True,
            )
    print()
    for ours in (tool for tool in rates if tool in (OURS, "mutascope")):
        for peer in (tool for tool in rates if tool not in (OURS, "mutascope") and rates[tool]):
            ratios = [rates[ours][project] / rate for project, rate in rates[peer].items()]
            print(
                f"{ours} against {peer}: {geometric_mean(ratios):.1f} times over {len(ratios)} projects, "
                f"and {min(ratios):.1f} times at the least"
            )


if __name__ == "__main__":
    main()
