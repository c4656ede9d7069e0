"""The names under which a test can import things."""

import builtins
import importlib
import sys
from types import ModuleType
from typing import Any

from mutascope_worker.boot import is_under, project_file, workspace
from mutascope_worker.identity import is_test_code


def is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def is_source(path: object) -> bool:
    """Whether a file is the project's, and not its tests'."""
    file = project_file(path)
    if file is None:
        return isinstance(path, str) and is_under(path, workspace["site"])
    return not is_test_code(file) and not file.startswith("<")


def told(thing: object, attribute: str, otherwise: str) -> str:
    """A proxy, such as Flask's `request`, may raise anything at any attribute."""
    try:
        text = getattr(thing, attribute)
    except Exception:
        return otherwise
    return text if type(text) is str else otherwise


class Names:
    def __init__(self) -> None:
        self.modules: dict[str, ModuleType] = {}
        self.paths: dict[int, str] = {}
        self.module_count = 0
        #: Modules that tests get by other means than an import.
        self.loaded: dict[str, ModuleType] = {}

    def refresh(self) -> None:
        if self.module_count == len(sys.modules):
            return
        self.module_count = len(sys.modules)
        modules = {name: it for name, it in list(sys.modules.items()) if isinstance(it, ModuleType)}
        self.modules = {
            name: it for name, it in modules.items() if is_source(vars(it).get("__file__"))
        } | self.loaded
        ranked = []
        for name, module in self.modules.items():
            # A package's function can hide its module of the same name.
            if name in self.loaded or attribute(name) is module:
                for key, value in list(vars(module).items()):
                    if callable(value) and key.isidentifier():
                        path = f"{name}.{key}"
                        is_renamed = told(value, "__name__", key) != key
                        home = told(value, "__module__", name)
                        is_abroad = home.partition(".")[0] != name.partition(".")[0]
                        faults = "._" in path, is_renamed, is_abroad, path.count("."), home != name
                        ranked.append((faults, path, id(value)))
        self.paths = {address: path for *_, path, address in sorted(ranked, reverse=True)}

    def is_own(self, thing: Any) -> bool:
        home = told(thing, "__module__", "")
        return home in self.modules or any(it.__name__ == home for it in self.loaded.values())

    def path_of(self, thing: Any) -> str | None:
        """Of a class or a function."""
        home, name = told(thing, "__module__", "builtins"), told(thing, "__qualname__", "<")
        if self.is_own(thing) and id(thing) in self.paths:
            return self.paths[id(thing)]
        is_standard = home.partition(".")[0] in sys.stdlib_module_names
        if "<" in name or not (is_standard or self.is_own(thing) or is_installed(home)):
            return None
        path = name if home == "builtins" else f"{home.lstrip('_') if is_standard else home}.{name}"
        return path if attribute(path) is thing else None


def is_installed(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return (
        isinstance(file, str) and project_file(file) is None and not module.startswith(("_pytest", "pytest"))
    )


def attribute(path: str) -> object:
    root, *parts = path.split(".")
    thing = sys.modules.get(root) or getattr(builtins, root, None)
    for part in parts:
        thing = getattr(thing, part, None)
    return thing


def module_of(path: str) -> str | None:
    """The longest start of a dotted name that is a module, which is imported if it need be."""
    module, parts = None, path.split(".")
    for length in range(1, len(parts)):
        name = ".".join(parts[:length])
        if module and hasattr(sys.modules[module], parts[length - 1]) and name not in sys.modules:
            break
        try:
            if importlib.import_module(name) is not attribute(name):
                break
        except ImportError:
            break
        module = name
    return module
