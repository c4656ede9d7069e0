"""The statements of a test, from what its case was seen to do."""

import ast
import io
import re
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from .excerpts import excerpt
from .observation import Observation
from .scratch import IN_A_FOLDER
from .syntax import RESULT, SUBJECT, literal

#: Keys of `Test.checks` that are no expression.
RAISES, WARNS, PRINTED = "raises", "warns", "capsys.readouterr().out"
#: Keys of `everything` that no test checks.
MESSAGE, WARNING = "the error's message", "the warning's message"
EXCERPT, PART = f"in {PRINTED}", f"in {RESULT}"
#: The key of a function that undoes what the test leaves.
FINALIZER = "request.addfinalizer"
#: The keys that stand for a call before the case.
PREPARATIONS = (IN_A_FOLDER, FINALIZER)
MOST_PLAIN_CHECKS = 4
LONGEST_OUTPUT = 64
#: A parameter's name, the source of a value, and whether that is only one item of the argument.
Point = tuple[str, str, bool]


@dataclass
class Test:
    case: str
    #: What is checked, and the source of what it must be.
    checks: dict[str, str]
    #: The source file that it is about, the function that it calls, and that one's parameters.
    file: str = ""
    name: str = ""
    parameters: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    #: The message of the error or the warning that it expects.
    message: str = ""
    #: The arguments without which it would not tell its mutant apart. None if they were not sought.
    crux: list[Point] | None = None
    leaves_state: bool = False
    kills: list[str] = field(default_factory=list)
    reaches: list[int] = field(default_factory=list)


def everything(seen: Observation, other: Observation | None = None) -> dict[str, str]:
    """All that could be checked, the plainest first. A long text is checked where the other's differs."""
    found: dict[str, str] = {}
    for kind, text, ours in ((RAISES, MESSAGE, seen.raises), (WARNS, WARNING, seen.warns)):
        if ours:
            found |= {kind: ours[0], text: literal(ours[1])}
    if part := excerpt(seen.long_text, other.long_text if other else ""):
        found[PART] = literal(part)
    found |= seen.checks
    if len(seen.printed) <= LONGEST_OUTPUT:
        found[PRINTED] = literal(seen.printed)
    elif part := excerpt(seen.printed, other.printed if other else ""):
        found[EXCERPT] = literal(part)
    return found


def plain_checks(seen: Observation) -> dict[str, str]:
    """What any test of the case should check: its result or its error, and what it changes."""
    checks = everything(seen)
    of_result = [key for key in seen.checks if re.search(rf"\b{RESULT}\b", key)]
    telling = [key for key in of_result if not key.startswith(("type(", "repr(", "str("))]
    if is_standard(seen.checks.get(f"type({RESULT})", "")):
        # Most attributes of the standard library's objects are none of the project's doing.
        telling = [key for key in of_result if key == f"str({RESULT})" or "." not in key][:1]
    telling = [PART, f"len({RESULT})"] if seen.long_text else telling
    wanted = [
        RAISES,
        WARNS,
        *(of_result[:1] if RESULT in checks else (telling or of_result)[:MOST_PLAIN_CHECKS]),
    ]
    is_silent = checks.get(RESULT) == "None" and not seen.changed
    unchanged = [key for key in seen.checks if key not in of_result and not key.startswith("type(")][
        :is_silent
    ]
    wanted += [*seen.changed[:2], *unchanged, *[PRINTED, EXCERPT] * bool(seen.printed)]
    chosen = {key: checks[key] for key in wanted if key in checks}
    chosen = {key: it for key, it in chosen.items() if (key, it) != (RESULT, "None") or len(chosen) == 1}
    return chosen | {key: it for key, it in checks.items() if key == IN_A_FOLDER}


def is_left_as_it_was(key: str, seen: Observation) -> bool:
    """Whether a check is of an object that the case's last step has not changed."""
    return bool(re.search(rf"\b({SUBJECT}|given)\b", key)) and key not in seen.changed


def essential_checks(seen: Observation) -> dict[str, str]:
    """How the call ends. A test needs no more than these beside the check that tells a mutant apart."""
    return {key: it for key, it in plain_checks(seen).items() if key in (RAISES, WARNS, RESULT, IN_A_FOLDER)}


def is_standard(path: str) -> bool:
    return "." in path and path.partition(".")[0] in sys.stdlib_module_names


def statements(case: str, checks: dict[str, str]) -> list[str]:
    *steps, call = case.split("\n")
    steps[:0] = [f"{it}({checks[it]})" for it in PREPARATIONS if it in checks]
    asserted = {key: it for key, it in checks.items() if key not in (RAISES, WARNS, *PREPARATIONS)}
    managers = [f"pytest.{kind}({checks[kind]})" for kind in (WARNS, RAISES) if kind in checks]
    is_used = any(re.search(rf"\b{RESULT}\b", key) for key in asserted)
    if not isinstance(ast.parse(call, mode="eval").body, ast.Call) and not is_used:
        call = f"_ = {call}"
    step = f"{RESULT} = {call}" if is_used else call
    lines = [*steps, f"with {', '.join(managers)}:\n    {step}" if managers else step]
    for key, expected in asserted.items():
        is_identity = expected in ("None", "True", "False") or key.startswith("type(")
        claim = (
            f"{expected} {key}"
            if key in (EXCERPT, PART)
            else f"{key} {'is' if is_identity else '=='} {expected}"
        )
        lines.append(f"assert {claim}")
    return lines


class Captured(redirect_stdout):  # type: ignore[type-arg]
    """Stands in for pytest's `capsys` while a test is tried out."""

    def __init__(self) -> None:
        self.output = io.StringIO()
        super().__init__(self.output)

    def __enter__(self) -> Any:
        super().__enter__()
        return self

    def readouterr(self) -> SimpleNamespace:
        return SimpleNamespace(out=self.output.getvalue())
