"""Looks for a small set of tests that reach every branch of a function."""

import time
from dataclasses import dataclass, field, replace

from .api import Entry
from .bodies import Test, plain_checks
from .explorer import GRACE_SECONDS, Explorer
from .names import is_public
from .observation import Observation
from .shrinking import shrink
from .vetting import vet

TRIES = 8000
#: Once every branch is reached, this many more cases look for boundaries and for other results.
TRIES_AFTER = 400
#: Tests beyond the cover, each with its own result: a branch can be reached and its arithmetic unchecked.
EXTRA_TESTS = 3
UNSTEADY = "they are not steady, or depend on variables, the home folder or ignored files"


@dataclass
class Coverage:
    tests: list[Test] = field(default_factory=list)
    bugs: list[dict[str, object]] = field(default_factory=list)
    #: Each with its number, its place, and what was tried.
    branches: list[dict[str, object]] = field(default_factory=list)


def entries_for(explorer: Explorer, file: str, function: str) -> list[Entry]:
    if not function:
        return []
    *owner, name = function.split(".")
    own = [it for it in explorer.entries if it.file == file]
    if name in ("__init__", "__new__", "__post_init__") and owner:
        return [it for it in explorer.entries if it.name == owner[-1] and not it.owner]
    named = [
        it
        for it in own
        if it.name == name and bool(owner) <= (f".{owner[-1] if owner else ''}" in (it.owner or it.callee))
    ]
    return named or [it for it in own if is_public(it.name)]


def merit(seen: Observation) -> tuple[bool, bool, bool, int, int]:
    """Lower is better. Zeros, ones and empty values hide wrong arithmetic."""
    dull = sum(
        seen.case.count(it) for it in ("(0", " 0,", " 0)", "(1)", "(1,", " 1)", "''", "[]", "{}", "None")
    )
    return seen.is_odd, seen.case.startswith("load("), bool(seen.raises), min(dull, 2), len(seen.case) // 8


def cover(explorer: Explorer, file: str, function: str, seed: int, budget: float) -> Coverage:
    probes = {
        number: it
        for number, it in enumerate(explorer.code.probes)
        if (it.file, it.function) == (file, function)
    }
    needed = {number for number, it in probes.items() if it.kind != "detail"}
    lines = explorer.code.lines[file]
    span = lines[min(it.line for it in probes.values()) - 1 : max(it.end_line for it in probes.values())]
    explorer.begin(f"{seed} {function}", "\n".join(span), "\n".join(lines))
    entries = entries_for(explorer, file, function)
    reach = dict.fromkeys(probes, 0.0)
    found: list[Observation] = []

    def note(seen: Observation) -> None:
        if not probes.keys().isdisjoint(seen.hits):
            found.append(seen)
            for hit in seen.hits & reach.keys() if not seen.flaw or seen.bug else ():
                # A branch that only odd cases reach is worth some more search.
                reach[hit] += 0.02 if any(merit(seen)[: 1 + bool(function)]) else 1

    def nearness(seen: Observation) -> float:
        rarity = max((1 / (1 + reach[hit]) for hit in seen.hits if hit in reach), default=0)
        return rarity / 20 if any(merit(seen)[:2]) else rarity

    for seen in explorer.kept:
        note(seen)
    left, began = TRIES_AFTER, time.monotonic()
    explorer.deadline = began + budget + GRACE_SECONDS
    for seen in explorer.propose(nearness, entries, TRIES, began + 0.8 * budget):
        note(seen)
        left -= all(reach[number] >= 1 for number in needed)
        if left < 0:
            break
    coverage = Coverage(choose(explorer, found, set(probes), file), bugs(explorer, found))
    for number, probe in probes.items():
        is_entry = number == min(probes) and bool(function)
        if is_entry or probe.kind not in ("statement", "detail"):
            flaws = [it.flaw for it in found if number in it.hits]
            tried = (
                f"none of {len(found)} calls reached it"
                if not flaws
                else f"the calls that reach it are unfit: {flaws[0] or UNSTEADY}"
            )
            what = "it is called" if is_entry else probe.kind
            is_loaded = not function and number in explorer.hits_of_loading
            coverage.branches.append(
                {
                    "number": number,
                    "function": function,
                    "line": probe.line,
                    "branch": what,
                    "tried": tried,
                    "is_loaded": is_loaded,
                }
            )
    return coverage


def choose(explorer: Explorer, found: list[Observation], wanted: set[int], file: str) -> list[Test]:
    fit = sorted((it for it in found if not it.flaw), key=merit)
    # A branch whose only way in ends in an error is still a branch.
    misused = sorted((it for it in found if it.flaw == "it misuses the code"), key=merit)
    branches = {it for it in wanted if explorer.code.probes[it].kind != "detail"}
    tests: list[Test] = []
    left, refusals, extras = set(wanted), 0, EXTRA_TESTS
    for seen, is_extra in [
        *((it, False) for it in fit + misused),
        *((it, True) for it in fit[:: len(fit) // 12 + 1]),
    ]:
        gain = seen.hits & (left & branches if seen.flaw or any(merit(seen)[:2]) else left)
        is_other = (
            is_extra
            and extras
            and not any(merit(seen)[:3])
            and all(it.checks != plain_checks(seen) for it in tests)
        )
        if not (gain or is_other) or refusals > 20:
            continue

        def serves(case: str, seen: Observation = seen, gain: frozenset[int] = gain) -> bool:
            other = explorer.run(case)
            return bool(
                other
                and other.flaw == seen.flaw
                and gain <= other.hits
                and merit(other)[:4] <= merit(seen)[:4]
            )

        small = explorer.run(shrink(seen.case, serves, explorer.familiarity)) or seen
        test = vet(explorer, small.case, plain_checks(small))
        if isinstance(test, str):
            refusals += 1
        elif all(it.case != test.case for it in tests):
            tests.append(replace(test, file=file, reaches=sorted(small.hits)))
            left -= small.hits
            extras -= is_extra
    return tests


def bugs(explorer: Explorer, found: list[Observation]) -> list[dict[str, object]]:
    first: dict[tuple[str, int], Observation] = {}
    for seen in sorted(found, key=merit):
        if seen.bug:
            first.setdefault(seen.bug, seen)

    def smallest(seen: Observation) -> str:
        def serves(case: str) -> bool:
            return getattr(explorer.run(case), "bug", None) == seen.bug

        return shrink(seen.case, serves, explorer.familiarity)

    return [{"file": file, "line": line, "call": smallest(seen)} for (file, line), seen in first.items()]
