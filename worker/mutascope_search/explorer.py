"""Runs cases on the original, keeps those that reach something new, and proposes more like them."""

import ast
import importlib
import math
import re
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from .api import Entry
from .data import Data
from .familiarity import Familiarity
from .observation import Observation
from .runner import Code, Runner
from .solver import Solver
from .syntax import RESULT
from .variation import Constants, Varier

LONGEST_CASE = 600
#: Native code can't be stopped midway through a million repeats of some text or list.
HUGE_REPEAT = re.compile(r"""['"\]] \* \d{7}""")
QUESTIONS_PER_SITE = 6
#: Past its budget, a search may take this long to tidy what it has found.
GRACE_SECONDS = 2
#: The solver gets a turn after this many variations, which cost far less.
VARIATIONS_PER_TURN = 60


class Explorer:
    def __init__(self, code: Code, z3: str | None) -> None:
        self.code, self.solver = code, Solver(z3)
        self.original = Runner(code, has_probes=True)
        broken: Any = [], [], frozenset(), ["loading the project crashes or hangs"]
        survey = self.original.ask("survey") or broken
        self.entries: list[Entry] = survey[0]
        self.hits_of_loading: frozenset[int] = survey[2]
        self.errors: list[str] = survey[3]
        self.data_of_loading: Data = self.original.ask("data") or {}
        for name in survey[1]:
            with suppress(Exception):
                importlib.import_module(name)
        warnings.simplefilter("ignore")
        self.varier = Varier(self.entries)
        self.familiarity = Familiarity(self.varier.usage, code.sources)
        self.is_allowed: Callable[[str], bool] = lambda _: True
        self.seeds: list[Observation] = []
        #: From then on no new case runs, whatever asks for one.
        self.deadline = math.inf
        self.begin("")

    def begin(self, seed: str, *texts: str) -> None:
        """Forgets all but the seeds, so that a search does not depend on those before it."""
        self.focus(seed, *texts)
        self.kept = list(self.seeds)
        self.reached = {(hit, bool(it.flaw), it.is_odd) for it in self.kept for hit in it.hits}
        self.seen: dict[str, Observation | None] = {it.case: it for it in self.kept}
        self.sites: dict[str, int] = {}
        self.asked: set[object] = set()

    def focus(self, seed: str, *texts: str) -> None:
        self.varier.chance.seed(seed)
        self.varier.constants = list(map(Constants, texts))

    def plant(self, cases: list[str], seconds: float = math.inf) -> None:
        """Each function's first call comes before any one's second, since there may not be time for all."""
        counts: Counter[str] = Counter()

        def turn(case: str) -> int:
            counts[callee := case.rpartition("\n")[2].partition("(")[0]] += 1
            return counts[callee]

        self.deadline = time.monotonic() + seconds
        for case in sorted(cases, key=turn):
            if seen := self.run(case):
                self.seeds.append(seen)
                if not seen.flaw:
                    self.varier.usage.learn(seen.case, result_class(seen))
                    seen.is_odd = False
        self.deadline = math.inf

    def run(self, case: str) -> Observation | None:
        if case not in self.seen:
            if time.monotonic() > self.deadline:
                return None
            seen = None
            with suppress(SyntaxError, ValueError):
                is_modest = len(case) <= LONGEST_CASE and not HUGE_REPEAT.search(case)
                if is_modest and compile(case, "<case>", "exec") and self.is_allowed(case):
                    seen = self.observe(ast.unparse(ast.parse(case)))
            self.seen[case] = seen
            if seen and not self.reached.issuperset(
                new := {(hit, bool(seen.flaw), seen.is_odd) for hit in seen.hits}
            ):
                self.reached |= new
                self.kept.append(seen)
        return self.seen[case]

    def observe(self, case: str) -> Observation | None:
        """Native code marks what it runs in the switch file; those places are numbered below zero."""
        switch = self.code.switch
        if not self.original.child:
            self.original.ask("load")
        switch[:] = bytes(len(switch))
        seen: Observation | None = self.original.ask("observe", case, True)
        if seen:
            seen.is_odd = self.varier.usage.is_odd(seen.case)
            seen.hits |= {-1 - it.start() for it in re.finditer(rb"[^\0]", switch[:])}
        return seen

    def flips(self, start: Observation) -> Iterator[Observation]:
        """Cases that take one decision of this one's path the other way, where that way is still new."""
        path: list[Any] = (self.original.ask("follow", start.case) or [[]])[0]
        self.sites |= {site: QUESTIONS_PER_SITE for _, site, _ in path}
        for index, (formula, site, is_a_wish) in enumerate(path):
            if time.monotonic() > self.deadline:
                return
            place, _, held = site.rpartition(":")
            wanted = f"{place}:{held != 'True'}"
            before = [it for it, _, is_a_wish in path[:index] if not is_a_wish]
            question = (formula, *before[-8:])
            if (
                self.sites.get(wanted, 0) >= QUESTIONS_PER_SITE
                or question in self.asked
                or (is_a_wish and held == "True")
            ):
                continue
            self.sites[wanted] = self.sites.get(wanted, 0) + 1
            self.asked.add(question)
            if (
                (case := self.solver.solve(start.case, f"(not {formula})", before))
                and case not in self.seen
                and (seen := self.run(case))
            ):
                yield seen

    def propose(
        self, nearness: Callable[[Observation], float], entries: list[Entry], tries: int, deadline: float
    ) -> Iterator[Observation]:
        """New cases. The nearest known ones are varied most, and `entries` are called afresh."""
        chance = self.varier.chance
        ranked: list[Observation] = []
        known, followed = 0, set()
        unfollowed: deque[Observation] = deque()
        for turn in range(tries):
            if time.monotonic() > deadline:
                return
            if known < len(self.kept):
                new = [(nearness(it), it) for it in self.kept[known:]]
                scores = {id(it): nearness(it) for it in ranked} | {id(it): score for score, it in new}
                ranked += [it for score, it in new if score > 0]
                chance.shuffle(ranked)
                ranked.sort(key=lambda it: (-scores[id(it)], bool(it.flaw), it.is_odd))
                known, ranked = len(self.kept), ranked[:300]
            if turn % VARIATIONS_PER_TURN == VARIATIONS_PER_TURN - 1:
                unfollowed.extend([it for it in ranked if it.case not in followed][:2])
                for _ in range(min(len(unfollowed), 6)):
                    followed.add((start := unfollowed.popleft()).case)
                    for seen in self.flips(start):
                        unfollowed.appendleft(seen)
                        yield seen
                        if time.monotonic() > deadline:
                            return
            if entries and chance.random() < (0.2 if ranked else 1):
                case = self.varier.invent(chance.choice(entries))
            elif ranked:
                start = ranked[int(len(ranked) * chance.random() ** 2.5)]
                try:
                    case = self.varier.vary(start.case, result_class(start))
                except SyntaxError:
                    # Any of the code's strings may be tried as a keyword.
                    continue
            else:
                return
            if case not in self.seen and (result := self.run(case)):
                yield result
                # A walk through cases that reach nothing new can still end at one that does.
                if (
                    not (result.flaw or result.is_odd)
                    and ranked
                    and chance.random() < 0.05
                    and nearness(result) >= nearness(ranked[0])
                ):
                    ranked.insert(chance.randrange(len(ranked)), result)


def result_class(seen: Observation) -> str | None:
    """Of a result that is an object or a function, which a longer case could go on to use."""
    kind = seen.checks.get(f"type({RESULT})", "" if seen.raises or seen.flaw else "a.function")
    return kind if "." in kind and not kind.startswith(("datetime", "decimal")) else None
