"""The inside of a forked process that has loaded the project, and runs the cases that it is sent."""

import ast
import asyncio
import importlib
import itertools
import sys
import warnings
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from types import SimpleNamespace
from typing import Any, NamedTuple

from . import instrument, scratch, shadows
from .api import Api, Entry
from .bodies import Captured
from .clock import DEPENDS_ON_TIME, Veil
from .data import Data, read
from .names import Names, module_of
from .observation import Observation, Observer, evaluate, set_up
from .sandbox import WRITES, Sandbox
from .state import Snapshot
from .syntax import RESULT, dotted, last, parse, put, slots

#: Names in a case that are no module.
LOCAL = ("subject", "result", "given", "program", "load", "capsys", "request", "monkeypatch")
MOST_DISTURBED = 3


class Trial(NamedTuple):
    """Of a test's body."""

    #: Why it fails or can't be trusted.
    fault: str | None
    leaves_state: bool = False
    knows_the_time: bool = False
    hits: frozenset[int] = frozenset()


class Interpreter:
    def __init__(self, modules: list[str], prelude: str) -> None:
        self.names, self.errors = Names(), []
        self.failed: dict[str, str] = {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name in modules:
                try:
                    importlib.import_module(name)
                except BaseException as error:
                    self.errors.append(f"importing {name} fails with {type(error).__name__}: {error}")
                    self.failed[name] = self.errors[-1]
        # Another try would take as long, and end the same way.
        sys.modules.update(dict.fromkeys(self.failed))  # type: ignore[arg-type]
        self.sandbox = Sandbox()
        self.namespace: dict[str, Any] = {}
        self.imports: dict[str, str | None] = {}
        with self.sandbox.closed():
            exec(prelude, self.namespace)
        if "program" in self.namespace:
            self.names.loaded["program"] = self.namespace["program"]
        self.names.refresh()
        self.observer = Observer(self.names)
        self.hits_of_loading = frozenset(instrument.hits)
        #: It costs as much as loading, and most processes make one check and end.
        self.as_loaded: Snapshot | None = None

    def load(self) -> None:
        """Makes it ready for many cases."""
        if not self.as_loaded:
            self.as_loaded = Snapshot()
            self.as_loaded.prepare_to_undo()

    def undo(self) -> bool:
        return not self.as_loaded or self.as_loaded.undo()

    def survey(self) -> tuple[list[Entry], list[str], frozenset[int], list[str]]:
        """What can be called, the modules that are loaded, the probes that loading hit, and what failed."""
        others = [name for name in sys.modules if name.partition(".")[0] in sys.stdlib_module_names]
        return [entry for entry, _ in Api(self.names).entries()], others, self.hits_of_loading, self.errors

    def failed_imports(self) -> int:
        return len(self.errors)

    def failure_to_import(self, module: str) -> str | None:
        return self.failed.get(module)

    def data(self) -> Data:
        return read(self.names.modules, self.observer.speller.spell)

    def modules_of(self, source: str) -> list[str]:
        """Those that some source needs imported."""
        nodes = list(ast.walk(ast.parse(source)))
        own = {it.arg for it in nodes if isinstance(it, ast.arg)}.union(LOCAL)
        attributes = [it for it in nodes if isinstance(it, ast.Attribute)]
        inner = {it.value for it in attributes}
        paths = {dotted(it) for it in attributes if it not in inner}
        paths = {path for path in paths if path and path.partition(".")[0] not in own}
        for path in paths - self.imports.keys():
            self.imports[path] = module_of(path)
        return sorted({module for path in paths if (module := self.imports[path])})

    def namespace_for(self, source: str) -> dict[str, Any]:
        roots = {module.partition(".")[0] for module in self.modules_of(source)}
        return (
            self.namespace
            | {"asyncio": asyncio, "itertools": itertools}
            | {root: sys.modules[root] for root in roots}
        )

    def observe(self, case: str, may_rewrite: bool) -> Observation:
        self.load()
        Veil.was_needed = False
        seen = self.observe_once(case, may_rewrite)
        if Veil.was_needed and not seen.flaw:
            # Known early, so that the search spends its time on other cases.
            Veil.is_down = True
            veiled = self.observe_once(seen.case, False)
            Veil.is_down = False
            # Observing looks at all that a result holds, so a look behind the veil tells nothing here.
            usual, other = ((it.flaw, it.hits, it.raises, it.checks.get(RESULT)) for it in (seen, veiled))
            if usual != other:
                seen.flaw = f"it {DEPENDS_ON_TIME}"
        return seen

    def observe_once(self, case: str, may_rewrite: bool) -> Observation:
        seen = self.observe_here(case, may_rewrite)
        if self.sandbox.stopped_for == WRITES:
            with scratch.entered(self.sandbox):
                seen = self.observe_here(case, may_rewrite)
                files = scratch.checks()
            seen.checks |= files | {scratch.IN_A_FOLDER: "tmp_path"}
            seen.changed += [*files][:1]
        return seen

    def observe_here(self, case: str, may_rewrite: bool) -> Observation:
        namespace, seen = self.namespace_for(case), Observation(case)
        with self.sandbox.closed():
            seen = self.observer.observe(case, namespace, may_rewrite)
        seen.flaw = f"it {self.sandbox.stopped_for}" if self.sandbox.stopped_for else seen.flaw
        seen.hits = self.observer.hits
        return seen

    def follow(self, case: str) -> tuple[list[tuple[str, str, bool]], str | None]:
        """The path that a case takes with shadows for its literals, and the term of its result."""
        self.load()
        namespace, tree = self.namespace_for(case), parse(case)
        inputs = list(slots(tree))
        for number, (node, slot) in reversed(list(enumerate(inputs))):
            if isinstance(node, ast.Constant | ast.List | ast.Dict):
                put(slot, instrument.hook("shadow", node, f"v{number}"))
        shadows.path.clear()
        result, instrument.is_symbolic[0] = None, True
        with self.sandbox.closed(), suppress(BaseException), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            set_up(tree, namespace := namespace | {"__shadow__": shadow_of_input})
            result = evaluate(last(tree), namespace)
        instrument.is_symbolic[0] = False
        return list(shadows.path), shadows.term(result)

    def folder_for(self, body: str) -> AbstractContextManager[None]:
        return scratch.entered(self.sandbox) if scratch.IN_A_FOLDER in body else nullcontext()

    def check(self, body: str, veils_the_clock: bool = False) -> Trial:
        namespace, failure = self.namespace_for(body), None
        instrument.hits.clear()
        Veil.is_down, Veil.was_looked_behind = veils_the_clock, False
        with (
            self.folder_for(body),
            self.sandbox.closed(),
            Captured() as namespace["capsys"],
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("error")
            sys.setprofile(self.sandbox.note_the_unsteady)
            failure = None if passes(body, namespace) else "fails"
            sys.setprofile(None)
        Veil.is_down = False
        knows_the_time = self.sandbox.has_read_the_clock or Veil.was_looked_behind
        fault, hits = self.sandbox.stopped_for or failure, frozenset(instrument.hits)
        return Trial(fault, knows_the_time=knows_the_time, hits=hits)

    def check_for_state(self, body: str) -> Trial:
        self.namespace_for(body)
        snapshot = Snapshot()
        return self.check(body)._replace(leaves_state=snapshot.has_changed())

    def disturbed(self, body: str, cases: list[Observation]) -> list[Observation]:
        """The first few of the cases that give something else when they come after a test's body."""

        def differs(seen: Observation) -> bool:
            namespace = self.namespace_for(body)
            with self.folder_for(body), self.sandbox.closed(), Captured() as namespace["capsys"]:
                passes(body, namespace)
            again = self.observe_once(seen.case, False)
            return (again.checks, again.raises) != (seen.checks, seen.raises)

        return list(itertools.islice(filter(differs, cases), MOST_DISTURBED))


def passes(body: str, namespace: dict[str, Any]) -> bool:
    try:
        with ExitStack() as finalizers:
            request, monkeypatch = (
                SimpleNamespace(addfinalizer=finalizers.callback),
                SimpleNamespace(chdir=id),
            )
            exec(body, namespace | {"request": request, "monkeypatch": monkeypatch, "tmp_path": None})
    except BaseException:
        return False
    return True


def shadow_of_input(value: Any, name: str) -> Any:
    if type(value) is list:
        made = shadows.List(value)
        made.term, made.first_length = name, len(value)
        return made
    return shadows.Dict(value) if type(value) is dict else shadows.shadow(value, name)
