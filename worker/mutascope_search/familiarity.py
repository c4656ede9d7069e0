"""How unlike the suite's own inputs a case's are, and cases that are more like them.

A reader trusts a test whose input could have come from a user. The suite's are the best guide to those.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache

from .syntax import SUBJECT, dotted, expression, last, parse, put, slots, texts_of
from .usage import Usage

#: A case up to this is as good as one that a person would choose. From the second on, a text is only noise.
FAMILIAR, GARBLED = 1.5, 4.0
MOST_EXAMPLES, MOST_STAND_INS = 60, 5
LONGEST_NUMBER = 4
CHARACTERS_PER_STRANGENESS = 25
LONG_NUMBER = re.compile(r"(?<=[(=\[ ])-?\d{5,9}(?=[,)\]])")
HUGE = 10**12
CLASS_NAME = re.compile(r"[A-Z]+[a-z]")
PRIVATE_FILE = re.compile(r"(^|/)_(?!_init__)")
ESCAPE = re.compile(r"(?<!\\)\\[xuU]")
#: What stands for any text, where neither the suite nor the code suggests one.
ANY_TEXTS = ("abc", "a b")
EMPTY = ("''", "b''", "[]", "{}", "()", "None")
MAKE_COLLECTIONS = ("list", "set", "iter", "frozenset", "range")


@cache
def shape(text: str) -> str:
    """With one mark for each run of digits, and for each of letters in one case."""
    for run, mark in ((r"\d+", "9"), (r"[a-z]+", "a"), (r"[A-Z]+", "A")):
        text = re.sub(run, mark, text)
    return text


def widths(text: str) -> list[int]:
    """Of its first numbers, as a date's or a version's fields have."""
    return list(map(len, re.findall(r"\d+", text)[:2]))


@cache
def edits_between(text: str, other: str) -> int:
    changes = SequenceMatcher(None, text, other, autojunk=False).get_opcodes()
    return sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal")


@cache
def texts_in(source: str) -> list[str]:
    return texts_of(expression(source))


@cache
def tested_for_truth(source: bytes, line: int) -> set[str]:
    """The names that the function at that line tests for truth, for `None` or for their length."""
    functions = (
        it for it in ast.walk(ast.parse(source)) if isinstance(it, ast.FunctionDef | ast.AsyncFunctionDef)
    )
    found: list[ast.expr] = []
    for function in (it for it in functions if line in {own.lineno for own in [it, *it.decorator_list]}):
        for node in ast.walk(function):
            match node:
                case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.UnaryOp(ast.Not(), test):
                    found.append(test)
                case ast.BoolOp(_, tests):
                    found += tests
                case ast.Compare(ast.Call(ast.Name("len"), [test])):
                    found.append(test)
                case ast.Compare(test, _, [other]) if ast.unparse(other) in EMPTY:
                    found.append(test)
    return set(map(dotted, found))


def doubled_marks(text: str) -> set[str]:
    return set(re.findall(r"([^\w\s])\1", text))


def oddities(value: ast.expr) -> set[str]:
    found = set()
    callees = {it.func for it in ast.walk(value) if isinstance(it, ast.Call)}
    owners = {it.value for it in ast.walk(value) if isinstance(it, ast.Attribute)}
    for node in ast.walk(value):
        match node:
            case ast.Attribute(attr=name) if CLASS_NAME.match(name) and node not in callees | owners:
                found.add("a class")
            case ast.Constant(str() | bytes() as text) if ESCAPE.search(repr(text)):
                found.add(f"the escapes of {text!r}")
            case ast.Constant(int() | float() as number) if abs(number) > HUGE:
                found.add("a huge number")
            case ast.Name(name) if name in vars(builtins) and name not in MAKE_COLLECTIONS:
                found.add("a built-in")
    return found


def operands(tree: ast.Module) -> list[ast.expr]:
    """Of an operator that the case ends with, or of a call of its subject."""
    match last(tree):
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
            return [left, right]
        case ast.Call(ast.Name(name), arguments) if name == SUBJECT:
            return [it for it in arguments if isinstance(it, ast.Call)]
    return []


class Familiarity:
    def __init__(self, usage: Usage, sources: dict[str, bytes]) -> None:
        self.usage, self.sources = usage, sources
        self.words = set(re.findall(r"[a-z]{3,}", b" ".join(sources.values()).decode("latin-1").lower()))
        #: What the nearest tests call, and the attributes that they read.
        self.used_by_tests: set[str] = set()

    def takes_a_back_door(self, case: str, is_reached: bool) -> bool:
        """Whether it uses what no test does, and no package offers. Code that the suite reaches has a way in
        that a test can take. Other code may take any that is public."""
        nodes = list(ast.walk(parse(case)))
        used = [it.func for it in nodes if isinstance(it, ast.Call)]
        used += [it for it in nodes if isinstance(it, ast.Attribute) and dotted(it.value) == SUBJECT]
        for path in map(dotted, used):
            owner, _, name = path.rpartition(".")
            files = [it.file or "" for it in self.usage.by_callee.get(path, [])]
            if not files or name in self.used_by_tests:
                continue
            # A method of a class is as public as the class.
            home = re.sub(r"\.[A-Z]\w*$", "", owner)
            is_offered = "." not in home or f"{home.replace('.', '/')}/" in files[0]
            is_hidden = not is_offered and PRIVATE_FILE.search(files[0])
            if is_hidden or (is_reached and (owner != home or owner == SUBJECT or not is_offered)):
                return True
        return False

    def is_placeholder(self, callee: str, name: str, value: ast.expr) -> bool:
        """A value that stands for none, unless the suite passes it too."""
        is_empty = (source := ast.unparse(value)) in EMPTY
        return (is_empty or isinstance(value, ast.Lambda)) and source not in self.usage.passed[callee, name]

    def is_asked_about(self, callee: str, name: str) -> bool:
        """Whether the function has a branch for an argument that is empty or `None`."""
        entries = self.usage.by_callee[callee]
        return any(name in tested_for_truth(self.sources.get(it.file or "", b""), it.line) for it in entries)

    def takes_liberties(self, case: str) -> bool:
        """A test is about one argument at most that no caller is known to pass. A placeholder must be an
        edge: one that the code looks for, or one of a parameter whose usual values are known."""
        arguments = [it for it in self.usage.arguments(parse(case)) if self.usage.by_callee.get(it[0])]
        placeholders = [it[:2] for it in arguments if self.is_placeholder(*it)]
        liberties = sum(self.is_placeholder(*it) or self.usage.is_odd_argument(*it) for it in arguments)
        return liberties > 1 or not all(
            self.usage.passed[it] or self.is_asked_about(*it) for it in placeholders
        )

    def examples(self, callee: str, name: str) -> list[list[str]]:
        """The values of this parameter; and then those of its namesakes and its neighbours."""
        passed, parameters = self.usage.passed, self.usage.parameters(callee)
        own = [
            *passed[callee, name],
            *(sample for it in parameters if it.name == name for sample in it.samples),
        ]
        others = [*passed[name], *(text for it in parameters for text in passed[callee, it.name])]
        return [own[:MOST_EXAMPLES] or ["None"], others[:MOST_EXAMPLES]]

    def of_text(self, text: str, examples: list[str]) -> float:
        known = [it for source in examples for it in texts_in(source)]
        if text in known or not text:
            return 0
        words = self.words.union(re.findall(r"[a-z]{3,}", " ".join(known).lower()))
        new_words = sum(it not in words for it in re.findall(r"[a-z]{3,}", text.lower()))
        long_numbers = len(re.findall(rf"\d{{{2 * LONGEST_NUMBER + 1},}}", text))
        has_mixed_case = bool(re.search(r"[A-Z]{2}[a-z]", text))
        distance = min(edits_between(shape(text), shape(it)) for it in known or ["a"])
        has_new_widths = bool(widths(text)) and all(widths(text) != widths(it) for it in known)
        distance += any(not it.isascii() and it not in "".join(known) for it in text)
        distance += bool(doubled_marks(text) - doubled_marks(" ".join(known)))
        return 0.5 + distance + min(new_words, 1) + long_numbers + has_mixed_case + has_new_widths / 2

    def of_argument(self, callee: str, name: str, value: ast.expr) -> float:
        own, others = self.examples(callee, name)
        if self.is_placeholder(callee, name, value):
            return FAMILIAR
        if (source := ast.unparse(value)) in own or source in others:
            return 0 if source in own else 1 if self.usage.passed[callee, name] else 0.5
        if isinstance(value, ast.Call):
            # Its own arguments are counted in their turn.
            return 0.5 if any(it.startswith(f"{ast.unparse(value.func)}(") for it in own + others) else 2.5
        constants = [it.value for it in ast.walk(value) if isinstance(it, ast.Constant)]
        of_texts = (self.of_text(it, own + others) for it in texts_in(source))
        numbers = (
            str(abs(it)).partition("e")[0].strip("0.") for it in constants if isinstance(it, int | float)
        )
        return max(0.5, *of_texts, *(2.5 for it in numbers if len(it) > LONGEST_NUMBER), 0)

    def strangeness(self, case: str) -> list[float]:
        """For each argument of the project's own functions."""
        arguments = self.usage.arguments(parse(case))
        return [self.of_argument(*it) for it in arguments if self.usage.by_callee.get(it[0])]

    def rank(self, case: str) -> float:
        """How hard it is to read."""
        return len(case) + CHARACTERS_PER_STRANGENESS * sum(self.strangeness(case))

    def is_familiar(self, case: str) -> bool:
        """A number may be as long as the limit that it tests."""
        return max(self.strangeness(LONG_NUMBER.sub("2", case)), default=0) <= FAMILIAR

    def is_outlandish(self, case: str) -> bool:
        """Whether it has a value that nobody would choose unless the suite or a signature suggests it."""
        tree = parse(case)
        if any(map(oddities, operands(tree))):
            return True
        for callee, name, value in self.usage.arguments(tree):
            if not self.usage.by_callee.get(callee):
                continue
            known = (expression(it) for row in self.examples(callee, name) for it in row)
            if not oddities(value) <= set().union(*map(oddities, known)):
                return True
        return False

    def is_garbled(self, case: str) -> bool:
        return max(self.strangeness(case), default=0) >= GARBLED

    def with_plainer_texts(self, case: str, is_refused: bool) -> str:
        """With texts that say what they stand for, where any would do."""
        tree = parse(case)
        arguments = list(self.usage.arguments(tree))
        for callee, name, value in arguments:
            match value:
                case ast.Constant(str(text)) if repr(text) not in self.usage.passed[callee, name]:
                    is_a_word = text.isalpha() and text.islower() and text not in self.words
                    if is_refused and value is arguments[-1][2] and (is_a_word or text in ANY_TEXTS):
                        value.value = "invalid"
                    elif text in ANY_TEXTS and name.isidentifier() and len(name) > 2:
                        value.value = name.replace("_", " ")
        return ast.unparse(tree)

    def more_familiar(self, case: str) -> Iterator[str]:
        """With one strange argument exchanged for an example, or one text tidied."""
        tree = parse(case)
        places = {id(node): slot for node, slot in slots(tree)}
        for callee, name, value in list(self.usage.arguments(tree)):
            if id(value) not in places or not self.of_argument(callee, name, value):
                continue
            source = ast.unparse(value)
            examples = dict.fromkeys(it for row in self.examples(callee, name) for it in row)
            nearest = sorted(examples, key=lambda it: (edits_between(source, it), len(it)))
            stand_ins = list(map(expression, [it for it in nearest if it not in EMPTY][:MOST_STAND_INS]))
            if isinstance(value, ast.Constant) and isinstance(value.value, str):
                stand_ins += map(ast.Constant, tidied(value.value))
            for stand_in in stand_ins:
                put(places[id(value)], stand_in)
                yield ast.unparse(tree)
            put(places[id(value)], value)


def tidied(text: str) -> Iterator[str]:
    yield from (text.lower(), text.title(), text.upper())
    for run in re.finditer(rf"\d{{{LONGEST_NUMBER + 1},}}", text):
        yield from (text[: run.start()] + it + text[run.end() :] for it in ("2", "13", "100"))
    for mark in re.finditer(r"[^\w\s]", text):
        yield text[: mark.start()] + text[mark.end() :]
