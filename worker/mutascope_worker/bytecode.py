"""Stands in for `.pyc` files, which can't tell two mutants of one size and age apart, by content."""

import _imp
import marshal
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from importlib.machinery import SourceFileLoader
from io import FileIO
from os import getpid, mkdir, replace
from os.path import abspath
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .boot import project_file, workspace
from .units import quietly_compile

module_namespace = vars(ModuleType)["__dict__"].__get__

#: By its file in the project, the code that each module was loaded with.
loaded: dict[str, CodeType] = {}
#: Paths that hold mutants, whose code is not worth keeping.
edited: set[str] = set()


def loaded_modules() -> list[tuple[str, str]]:
    """The name and the file of each."""
    modules = [(name, it) for name, it in list(sys.modules.items()) if issubclass(type(it), ModuleType)]
    files = [(name, module_namespace(module).get("__file__")) for name, module in modules]
    return [(name, abspath(file)) for name, file in files if isinstance(file, str)]


def cached(kind: str, path: str, source: bytes, make: Callable[[], CodeType]) -> CodeType:
    if path in edited:
        return make()
    # The trace hands its code on to the other workspaces, where each file has another path.
    name = path.removeprefix(workspace["copy_top"]).removeprefix(workspace["folder"])
    key = blake2b(ascii((kind, name, sys.flags.optimize)).encode() + source, digest_size=16).hexdigest()
    file = f"{workspace['folder']}/bytecode/{key}"
    with suppress(OSError, EOFError, ValueError), FileIO(file) as kept:
        code: CodeType = marshal.loads(kept.readall())
        _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
        return code
    code = make()
    with suppress(OSError):
        with FileIO(f"{file}.{getpid()}", "w") as new:
            new.write(marshal.dumps(code))
        replace(new.name, file)
    return code


def cache_modules() -> None:
    with suppress(OSError):
        mkdir(f"{workspace['folder']}/bytecode")
    source_to_code = SourceFileLoader.source_to_code

    def from_cache(self: Any, data: Any, path: Any, *more: Any, **options: Any) -> CodeType:
        if type(self) is not SourceFileLoader or type(path) is not str or type(data) is not bytes or options:
            return source_to_code(self, data, path, *more, **options)
        if file := project_file(path):
            loaded[file] = cached("plain", path, data, lambda: quietly_compile(data, path))
            return loaded[file]
        # Tests write modules of their own, and may expect the compiler's warnings.
        if path.startswith(workspace["temporary"]):
            return source_to_code(self, data, path, *more)
        return cached("plain", path, data, lambda: source_to_code(self, data, path, *more))

    SourceFileLoader.source_to_code = from_cache  # type: ignore[method-assign]


def cache_rewritten_modules() -> None:
    from _pytest.assertion import rewrite

    rewrite_test = rewrite._rewrite_test

    def from_cache(path: Path, config: Any) -> Any:
        if str(path).startswith(workspace["temporary"]):
            return rewrite_test(path, config)
        return path.stat(), cached(
            "rewritten", str(path), path.read_bytes(), lambda: rewrite_test(path, config)[1]
        )

    rewrite._rewrite_test = from_cache  # type: ignore[assignment]
