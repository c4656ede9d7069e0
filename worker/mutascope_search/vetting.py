"""Makes a test of a case, if it can be written well and passes in a new process."""

import ast
import builtins

from .api import Entry
from .bodies import FINALIZER, Test, statements
from .clock import DEPENDS_ON_TIME
from .explorer import Explorer
from .fitness import TOO_LONG
from .interpreter import Trial
from .names import is_public
from .observation import Observation
from .runner import Code, Runner
from .syntax import SUBJECT, dotted, last, parse

#: So many of the suite's own calls are watched for the effect of what a test leaves.
MOST_WITNESSES = 60
LONGEST_STATEMENT = 300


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


def maker_of(tree: ast.Module) -> str:
    """What a case calls to get its subject."""
    match tree.body[0]:
        case ast.Assign(value=ast.Call(called)):
            return dotted(called)
    return ""


def entry_of(case: str, entries: list[Entry]) -> Entry:
    tree = parse(case)
    node = focus(tree)
    callee = dotted(node.func if isinstance(node, ast.Call) else node)
    maker = maker_of(tree)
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


def finalizer(explorer: Explorer, case: str, checks: dict[str, str]) -> dict[str, str]:
    """If a test changes what later calls give: a public function that takes nothing and undoes that."""

    def disturbed(more: dict[str, str], cases: list[Observation]) -> list[Observation]:
        with Runner(explorer.code) as fresh:
            found: list[Observation] | None = fresh.ask(
                "disturbed", "\n".join(statements(case, checks | more)), cases
            )
        return cases if found is None else found

    file = entry_of(case, explorer.entries).file
    candidates = [
        {FINALIZER: it.callee}
        for it in explorer.entries
        if it.file == file
        and not it.owner
        and is_public(it.name)
        and not any(p.is_required for p in it.parameters)
    ]
    witnesses = list({it.hits: it for it in explorer.seeds if not it.flaw}.values())
    step = len(witnesses) // MOST_WITNESSES + 1
    victims = disturbed({}, witnesses[::step]) if candidates else []
    return next((it for it in candidates if victims and not disturbed(it, victims)), {})


def vet(explorer: Explorer, case: str, checks: dict[str, str]) -> Test | str:
    """The test, or why there is none."""
    lines = statements(case, checks)
    if not checks:
        return "has no result that a test could check"
    if all(it.id in vars(builtins) for it in ast.walk(focus(parse(case))) if isinstance(it, ast.Name)):
        return "ends with a check of nothing that is the project's"
    if max(map(len, lines)) > LONGEST_STATEMENT:
        return TOO_LONG
    body = "\n".join(lines)
    with Runner(explorer.code) as original:
        trial: Trial = original.ask("check_for_state", body) or Trial("crashes")
        if trial.knows_the_time and not ignores_the_time(explorer.code, body):
            return DEPENDS_ON_TIME
        if trial.fault:
            return "passes only after other calls" if trial.fault == "fails" else trial.fault
        if trial.leaves_state:
            checks = checks | finalizer(explorer, case, checks)
        imports = original.ask("modules_of", "\n".join(statements(case, checks)))
    entry = entry_of(case, explorer.entries)
    seen = explorer.run(case)
    maker = maker_of(parse(case))
    kind = maker if maker.rpartition(".")[2][:1].isupper() else seen and seen.checks.get(f"type({SUBJECT})")
    owner = entry.owner and (kind or entry.owner)
    name = f"{owner.rpartition('.')[2]}.{entry.name}" if owner else entry.name
    positional = [it.name for it in entry.parameters if it.kind in ("positional", "either")]
    complaint = seen and (seen.raises if seen.raises_itself else seen.warns)
    return Test(
        case,
        checks,
        message=complaint[1] if complaint else "",
        name=name,
        parameters=positional,
        imports=imports,
        leaves_state=trial.leaves_state,
    )
