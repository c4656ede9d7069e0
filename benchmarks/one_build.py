"""Compares mutascope's one build with editing, rebuilding and testing for each mutant, in CPU time.

    python benchmarks/one_build.py [--tool target/release/mutascope] [--sample N]

Both sides judge the extreme mutants of ujson's objToJSON.c, and their verdicts must agree. Needs uv.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

RELEASE = "ujson==5.12.1"
FILE = "src/ujson/python/objToJSON.c"
BUILD_TOOLS = ["setuptools", "setuptools-scm"]
HANG_SECONDS = 120


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: str | Path, folder: Path) -> None:
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{finished.stdout}{finished.stderr}")


def download(scratch: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", "ujson", RELEASE]
    run(*pip, folder=scratch)
    return next(scratch.glob("ujson-*.tar.gz"))


def set_up(sdist: Path, folder: Path, packages: list[str]) -> tuple[Path, Path]:
    """An unpacked project, and the interpreter of an environment of its own."""
    with tarfile.open(sdist) as archive:
        archive.extractall(folder, filter="data")
    python = folder / "venv/bin/python"
    run("uv", "venv", "--python", sys.executable, "venv", folder=folder)
    run("uv", "pip", "install", "--compile-bytecode", "--python", python, *packages, folder=folder)
    return next(folder.glob("ujson-*")), python


def judge_by_rebuilding(project: Path, python: Path, original: bytes, mutant: dict[str, Any]) -> str:
    edited = original
    for edit in sorted(mutant["edits"], key=lambda edit: -edit["start"]):
        edited = edited[: edit["start"]] + edit["text"].encode() + edited[edit["end"] :]
    (project / FILE).write_bytes(edited)
    run(python, "setup.py", "build_ext", "--force", "--build-lib", ".", folder=project)
    try:
        pytest = [str(python), "-m", "pytest", "-xq"]
        tests = subprocess.run(pytest, cwd=project, capture_output=True, timeout=HANG_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return "killed"
    return "killed" if tests.returncode else "survived"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tool", type=Path, default=Path("target/release/mutascope"))
    parser.add_argument("--sdist", type=Path, help="ujson's sdist, if it is not to be downloaded")
    parser.add_argument("--sample", type=int, help="rebuild for only this many mutants, and scale up")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        sdist = options.sdist or download(scratch)

        project, python = set_up(sdist, scratch / "one", ["pytest"])
        report = scratch / "report.json"
        start = cpu_seconds()
        arguments: list[str | Path] = [FILE, "--operators", "extreme", "--python", python, "--json", report]
        run(options.tool.resolve(), "run", *arguments, folder=project)
        one_build = cpu_seconds() - start
        mutants = json.loads(report.read_text())["mutants"]

        project, python = set_up(sdist, scratch / "each", ["pytest", *BUILD_TOOLS])
        original = (project / FILE).read_bytes()
        if judge_by_rebuilding(project, python, original, {"edits": []}) != "survived":
            sys.exit("the tests fail with no mutant")
        rebuilt = random.Random(0).sample(mutants, min(options.sample or len(mutants), len(mutants)))
        start = cpu_seconds()
        verdicts = [judge_by_rebuilding(project, python, original, mutant) for mutant in rebuilt]
        each = (cpu_seconds() - start) * len(mutants) / len(rebuilt)

    wrong = [
        mutant
        for mutant, verdict in zip(rebuilt, verdicts, strict=True)
        if (verdict == "killed") != (mutant["verdict"] == "killed")
    ]
    print(f"{len(mutants)} mutants of {FILE}")
    print(f"one build, from an empty .mutascope/: {one_build:.1f} CPU-seconds")
    print(f"a build for each ({len(rebuilt)} measured): {each:.1f} CPU-seconds")
    print(f"ratio: 1/{each / one_build:.1f}; verdicts that differ: {len(wrong)}")
    for mutant in wrong:
        print(f"  {mutant['function']}: {mutant['description']} was called {mutant['verdict']}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
