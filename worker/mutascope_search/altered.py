"""The inside of a copy with altered surroundings. Each of its interpreters calls `start` as it starts."""

import errno
import json
import os
import re
import sys
from typing import Any

from mutascope_worker.boot import workspace

#: What crates/generate/src/surroundings.rs says of them. A child that is given no variables has none.
description: dict[str, Any] = {}
stand_ins: set[str] = set()


def start() -> None:
    if description or "MUTASCOPE_ALTERED" not in os.environ:
        return
    with open(os.environ["MUTASCOPE_ALTERED"], "rb") as file:
        description.update(json.load(file))
    stand_ins.update(description["stand_ins"])
    hide_the_real_files()


def has_a_stand_in(text: str) -> bool:
    """It spares the search a test that would fail in the real surroundings, and guards no secret."""
    return not stand_ins.isdisjoint(re.findall(r"[A-Za-z0-9]+", text))


def hide_the_real_files() -> None:
    """Code can find the real home folder without `HOME`, and a search for `.env` can leave the copy."""
    real = os.path.realpath
    environment = os.path.dirname(os.path.dirname(description["interpreter"]))
    needed = [workspace["folder"], workspace["temporary"], description["state"], environment, sys.base_prefix]
    # The nearest of these around a file decides, and of two for one path, the later.
    is_hidden = {real(it): True for it in description["ignored"]}
    is_hidden |= {real(it): False for it in [*needed, *workspace["site_folders"]]}
    is_hidden |= {real(it): True for it in [description["home"]] if it} | {real(workspace["top"]): False}

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int):
            return
        path = folder = real(os.fsdecode(arguments[0]))
        while folder not in is_hidden and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        if is_hidden.get(folder) and not path.endswith((".py", ".pyc")):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), arguments[0])

    sys.addaudithook(audit)
