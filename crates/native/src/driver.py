"""Does for a build what only Python can: `driver.py ANSWER_FILE JOB ARGUMENT...`."""

import importlib
import json
import os
import site
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any


def site_packages() -> list[str]:
    folders = site.getsitepackages() + ([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])
    return [folder for folder in sys.path if folder in folders]


def describe() -> dict[str, object]:
    return {
        "identity": json.dumps([sys.executable, sys.version, site_packages(), os.getcwd()]),
        "site_packages": site_packages(),
        "scripts": sysconfig.get_path("scripts"),
        "apple_machine": os.uname().machine if sys.platform == "darwin" else None,
        "compilers": {name: sysconfig.get_config_var(name) or "" for name in ("CC", "CXX")},
    }


def create(folder: str) -> None:
    import venv

    venv.create(folder, symlinks=os.name != "nt")
    (packages,) = Path(folder).glob("Lib/site-packages" if os.name == "nt" else "lib/*/site-packages")
    # Plain paths leave the user's .pth files unread: an editable install could rebuild in the user's tree.
    # Python reads the file in the locale's encoding.
    (packages / "user.pth").write_text(f"import sys; sys.path.extend({site_packages()!a})", "ascii")


def missing(*requirements: str) -> list[str]:
    from importlib import metadata

    try:
        from packaging.requirements import InvalidRequirement, Requirement
    except ImportError:
        return list(requirements)

    def is_met(text: str, extra: str = "") -> bool:
        try:
            wanted = Requirement(text)
            if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
                return True
            found = metadata.distribution(wanted.name)
        except (InvalidRequirement, metadata.PackageNotFoundError):
            return False
        of_extras = [need for need in found.requires or [] if "extra" in need.partition(";")[2]]
        return wanted.specifier.contains(found.version, prereleases=True) and all(
            is_met(need, name) for name in wanted.extras for need in of_extras
        )

    return [text for text in requirements if not is_met(text)]


def pip(*arguments: str) -> None:
    import runpy
    from importlib.util import find_spec

    if not find_spec("pip"):
        import ensurepip

        ensurepip.bootstrap()
        importlib.invalidate_caches()
    sys.argv[1:] = arguments
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


def load_backend(name: str, paths: list[str]) -> Any:
    sys.path[:0] = map(os.path.abspath, paths)
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    return backend


def requires(call: str) -> list[str]:
    name, paths, settings = json.loads(call)
    hook = getattr(load_backend(name, paths), "get_requires_for_build_wheel", None)
    return list(hook(settings or None)) if hook else []


def wheel(call: str, folder: str) -> str:
    name, paths, settings = json.loads(call)
    return str(load_backend(name, paths).build_wheel(folder, settings or None))


def expand(file: str) -> list[dict[str, str]]:
    substitute = importlib.import_module("Cython.Tempita").sub
    sys.path.append(os.getcwd())

    def attempt(template: str) -> dict[str, str]:
        try:
            return {"Ok": substitute(template)}
        except Exception as error:
            return {"Err": f"{type(error).__name__}: {error}"}

    return list(map(attempt, json.loads(Path(file).read_bytes())))


JOBS: dict[str, Callable[..., object]] = {
    job.__name__: job for job in (describe, create, missing, pip, requires, wheel, expand)
}

if __name__ == "__main__":
    answer_file, job_name, *job_arguments = sys.argv[1:]
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    del sys.argv[1:]
    answer = JOBS[job_name](*job_arguments)
    Path(answer_file).write_text(json.dumps(answer))
