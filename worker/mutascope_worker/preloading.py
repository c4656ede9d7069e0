"""Imports the suite's libraries ahead of the project, which is all that a mutant at import must load anew."""

import gc
import sys

from .boot import project_file, workspace
from .bytecode import loaded_modules


class NeedsTheProject(BaseException):
    """No `except Exception` in a library may take it for a missing module."""


def libraries() -> list[str]:
    """The loaded modules that are not the project's, in the order in which they were loaded."""
    ours = ("__main__", str(__package__))
    return [
        name
        for name, file in loaded_modules()
        if not (name.startswith(ours) or project_file(file) or file.startswith(workspace["temporary"]))
    ]


def preload(modules: list[str]) -> list[str]:
    """Gives those that can't be imported yet, and may have left something half done."""
    refused = []
    for name in modules:
        try:
            if name not in sys.modules:
                __import__(name)
        except (Exception, SystemExit, NeedsTheProject):
            refused.append(name)
    # A collection would make each fork copy all of it.
    gc.freeze()
    return refused
