"""Makes a test of a case, if it can be written well and passes in a new process."""

import ast

from .api import Entry
from .bodies import Test, statements
from .explorer import Explorer
from .layout import lay_out
from .runner import Runner
from .syntax import dotted, last, parse


def focus(tree: ast.Module) -> ast.expr:
    """The call or the operation that a case is about, inside whatever makes its result visible."""
    node = last(tree)
    while (
        isinstance(node, ast.Call)
        and dotted(node.func) in ("list", "itertools.islice", "asyncio.run")
        and node.args
    ):
        node = node.args[0]
    return node


def entry_of(case: str, entries: list[Entry]) -> Entry:
    tree = parse(case)
    node = focus(tree)
    callee = dotted(node.func if isinstance(node, ast.Call) else node)
    first = tree.body[0]
    maker = (
        dotted(first.value.func)
        if isinstance(first, ast.Assign) and isinstance(first.value, ast.Call)
        else ""
    )
    named = [it for it in entries if it.callee == callee]
    name = {"subject": "call", "load": "program"}.get(callee, callee.rpartition(".")[2]) or type(
        getattr(node, "op", getattr(node, "ops", [node])[0])
    ).__name__
    return (
        max(named, key=lambda it: maker.startswith(it.owner or ""))
        if named
        else Entry(callee, name, maker or None)
    )


def vet(explorer: Explorer, case: str, checks: dict[str, str]) -> Test | str:
    """The test, or why there is none."""
    lines = statements(case, checks)
    if not checks:
        return "has no result that a test could check"
    if not all(lay_out(line, 1) for line in lines):
        return "is too long to read"
    with Runner(explorer.code) as original:
        fault, leaves_state = original.ask("check", "\n".join(lines)) or ("crashes", False)
        if fault:
            return "passes only after other calls" if fault == "fails" else str(fault)
        imports = original.ask("modules_of", "\n".join(lines))
    entry = entry_of(case, explorer.entries)
    name = f"{entry.owner.rpartition('.')[2]}.{entry.name}" if entry.owner else entry.name
    positional = [it.name for it in entry.parameters if it.kind in ("positional", "either")]
    return Test(case, checks, name=name, parameters=positional, imports=imports, leaves_state=leaves_state)
