"""Makes an interpreter see the user's packages, and a lane's copy of the project in place of the original.

A `.pth` file runs this in every interpreter of the lane, those that tests start included, so it imports
nothing that start-up has not loaded already.
"""

from __future__ import annotations

import os
import site
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

#: Editable installs that would rebuild the user's own tree on import.
REBUILDING_FINDERS = ("MesonpyMetaFinder", "ScikitBuild", "Maturin")

lane: dict[str, Any] = {}


def start(settings: dict[str, Any]) -> None:
    if lane:
        return
    lane.update(settings)
    sys.dont_write_bytecode = True
    # Native code reads this; `os.environ`, which tests may clear or compare, does not change.
    os.putenv(lane["switch_variable"], lane["switch"])
    own_finders = list(sys.meta_path)
    sys.path.extend(lane["import_roots"])
    for folder in lane["site_folders"]:
        site.addsitedir(folder)
    sys.path[:] = map(relocate, sys.path)
    for finder in [finder for finder in sys.meta_path if finder not in own_finders]:
        name = getattr(finder, "__name__", type(finder).__name__)
        if name.startswith(REBUILDING_FINDERS):
            sys.meta_path.remove(finder)
        elif any(word in name for word in ("Editable", "Redirect")):
            sys.meta_path[sys.meta_path.index(finder)] = RelocatingFinder(finder)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(relocate, folders)
    if os.path.exists(lane["watches"]):
        from . import probes

        probes.install()


def is_under(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def relocate(path: str) -> str:
    """The same place in the copy, for a path in the user's project."""
    real = os.path.realpath(path)
    if not os.path.isabs(path) or not is_under(real, lane["root"]):
        return path
    if any(is_under(real, folder) for folder in lane["not_copied"]):
        return path
    return str(lane["copy"] + real[len(lane["root"]) :])


def project_file(path: object) -> str | None:
    """A file's path in the project, if it is in the copy."""
    if not isinstance(path, str) or (
        path[:1] == os.sep and not path.startswith((lane["copy"], lane["site"]))
    ):
        return None
    if is_under(path, lane["site"]) or not os.path.isabs(path):
        path = os.path.realpath(path)
    path = os.path.normpath(path)
    return path[len(lane["copy"]) + 1 :] if is_under(path, lane["copy"]) else None


class RelocatingFinder:
    """An editable install's finder, with what it finds moved to the copy."""

    def __init__(self, finder: Any) -> None:
        self.finder = finder

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: ModuleSpec | None = self.finder.find_spec(name, path, target)
        if spec is None or spec.origin is None or relocate(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, relocate(spec.origin))
