"""Makes an interpreter see the user's packages, and a workspace's copy in place of the project.

A `.pth` or `.start` file runs this in every interpreter of the workspace, those that tests start included,
so it imports nothing that start-up has not loaded already.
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

workspace: dict[str, Any] = {}


def start(settings: dict[str, Any]) -> None:
    if workspace:
        return
    workspace.update(settings)
    sys.dont_write_bytecode = True
    # Native code reads this; `os.environ`, which tests may clear or compare, does not change.
    os.putenv(workspace["switch_variable"], workspace["switch"])
    if os.path.exists(workspace["fence"]):
        from . import hooks

        hooks.install()
    if os.path.exists(workspace["children_notes"]) and sys.orig_argv[-1] != __package__:
        from . import variables

        variables.report_to(workspace["children_notes"])
    own_finders = list(sys.meta_path)
    sys.path.extend(workspace["import_roots"])
    for folder in workspace["site_folders"]:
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
    if os.path.exists(workspace["watches"]):
        from . import probes

        probes.install() if os.path.getsize(workspace["watches"]) else probes.install_reach()


def is_under(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def relocate(path: str) -> str:
    """The same place in the copy, for a path in the user's project."""
    real = os.path.realpath(path)
    if not os.path.isabs(path) or not is_under(real, workspace["top"]):
        return path
    if any(is_under(real, folder) for folder in workspace["not_copied"]):
        return path
    return str(workspace["copy_top"] + real[len(workspace["top"]) :])


def slashed(path: str) -> str:
    """A relative path as the controller names it, on every system."""
    return path.replace(os.sep, "/")


def copied_path(file: str) -> str:
    return str(os.path.normpath(os.path.join(workspace["copy"], file)))


def project_file(path: object) -> str | None:
    """A file's path in the project, if it is in the copy."""
    if not isinstance(path, str) or (
        os.path.isabs(path) and not path.startswith((workspace["copy_top"], workspace["site"]))
    ):
        return None
    if is_under(path, workspace["site"]) or not os.path.isabs(path):
        try:
            path = os.path.realpath(path)
        except OSError:
            # A test has removed its working folder.
            return None
    path = os.path.normpath(path)
    if is_under(path, workspace["copy"]):
        return slashed(path[len(workspace["copy"]) + 1 :])
    return (
        slashed(os.path.relpath(path, workspace["copy"])) if is_under(path, workspace["copy_top"]) else None
    )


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
