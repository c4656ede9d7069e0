"""Makes a test of a case, if it can be written well and passes in a new process."""

import ast

from .api import Entry
from .bodies import Test, statements
from .explorer import Explorer
from .interpreter import Trial
from .layout import lay_out
from .runner import Code, Runner
from .syntax import dotted, last, parse

DEPENDS_ON_TIME = "depends on the time"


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


def ignores_the_time(code: Code, body: str) -> bool:
    """Whether a test's body passes, by the same path, when it can't learn what the clock says."""
    trials: list[Trial | None] = []
    for is_veiled in (False, True):
        with Runner(code, has_probes=True) as fresh:
            trials.append(fresh.ask("check", body, is_veiled))
    usual, veiled = trials
    return bool(
        usual and veiled and not (veiled.fault or veiled.knows_the_time) and veiled.hits == usual.hits
    )


def vet(explorer: Explorer, case: str, checks: dict[str, str]) -> Test | str:
    """The test, or why there is none."""
    lines = statements(case, checks)
    if not checks:
        return "has no result that a test could check"
    if not all(lay_out(line, 1) for line in lines):
        return "is too long to read"
    body = "\n".join(lines)
    with Runner(explorer.code) as original:
        trial: Trial = original.ask("check", body) or Trial("crashes")
        if trial.knows_the_time and not ignores_the_time(explorer.code, body):
            return DEPENDS_ON_TIME
        if trial.fault:
            return "passes only after other calls" if trial.fault == "fails" else trial.fault
        imports = original.ask("modules_of", body)
    entry = entry_of(case, explorer.entries)
    name = f"{entry.owner.rpartition('.')[2]}.{entry.name}" if entry.owner else entry.name
    positional = [it.name for it in entry.parameters if it.kind in ("positional", "either")]
    return Test(
        case, checks, name=name, parameters=positional, imports=imports, leaves_state=trial.leaves_state
    )
