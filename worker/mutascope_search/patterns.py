"""Makes strings that a regular expression matches."""

import random
import re
import sys
import warnings
from typing import Any

# The parser has no public name.
parser: Any = getattr(re, "_parser", None) or sys.modules["sre_parse"]

LETTERS = "abcdefxyzABZ0159 _-.,"
CATEGORIES = {
    "DIGIT": r"\d",
    "NOT_DIGIT": r"\D",
    "SPACE": r"\s",
    "NOT_SPACE": r"\S",
    "WORD": r"\w",
    "NOT_WORD": r"\W",
}


def matching(pattern: str, chance: random.Random) -> str:
    """The pattern itself, if it is none."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return sequence(parser.parse(pattern), chance)
        except (re.error, IndexError, OverflowError, RecursionError):
            return pattern


def sequence(parts: Any, chance: random.Random) -> str:
    return "".join(part(str(kind), detail, chance) for kind, detail in parts)


def part(kind: str, detail: Any, chance: random.Random) -> str:
    if kind == "LITERAL":
        return chr(detail)
    if kind == "RANGE":
        return chr(chance.randint(*detail))
    if kind == "CATEGORY":
        return str(chance.choice(re.findall(CATEGORIES[str(detail).removeprefix("CATEGORY_")], LETTERS)))
    if kind in ("ANY", "NOT_LITERAL") or (kind == "IN" and str(detail[0][0]) == "NEGATE"):
        return chance.choice(LETTERS)
    if kind == "IN":
        return sequence([chance.choice(detail)], chance)
    if kind == "BRANCH":
        return sequence(chance.choice(detail[1]), chance)
    if kind.endswith("_REPEAT"):
        least, most, repeated = detail
        return "".join(
            sequence(repeated, chance)
            for _ in range(chance.randint(min(least, 40), min(most, least + 2, 40)))
        )
    return sequence(detail[-1], chance) if kind == "SUBPATTERN" else ""
