"""A new test's name: the original's, and then what is new."""

import re

from .checks import RAISES, Check
from .trials import CAUGHT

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
    """What a lone check says, as far as a name can."""
    if check.expression == RAISES:
        return "raises_" + re.sub(r"(?<=[a-z])(?=[A-Z])", "_", check.value.rpartition(".")[2]).lower()
    if check.expression.startswith(f"str({CAUGHT}"):
        return "says_why"
    value = {"[]": "empty", "{}": "empty", "()": "empty", '""': "empty"}.get(
        check.value, check.value.strip('"')
    )
    is_plain = check.relation == "==" and re.fullmatch(rf"\w{{1,{LONGEST_SAID_VALUE}}}", value, re.ASCII)
    if not is_plain or " in " in check.expression:
        return subject(check)
    return f"{subject(check)}_is_{value.lower()}" if subject(check) else f"gives_{value.lower()}"


def name_for(original: str, checks: list[Check], label: str | None) -> str:
    subjects = list(dict.fromkeys(filter(None, map(subject, checks))))
    # With no label, the name would be the original's.
    said = subjects[:2] * (len(subjects) <= 2 or label is None)
    ending = outcome(checks[0]) if len(checks) == 1 else "_and_".join(said)
    name = "_".join(filter(None, [original, label]))
    if label is not None and len(f"{name}_{ending}") > LONGEST_NAME:
        return name
    return "_".join(filter(None, [name, ending or ("result" if label is None else "")]))
