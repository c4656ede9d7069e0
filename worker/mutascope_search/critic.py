"""Says why a maintainer would not merge a new call, or a check of one."""

import ast
import builtins
import re
from collections.abc import Iterator
from itertools import islice
from string import whitespace

from . import fitness
from .bodies import MESSAGE, PREPARATIONS, PRINTED, RAISES, WARNING, WARNS, Test
from .directed import with_one_change
from .explorer import Explorer
from .familiarity import is_a_number
from .observation import Observation
from .rewording import with_each
from .runner import Mutant
from .syntax import RESULT, SUBJECT, dotted, expression, last, parse, tree_of_file
from .titles import states_its_point
from .uses import EMPTY
from .vacuity import (
    ATTRIBUTE,
    HOLD_NOTHING,
    gives_back_its_input,
    is_a_constant_or_an_echo,
    is_as_idle,
    repeats_its_action,
    says_too_little,
)
from .variation import Constants
from .vetting import focus

#: A private keyword; or something of a private module's, in a case that starts from what is public.
PASSES_WHAT_IS_PRIVATE = re.compile(r"[(,] ?_\w+=|\A((?!\._)[^(])*\(.*\._\w+\.", re.DOTALL)
PART_OF_AN_OBJECT = re.compile(rf"\b(?:{RESULT}|{SUBJECT})[.\[]|^len\(")
NAMES_A_FUNCTION = re.compile(r"([\w.]+\.)?[a-z_]\w*")
SEES_SPACES = re.compile(r"strip\(|split\w*\(|space|\\s")
EMPTY_OF_ITS_KIND: dict[type, str] = {ast.Dict: "{}", ast.List: "[]", ast.Set: "set()"}
MOST_STEPS, MOST_CHANGES = 4, 24
#: Beside so many calls in the suite, one more needs a reason that its reader can see.
MANY_CALLS = 5


def flaw_of_view(seen: Observation, key: str, expected: str) -> str | None:
    """Some ways to look at a value tell a mutant apart, and say nothing to a reader."""
    if converted := re.fullmatch(rf"str\(({RESULT}|{SUBJECT})\)", key):
        is_spare = converted[1] in seen.checks or expected == seen.checks.get(f"repr({converted[1]})")
        return fitness.INTERNAL if is_spare else None
    is_a_slice = key.endswith((":40]", "[-40:]"))
    has_parts = seen.long_text or any(it.startswith(f"{RESULT}[") for it in seen.checks)
    if is_a_slice or (key == f"len({RESULT})" and has_parts):
        return fitness.INTERNAL
    is_a_type = key.startswith("type(") or isinstance(vars(builtins).get(expected), type)
    if NAMES_A_FUNCTION.fullmatch(expected) and not is_a_type:
        return fitness.INTERNAL
    return fitness.TOO_LONG if fitness.is_too_long(expected) else None


class Critic:
    def __init__(self, explorer: Explorer, mutant: Mutant, near: str) -> None:
        self.explorer, self.familiarity, self.mutant = explorer, explorer.familiarity, mutant
        source = explorer.code.sources.get(mutant.file, b"")
        self.declared = fitness.declared_at(tree_of_file(source), mutant.line)
        self.is_near_a_warning = "warn" in near.lower() or bool(mutant.switch)
        #: The characters that the code around the mutant looks for.
        self.marks = set("".join(Constants(near).strings) + whitespace * bool(SEES_SPACES.search(near)))

    def flaw_of_input(self, seen: Observation) -> str | None:
        """Code that refuses bad input is tested with some, and native code with its buffers with any."""
        familiarity = self.familiarity
        if seen.raises and not seen.raises_itself:
            return fitness.ACCIDENT
        if PASSES_WHAT_IS_PRIVATE.search(seen.case):
            return fitness.INTERNAL
        if self.mutant.switch:
            return None
        if familiarity.takes_a_back_door(seen.case, self.mutant.is_reached) or familiarity.makes_a_part(
            seen.case
        ):
            return fitness.INTERNAL
        set_up, _, action = seen.case.rpartition("\n")
        # The suite has a test of it, which only needs to be stricter.
        if action.startswith("repr(") and self.mutant.is_reached:
            return fitness.INTERNAL
        if seen.raises:
            is_about_types = seen.raises[0].endswith("TypeError") and not familiarity.usage.is_odd(set_up)
            is_contrived = familiarity.is_garbled(seen.case) or (seen.is_odd and not is_about_types)
        else:
            is_contrived = seen.is_odd or not familiarity.is_familiar(seen.case)
            is_contrived |= (
                self.is_well_tried(seen.case) and not familiarity.new_marks(seen.case) <= self.marks
            )
        is_contrived |= seen.case.count("\n") > MOST_STEPS or familiarity.takes_liberties(seen.case)
        is_contrived |= familiarity.is_groundless(seen.case, bool(seen.raises))
        if is_contrived or familiarity.is_outlandish(seen.case):
            return fitness.CONTRIVED
        return fitness.TOO_LONG if fitness.is_too_long(seen.case) else None

    def flaw_of_test(self, seen: Observation, key: str) -> str | None:
        """Of a case that is as plain as it can be made, with its check. It takes some calls to find out."""
        if self.mutant.switch:
            return None
        tree, value = parse(seen.case), seen.checks.get(key)
        set_up, _, action = seen.case.rpartition("\n")
        if set_up.startswith(f"{SUBJECT} = ") and SUBJECT not in action:
            return fitness.CONTRIVED
        if is_a_constant_or_an_echo(seen, key) or (
            not self.mutant.function and key.startswith(f"{SUBJECT}.")
        ):
            return fitness.RESTATES
        if gives_back_its_input(seen, key) or says_too_little(seen, key):
            return fitness.DULL
        if not seen.raises and (
            self.ignores_its_operand(seen)
            or (self.is_well_tried(seen.case) and repeats_its_action(seen.case))
        ):
            return fitness.CONTRIVED
        if PART_OF_AN_OBJECT.search(key) and key not in seen.changed:
            # What the arguments have no say in is a constant or a default.
            others = map(self.explorer.run, islice(with_one_change(tree), MOST_CHANGES))
            if all(it.checks.get(key, value) == value for it in others if it):
                return fitness.RESTATES
        if not seen.raises and any(is_as_idle(it, seen) for it in self.with_one_emptied(tree)):
            return fitness.CONTRIVED
        if key == RESULT and value in HOLD_NOTHING and not self.familiarity.own_arguments(tree):
            return fitness.DULL
        sources = [ast.unparse(it) for it in getattr(focus(tree), "args", ())]
        if key != RESULT or not value or not sources or any(it in EMPTY for it in sources):
            return None
        value, start = ast.unparse(expression(value)), seen.case.partition("(")[0]
        is_idle = value in sources or (value in EMPTY and not (value == "None" and self.mutant.is_reached))
        is_known = any(start in it.case and sources[0] in it.case for it in self.explorer.seeds)
        return fitness.DULL if is_idle and not is_known and not is_a_number(expression(value)) else None

    def ignores_its_operand(self, seen: Observation) -> bool:
        """As `always | 1` does, which gives the same for a text."""
        match last(tree := parse(seen.case)):
            case ast.BinOp(ast.Constant() as operand) | ast.BinOp(right=ast.Constant() as operand):
                stand_in = ast.Constant("a" if is_a_number(operand) else 1)
                others = map(self.explorer.run, list(with_each(tree, operand, [stand_in])))
                return any(it and it.checks == seen.checks and not it.raises for it in others)
        return False

    def is_well_tried(self, case: str) -> bool:
        """Whether the suite makes many calls of something that the case calls."""
        calls = (it for it in ast.walk(parse(case)) if isinstance(it, ast.Call))
        known = (self.familiarity.usage.calls.get(dotted(it.func), ()) for it in calls)
        return not self.mutant.switch and any(len(it) >= MANY_CALLS for it in known)

    def flaw_of_name(self, test: Test) -> str | None:
        return fitness.OBSCURE if self.is_well_tried(test.case) and not states_its_point(test) else None

    def with_one_emptied(self, tree: ast.Module) -> Iterator[Observation]:
        """A made-up collection that lacks what the code looks for only stands for an empty one."""
        for callee, name, value in self.familiarity.own_arguments(tree):
            empty = EMPTY_OF_ITS_KIND.get(type(value))
            if empty and ast.unparse(value) != empty and self.familiarity.is_made_up(callee, name, value):
                others = map(self.explorer.run, list(with_each(tree, value, [expression(empty)])))
                yield from (it for it in others if it)

    def flaw_of_check(self, seen: Observation, key: str, expected: str) -> str | None:
        if key in PREPARATIONS:
            return None
        if key in (MESSAGE, WARNING):
            return fitness.PINS_WORDING
        if seen.warns and not (key == WARNS and self.is_near_a_warning):
            return "is of a call that is warned against"
        if key == PRINTED and not seen.printed:
            return "would only say that nothing is printed"
        if key == PRINTED and seen.printed.strip() in ("{}", "[]"):
            return fitness.DULL
        if key == RAISES:
            return fitness.flaw_of_error(expected)
        if not self.mutant.switch and (flaw := flaw_of_view(seen, key, expected)):
            return flaw
        if seen.raises and expected in fitness.STARTING_VALUES:
            return fitness.LEFT_BY_AN_ERROR
        if fitness.is_opaque(expected, seen.case) and self.is_well_tried(seen.case):
            return fitness.OPAQUE
        # Which of the project's classes a call gives is part of what it promises.
        if key == f"type({RESULT})" and expected.startswith(f"{self.mutant.module.partition('.')[0]}."):
            return None
        # Where the suite reaches the mutant, one of its own tests may yet be extended with the attribute.
        used = self.familiarity.used_by_tests
        unread = set(ATTRIBUTE.findall(key)) - used
        if any(self.mutant.is_reached or fitness.is_unheard_of(it, used) for it in unread):
            return fitness.INTERNAL
        # Where the case only reads an attribute, that is what its result stands for.
        action = seen.case.rpartition("\n")[2]
        is_read = not action.endswith(")") and key == RESULT
        return fitness.flaw_of_check(action if is_read else key, expected, seen.case, self.declared)
