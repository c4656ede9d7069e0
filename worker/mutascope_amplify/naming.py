"""A new test's name: the original's, and then what is new."""

import ast
import re

from mutascope_worker.words import snake

from .checks import RAISES, Check
from .text import Text, holds_a_claim
from .trials import CAUGHT, Trial, outermost_calls
from .trimming import end_of_new_test

#: Words of an expression that say nothing of what it checks.
FILLERS = {"result", "self", "str", "list", "sorted", "row", "entry", "for", "in", "objects", "get", "value"}
FILLERS |= {"order_by", "pk", "values_list", "flat", "true", "execute", "fetchall", "select", "from", "query"}
FILLERS |= {"order", "by", "rowid", "read_text", "iterdir", "json", CAUGHT, "exception", "tmp_path", "caplog"}
FILLERS |= {"id", "one", "path", "column", "field", "context", "capsys", "readouterr"}
PLAIN_WORDS = {"len": "length", "__name__": "name", "getmessage": "message", "levelname": "level"}
LONGEST_SAID_VALUE, LONGEST_NAME = 12, 72


def subject(check: Check) -> str:
    words = [it for it in re.findall(r"[a-z_][a-z_0-9]*", check.expression.lower()) if it not in FILLERS]
    if check.expression.startswith("[row."):
        words = words[1:] + words[:1]
    chosen = [*words[-1:], "count"] if words[:1] == ["len"] and words[1:] else words[-2:]
    return "_".join(PLAIN_WORDS.get(it, it).strip("_") for it in chosen)


def outcome(check: Check) -> str:
    """What a check says, as far as a name can."""
    if check.expression == RAISES:
        return "raises_" + snake(check.value.rpartition(".")[2])
    if check.expression.startswith(f"str({CAUGHT}"):
        return "says_why"
    value = {"[]": "empty", "{}": "empty", "()": "empty", '""': "empty"}.get(
        check.value, check.value.strip('"')
    )
    is_plain = check.relation == "==" and re.fullmatch(rf"\w{{1,{LONGEST_SAID_VALUE}}}", value, re.ASCII)
    if not is_plain or " in " in check.expression:
        return subject(check)
    return f"{subject(check)}_is_{value.lower()}" if subject(check) else f"gives_{value.lower()}"


def stem(original: str, trial: Trial, checks: list[Check]) -> str:
    """The original's name, as far as it is still true."""
    if trial.label is not None:
        return re.sub(rf"_{trial.outdated}(?=_|$)", "", original, count=1) if trial.outdated else original
    test = Text(trial.text)
    end = end_of_new_test(test, checks)
    kept = [it for it in test.function.body if test.line_span(it)[1] <= end]
    claims = list(filter(holds_a_claim, test.function.body))
    calls = [it.value if isinstance(it, ast.Await) else it for step in kept for it in outermost_calls(step)]
    called = [re.findall(r"\b[^\W_]\w*$", ast.unparse(it.func)) for it in calls if isinstance(it, ast.Call)]
    # It ends before the original comes to its point, so it is named for what it does.
    if claims and claims[0] not in kept and any(called):
        (name,) = [it for it in called if it][-1]
        return f"{re.split('_|(?<=.)(?=[A-Z])', original)[0]}_{snake(name)}"
    return original


def name_for(original: str, trial: Trial, checks: list[Check]) -> str:
    label = trial.label
    subjects = list(dict.fromkeys(filter(None, map(subject, checks))))
    # With no label, the name would be the original's.
    said = subjects[:2] * (len(subjects) <= 2 or label is None)
    outcomes = set(map(outcome, checks))
    ending = outcomes.pop() if len(outcomes) == 1 else "_and_".join(said)
    name = "_".join(filter(None, [stem(original, trial, checks), label]))
    says_more = not label or ending.startswith(("gives_", "raises_"))
    if label is not None and (not says_more or len(f"{name}_{ending}") > LONGEST_NAME):
        return name
    return "_".join(filter(None, [name, ending or ("result" if label is None else "")]))
