"""From what trials saw with a mutant and without, to the assertions that tell the two apart."""

import ast
import datetime
import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mutascope_search import fitness
from mutascope_search.excerpts import excerpt
from mutascope_search.syntax import dotted, pretty
from mutascope_worker.boot import workspace

from .target import Target
from .text import Text, expects_an_error, results_of, steps
from .views import COUNTED, LONGEST_WHOLE, MESSAGE, SHOWN, literal

#: A trial, its case as JSON, and a step.
Moment = tuple[str, str, int]
#: By the number of a call (or -1 for a name) and an expression.
Sightings = dict[Moment, dict[tuple[int, str], "Seen"]]
#: In place of an expression: the step raises an exception, or is a check of the trial's own.
RAISES, PASSES = "<raises>", "<passes>"
#: In place of a step: the trial has begun.
START = -1
#: Past this poorness a value lies too deep for a reader to see what it has to do with the test.
DEEPEST = 4
#: The poorness of what no test should check.
UNFIT = 99
YEAR_SECONDS = 3e7
#: A dictionary or a JSON text with an id in it.
HOLDS_AN_ID = re.compile(rf'"(?:{COUNTED.pattern})\\?": ?\d')
ATTRIBUTE_OR_ITS_LENGTH = re.compile(r"(len\()?\w+(\.\w+)+\)?")
INNER_DETAIL = re.compile(r"^repr\(|\._\w+$")
WORD = re.compile(r"[^\W\d][\w@.-]{2,30}")


class Check(NamedTuple):
    trial: str
    case: str
    step: int
    call: int
    expression: str
    #: `==`, or `in` for a value that holds the literal.
    relation: str
    value: str
    #: The fixtures and the dotted imports that the test lacks for it, with spaces between.
    needs: str = ""


class Seen(NamedTuple):
    poorness: int
    needs: str
    values: set[str]


def read(file: Path) -> Sightings:
    sightings: Sightings = defaultdict(dict)
    # A process that was stopped may have left half a line.
    for line in file.read_bytes().split(b"\n")[:-1] if file.exists() else ():
        trial, case, step, seen = json.loads(line)
        if None not in case.values():
            views = sightings[trial, json.dumps(case), step]
            for call, expression, value, poorness, needs in seen:
                views.setdefault((call, expression), Seen(poorness, needs, set())).values.add(value)
    return sightings


def is_of_this_run(value: str) -> bool:
    """Two runs in one minute, on one machine, agree on these."""
    marks = (
        workspace["folder"],
        workspace["temporary"],
        " at 0x",
        "test_trial_",
        str(datetime.date.today().year),
    )
    times = (float(it) / scale for it in re.findall(r"\d{10,13}", value) for scale in (1, 1000))
    return any(it in value for it in marks) or any(abs(it - time.time()) < YEAR_SECONDS for it in times)


def is_a_sentence(value: str) -> bool:
    """A page or a listing has sentences too, but more lines."""
    return value.startswith(('"', "'")) and "\\n" not in value and fitness.is_prose(value)


def telling_part(usual: str, mutated: str) -> str | None:
    with suppress(SyntaxError, ValueError):
        match ast.literal_eval(usual), ast.literal_eval(mutated):
            case str(own), str(other) if part := excerpt(own, other):
                return literal(part)
    return None


def telling_word(usual: set[str], mutated: str) -> str | None:
    """For a text with a token, a time or an id in it: a word that it always has, but not with the mutant."""
    if not mutated.startswith('"') or not all(it.startswith('"') for it in usual):
        return None
    other, (own, *others) = ast.literal_eval(mutated), map(ast.literal_eval, sorted(usual))
    # What a path or a date is made of may be the same in both runs.
    steady = " ".join(it for it in own.split() if not is_of_this_run(it))
    words = (it.rstrip(".-") for it in WORD.findall(steady))
    return next((literal(it) for it in words if it not in other and all(it in text for text in others)), None)


def telling(usual: Sightings, mutated: Sightings, trials: set[str]) -> Iterator[tuple[int, Check]]:
    """Each with its poorness. Where the mutant never finishes a step, any check of its results tells it."""
    for moment, views in usual.items():
        trial, case, step = moment
        if (trial, case, START) not in mutated:
            continue
        has_finished = moment in mutated and (-1, RAISES) not in mutated[moment]
        for (call, expression), (poorness, needs, values) in views.items() if trial in trials else ():
            (value, *unsteady), seen = values, mutated.get(moment, {}).get((call, expression))
            other = next(iter(seen.values - values), None) if seen else ""
            if other is None or poorness >= UNFIT:
                continue
            check = Check(trial, case, step, call, expression, "", value, needs)
            # A few words of a message pin its wording as much as all of them do.
            if len(value) > LONGEST_WHOLE and call < 0 and is_a_sentence(value):
                poorness = max(poorness, MESSAGE)
            if unsteady or is_of_this_run(value) or HOLDS_AN_ID.search(value):
                if has_finished and (word := telling_word(values, other)):
                    yield poorness + SHOWN, check._replace(relation="in", value=word)
            elif expression == PASSES or (expression == RAISES and moment in mutated):
                yield poorness, check
            # That something is `None` says nothing where the mutant only lacks it.
            elif (has_finished or call >= 0) and (seen or value != "None"):
                part = telling_part(value, other) if len(value) > fitness.LONGEST_VALUE else None
                relation, value = ("in", part) if part else ("==", value)
                if len(value) <= fitness.LONGEST_VALUE:
                    # A mutant that stops earlier is better told there; one that lacks a part, by the whole.
                    poorness += (
                        (not seen) * (1 + has_finished)
                        + (len(value) > LONGEST_WHOLE)
                        + (moment not in mutated)
                    )
                    yield poorness, check._replace(relation=relation, value=value)


def flaw_of(check: Check, poorness: int, test: str, target: Target) -> str | None:
    declared = target.declared
    if check.expression in (RAISES, PASSES):
        return fitness.flaw_of_error(check.value)
    if poorness >= MESSAGE:
        return fitness.PINS_WORDING
    # The test has the mutated constant's name, so a literal could only say its value again.
    if any(re.search(rf"\w\.{re.escape(it)}\b(?!\()", test) for it in declared if not it.islower()):
        return fitness.RESTATES
    if target.is_in_a_table and lists_what_an_object_holds(check):
        return fitness.RESTATES
    if flaw := flaw_of_place(check, steps_of(test)):
        return flaw
    if not target.is_native and fitness.is_opaque(check.value, test):
        return fitness.OPAQUE
    # A member that is asked for stands in the expression.
    expected = check.expression if container_of((0, check.expression)) else check.value
    flaw = fitness.flaw_of_check(check.expression, expected, test, declared)
    return flaw or (fitness.INTERNAL if poorness > DEEPEST else None)


@cache
def steps_of(test: str) -> list[ast.stmt]:
    return list(steps(Text(test).function.body))


def flaw_of_place(check: Check, body: list[ast.stmt]) -> str | None:
    """Some checks are poor only for what the test has done before them."""
    owner, _, attribute = check.expression.rpartition(".")
    step, is_an_attribute = body[check.step], bool(owner) and attribute.isidentifier()
    follows_an_error = any(map(expects_an_error, body[: check.step + 1]))
    if is_an_attribute and follows_an_error and check.value in fitness.STARTING_VALUES:
        return fitness.LEFT_BY_AN_ERROR
    # What a program prints as it gives up is its message, or its help.
    if follows_an_error and attribute in ("out", "err") and check.relation == "in":
        return fitness.PINS_WORDING
    if check.call >= 0 and INNER_DETAIL.search(ast.unparse(results_of(step)[check.call])):
        return fitness.INTERNAL
    # The call only fills a cell of the test's own data.
    if check.call >= 0 and isinstance(step, ast.Assign) and isinstance(step.value, ast.List | ast.Dict):
        return fitness.DULL
    for earlier in body[: check.step + 1]:
        match earlier:
            case ast.Assign([ast.Name(name)], ast.Call(called, _, keywords)) if name == owner or (
                earlier is step and check.call >= 0
            ):
                is_a_class = dotted(called).rpartition(".")[2][:1].isupper()
                if is_a_class and check.value in (pretty(it.value) for it in keywords if it.arg == attribute):
                    return fitness.RESTATES
    return None


def lists_what_an_object_holds(check: Check) -> bool:
    """The size or a member of an attribute."""
    _, container = container_of((0, check.expression)) or (0, check.expression)
    is_a_part = container != check.expression or container.startswith("len(")
    return is_a_part and bool(ATTRIBUTE_OR_ITS_LENGTH.fullmatch(container))


def container_of(view: tuple[int, str]) -> tuple[int, str] | None:
    """For a view that asks whether it has some member."""
    call, expression = view
    with suppress(SyntaxError):
        match ast.parse(expression, mode="eval").body if " in " in expression else None:
            case ast.Compare(_, [ast.In()], [container]):
                return call, ast.unparse(container)
    return None


def steady(first: Sightings, second: Sightings) -> Sightings:
    """What two runs with no mutant both saw, with all the values that they saw."""
    both: Sightings = {moment: {} for moment in first if moment in second}
    for moment, views in both.items():
        # Where members come and go, one that is there both times may be another that has taken its value.
        shifting = set(map(container_of, first[moment].keys() ^ second[moment].keys())) - {None}
        for view, seen in first[moment].items():
            if view in second[moment] and not (shifting and container_of(view) in shifting):
                views[view] = seen._replace(values=seen.values | second[moment][view].values)
    return both


def apart_from_surroundings(usual: Sightings, altered: Sightings) -> Sightings:
    """Nothing is left of a value that only altered surroundings change, not even a word that both have."""
    return {
        moment: {
            view: seen
            for view, seen in views.items()
            if len(seen.values) == 1 or len(usual[moment][view].values) > 1
        }
        for moment, views in steady(usual, altered).items()
    }


def choose(options: dict[str, dict[Check, int]]) -> dict[Check, list[str]]:
    """For each mutant one of its best checks, and among those the one that tells the most mutants."""
    tells: dict[Check, list[str]] = defaultdict(list)
    for mutant, checks in options.items():
        for check in checks:
            tells[check].append(mutant)
    chosen: dict[Check, list[str]] = {}
    for mutant, checks in options.items():
        if checks:
            best = min(
                checks,
                key=lambda it: (checks[it] - (it in chosen), -len(tells[it]), it.step, len(str(it)), it),
            )
            chosen.setdefault(best, []).append(mutant)
    return chosen
