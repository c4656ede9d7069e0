"""A pytest plugin for a project's own fault: it swaps an object, or watches the lines of an edit."""

import inspect
import json
import os
import pkgutil
import sys
import threading
from collections.abc import Generator
from types import FrameType
from typing import Any

import pytest

from .boot import copied_path, project_file
from .bytecode import loaded_modules
from .units import digest

FILE = os.environ["MUTASCOPE_FAULT"]
with open(FILE, "rb") as given:
    order: dict[str, Any] = json.load(given)
report: dict[str, Any] = {}


def watch_lines(file: str, lines: list[int], edited: list[int]) -> None:
    path = copied_path(file)
    with open(path, "rb") as source:
        report.update(changes_nothing=digest(source.read()) == digest(bytes(edited)), reached=False)

    def trace(frame: FrameType, _event: str, _argument: object) -> Any:
        if frame.f_code.co_filename != path:
            return None
        report["reached"] |= lines[0] <= frame.f_lineno <= lines[1]
        return trace

    threading.settrace(trace)
    sys.settrace(trace)


def function_of(thing: object) -> object:
    return getattr(thing, "__func__", thing)


def is_same(old: Any, new: Any) -> bool:
    old, new = function_of(old), function_of(new)
    if inspect.isfunction(old) and inspect.isfunction(new):
        parts = ("__code__", "__closure__", "__defaults__", "__kwdefaults__")
        return all(getattr(old, part) == getattr(new, part) for part in parts)
    return old is new or (type(old) is type(new) and (old == new) is True)


def swap(old_name: str, new_name: str) -> None:
    old, new = pkgutil.resolve_name(old_name), pkgutil.resolve_name(new_name)
    report["changes_nothing"] = is_same(old, new)
    path, _, name = old_name.replace(":", ".").rpartition(".")
    owner = pkgutil.resolve_name(old_name.removesuffix(name).rstrip(".") if ":" in old_name else path)
    binding = type(inspect.getattr_static(owner, name))
    setattr(owner, name, binding(function_of(new)) if binding in (staticmethod, classmethod) else new)
    if callable(old):
        # Modules that are loaded already have taken it under names of their own.
        for module in [sys.modules[name] for name, file in loaded_modules() if project_file(file)]:
            vars(module).update({alias: new for alias, value in vars(module).items() if value is old})
    if code := getattr(function_of(new), "__code__", None):
        report["reached"] = False

        def profile(frame: FrameType, _event: str, _argument: object) -> None:
            report["reached"] |= frame.f_code is code

        threading.setprofile(profile)
        sys.setprofile(profile)


@pytest.hookimpl(hookwrapper=True)
def pytest_collection() -> Generator[None, Any, None]:
    if order.get("swap"):
        try:
            swap(*order["swap"])
        except Exception as error:
            report["refusal"] = f"cannot replace {' with '.join(order['swap'])}: {error}"
    yield


def pytest_unconfigure() -> None:
    with open(FILE, "w") as file:
        json.dump(report, file)


if order.get("watch"):
    watch_lines(**order["watch"])
