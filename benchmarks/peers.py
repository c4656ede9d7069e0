"""Sets mutascope beside its peers on real projects, in mutants judged for each CPU-second.

The peers take long, so their figures are kept in peers.json. Each stands beside the cost of a reference run,
which is the project's plain suite. A later run scales them by what that costs now. `--measure` takes them
again.
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median

from bench import command_line, unpack
from contenders import TOOLS, Entry, Subject
from subjects import installed

KEPT_FIGURES = Path(__file__).with_name("peers.json")
REFERENCE_RUNS = 3
TUNED = {
    "isodate": Subject("src/isodate", "tests"),
    "cachetools": Subject("src/cachetools", "tests"),
    "h11": replace(installed("h11"), only="h11/_connection.py"),
    "jinja2": replace(installed("jinja2"), only="src/jinja2/utils.py"),
}
NOT_TUNED = {
    "sqlparse": replace(installed("sqlparse"), only="sqlparse/filters/aligned_indent.py"),
    "tenacity": replace(installed("tenacity"), only="tenacity/wait.py"),
}
SUBJECTS = TUNED | NOT_TUNED
PEERS = [name for name in TOOLS if name != "mutascope"]


def reference_seconds(entry: Entry) -> float:
    command = ["python", "-m", "pytest", "-q", entry.subject.tests]
    return median(entry.run(None, *command).cpu_seconds for _ in range(REFERENCE_RUNS))


def measure(project: str, tool: str, jobs: int, program: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        entry, plain = (Entry(SUBJECTS[project], unpack(project, Path(scratch)), jobs, program) for _ in "12")
        result = TOOLS[tool](entry)
        if not result.judged:
            print(f"{tool} on {project}:\n{result.cost.output[-1500:]}", file=sys.stderr)
        return {
            "judged": result.judged,
            "cpu_seconds": round(result.cost.cpu_seconds, 1),
            "wall_seconds": round(result.cost.wall_seconds, 1),
            "reference_seconds": round(reference_seconds(plain), 3),
        }


def rate(figures: dict[str, float], reference: float) -> float:
    """On a machine on which the reference run takes this long."""
    return figures["judged"] / figures["cpu_seconds"] * figures["reference_seconds"] / reference


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--projects", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    parser.add_argument("--measure", nargs="+", choices=PEERS, default=[], help="only run these peers")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    kept = json.loads(KEPT_FIGURES.read_text())
    for peer in options.measure:
        for project in options.projects:
            kept.setdefault(peer, {})[project] = measure(project, peer, options.jobs, options.tool)
            KEPT_FIGURES.write_text(json.dumps(kept, indent=2) + "\n")
    if options.measure:
        return
    ratios: dict[str, dict[str, float]] = {peer: {} for peer in kept}
    columns = ["project", "judged", "CPU s", "wall s", "rate", *kept]
    print(f"| {' | '.join(columns)} |\n" + "| --- " * len(columns) + "|")
    for project in options.projects:
        own = measure(project, "mutascope", options.jobs, options.tool)
        ours, *theirs = (
            rate(it, own["reference_seconds"]) for it in (own, *(it[project] for it in kept.values()))
        )
        for peer, their_rate in zip(kept, theirs, strict=True):
            ratios[peer] |= {project: ours / their_rate} if their_rate else {}
        rates = [f"{it:.1f}" if it else "does not run" for it in (ours, *theirs)]
        cells = [project, own["judged"], own["cpu_seconds"], own["wall_seconds"], *rates]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    for peer, by_project in ratios.items():
        for title, projects in (("all", SUBJECTS), ("not tuned for", NOT_TUNED)):
            if each := [it for project, it in by_project.items() if project in projects]:
                mean, least = geometric_mean(each), min(each)
                print(f"against {peer}, {title}: {mean:.1f} times, and {least:.1f} at the least")


if __name__ == "__main__":
    main()
