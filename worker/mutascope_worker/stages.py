"""A worker's three stages: started, configured and collected. It can be forked at each of them."""

import gc
import importlib
import os
import re
import sys
import warnings
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import pytest

from . import probes, suite, units
from .boot import lane
from .collection import Collection, parameters_by_owner
from .direct import DirectCalls
from .endless import inspect_on_signal
from .fixtures import WideFixtures
from .inputs import Inputs
from .lasting import Lasting
from .runner import Runner
from .server import Server, has_other_threads, open_descriptors
from .state import Snapshot, project_modules
from .swap import Swapper, Unswappable
from .tracer import Tracer
from .writes import Writes


def start() -> None:
    server, collection = Server(), Collection()
    units.cache_modules_under(lane["copy"])

    def prepare(
        tests: list[tuple[str, int]],
        indirect: list[int],
        imports: list[str],
        files: list[str],
        patterns: list[tuple[str, int]],
    ) -> None:
        collection.know([(base, place) for base, place in tests])
        collection.indirect = set(indirect)
        preload(imports, files, patterns)
        gc.freeze()
        server.send("prepared", forkable=not has_other_threads() and not project_modules())

    def digest(texts: list[str]) -> None:
        server.send("digests", units=[units.digest(text) for text in texts])

    gc.freeze()
    server.send("forked", pid=os.getpid())
    order = server.serve({"prepare": prepare, "digest": digest})
    if order["probes"]:
        probes.install()
    inputs = Inputs()
    if order["explains"]:
        sys.addaudithook(inputs.audit)
    else:
        nothing = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nothing, 1)
        os.dup2(nothing, 2)
    server.notice_seeding()
    inspect_on_signal(server.end_as_endless)
    runner = Runner(order["explains"])
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *order["arguments"]]
    plugins = [suite, collection, runner, Stages(server, collection, runner, inputs)]
    sys.exit(pytest.main([*order["arguments"], "--assert=plain"], plugins))


def preload(imports: list[str], files: list[str], patterns: list[tuple[str, int]]) -> None:
    """Does once what every process that imports the project would otherwise do again."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in imports:
            with suppress(Exception, SystemExit):
                importlib.import_module(name)
        # A pattern that warns must do so in the test that compiles it.
        warnings.simplefilter("error")
        for pattern, flags in patterns:
            with suppress(Exception):
                re.compile(pattern, flags)
    for file in files:
        path = os.path.join(lane["copy"], file)
        with suppress(OSError, SyntaxError, ValueError), open(path, "rb") as source:
            units.compile_module(source.read(), path)


class Stages:
    def __init__(self, server: Server, collection: Collection, runner: Runner, inputs: Inputs) -> None:
        self.server, self.collection, self.runner, self.inputs = server, collection, runner, inputs
        self.descriptors: set[int] = set()
        self.tests: list[tuple[int | None, pytest.Item]] = []
        self.by_index: dict[int | None, pytest.Item] = {}
        self.swapper: Swapper | None = None
        self.snapshot: Snapshot | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        """One process, no stop at the first failure, and the same order and examples every time."""
        options = vars(config.option)
        options.update(maxfail=0, usepdb=False, continue_on_collection_errors=True)
        if "numprocesses" in options:
            options.update(numprocesses=0, dist="no", tx=[], looponfail=False)
        for name, unset, seed in (("randomly_seed", "default", 1), ("hypothesis_seed", None, "1")):
            if options.get(name, seed) == unset:
                options[name] = seed
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, None]:
        self.descriptors = open_descriptors()
        self.server.after_fork = lambda: empty_captured_output(session.config)
        if not self.runner.explains:
            self.runner.never_render_failures()
            if terminal := session.config.pluginmanager.getplugin("terminalreporter"):
                # Nobody reads it, and naming each test's file costs a tenth of a short test.
                terminal.write_fspath_result = lambda *_, **__: None
        gc.freeze()
        self.server.send("configured", forkable=not has_other_threads())
        order = self.server.serve({})
        self.collection.limit(order["files"], order["tests"])
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self.session = session
        self.lasting = Lasting(session)
        self.runner.never_render_failures()
        self.tests = self.collection.indexed(session.items)
        self.by_index = dict(self.tests)
        self.direct = DirectCalls(session.config)
        self.direct.calls.update(
            {item: None for index, item in self.tests if index in self.collection.indirect}
        )
        forkable = not has_other_threads() and open_descriptors() <= self.descriptors
        self.server.send("collected", errors=self.collection.errors, count=len(self.tests), forkable=forkable)
        commands = ("describe", "warm", "trace", "run")
        self.server.serve({name: getattr(self, name) for name in commands})
        return True

    def describe(self, only: list[tuple[str, int]] | None) -> None:
        if only is not None:
            keys = set(map(tuple, only))
            self.tests = [test for test in self.tests if self.collection.key(test[1]) in keys]
        self.server.send("tests", tests=[self.collection.describe(item) for _, item in self.tests])

    def take_snapshot(self) -> Snapshot:
        snapshot = Snapshot(parameters_by_owner(self.session.items), lambda: self.server.random_is_seeded)
        self.session.config.pluginmanager.register(WideFixtures(snapshot))
        return snapshot

    def warm(self, files: list[str], fixtures: list[tuple[int, str]]) -> None:
        gc.unfreeze()
        self.snapshot = self.take_snapshot()
        try:
            for test, name in fixtures:
                self.lasting.set_up(self.by_index[test], name)
        except BaseException:
            self.server.send("unavailable")
            return
        self.swapper = Swapper(files, {file for file, _ in project_modules().values()})
        for _, item in self.tests:
            self.direct.of(item)
        self.snapshot.prepare_to_restore()
        gc.freeze()
        self.server.send("done")

    def trace(self, direct: bool) -> None:
        self.direct.is_allowed = direct
        tracer = Tracer(self.server, self.runner, self.take_snapshot(), self.direct, self.inputs)
        self.session.config.pluginmanager.register(tracer)
        tracer.run([item for _, item in self.tests])
        compiled = [key[1:] for key in getattr(re, "_cache", ()) if key[0] is str and key[1].isprintable()]
        opened, listed = list(self.inputs.opened), list(self.inputs.listed)
        self.server.send("traced", patterns=compiled, opened=opened, listed=listed)

    def run(
        self,
        tests: list[int] | None,
        skip: list[int],
        swap: dict[str, Any] | None,
        writers: list[int] | None,
        direct: bool,
        restore: bool,
        whole_session: bool,
    ) -> None:
        """Given the tests that are known to leave something behind, it reports what each test did leave."""
        if tests is None:
            skipped = set(skip)
            chosen = [test for test in self.tests if test[0] not in skipped]
        else:
            chosen = [(index, self.by_index[index]) for index in tests if index in self.by_index]

        def takes_parameters(owner: str) -> bool:
            return any(owner.partition("::")[2] in item.nodeid for _, item in chosen)

        if restore and not (self.snapshot and self.snapshot.restore(takes_parameters)):
            self.server.send("dirty")
            return
        try:
            if self.swapper and swap:
                self.swapper.switch_on(**swap)
        except Unswappable:
            self.server.send("unavailable")
            return
        is_spent = whole_session and self.lasting.end_with_the_session()
        writes = Writes(None if writers is None else self.snapshot, set(writers or ()))
        failure = self.runner.run(chosen, self.direct if direct else None, writes.before_test)
        self.server.renew_chance()
        if self.swapper and swap:
            self.swapper.switch_off()
        if failure and self.runner.needs_pytest:
            self.server.send("undecided")
            return
        if not failure:
            writes.take()
        self.server.send("ran", failure=failure, wrote=writes.found, dirty=is_spent or bool(writes.found))


def empty_captured_output(config: pytest.Config) -> None:
    """Forks share pytest's capture files, and one that was killed may have left a flood in them."""
    capture = getattr(config.pluginmanager.getplugin("capturemanager"), "_global_capturing", None)
    for stream in ("out", "err"):
        if file := getattr(getattr(capture, stream, None), "tmpfile", None):
            with suppress(OSError, ValueError):
                file.seek(0)
                file.truncate()
