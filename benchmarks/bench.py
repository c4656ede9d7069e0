"""What the benchmarks share: real projects, environments for them, and the cost of a command."""

import argparse
import ctypes
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
KEPT = ROOT / "target/benchmarks"
VERSIONS = {
    "attrs": "26.1.0",
    "boltons": "26.2.0",
    "cachetools": "8.0.0",
    "click": "8.5.1",
    "django-axes": "9.1.0",
    "django-filter": "26.2",
    "django-tenants": "4.0.1",
    "fastapi-users-db-sqlalchemy": "7.0.0",
    "flask": "3.1.3",
    "flask-sqlalchemy": "3.1.1",
    "geojson": "3.3.0",
    "h11": "0.16.0",
    "humanize": "4.16.0",
    "inflect": "7.6.0",
    "inflection": "0.5.1",
    "intervaltree": "3.2.1",
    "isodate": "0.7.2",
    "jinja2": "3.1.6",
    "marshmallow": "4.4.0",
    "pip-licenses": "6.0.2",
    "pluggy": "1.7.0",
    "portion": "2.6.4",
    "prettytable": "3.19.0",
    "pyflakes": "4.1.0",
    "python-slugify": "10.0.1",
    "semver": "3.1.1",
    "simplejson": "4.3.0",
    "sqlparse": "0.6.1",
    "tenacity": "9.2.1",
    "tinydb": "4.9.0",
    "toolz": "1.2.0",
    "ujson": "5.12.1",
    "yamllint": "1.38.0",
}
PR_SET_CHILD_SUBREAPER = 36
#: Looking at memory takes CPU time from the command, so a long one is looked at less often.
LOOK_EVERY_SECONDS, LOOK_EVERY_SHARE = 0.25, 0.02


def command_line(about: str | None) -> argparse.ArgumentParser:
    # Users' interpreters keep bytecode, and every tool is slower without it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tool", type=os.path.abspath, default=ROOT / "target/release/mutascope")
    return parser


def must(*command: str | Path, folder: Path = ROOT) -> str:
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{finished.stdout}{finished.stderr}")
    return finished.stdout


def unpack(name: str, folder: Path, version: str | None = None) -> Path:
    """A new copy of a project's sdist."""
    version = version or VERSIONS[name]
    sdist = KEPT / f"{name.replace('-', '_')}-{version}.tar.gz"
    if not sdist.exists():
        wanted = ["--no-deps", "--no-binary", name, f"{name}=={version}"]
        must(sys.executable, "-m", "pip", "download", "--dest", KEPT, *wanted)
    place = Path(tempfile.mkdtemp(dir=folder))
    with tarfile.open(sdist) as archive:
        archive.extractall(place, filter="data")
    return next(place.iterdir())


def environment(*packages: str) -> Path:
    """The `bin` folder of an environment with pytest and these packages, for this interpreter."""
    folder = KEPT / "+".join(["pytest", *packages])
    if not (folder / "ready").exists():
        uv = [sys.executable, "-m", "uv"]
        must(*uv, "venv", "--clear", "--no-project", "--python", sys.executable, folder)
        must(*uv, "pip", "install", "--compile-bytecode", "--python", folder, "pytest", *packages)
        (folder / "ready").touch()
    return folder / "bin"


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    #: Of the whole tree, with shared pages counted once; and of its first process alone.
    peak_megabytes: float
    own_peak_megabytes: float
    status: int
    output: str


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def activated(scripts: Path) -> dict[str, str]:
    path = f"{scripts}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"VIRTUAL_ENV": str(scripts.parent), "PATH": path}


def measure(command: list[str | Path], folder: Path, scripts: Path, limit: float = float("inf")) -> Cost:
    """Runs a command with an environment active. Processes that it orphans are counted too."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    peak = own_peak = 0.0
    cpu_before, began = children_cpu_seconds(), time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        child = psutil.Popen(command, cwd=folder, env=activated(scripts), stdout=log, stderr=log)
        next_look = began
        while child.poll() is None and time.monotonic() - began < limit:
            if time.monotonic() >= next_look:
                next_look += max(LOOK_EVERY_SECONDS, LOOK_EVERY_SHARE * (next_look - began))
                peak = max(peak, megabytes(psutil.Process().children(recursive=True)))
                own_peak = max(own_peak, megabytes([child]))
            time.sleep(0.005)
        wall = time.monotonic() - began
        while left := psutil.Process().children():
            for process in left:
                process.kill()
            psutil.wait_procs(left)
        log.seek(0)
        return Cost(children_cpu_seconds() - cpu_before, wall, peak, own_peak, child.returncode, log.read())


def measure_success(command: list[str | Path], folder: Path, scripts: Path) -> Cost:
    cost = measure(command, folder, scripts)
    if cost.status != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{cost.output}")
    return cost
