"""A test's name: what it calls, with what, and what comes of it."""

import ast
import re
from collections.abc import Callable
from itertools import dropwhile

from mutascope_worker.words import snake

from .bodies import EXCERPT, PREPARATIONS, PRINTED, RAISES, WARNS, Test
from .scratch import FILE
from .syntax import RESULT, SUBJECT, dotted, expression, parse, texts_of
from .vetting import focus

MOST_WORDS, LONGEST_NAME = 3, 72
OPERATIONS: dict[type, str] = {
    **{ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "divided_by", ast.Mod: "modulo"},
    **{ast.FloorDiv: "floor_divided_by", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"},
    **{ast.Eq: "equals", ast.NotEq: "differs_from", ast.Lt: "is_below", ast.LtE: "is_at_most"},
    **{ast.Gt: "is_above", ast.GtE: "is_at_least", ast.In: "is_in"},
}
QUOTED = re.compile(r"""(?<!\w)(["'`]).*?\1|\(.*?\)|\[.*?\]|<.*?>|\{.*?\}""")
LITTLE_WORDS = {
    "a",
    "an",
    "the",
    "is",
    "are",
    "be",
    "of",
    "in",
    "for",
    "to",
    "not",
    "got",
    "or",
    "and",
    "than",
}
MARKS = {".": "dot", "_": "underscore", "-": "dash", " ": "space", "+": "plus", "/": "slash", ",": "comma"}
#: What can be special about a text or a number, the most telling first.
TRAITS: dict[str, Callable[[str], object]] = {
    "empty": lambda it: not it,
    "non_ascii": lambda it: not it.isascii(),
    **{f"trailing_{name}": re.compile(rf"\w{re.escape(it)}$").search for it, name in MARKS.items()},
    "negative": re.compile(r"-\d+(\.\d+)?").fullmatch,
    **{f"leading_{name}": re.compile(rf"{re.escape(it)}\w").match for it, name in MARKS.items()},
    "decimal_comma": re.compile(r"[^,]*\d,\d[^,]*").fullmatch,
    "fractional": re.compile(r"[^.]*\d\.\d*[1-9][^.]*").fullmatch,
    "huge": re.compile(r"(?<![.,\d])\d{16}").search,
    "upper_case": re.compile(r"[A-Z][A-Z _]+").fullmatch,
}


def spoken(node: ast.expr) -> str:
    """Nothing for a value that takes more than a few words, or that words would make look like another."""
    match node:
        case ast.Constant(str(text) | bytes(text)) if not text:
            return "empty_text"
        case ast.List([]) | ast.Tuple([]) | ast.Dict([]):
            return f"empty_{snake(type(node).__name__)}"
        case ast.Constant("None" | "True" | "False" as text):
            return f"the_text_{text.lower()}"
        case ast.Constant(bool() | None as value):
            return str(value).lower()
        case ast.Constant(int() | float() as number) if len(text := f"{number:g}") < 8 and "e" not in text:
            return text.replace("-", "minus_").replace(".", "_point_")
        case ast.Constant(str(text)) if re.fullmatch(
            r"(--)?([A-Za-z]+|\d+)([ _-]([A-Za-z]+|\d+)){0,2}", text
        ):
            return snake(text)
        case ast.List(items) | ast.Tuple(items) if len(items) <= MOST_WORDS and all(map(spoken, items)):
            return "_".join(map(spoken, items))
        case ast.Call(called, [ast.Constant(str(text))], []) if dotted(called) == "decimal.Decimal":
            return text if text.isdigit() else ""
        case ast.Call(called, [], [ast.keyword(str(unit), amount)]) if dotted(called) == "datetime.timedelta":
            return f"{spoken(amount)}_{unit}" if spoken(amount) else ""
        case ast.Name(name) if name not in (SUBJECT, "given"):
            return snake(name)
    return ""


def is_a_letter(word: str) -> bool:
    """It would read as part of the sentence."""
    return len(word) == 1 and word.isalpha()


def noun(node: ast.expr, owner: str) -> str:
    """What kind of thing it is."""
    match node:
        case ast.Name(name) if name == SUBJECT:
            return owner
        case ast.Constant(value):
            return {str: "text", int: "number", float: "number"}.get(type(value), snake(type(value).__name__))
        case ast.Call(called):
            return snake(dotted(called).rpartition(".")[2])
        case ast.List() | ast.Tuple() | ast.Dict() | ast.Set():
            return snake(type(node).__name__)
    return "value"


def trait(node: ast.expr) -> str:
    if not (isinstance(node, ast.Constant) and type(node.value) in (str, int, float)):
        return ""
    return next((name for name, holds in TRAITS.items() if holds(str(node.value))), "")


def owner_of(test: Test) -> str:
    return snake(test.name.rpartition(".")[0])


def action(test: Test) -> str:
    node, owner = focus(parse(test.case)), owner_of(test) or "value"
    match node:
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if type(sign) in OPERATIONS:
            first, second = noun(left, owner), noun(right, owner)
            return f"{first}_{OPERATIONS[type(sign)]}_{'another' if first == second else second}"
        case ast.UnaryOp(ast.USub()):
            return f"negated_{owner}"
        case ast.Subscript(_, ast.Call(ast.Name("slice"))):
            return f"slice_of_{owner}"
        case ast.Subscript(_, index):
            return f"{owner}_indexed_by_{noun(index, owner)}"
    return snake(test.name.removesuffix(".call"))


def word_for(node: ast.expr) -> str:
    """One mark beside a word, as in `#09c` or `101%`, need not be said."""
    marked = re.fullmatch(r"[^\w\s]?([a-z0-9]{2,12})[^\w\s]?", str(getattr(node, "value", "")))
    return spoken(node) or (marked[1] if marked else "")


def condition(name: str, node: ast.expr, is_an_item: bool = False) -> str:
    """Nothing if it can't be said."""
    name, value = snake(name), word_for(node)
    if is_an_item:
        return f"with_{value}_in_{name}" if value and isinstance(node, ast.Constant) else ""
    if trait(node):
        return f"with_{trait(node)}_{name}"
    return f"with_{name}" + f"_{value}" * (value != name and not is_a_letter(value)) if value else ""


def points(test: Test) -> list[str]:
    """What can be said of the arguments that matter."""
    said = (condition(name, expression(it), is_an_item) for name, it, is_an_item in test.crux or ())
    return list(filter(None, said))


def conditions(test: Test) -> list[str]:
    """What can be said of the arguments, the most telling first."""
    tree = parse(test.case)
    call, first = focus(tree), tree.body[0]
    if not (isinstance(call, ast.Call) and (call.args or call.keywords)):
        # Then it is the subject that sets the case apart.
        made = first.value if isinstance(first, ast.Assign) else None
        call = ast.Call(ast.Name(""), [], made.keywords if isinstance(made, ast.Call) else [])
    given = list(zip([*test.parameters, *["argument"] * len(call.args)], call.args, strict=False))
    named = [(it.arg or "", it.value) for it in call.keywords]
    words = [word_for(it) if test.crux else spoken(it) for _, it in given]
    is_sayable = 0 < len(given) <= 2 and all(words) and not any(trait(it) for _, it in given)
    is_sayable &= not any(map(is_a_letter, words))
    whole = [f"of_{'_and_'.join(words)}"] * is_sayable
    if test.crux is not None and isinstance(focus(tree), ast.Compare):
        # It is the two sides together that matter.
        return []
    if test.crux is not None:
        said, telling = [condition(*it) for it in given if is_sayable], points(test)
        others = [it for it in telling if it not in said]
        return whole * (len(others) < len(telling) or not others) + others[:2]
    special = [condition(*it) for it in named + given if trait(it[1])]
    options = [condition(*it) for it in named if spoken(it[1]) and not trait(it[1])]
    if 1 <= len(named) <= 2 and not any(spoken(it) for _, it in named):
        options = [f"with_{'_and_'.join(snake(name) for name, _ in named)}"]
    return whole + (special + options)[:1]


def outcome(test: Test) -> str:
    checks = test.checks
    keys = [key for key in checks if key not in PREPARATIONS]
    prints = bool({PRINTED, EXCERPT}.intersection(keys))
    if checks.get(RAISES) == "SystemExit":
        return "prints_and_exits" if prints else "exits"
    if RAISES in checks:
        return f"raises_{snake(checks[RAISES].rpartition('.')[2])}"
    if WARNS in checks:
        return "is_deprecated" if checks[WARNS].endswith("DeprecationWarning") else "warns"
    if prints or any(key.startswith(FILE) for key in keys):
        return "prints_its_output" if prints else "writes_its_file"
    changed = [key for key in keys if RESULT not in key]
    if changed and (changed != [SUBJECT] or RESULT not in checks):
        if (
            f"{attribute(changed[0])}={ast.unparse(expression(checks[changed[0]]))}"
            in test.case.partition("\n")[0]
        ):
            return f"keeps_its_{attribute(changed[0])}"
        return "changes_its_argument" if "given" in changed[0] else f"sets_{attribute(changed[0]) or 'state'}"
    if kind := checks.get(f"type({RESULT})"):
        is_made = test.case.startswith(f"{kind}(")
        return "is_accepted" if is_made and test.crux else f"gives_{snake(kind.rpartition('.')[2])}"
    if RESULT not in checks:
        part = "repr" if keys[-1].startswith("repr(") else attribute(keys[-1])
        expected, set_up = expression(checks[keys[-1]]), test.case.rpartition("\n")[0]
        was_given = any(len(it) > 2 and it in set_up for it in texts_of(expected))
        if part and (was_given or f"{part}={ast.unparse(expected)}" in test.case):
            return f"keeps_its_{part}"
        value = spoken(expected)
        return (f"has_{part}_{value}" if value else part) if part and len(keys) == 1 else ""
    value, node = spoken(expression(checks[RESULT])), focus(parse(test.case))
    return f"{'gives' if isinstance(node, ast.Call | ast.BinOp) else 'is'}_{value}" if value else ""


def complaint(test: Test) -> str:
    """Its error's message, without the values, where that is short enough to say why it is raised."""
    is_quoted_whole = test.checks.get(RAISES) == "KeyError" and " " in test.message
    message = QUOTED.sub(" ", test.message[1:-1] if is_quoted_whole else test.message)
    for text in (it for it in texts_of(parse(test.case)) if it and it != "invalid"):
        message = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", " ", message)
    sentence = re.split(r"[.:;,](?:\s|$)", message.strip())[0]
    words = list(
        dropwhile(
            (LITTLE_WORDS - {"not"}).__contains__, re.findall(r"[a-z0-9]+", sentence.lower().replace("'", ""))
        )
    )
    is_whole = bool(words) and words[-1] not in LITTLE_WORDS
    return "_".join(words) if is_whole and len(words) > 1 else ""


def states_its_point(test: Test) -> bool:
    """Whether its name would tell a reader why these inputs were chosen."""
    is_a_comparison = isinstance(focus(parse(test.case)), ast.Compare)
    return not test.crux or is_a_comparison or bool(points(test) or complaint(test))


def telling_words(test: Test) -> str:
    """Of its first literal, for a test whose title another has."""
    literals = (it.value for it in ast.walk(focus(parse(test.case))) if isinstance(it, ast.Constant))
    words = re.findall(r"[a-z0-9]+", str(next(literals, "")).lower())
    return "_".join(["of", *words]) if 0 < len(words) <= MOST_WORDS else ""


def attribute(key: str) -> str:
    *holders, part = re.split(r'\.|\["', key)
    return snake(part) if holders and not key.startswith("math.") else ""


def title(tests: list[Test]) -> str:
    """For the function that these share. It says only what is true of each."""
    first = tests[0]
    said = [it for it in conditions(first) if all(it in conditions(test) for test in tests)]
    ending = outcome(first) * all(outcome(it) == outcome(first) for it in tests)
    start, reasons = action(first), set(map(complaint, tests))
    name = f"test_{start}_{'raises' if RAISES in first.checks else 'warns'}_{min(reasons)}"
    if len(reasons) == 1 and all(reasons) and len(name) <= LONGEST_NAME:
        return name
    if ending in ("is_true", "is_false") and "_differs_from_" in start:
        start, ending = (
            start.replace("_differs_from_", "_equals_"),
            "is_true" if ending == "is_false" else "is_false",
        )
    if ending in ("is_true", "is_false") and "_equals_" in start:
        start, ending = start.replace("_equals_", "_does_not_equal_") if ending == "is_false" else start, ""
    elif "_equals_" in start:
        start = start.replace("_equals_", "_compared_with_")
    # What is refused says more than the error's class.
    endings = [ending, *["raises"] * ending.startswith("raises_")]
    said[1:] = [it.replace("with_", "and_", 1) if said[0].startswith("with_") else it for it in said[1:]]
    names = [
        "_".join(filter(None, ["test", start, *said[:count], it])) for count in (2, 1, 0) for it in endings
    ]
    return next((it for it in names if len(it) <= LONGEST_NAME), f"test_{start}"[:LONGEST_NAME])
