"""Looks for a test that passes on the original and fails on a mutant."""

import ast
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from mutascope_worker.boot import workspace

from . import directed, fitness, leads
from .aim import Aim
from .bodies import (
    EXCERPT,
    MESSAGE,
    PART,
    RAISES,
    WARNING,
    WARNS,
    Test,
    essential_checks,
    everything,
    is_left_as_it_was,
    plain_checks,
    statements,
)
from .clock import DEPENDS_ON_TIME
from .critic import Critic
from .crux import crux_of
from .explorer import GRACE_SECONDS, Explorer
from .interpreter import Trial
from .leads import CHANGED_CASES, in_turn
from .observation import Observation
from .runner import Mutant, Runner
from .shrinking import plainest, shrink
from .syntax import RESULT, SUBJECT
from .variation import Constants
from .vetting import vet

TRIES = 2500
#: For advice, the keys of checks that are no expression of the test's.
IN_WORDS = {
    RESULT: "it gives",
    RAISES: "it raises",
    WARNS: "it warns of",
    PART: "its result has",
    EXCERPT: "it prints",
}
USES_WHAT_IS_PRIVATE = re.compile(r"\._\w+(\(|$)", re.MULTILINE)
#: These only show an object in another way.
CONVERTS = re.compile(rf"(str|repr|bool|len)\({SUBJECT}\)")
MOST_VETTINGS, MOST_HANGS = 12, 3
#: So many known cases are tried before any new one, and so many suggested changes of one.
KNOWN_FIRST, MOST_CHANGES = 40, 300
#: So many of the cases that pass a table's key are tried in other shapes before all else.
SHAPED_FIRST = 4
#: Once a case tells the mutant apart but is unfit, so many more are tried, and then so many such are tidied.
TRIES_FOR_A_BETTER, MOST_TIDIED = 200, 4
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


@dataclass
class Findings:
    tests: list[Test] = field(default_factory=list)
    #: By id, for the mutants that have none: what stood in the way, and what a person should test.
    tried: dict[str, str] = field(default_factory=dict)
    advice: dict[str, str] = field(default_factory=dict)


class Search:
    """For one mutant."""

    def __init__(self, explorer: Explorer, mutant: Mutant, lines: list[str]) -> None:
        self.explorer, self.mutant = explorer, mutant
        self.runner = Runner(explorer.code, mutant)
        self.aim = Aim(explorer, mutant, self.runner)
        self.views = self.views_of(lines)
        self.near = " ".join(self.views[:3])
        self.made_up = self.texts_of_the_mutant_alone()
        self.critic = Critic(explorer, mutant, self.near)
        self.deadline, self.fault = 0.0, ""
        #: A case that reaches it; and of those that tell it apart, the one most fit to be shown.
        self.example = ""
        self.telling: Observation | None = None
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
        self.example = self.example or seen.case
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
        explorer, known = self.explorer, leads.known(self.aim)
        known[:0] = keyed = leads.at_keys(self.aim, known)
        edited, near = Constants(self.views[0]), Constants(self.near)
        untried = (it for it in known if self.aim.is_met(it) and it.case not in self.tried)
        for seen in keyed[:SHAPED_FIRST]:
            yield from map(explorer.run, directed.with_other_shapes(seen.case, edited))
        yield from islice(untried, KNOWN_FIRST)
        yield from leads.first_calls(self.aim)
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

    def fit_checks(self, seen: Observation | None) -> dict[str, str]:
        different = self.tells_apart(seen).items()
        return {key: it for key, it in different if seen and not self.critic.flaw_of_check(seen, key, it)}

    def cut_short(self, seen: Observation, keys: dict[str, str]) -> tuple[Observation, dict[str, str]]:
        """Without the last steps, where the difference is there before them. Also gives what then differs."""
        *steps, last = seen.case.split("\n")
        if not steps or not (CONVERTS.fullmatch(last) or all(is_left_as_it_was(it, seen) for it in keys)):
            return seen, keys
        shorter = self.explorer.run("\n".join([*steps[:-1], steps[-1].removeprefix(f"{SUBJECT} = ")]))
        different = self.tells_apart(shorter)
        return self.cut_short(shorter, different) if shorter and different else (seen, keys)

    def test_of(self, seen: Observation) -> Test | None:
        def checks(seen: Observation, key: str) -> dict[str, str]:
            usual = essential_checks(seen).items()
            fit = {it: value for it, value in usual if not self.critic.flaw_of_check(seen, it, value)}
            # Beside the check that tells, these would say nothing.
            if fit.get(RESULT, "").replace('"', "'") in ("None", seen.case):
                del fit[RESULT]
            return fit | {key: (everything(seen) | self.tells_apart(seen))[key]}

        def serves(case: str) -> bool:
            other = self.explorer.run(case)
            is_as_good = other and bool(other.raises) <= bool(seen.raises) and other.is_odd <= seen.is_odd
            return bool(is_as_good) and key in self.fit_checks(other)

        # Values that are spelled differently may still be equal.
        plain, familiarity = plain_checks(seen), self.explorer.familiarity
        keys = sorted(self.fit_checks(seen), key=lambda it: (is_left_as_it_was(it, seen), it not in plain))
        for key in (
            it
            for it in dict.fromkeys(keys[:3] + keys[-2:])
            if self.fails(seen.case, checks(seen, it), self.runner)
        ):
            self.counts["vetted"] += 1
            small = self.explorer.run(shrink(seen.case, serves, familiarity)) or seen
            small = self.explorer.run(plainest(small.case, serves, familiarity, bool(small.raises))) or small
            if flaw := self.critic.flaw_of_input(small) or self.critic.flaw_of_test(small, key):
                self.refuse(small, flaw)
                if flaw == fitness.RESTATES:
                    continue
                return None
            test = vet(self.explorer, small.case, checks(small, key))
            if isinstance(test, str):
                self.refusals[test] += 1
                continue
            test.crux = crux_of(test.case, serves, familiarity, bool(small.raises))
            if flaw := self.critic.flaw_of_name(test):
                self.refuse(small, flaw)
            elif self.kills(test):
                return test
        return None

    def is_served_by(self, test: Test) -> bool:
        return bool(self.fit_checks(self.explorer.run(test.case))) and self.kills(test)

    def rank(self, seen: Observation) -> tuple[bool, bool, float]:
        """Lower is better."""
        is_an_accident = self.critic.flaw_of_input(seen) == fitness.ACCIDENT
        return is_an_accident, seen.is_odd, self.explorer.familiarity.rank(seen.case)

    def refuse(self, seen: Observation, flaw: str) -> None:
        self.refusals[flaw] += 1
        self.telling = min(self.telling or seen, seen, key=self.rank)

    def run(self, found: list[Test], seed: str, seconds: float) -> Test | None:
        """A test that kills the mutant, perhaps one of those found already. A later run goes on from here."""
        self.deadline = time.monotonic() + seconds
        self.counts["turns"] += 1
        self.explorer.focus(seed, *self.views)
        for test in found:
            if self.is_served_by(test):
                return test
        untidy: list[Observation] = []
        tries_left = TRIES_FOR_A_BETTER
        for seen in self.candidates():
            self.counts["tried"] += 1
            tries_left -= bool(self.telling)
            is_public = seen and not USES_WHAT_IS_PRIVATE.search(seen.case)
            if seen and is_public and seen.case not in self.tried and (keys := self.tells_apart(seen)):
                seen, keys = self.cut_short(seen, keys)
                flaws = [self.critic.flaw_of_check(seen, *it) for it in keys.items()]
                if flaw := (flaws[0] if all(flaws) else self.critic.flaw_of_input(seen)):
                    self.refuse(seen, flaw)
                    untidy += [seen] * (flaw in (fitness.CONTRIVED, fitness.TOO_LONG))
                elif new := self.test_of(seen):
                    return new
            if tries_left < 0 or self.is_hopeless() or time.monotonic() > self.deadline:
                break
        return next(filter(None, map(self.test_of, sorted(untidy, key=self.rank)[:MOST_TIDIED])), None)

    def advice(self) -> str | None:
        if not (seen := self.telling):
            return None
        mutated = self.runner.ask("observe", seen.case, False)
        # What differs between two calls of the original, as a time does, is none of the mutant's doing.
        unsteady = differences(seen, self.explorer.original.ask("observe", seen.case, False))
        steady = (it for it in differences(seen, mutated).items() if it[0] not in unsteady)
        key, ours = next(steady, (None, ""))
        if key in (MESSAGE, WARNING):
            return f"With {fitness.shown(seen.case)}, only {key} changes, which no test should pin."
        theirs = everything(mutated, seen).get(key or "") if mutated else None
        what = IN_WORDS.get(key or "", f"`{key}` is")
        other = f"but {fitness.shown(theirs)} with the mutant" if theirs else "but not with the mutant"
        return key and f"Try {fitness.shown(seen.case)}: {what} {fitness.shown(ours)}, {other}."

    def is_hopeless(self) -> bool:
        return self.counts["vetted"] >= MOST_VETTINGS or self.counts["hangs"] >= MOST_HANGS

    def account(self) -> str:
        counts = self.counts
        parts = [
            f"{max(counts['tried'], counts['reached'])} calls were tried, and {counts['reached']} reached it"
            + f", such as {fitness.shown(self.example)}" * bool(self.example and not self.telling),
            *filter(None, [self.fault]),
        ]
        parts += [f"the solver was asked about {counts['questions']}"] * bool(counts["questions"])
        parts += [f"{counts['stopped']} were stopped for safety"] * bool(counts["stopped"])
        parts += ["the mutant hangs on some, which would make a poor test"] * bool(counts["hangs"])
        parts += [f"one that tells them apart {reason}" for reason, _ in self.refusals.most_common(1)]
        return "; ".join(parts + ["the budget ran out"] * (time.monotonic() > self.deadline))


def without_the_spare(tests: list[Test], searches: dict[str, Search]) -> list[Test]:
    """A test that was found later may also kill all that an earlier one does."""
    kept: list[Test] = []
    for test in reversed(tests):
        if better := next(
            (it for it in kept if all(searches[id].is_served_by(it) for id in test.kills)), None
        ):
            better.kills += test.kills
        else:
            kept.insert(0, test)
    return kept


def report_of(error: Exception) -> str:
    origin = fitness.origin_of(error)
    place = f"{os.path.basename(origin.tb_frame.f_code.co_filename)}:{origin.tb_lineno}"
    return f"the search stopped at a fault in mutascope; please report it: {error!r} at {place}"


def kill(
    explorer: Explorer, mutants: list[Mutant], seed: int, budget: float, announce: Callable[[Mutant], None]
) -> Findings:
    """For the mutants of one function, which share cases."""
    failure = explorer.original.ask("failure_to_import", mutants[0].module)
    if failure := failure or (None if explorer.entries else next(iter(explorer.errors), None)):
        return Findings(tried={it.id: f"with altered variables and files, {failure}" for it in mutants})
    with open(os.path.join(workspace["copy"], mutants[0].file), errors="replace") as file:
        lines = file.readlines()
    explorer.begin("")
    tests: list[Test] = []
    searches: dict[str, Search] = {}
    left, end = list(mutants), time.monotonic() + budget
    # Each gets a short turn first, so that those that nothing kills can't take the time of the rest.
    for turn, part in enumerate((0.4, 1)):
        for index, mutant in enumerate(waiting := list(left)):
            began = time.monotonic()
            if not turn:
                announce(mutant)
                searches[mutant.id] = Search(explorer, mutant, lines)
                end += time.monotonic() - began
            elif began > end:
                break
            seconds = max(part * (end - time.monotonic()) / (len(waiting) - index), budget / 50)
            explorer.deadline = max(end + GRACE_SECONDS, time.monotonic() + GRACE_SECONDS / len(waiting))
            try:
                if test := searches[mutant.id].run(tests, f"{seed} {mutant.id} {turn}", seconds):
                    test.kills.append(mutant.id)
                    tests += [test] * (test not in tests)
                    left.remove(mutant)
            except Exception as error:
                # The project's values are of endless kinds, and one must not cost the tests of all the rest.
                searches[mutant.id].fault = report_of(error)
    findings = Findings(
        [replace(test, file=mutants[0].file) for test in without_the_spare(tests, searches)],
        {it.id: searches[it.id].account() for it in left},
        {it.id: advice for it in left if (advice := searches[it.id].advice())},
    )
    for search in searches.values():
        search.runner.end()
        explorer.code.forget(search.mutant)
    return findings
