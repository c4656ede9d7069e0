"""Sets shards and a Dask cluster on loopback beside one local run: verdicts, balance and cost."""

import json
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import mean
from typing import Any

from bench import command_line
from corpus import Checkout, checkout, results

SHARDS = 3


def differences(run: Any, whole: Any) -> str:
    verdicts, classes = (
        dict(ours.items() ^ theirs.items()) for ours, theirs in zip(results(run), results(whole), strict=True)
    )
    named = "".join(
        f"\n    {it['file']}:{it['line']} {it['description']}: {it['verdict']}, locally {local['verdict']}"
        for it, local in zip(run["mutants"], whole["mutants"], strict=True)
        if it["id"] in verdicts
    )
    return f"{len(verdicts)} verdicts and {len(classes)} classes differ{named}"


def shards(project: Checkout, whole: Any, choice: list[str]) -> None:
    files, seconds = [project.root.parent / f"{index}.json" for index in range(SHARDS)], []
    for index, file in enumerate(files, 1):
        shard, cost = project.mutascope(
            "run", *choice, "--no-cache", "--jobs=1", "--shard", f"{index}/{SHARDS}"
        )
        file.write_text(json.dumps(shard))
        seconds.append(cost.wall_seconds)
    merged, _ = project.mutascope("merge", *files)
    times = ", ".join(f"{it:.1f}" for it in seconds)
    print(
        f"  shards: {times} s, at most {max(seconds) / mean(seconds):.2f} of the mean; "
        f"{differences(merged, whole)}",
        flush=True,
    )


@contextmanager
def cluster(project: Checkout) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Its address, and one of its two workers."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        file = Path(scratch, "scheduler.json")
        common: list[str | Path] = [
            "--scheduler-file",
            file,
            "--host=127.0.0.1",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
        ]
        for role in (["scheduler", "--port=0"], *[["worker", "--no-nanny", "--nthreads=1"]] * 2):
            folder = tempfile.mkdtemp(dir=scratch)
            settings = [f"TMPDIR={folder}", f"DASK_MUTASCOPE__PROGRAM={project.tool}"]
            member = subprocess.Popen(
                ["env", *settings, project.scripts / "dask", *role, *common],
                cwd=folder,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(member)
            stack.callback(member.kill)
        time.sleep(6)
        yield json.loads(file.read_text())["address"], member


def on_cluster(
    project: Checkout, whole: Any, choice: list[str], local_seconds: float, loses_a_worker: bool
) -> None:
    with cluster(project) as (address, worker):
        if loses_a_worker:
            threading.Timer(local_seconds / 2, worker.kill).start()
        command: list[str | Path] = [
            project.tool,
            "run",
            *choice,
            "--no-cache",
            "--dask",
            address,
            "--python",
            project.scripts / "python",
            "--json=-",
        ]
        began = time.monotonic()
        run = json.loads(subprocess.run(command, cwd=project.root, capture_output=True, check=True).stdout)
        seconds = time.monotonic() - began
    name = "Dask, with a worker killed" if loses_a_worker else "Dask"
    print(
        f"  {name}: {seconds:.1f} s, {seconds / local_seconds:.2f} of local; {differences(run, whole)}",
        flush=True,
    )


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--projects", nargs="+", default=["cachetools", "ujson"])
    parser.add_argument(
        "--parts", nargs="+", choices=["shards", "dask", "loss"], default=["shards", "dask", "loss"]
    )
    parser.add_argument("--operators", default="extreme,classic")
    options = parser.parse_args()
    choice = ["--operators", options.operators]
    for name in options.projects:
        with checkout(name, options.tool, "distributed") as project:
            whole, local = project.mutascope("run", *choice, "--jobs=2", "--timings")
            fixed = sum(
                it["seconds"]
                for it in whole["timings"]["activities"]
                if it["name"] in ("building", "tracing", "finding mutants")
            )
            each = 2 * (local.wall_seconds - fixed) / len(whole["mutants"])
            print(
                f"{name}: {len(whole['mutants'])} mutants in {local.wall_seconds:.1f} s on two cores", end=""
            )
            print(f"; {fixed:.1f} s fixed, and {1000 * each:.0f} core-ms for each mutant", flush=True)
            if "shards" in options.parts:
                shards(project, whole, choice)
            for part in sorted({"dask", "loss"}.intersection(options.parts)):
                on_cluster(project, whole, choice, local.wall_seconds, loses_a_worker=part == "loss")


if __name__ == "__main__":
    main()
