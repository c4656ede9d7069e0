"""What a test could look at if it had one more argument or import."""

import ast
import inspect
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mutascope_worker.boot import project_file, workspace

from .schedule import running
from .views import is_model, is_projects


class Extra(NamedTuple):
    value: Any
    #: The dotted name to import, or a fixture's plain one.
    need: str


def models(modules: list[str], held: list[Any]) -> Iterator[Any]:
    """Those that the mutated code names, or whose rows the test holds. To read all would take long."""
    named = [it for name in modules for it in getattr(sys.modules.get(name), "__dict__", {}).values()]
    packages = [it for it in named if type(it) is type(sys) and is_projects(it)]
    named += [it for package in packages for it in vars(package).values()]
    for kind in filter(is_model, [*named, *map(type, held)]):
        if is_projects(kind) and getattr(sys.modules[kind.__module__], kind.__name__, None) is kind:
            yield kind


def fixtures() -> dict[str, Any]:
    """The project's own that the running test has, if only through others. A `TestCase` takes none."""
    if not running or hasattr(running[0].cls, "assertEqual"):
        return {}
    definitions = running[0]._fixtureinfo.name2fixturedefs
    codes = {name: getattr(inspect.unwrap(it[-1].func), "__code__", None) for name, it in definitions.items()}
    own = [name for name, it in codes.items() if it and project_file(it.co_filename)]
    return {name: it for name, it in running[0].funcargs.items() if name in own and name[0] != "_"}


def extras(modules: list[str], own: dict[str, Any], module: dict[str, Any]) -> dict[str, Extra]:
    """By the name that each would have, where the test has no other use for that."""
    found = {name: Extra(it, name) for name, it in fixtures().items() if name not in own}
    instance = own.get("self")
    held = [*own.values(), *(it.value for it in found.values()), *getattr(instance, "__dict__", {}).values()]
    imported = {it.__name__: Extra(it, f"{it.__module__}.{it.__name__}") for it in models(modules, held)}
    if hasattr(mail := sys.modules.get("django.core.mail"), "outbox"):
        imported["mail"] = Extra(mail, "django.core.mail")
    if os.path.realpath(os.curdir).startswith(workspace["temporary"]):
        imported["Path"] = Extra(Path, "pathlib.Path")
    is_free = {
        name: name not in own and module.get(name, it.value) is it.value for name, it in imported.items()
    }
    return {name: it for name, it in imported.items() if is_free[name]} | found


def needs_of(expression: str, extras: dict[str, Extra], module: dict[str, Any]) -> list[str]:
    if not any(it in expression for it in extras):
        return []
    names = {it.id for it in ast.walk(ast.parse(expression)) if isinstance(it, ast.Name)}
    return sorted(
        it.need for name, it in extras.items() if name in names and module.get(name) is not it.value
    )
