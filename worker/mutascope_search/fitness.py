"""What a maintainer would not want checked, whether the test is invented or extended."""

import ast
import dis
import re
from collections.abc import Collection
from contextlib import suppress
from types import TracebackType

from .names import is_source
from .syntax import defaults_of, texts_of

PINS_WORDING = "would pin the wording of a message"
RESTATES = "would only restate a constant"
CONTRIVED = "needs an input unlike any that the suite gives"
ACCIDENT = "would pin an error that the code does not raise itself"
INTERNAL = "would check a detail that callers should not rely on"
UNWRITTEN = "would pin that some code is not written yet"
STRAY_REPR = "would pin a text with the `repr` of a value in it, which looks like an accident"
DULL = "would show nothing of what the function is for"
LEFT_BY_AN_ERROR = "would pin what an error happens to leave unset"
OBSCURE = "could not be named for what sets it apart from the suite's own calls"
COPIES_TOO_MUCH = "would copy a long test for one line; add it to that test, as --patch does"
OPAQUE = "would expect a value that no reader could check"
TOO_LONG = "is too long to read"

WORD = re.compile(r"""[("'`]?[^\W\d_]*[a-z][^\W\d_]*[)"'`.,:;!?]*""")
STARTING_VALUES = ("0", "-1", "None", '""')
LEAST_WORDS, LONGEST_WORD = 3, 40
SHOWS_ITS_TYPE = re.compile(r"type\(|repr\(")
READS_A_CONSTANT = re.compile(r"\.[A-Z][A-Z\d_]+$")
#: How a list, a dictionary or a tuple of texts starts, or bytes or a class, inside another text.
REPR = re.compile(r"[\[{(]b?'[^']*'[,:\]]|(?<!\w)b'[^']*'|<class '")
ESCAPE = re.compile(r"(?<!\\)\\[xuU]")
#: A long word that has one of these in every few characters is a digest, a UUID or a token.
BREAK = re.compile(r"\d-?[A-Za-z]|[a-z][A-Z]")
CHARACTERS_PER_BREAK = 7
LONGEST_SHOWN = 70
#: Of a new call, or of what it must give, without the names of modules.
LONGEST_VALUE = 100
MODULES = re.compile(r"\b(?:[a-z_]\w*\.)+(?=\w+\()")
#: Tests that use this many names would have used an attribute that callers rely on. Fewer may just be weak.
MANY_NAMES = 100


def is_prose(text: str, least_words: int = LEAST_WORDS) -> bool:
    return sum(len(it) <= LONGEST_WORD and bool(WORD.fullmatch(it)) for it in text.split()) >= least_words


def is_a_message(text: str) -> bool:
    """One of its words may be a value, as in `Invalid opcode 0x6`."""
    return len(text.split()) >= LEAST_WORDS and is_prose(text, LEAST_WORDS - 1)


def new_texts(source: str, test: str) -> list[str]:
    """Those of an expected value that the test did not give."""
    with suppress(SyntaxError, ValueError):
        return [it for it in texts_of(ast.parse(source)) if it not in test]
    return []


def has_a_stray_repr(text: str, test: str) -> bool:
    """A text that is one from its start was most likely asked for."""
    found = REPR.search(text)
    return bool(found and found[0] not in test and not re.fullmatch(r"[\w.(\[{=]*", text[: found.start()]))


def is_too_long(source: str) -> bool:
    return any(len(MODULES.sub("", line)) > LONGEST_VALUE for line in source.split("\n"))


def is_unheard_of(attribute: str, used_by_tests: Collection[str]) -> bool:
    return len(used_by_tests) >= MANY_NAMES and attribute not in used_by_tests


def is_opaque(expected: str, test: str) -> bool:
    found = (it for text in new_texts(expected, test) for it in re.findall(r"[\w+/-]{20,200}", text))
    return any(len(BREAK.findall(it)) * CHARACTERS_PER_BREAK >= len(it) and it not in test for it in found)


def flaw_of_error(kind: str) -> str | None:
    if kind.removeprefix("builtins.") == "Exception":
        return "would expect `Exception`, which any fault would satisfy"
    return UNWRITTEN if kind.endswith("NotImplementedError") else None


def flaw_of_check(expression: str, expected: str, test: str, declared: Collection[str]) -> str | None:
    """`declared` has the names that get their first value on the mutated line."""
    if SHOWS_ITS_TYPE.match(expression):
        return INTERNAL
    if READS_A_CONSTANT.search(expression) or any(
        re.search(rf"\b{re.escape(it)}\b(?!\()", expression) for it in declared
    ):
        return RESTATES
    if expected.startswith(("'", '"')) and ESCAPE.search(expected) and not ESCAPE.search(test):
        return CONTRIVED
    texts = new_texts(expected, test)
    # A function whose very result is a sentence, as a formatter's is, can be tested in no other way.
    if expression != "result" and any(map(is_a_message, texts)):
        return PINS_WORDING
    return STRAY_REPR if any(has_a_stray_repr(it, test) for it in texts) else None


def declared_at(tree: ast.Module, line: int) -> set[str]:
    """The names that get their first value there: in a module, a class, a signature or a constructor, as a
    table that a method sets up, or as a property that only gives a literal."""
    block: list[ast.stmt] = tree.body
    while statement := statement_at(block, line):
        match statement:
            case ast.Assign([target, *_]) | ast.AnnAssign(target) | ast.AugAssign(target):
                return {it.id for it in ast.walk(target) if isinstance(it, ast.Name)}
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return declared_in(statement, line)
        block = [it for it in ast.iter_child_nodes(statement) if isinstance(it, ast.stmt)]
    return set()


def statement_at(block: list[ast.stmt], line: int) -> ast.stmt | None:
    return next((it for it in block if it.lineno <= line <= (it.end_lineno or 0)), None)


def declared_in(function: ast.FunctionDef | ast.AsyncFunctionDef, line: int) -> set[str]:
    match function.body[bool(ast.get_docstring(function)) :]:
        case [ast.Return(ast.Constant())]:
            return {function.name}
    match statement_at(function.body, line):
        case None:
            return {
                it.arg for it, default in defaults_of(function.args) if default and default.lineno == line
            }
        case ast.Assign([ast.Attribute(attr=name)], ast.Constant()) | ast.AnnAssign(
            ast.Attribute(attr=name), value=ast.Constant()
        ) if function.name == "__init__":
            return {name}
        case ast.Assign(
            [ast.Attribute(attr=name)], ast.List([_, *_]) | ast.Tuple([_, *_]) | ast.Dict([_, *_])
        ):
            return {name}
    return set()


def origin_of(error: BaseException) -> TracebackType:
    traceback = error.__traceback__
    assert traceback
    while traceback.tb_next:
        traceback = traceback.tb_next
    return traceback


def is_raised_by_the_project(error: BaseException) -> bool:
    """Whether its own source has a `raise` for it."""
    origin = origin_of(error)
    code = origin.tb_frame.f_code
    return is_source(code.co_filename) and dis.opname[code.co_code[origin.tb_lasti]] == "RAISE_VARARGS"


def shown(source: str) -> str:
    """For advice."""
    line = source.replace("\n", "; ")
    return f"`{line}`" if len(line) <= 2 * LONGEST_SHOWN else f"`{line[:LONGEST_SHOWN]}...`"
