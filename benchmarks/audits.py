"""Checks a sample of real projects' verdicts against an edit, a rebuild and plain pytest."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench import command_line, unpack
from contenders import Entry, json_of, run_arguments
from subjects import CAN_RUN, LIBRARIES, subject_of

#: Half of an audit is mutants that were not killed, and in most projects one in five is not.
JUDGED_FOR_EACH_AUDITED = 2.5


def audit(entry: Entry, size: int, seed: int) -> Counter[str]:
    sample = [f"--sample={round(size * JUDGED_FOR_EACH_AUDITED)}", f"--seed={seed}"]
    json_of(entry, "run", *sample, *run_arguments(entry.subject))
    found, _ = json_of(entry, "audit", f"--sample={size}", f"--seed={seed}")
    for wrong in (it for it in found["mutants"] if not it["right"]):
        print(wrong, file=sys.stderr)
    not_killed = sum(it["verdict"] != "killed" for it in found["mutants"])
    return Counter(audited=found["checked"], not_killed=not_killed, wrong=found["wrong"])


def main() -> int:
    parser = command_line(__doc__)
    names = [*LIBRARIES, *CAN_RUN]
    parser.add_argument("--projects", nargs="+", choices=names, default=names)
    parser.add_argument("--audit", type=int, default=100, help="how many verdicts of each project to check")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| project | audited | not killed | wrong |\n" + "| --- " * 4 + "|")
    wrong = 0
    for name in options.projects:
        with tempfile.TemporaryDirectory() as scratch:
            entry = Entry(subject_of(name), unpack(name, Path(scratch)), options.jobs, options.tool)
            counts = audit(entry, options.audit, options.seed)
        wrong += counts["wrong"]
        print(f"| {name} | {counts['audited']} | {counts['not_killed']} | {counts['wrong']} |", flush=True)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
