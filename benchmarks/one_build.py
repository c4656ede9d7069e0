"""Compares mutascope's one build of ujson with editing, rebuilding and testing for each mutant, in CPU time.

The verdicts of the two sides must agree.
"""

import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench import command_line, environment, measure, measure_success, unpack

FILE = "src/ujson/python/objToJSON.c"
HANG_SECONDS = 30


def judge_by_rebuilding(project: Path, mutant: dict[str, Any]) -> tuple[bool, float]:
    """Whether the tests fail, and the CPU time that it took to learn it."""
    scripts, file = environment("setuptools", "setuptools-scm"), project / mutant["file"]
    edited = original = file.read_bytes()
    for edit in sorted(mutant["edits"], key=lambda edit: -edit["start"]):
        edited = edited[: edit["start"]] + edit["text"].encode() + edited[edit["end"] :]
    file.write_bytes(edited)
    build = measure_success(["python", "setup.py", "build_ext", "--force", "-b", "."], project, scripts)
    tests = measure(["env", f"PYTHONPATH={project}", "pytest", "-xq"], project, scripts, HANG_SECONDS)
    file.write_bytes(original)
    return tests.status != 0, build.cpu_seconds + tests.cpu_seconds


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--all", action="store_true", help=f"every mutant, not only the bodies of {FILE}")
    parser.add_argument("--sample", type=int, help="rebuild for only this many mutants, and scale up")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        report = scratch / "report.json"
        choice = [] if options.all else [FILE, "--operators", "extreme"]
        command = [options.tool, "run", *choice, "--timings", "--json", report]
        one_build = measure_success(command, unpack("ujson", scratch), environment()).cpu_seconds
        run = json.loads(report.read_text())
        mutants = [it for it in run["mutants"] if it["verdict"] in ("killed", "survived", "not-covered")]

        project = unpack("ujson", scratch)
        if judge_by_rebuilding(project, {"file": FILE, "edits": []})[0]:
            sys.exit("the tests fail with no mutant")
        rebuilt = random.Random(0).sample(mutants, min(options.sample or len(mutants), len(mutants)))
        results = [judge_by_rebuilding(project, mutant) for mutant in rebuilt]
    each = sum(seconds for _, seconds in results) * len(mutants) / len(rebuilt)
    pairs = zip(rebuilt, results, strict=True)
    wrong = [mutant for mutant, (fails, _) in pairs if fails != (mutant["verdict"] == "killed")]
    print(f"{len(mutants)} mutants")
    print(f"one build, from an empty .mutascope/: {one_build:.1f} CPU-seconds")
    for it in run["timings"]["activities"]:
        print(f"  {it['seconds']:.0f} s of the workers' time: {it['name']}")
    print(f"a build for each ({len(rebuilt)} measured): {each:.1f} CPU-seconds")
    print(f"ratio: 1/{each / one_build:.1f}; verdicts that differ: {len(wrong)}")
    for mutant in wrong:
        print(f"  {mutant['file']}:{mutant['line']}: {mutant['description']} was called {mutant['verdict']}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
