import gc
import importlib
import os
import sys
import textwrap
from importlib.machinery import SourceFileLoader

import pytest
from mutascope_worker import boot, bytecode


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """A workspace with an empty copy of a project, from which modules can be imported."""
    folders = {name: tmp_path.resolve() / name for name in ("root", "copy", "site", "temporary", "folder")}
    for folder in folders.values():
        folder.mkdir()
    boot.workspace.update({name: str(it) for name, it in folders.items()}, not_copied=[])
    boot.workspace.update(top=boot.workspace["root"], copy_top=boot.workspace["copy"])
    monkeypatch.syspath_prepend(folders["copy"])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(SourceFileLoader, "source_to_code", SourceFileLoader.source_to_code)
    bytecode.cache_modules()
    yield boot.workspace
    bytecode.loaded.clear()
    for name, module in list(sys.modules.items()):
        if (getattr(module, "__file__", None) or "").startswith(str(tmp_path.resolve())):
            del sys.modules[name]
    boot.workspace.clear()


@pytest.fixture
def load(workspace):
    """Writes a module in the copy, and imports it."""

    def written(source, name="shop"):
        with open(os.path.join(workspace["copy"], f"{name}.py"), "w") as file:
            file.write(textwrap.dedent(source).lstrip("\n"))
        importlib.invalidate_caches()
        module = importlib.import_module(name)
        # The free-threaded build keeps a function that nothing refers to until then.
        gc.collect()
        return module

    return written
