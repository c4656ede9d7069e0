"""An empty folder for a case that writes files. Its test gets pytest's `tmp_path` in that one's place."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .altered import has_a_stand_in
from .sandbox import Sandbox
from .syntax import literal

#: As a key of a test's checks, it stands for the statement that enters the folder.
IN_A_FOLDER = "monkeypatch.chdir"
FILE = "pathlib.Path("
MOST_FILES, LONGEST_FILE = 4, 60


@contextmanager
def entered(sandbox: Sandbox) -> Iterator[None]:
    before = os.getcwd()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chdir(folder)
        sandbox.scratch = os.getcwd()
        try:
            yield
        finally:
            sandbox.scratch = None
            os.chdir(before)


def checks() -> dict[str, str]:
    """Of what has been written in the current folder."""
    found = {}
    for path in sorted(Path().rglob("*"))[:MOST_FILES]:
        name = f"{FILE}{literal(path.as_posix())})"
        if not path.is_file():
            found[f"{name}.is_dir()"] = "True"
            continue
        with suppress(UnicodeError, OSError):
            text = path.read_text()
            is_short = len(text) <= LONGEST_FILE
            found[f"{name}.read_text()" + f"[-{LONGEST_FILE}:]" * (not is_short)] = literal(
                text[-LONGEST_FILE:]
            )
        found[f"{name}.stat().st_size"] = str(path.stat().st_size)
    return {key: it for key, it in found.items() if not has_a_stand_in(key + it)}
