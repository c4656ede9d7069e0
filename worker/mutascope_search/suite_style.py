"""How the project's own tests name its functions and classes, and which of them they use."""

import ast
import builtins
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from .syntax import dotted


def nodes_of(files: list[str]) -> list[ast.AST]:
    nodes: list[ast.AST] = []
    for file in files:
        with suppress(OSError, SyntaxError, ValueError):
            nodes += ast.walk(ast.parse(Path(file).read_bytes()))
    return nodes


def names_used_by(files: list[str]) -> set[str]:
    """What these tests call, and the attributes that they read."""
    nodes = nodes_of(files)
    called = {it.func.id for it in nodes if isinstance(it, ast.Call) and isinstance(it.func, ast.Name)}
    return called | {it.attr for it in nodes if isinstance(it, ast.Attribute)}


def packages_imported_from(files: list[str]) -> set[str]:
    """Those of which these tests take more names by `from` than through a module."""
    nodes = nodes_of(files)
    imports = (it for it in nodes if isinstance(it, ast.ImportFrom) and it.module)
    short = {f"{node.module}.{it.name}" for node in imports for it in node.names}
    long = {dotted(it) for it in nodes if isinstance(it, ast.Attribute) and isinstance(it.value, ast.Name)}
    counts = [Counter(it.partition(".")[0] for it in names) for names in (short, long)]
    return set(counts[0] - counts[1])


def with_short_names(code: str, modules: set[str], suite: list[str]) -> tuple[str, dict[str, str]]:
    """The code without modules' names where the suite leaves them out, and each short name's module."""
    packages = packages_imported_from(suite)
    nodes = list(ast.walk(ast.parse(code)))
    taken = {
        it.id if isinstance(it, ast.Name) else it.arg for it in nodes if isinstance(it, ast.Name | ast.arg)
    }
    uses = [it for it in nodes if isinstance(it, ast.Attribute) and dotted(it.value) in modules]
    uses = [it for it in uses if not any(f"{module}.".startswith(f"{dotted(it)}.") for module in modules)]
    homes = {it.attr: dotted(it.value) for it in uses}
    homes = {
        name: module
        for name, module in homes.items()
        if module.partition(".")[0] in packages
        and not (name in taken or name in vars(builtins) or name.lower().startswith("test"))
        and all(dotted(it.value) == module for it in uses if it.attr == name)
    }
    lines = re.findall(rb"[^\n]*\n?", code.encode())
    for use in sorted((it for it in uses if it.attr in homes), key=lambda it: -it.col_offset):
        line = lines[use.lineno - 1]
        lines[use.lineno - 1] = line[: use.col_offset] + use.attr.encode() + line[use.end_col_offset :]
    return b"".join(lines).decode(), homes
