"""Looks for a test that passes on the original and fails on a mutant."""

import ast
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from mutascope_worker.boot import workspace

from . import commands, directed, leads
from .aim import Aim
from .bodies import MESSAGE, RAISES, WARNING, WARNS, Test, essential_checks, everything, statements
from .clock import DEPENDS_ON_TIME
from .explorer import Explorer
from .interpreter import Trial
from .leads import CHANGED_CASES, in_turn
from .observation import Observation
from .runner import Mutant, Runner
from .shrinking import shrink
from .syntax import RESULT
from .variation import Constants
from .vetting import vet

TRIES = 2500
CALLS_WHAT_IS_PRIVATE = re.compile(r"\._(?!_\w+__\()\w+\(")
MOST_VETTINGS, MOST_HANGS = 12, 3
#: So many known cases are tried before any new one, and so many suggested changes of one.
KNOWN_FIRST, MOST_CHANGES = 40, 300
#: So many of the cases that pass a table's key are tried in other shapes before all else.
SHAPED_FIRST = 4
#: A case with strange arguments, or that shows only a type, is used if so many more tries find none better.
PATIENCE = 200
#: After so many cases that reach the mutant and show no difference, the solver is asked for one.
CASES_PER_QUESTION = 80


def differences(original: Observation, mutated: Observation | None) -> dict[str, str]:
    """The checks that could tell the two apart."""
    if mutated and mutated.flaw and "too long" in mutated.flaw:
        return {}
    ours, theirs = everything(original, mutated), everything(mutated, original) if mutated else {}
    different = {key: it for key, it in ours.items() if it != theirs.get(key)}
    with suppress(ValueError, SyntaxError, KeyError, TypeError, StopIteration):
        if ast.literal_eval(ours[first := next(iter(different))]) == ast.literal_eval(theirs[first]):
            del different[first]
    return different


def is_an_accident(seen: Observation) -> bool:
    """An exception that the code has no `raise` for is seldom one that its authors would promise."""
    return bool(seen.raises) and not seen.raises_itself


class Hunt:
    def __init__(self, explorer: Explorer, mutant: Mutant, lines: list[str]) -> None:
        self.explorer, self.mutant = explorer, mutant
        self.runner = Runner(explorer.code, mutant)
        self.aim = Aim(explorer, mutant, self.runner)
        self.views = self.views_of(lines)
        self.made_up = self.texts_of_the_mutant_alone()
        self.deadline, self.fault = 0.0, ""
        self.tried: set[str] = set()
        self.counts: Counter[str] = Counter()
        self.refusals: Counter[str] = Counter()

    def views_of(self, lines: list[str]) -> list[str]:
        """What the mutant changes, and then ever more of the code around it."""
        source, line = self.explorer.code.sources.get(self.mutant.file, b""), self.mutant.line
        edits = b" ".join(source[start:end] + b" " + bytes(text) for start, end, text in self.mutant.edits)
        around = (lines[max(line - reach - 1, 0) : line + reach] for reach in (0, 3, 25, len(lines)))
        edited = edits.decode(errors="replace") if edits else lines[line - 1]
        return [f"{edited} {self.aim.literals}", *map("".join, around)]

    def texts_of_the_mutant_alone(self) -> list[str]:
        """A test that passes one of these is about the mutant, and not about the project."""
        source = self.explorer.code.sources.get(self.mutant.file, b"").decode(errors="replace")
        edits = b" ".join(bytes(text) for _, _, text in self.mutant.edits).decode(errors="replace")
        return [it for it in Constants(edits).strings if len(it) > 2 and repr(it)[1:-1] not in source]

    def tells_apart(self, seen: Observation | None) -> dict[str, str]:
        if not seen or not self.aim.is_met(seen) or any(it in seen.case for it in self.made_up):
            return {}
        if seen.flaw:
            self.counts["stopped"] += "would" in seen.flaw
            return {}
        self.counts["reached"] += seen.case not in self.tried
        self.tried.add(seen.case)
        mutated = self.runner.ask("observe", seen.case, False)
        self.counts["hangs"] += bool(mutated and "too long" in (mutated.flaw or ""))
        different = differences(seen, mutated)
        # A table's length changes with each new entry, and says nothing of what any does.
        return {} if seen.case in self.aim.changed and RESULT not in different else different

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
        explorer, known = self.explorer, leads.known(self.aim)
        known[:0] = keyed = leads.at_keys(self.aim, known)
        edited, near = Constants(self.views[0]), Constants(" ".join(self.views[:3]))
        untried = (it for it in known if self.aim.is_met(it) and it.case not in self.tried)
        yield from map(explorer.run, self.aim.constants())
        for seen in keyed[:SHAPED_FIRST]:
            yield from map(explorer.run, directed.with_other_shapes(seen.case, edited))
        yield from islice(untried, KNOWN_FIRST)
        yield from leads.first_calls(self.aim)
        yield from commands.runs(explorer, self.views[-1])
        changes = (
            islice(directed.changes(it.case, edited, near, explorer.varier), MOST_CHANGES)
            for it in known[:CHANGED_CASES]
        )
        changed = in_turn(*(map(explorer.run, it) for it in changes))
        proposed = explorer.propose(self.aim.nearness, self.aim.entries(), TRIES, self.deadline)
        # Long inputs are slow, so short ones get the first turn to themselves.
        long = leads.at_size(self.aim, known if self.counts["turns"] > 1 else [])
        asked_at = self.counts["reached"] - CASES_PER_QUESTION // 2
        for seen in in_turn(
            changed,
            changed,
            proposed,
            untried,
            leads.at_edges(self.aim, known),
            long,
        ):
            if seen.case in self.tried:
                continue
            yield seen
            can_ask = (
                self.aim.function and explorer.solver.program and not seen.flaw and self.aim.is_met(seen)
            )
            if can_ask and self.counts["reached"] > asked_at + CASES_PER_QUESTION * (
                1 + self.counts["questions"]
            ):
                asked_at = self.counts["reached"]
                self.counts["questions"] += 1
                yield from self.divergent(seen)

    def fails(self, case: str, checks: dict[str, str], runner: Runner) -> bool:
        body = "\n".join(statements(case, checks))
        trial: Trial = runner.ask("check", body) or Trial("fails")
        # Two calls at different times can differ without any mutant, and shrinking them would be wasted.
        if trial.knows_the_time and (self.explorer.original.ask("check", body, True) or trial).knows_the_time:
            trial = Trial(DEPENDS_ON_TIME)
        if trial.fault and trial.fault != "fails":
            self.refusals[trial.fault] += 1
        return trial.fault == "fails"

    def kills(self, test: Test) -> bool:
        with Runner(self.explorer.code, self.mutant) as fresh:
            return self.fails(test.case, test.checks, fresh)

    def test_of(self, seen: Observation) -> Test | None:
        def checks(seen: Observation, key: str) -> dict[str, str]:
            needs = {MESSAGE: RAISES, WARNING: WARNS}.get(key, key)
            known = everything(seen) | self.tells_apart(seen)
            return essential_checks(seen) | {it: known[it] for it in (needs, key)}

        def serves(case: str) -> bool:
            other = self.explorer.run(case)
            is_as_good = other and bool(other.raises) <= bool(seen.raises) and other.is_odd <= seen.is_odd
            return bool(is_as_good) and key in self.tells_apart(other)

        # Values that are spelled differently may still be equal.
        keys = sorted(self.tells_apart(seen), key=lambda it: it not in essential_checks(seen))
        for key in (
            it
            for it in dict.fromkeys(keys[:3] + keys[-2:])
            if self.fails(seen.case, checks(seen, it), self.runner)
        ):
            self.counts["vetted"] += 1
            small = self.explorer.run(shrink(seen.case, serves, self.explorer.familiarity)) or seen
            if self.is_noise(small):
                self.refusals["passes a text unlike any that the suite does"] += 1
                return None
            test = vet(self.explorer, small.case, checks(small, key))
            if isinstance(test, str):
                self.refusals[test] += 1
            elif self.kills(test):
                return test
        return None

    def run(self, found: list[Test], seed: str, seconds: float) -> Test | None:
        """A test that kills the mutant, perhaps one of those found already. A later run goes on from here."""
        self.deadline = time.monotonic() + seconds
        self.counts["turns"] += 1
        self.explorer.focus(seed, *self.views)
        for test in found:
            if self.tells_apart(self.explorer.run(test.case)) and self.kills(test):
                return test
        poor: list[Observation] = []
        patience = PATIENCE
        for seen in self.candidates():
            self.counts["tried"] += 1
            patience -= bool(poor)
            is_public = seen and not CALLS_WHAT_IS_PRIVATE.search(seen.case)
            if seen and is_public and seen.case not in self.tried and (keys := self.tells_apart(seen)):
                if self.is_poor(seen, keys):
                    poor.append(seen)
                elif new := self.test_of(seen):
                    return new
            if patience < 0 or self.is_hopeless() or time.monotonic() > self.deadline:
                break
        # What comes of nonsense says nothing of the project, unless that refuses it.
        poor = [
            it for it in poor if not it.is_odd or it.raises_itself or (self.mutant.switch and not it.raises)
        ]
        poor.sort(
            key=lambda it: (
                it.is_odd,
                is_an_accident(it),
                self.is_a_table(it),
                bool(it.warns),
                self.explorer.familiarity.rank(it.case),
            )
        )
        return next(filter(None, map(self.test_of, poor[:4])), None)

    def is_poor(self, seen: Observation, keys: dict[str, str]) -> bool:
        is_strange = seen.is_odd or not (
            self.mutant.switch or self.explorer.familiarity.is_familiar(seen.case)
        )
        is_deprecated = bool(seen.warns) and keys.keys().isdisjoint((WARNS, WARNING))
        return (
            is_strange
            or is_deprecated
            or is_an_accident(seen)
            or self.is_a_table(seen)
            or all(key.startswith(("type(", "repr(")) for key in keys)
        )

    def is_a_table(self, seen: Observation) -> bool:
        """A call that uses an entry is a better test than a copy of them all."""
        return seen.case in self.aim.changed and seen.checks.get(RESULT, "(").startswith(("(", "[", "{"))

    def is_noise(self, seen: Observation) -> bool:
        """Code that refuses bad input, and native code with its buffers, are tested with any."""
        is_excused = self.mutant.switch or (seen.raises and seen.raises_itself)
        return not is_excused and self.explorer.familiarity.is_garbled(seen.case)

    def is_hopeless(self) -> bool:
        return self.counts["vetted"] >= MOST_VETTINGS or self.counts["hangs"] >= MOST_HANGS

    def account(self) -> str:
        counts = self.counts
        parts = [
            f"{counts['tried']} calls were tried, and {counts['reached']} reached it",
            *(f"with altered variables and files, {it}" for it in self.explorer.errors[:1]),
            *filter(None, [self.fault]),
        ]
        parts += [f"the solver was asked about {counts['questions']}"] * bool(counts["questions"])
        parts += [f"{counts['stopped']} were stopped for safety"] * bool(counts["stopped"])
        parts += ["the mutant hangs on some, which would make a poor test"] * bool(counts["hangs"])
        parts += [f"one that tells them apart {reason}" for reason, _ in self.refusals.most_common(1)]
        return "; ".join(parts + ["the budget ran out"] * (time.monotonic() > self.deadline))


def kill(
    explorer: Explorer, mutants: list[Mutant], seed: int, budget: float
) -> tuple[list[Test], dict[str, str]]:
    """For the mutants of one function, which share cases: their tests, and what was tried for the rest."""
    with open(os.path.join(workspace["copy"], mutants[0].file), errors="replace") as file:
        lines = file.readlines()
    explorer.begin("")
    tests: list[Test] = []
    hunts: dict[str, Hunt] = {}
    left, end = list(mutants), time.monotonic() + budget
    # Each gets a short turn first, so that those that nothing kills can't take the time of the rest.
    for turn, part in enumerate((0.4, 1)):
        waiting, left = left, []
        for index, mutant in enumerate(waiting):
            hunt = hunts[mutant.id] = hunts.get(mutant.id) or Hunt(explorer, mutant, lines)
            seconds = max(part * (end - time.monotonic()) / (len(waiting) - index), budget / 50)
            test = None
            try:
                test = hunt.run(tests, f"{seed} {mutant.id} {turn}", seconds)
            except Exception as error:
                # The project's values are of endless kinds, and one must not cost the tests of all the rest.
                hunt.fault = f"the search stopped at a fault in mutascope; please report it: {error!r}"
            if test or turn:
                hunt.runner.end()
            if test:
                test.kills.append(mutant.id)
                tests += [test] * (test not in tests)
            else:
                left.append(mutant)
    return [replace(test, file=mutants[0].file) for test in tests], {
        it.id: hunts[it.id].account() for it in left
    }
