"""Sets mutascope beside its peers on projects that it was not tuned for, and audits its verdicts.

Every tool mutates the same file of each project, which the seed picks. The applications that need PostgreSQL
run only if PGHOST and PGUSER lead to a server that may be written to.
"""

import random
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from bench import command_line, unpack
from contenders import TOOLS, Entry, Subject, json_of
from subjects import CAN_RUN, installed

#: A shorter file would measure only the start, and a longer one takes the peers an hour.
LINES = range(120, 500)
PEERS = ["mutmut", "irradiate"]


def sampled(name: str, root: Path, seed: int) -> Subject:
    subject = installed(name)
    files = [it for it in sorted((root / subject.source).rglob("*.py")) if "tests" not in it.parts]
    fitting = [it for it in files if len(it.read_bytes().splitlines()) in LINES]
    return replace(subject, only=str(random.Random(f"{name} {seed}").choice(fitting).relative_to(root)))


def audit(entry: Entry, size: int) -> tuple[int, int]:
    """How many verdicts were checked, and how many of those are wrong."""
    found, _ = json_of(entry, "audit", f"--sample={size}")
    return found["checked"], found["wrong"]


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--projects", nargs="+", choices=CAN_RUN, default=CAN_RUN)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--audit", type=int, default=30, help="how many verdicts of each project to check")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    ratios: dict[str, list[float]] = {peer: [] for peer in options.peers}
    columns = ["project", "file", "judged", "CPU s", "rate", *options.peers, "audited", "wrong"]
    print(f"| {' | '.join(columns)} |\n" + "| --- " * len(columns) + "|")
    has_failed = False
    for name in options.projects:
        rates = {}
        for tool in [*options.peers, "mutascope"]:
            with tempfile.TemporaryDirectory() as scratch:
                root = unpack(name, Path(scratch))
                entry = Entry(sampled(name, root, options.seed), root, options.jobs, options.tool)
                result = TOOLS[tool](entry)
                rates[tool] = result.judged / result.cost.cpu_seconds
                if not result.judged:
                    print(f"{tool} on {name}:\n{result.cost.output[-1500:]}", file=sys.stderr)
                checked, wrong = (
                    audit(entry, options.audit) if tool == "mutascope" and result.judged else (0, 0)
                )
        own = rates.pop("mutascope")
        for peer in filter(rates.__getitem__, rates if own else ()):
            ratios[peer].append(own / rates[peer])
        has_failed |= wrong > 0 or not own
        shown = [f"{it:.2f}" if it else "does not run" for it in (own, *rates.values())]
        cells = [name, Path(entry.subject.only).name, result.judged, round(result.cost.cpu_seconds), *shown]
        print(f"| {' | '.join(map(str, [*cells, checked, wrong]))} |", flush=True)
    for peer, each in filter(lambda it: it[1], ratios.items()):
        print(
            f"mutascope against {peer}: {geometric_mean(each):.1f} times over {len(each)} projects, "
            f"and {min(each):.1f} times at the least"
        )
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
