"""Looks for a test that passes on the original and fails on a mutant."""

import ast
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from mutascope_worker.boot import lane

from .api import Entry
from .bodies import MESSAGE, RAISES, WARNING, WARNS, Test, everything, plain_checks, statements
from .explorer import Explorer
from .names import is_public
from .observation import Observation
from .runner import Mutant, Runner
from .shrinking import shrink
from .vetting import vet

TRIES = 2500
MOST_SEEDS_TRIED, MOST_VETTINGS, MOST_HANGS = 600, 8, 3
#: A case with odd arguments, or that shows only a type, is used if so many more tries find none better.
PATIENCE = 200
#: After so many cases that reach the mutant and show no difference, the solver is asked for one.
CASES_PER_QUESTION = 80


def differences(original: Observation, mutated: Observation | None) -> list[str]:
    """The checks that could tell the two apart."""
    if mutated and mutated.flaw and "too long" in mutated.flaw:
        return []
    ours, theirs = everything(original), everything(mutated) if mutated else {}
    different = [key for key in ours if ours[key] != theirs.get(key)]
    with suppress(ValueError, SyntaxError, KeyError, TypeError):
        if different and ast.literal_eval(ours[different[0]]) == ast.literal_eval(theirs[different[0]]):
            return different[1:]
    return different


class Hunt:
    def __init__(self, explorer: Explorer, mutant: Mutant, deadline: float) -> None:
        self.explorer, self.mutant, self.deadline = explorer, mutant, deadline
        self.runner = Runner(explorer.code, mutant)
        self.counts: Counter[str] = Counter()
        self.refusals: Counter[str] = Counter()
        probes = list(enumerate(explorer.code.probes))
        own = [(number, it) for number, it in probes if it.file == mutant.file and it.kind == "statement"]
        around = [(number, it) for number, it in own if it.line <= mutant.line <= it.end_line]
        self.function = around[-1][1].function if around else ""
        if mutant.switch:
            self.goal = {-1 - mutant.switch["hit"]}
            self.near = {
                -1 - it: 1 / (1 + abs(it - mutant.switch["hit"])) for it in range(len(explorer.code.switch))
            }
            self.callers: set[str] = set()
            return
        self.callers = self.users_of(self.function.split(".")[-1] if self.function else None)
        self.near = {number: 0.01 for number, it in probes if it.function.split(".")[-1] in self.callers}
        if self.function:
            self.near |= {
                number: 1 / (2 + abs(mutant.line - it.line))
                for number, it in own
                if it.function == self.function
            }
        # What is computed at import can show in any call.
        self.goal = {around[-1][0]} if self.function else {number for number, it in probes if it.function}

    def users_of(self, name: str | None) -> set[str]:
        """The functions that name the mutated one or a name in its statement; and those that name them."""
        sources = {
            file: text.decode(errors="replace").splitlines()
            for file, text in self.explorer.code.sources.items()
        }
        line = min(
            (
                it.line
                for it in self.explorer.code.probes
                if it.file == self.mutant.file and it.line <= self.mutant.line <= it.end_line
            ),
            default=self.mutant.line,
        )
        names = (
            {name}
            if name
            else set(re.findall(r"\w+", "".join(sources[self.mutant.file][line - 1 : line]))[:2])
        )
        statements = [it for it in self.explorer.code.probes if it.kind == "statement" and it.function]
        for _ in range(3):
            pattern = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
            names |= {
                it.function.split(".")[-1]
                for it in statements
                if pattern.search("".join(sources[it.file][it.line - 1 : it.line]))
            }
        return names

    def nearness(self, seen: Observation) -> float:
        near = max((self.near.get(hit, 0) for hit in seen.hits), default=0)
        return near + (not self.goal.isdisjoint(seen.hits))

    def entries(self) -> list[Entry]:
        public = [
            it for it in self.explorer.entries if is_public(it.name) and "._" not in (it.owner or it.callee)
        ]
        name = self.function.split(".")
        own = [
            it
            for it in public
            if it.name == name[-1] or (name[-1] in ("__init__", "__new__") and it.name == name[0])
        ]
        if self.mutant.switch:
            return [it for it in public if it.file is None]
        return [it for it in own if it.file == self.mutant.file] * 8 + [
            it for it in public if it.name in self.callers
        ]

    def tells_apart(self, seen: Observation | None) -> list[str]:
        if not seen or self.goal.isdisjoint(seen.hits):
            return []
        if seen.flaw:
            self.counts["stopped"] += "would" in seen.flaw
            return []
        self.counts["reached"] += 1
        mutated = self.runner.ask("observe", seen.case, False)
        self.counts["hangs"] += bool(mutated and "too long" in (mutated.flaw or ""))
        return differences(seen, mutated)

    def divergent(self, seen: Observation) -> Iterator[Observation | None]:
        """Asks for inputs on which the two programs take different paths, or return different values."""
        with Runner(self.explorer.code, self.mutant, has_probes=True) as mutated:
            both = [runner.ask("follow", seen.case) for runner in (self.explorer.original, mutated)]
        if not all(both):
            return
        ours, theirs = ([formula for formula, _, is_a_wish in path if not is_a_wish] for path, _ in both)
        questions = [
            (f"(not {it})", a)
            for a, b in ((ours, theirs), (theirs, ours))
            for it in [it for it in b if it not in a][:3]
        ]
        if both[0][1] and both[1][1] and both[0][1] != both[1][1]:
            questions.append((f"(distinct {both[0][1]} {both[1][1]})", ours + theirs))
        for goal, path in questions:
            if case := self.explorer.solver.solve(seen.case, goal, path):
                yield self.explorer.run(case)

    def candidates(self) -> Iterator[Observation | None]:
        known = sorted(
            (it for it in self.explorer.kept if not self.goal.isdisjoint(it.hits)),
            key=lambda it: (-self.nearness(it), bool(it.raises), len(it.case)),
        )
        yield from known[:MOST_SEEDS_TRIED]
        asked_at = -CASES_PER_QUESTION // 2
        for seen in self.explorer.propose(self.nearness, self.entries(), TRIES, self.deadline):
            yield seen
            can_ask = (
                self.function
                and self.explorer.solver.program
                and not seen.flaw
                and not self.goal.isdisjoint(seen.hits)
            )
            if can_ask and self.counts["reached"] > asked_at + CASES_PER_QUESTION * (
                1 + self.counts["questions"]
            ):
                asked_at = self.counts["reached"]
                self.counts["questions"] += 1
                yield from self.divergent(seen)

    def fails(self, test: Test) -> bool:
        with Runner(self.explorer.code, self.mutant) as mutated:
            answer = mutated.ask("check", "\n".join(statements(test.case, test.checks)))
        return answer is None or answer[0] == "fails"

    def test_of(self, seen: Observation) -> Test | None:
        first = self.tells_apart(seen)[:1]

        def serves(case: str) -> bool:
            other = self.explorer.run(case)
            is_as_good = other and bool(other.raises) <= bool(seen.raises) and other.is_odd <= seen.is_odd
            return bool(is_as_good) and self.tells_apart(other)[:1] == first

        seen = self.explorer.run(shrink(seen.case, serves)) or seen
        plain, every = plain_checks(seen), everything(seen)
        for key in self.tells_apart(seen)[:4]:
            needs = {MESSAGE: RAISES, WARNING: WARNS}.get(key, key)
            test = vet(self.explorer, seen.case, plain | {it: every[it] for it in (needs, key)})
            if isinstance(test, str):
                self.refusals[test] += 1
            elif self.fails(test):
                return test
        return None

    def run(self, found: list[Test]) -> Test | str:
        """A test that kills the mutant, which may be one of those found already; or what was tried."""
        with self.runner:
            for test in found:
                if self.tells_apart(self.explorer.run(test.case)) and self.fails(test):
                    return test
            poor: list[Observation] = []
            for seen in self.candidates():
                self.counts["tried"] += 1
                self.counts["since a poor one"] += bool(poor)
                if self.counts["since a poor one"] > PATIENCE:
                    break
                if seen and (keys := self.tells_apart(seen)):
                    if seen.is_odd or all(key.startswith(("type(", "repr(")) for key in keys):
                        poor.append(seen)
                    elif new := self.test_of(seen):
                        return new
                    else:
                        self.counts["vetted"] += 1
                if (
                    self.counts["vetted"] >= MOST_VETTINGS
                    or self.counts["hangs"] >= MOST_HANGS
                    or time.monotonic() > self.deadline
                ):
                    break
            poor.sort(key=lambda it: (it.is_odd, len(it.case)))
            return next(filter(None, map(self.test_of, poor[:4])), None) or self.account()

    def account(self) -> str:
        counts = self.counts
        parts = [
            f"{counts['tried']} calls were tried, and {counts['reached']} reached it",
            *self.explorer.errors[:1],
        ]
        parts += [f"the solver was asked about {counts['questions']}"] * bool(counts["questions"])
        parts += [f"{counts['stopped']} were stopped for safety"] * bool(counts["stopped"])
        parts += ["the mutant hangs on some, which would make a poor test"] * bool(counts["hangs"])
        parts += [f"one that tells them apart {reason}" for reason, _ in self.refusals.most_common(1)]
        return "; ".join(parts + ["the budget ran out"] * (time.monotonic() > self.deadline))


def kill(
    explorer: Explorer, mutants: list[Mutant], seed: int, budget: float
) -> tuple[list[Test], dict[str, str]]:
    """For the mutants of one function: their tests, and what was tried for the rest."""
    with open(os.path.join(lane["copy"], mutants[0].file), errors="replace") as file:
        lines = file.readlines()
    tests: list[Test] = []
    missed, end = {}, time.monotonic() + budget
    for index, mutant in enumerate(mutants):
        views = (
            "".join(lines[max(mutant.line - reach - 1, 0) : mutant.line + reach])
            for reach in (0, 3, 25, len(lines))
        )
        explorer.begin(f"{seed} {mutant.id}", *views)
        # Those that are killed at once leave their time to the rest, and the last still gets some.
        share = max((end - time.monotonic()) / min(len(mutants) - index, 4), budget / 20)
        outcome = Hunt(explorer, mutant, time.monotonic() + share).run(tests)
        if isinstance(outcome, str):
            missed[mutant.id] = outcome
            continue
        outcome.kills.append(mutant.id)
        tests += [outcome] * (outcome not in tests)
    return [replace(test, file=mutants[0].file) for test in tests], missed
