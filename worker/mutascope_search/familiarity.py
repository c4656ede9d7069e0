"""How unlike the suite's own inputs a case's are.

A reader trusts a test whose input could have come from a user. The suite's are the best guide to those.
"""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache, cached_property

from .fitness import ESCAPE, MANY_NAMES
from .syntax import SUBJECT, dotted, expression, last, parse, texts_of, tree_of_file
from .usage import AN_OBJECT, Usage, is_a_named_constant, kinds
from .uses import (
    EMPTY,
    NUMBER,
    SHORTEST_TELLING_NAME,
    TRUTH,
    Uses,
    classes_for_own_use,
    texts_looked_for,
    uses_in,
)

#: A case up to this is as good as one that a person would choose. From the second on, a text is only noise.
FAMILIAR, GARBLED = 1.5, 4.0
MOST_OWN_EXAMPLES, MOST_EXAMPLES, MOST_COMPARED = 600, 60, 20
LONGEST_NUMBER = 4
CHARACTERS_PER_STRANGENESS, CHARACTERS_PER_EDIT, MOST_COUNTED_EDITS = 25, 2, 6
LONG_NUMBER = re.compile(r"(?<=[(=\[ ])-?\d{5,9}(?=[,)\]])")
MARK = re.compile(r"\W")
HUGE = 10**12
CLASS_NAME = re.compile(r"[A-Z]+[a-z]")
PRIVATE_FILE = re.compile(r"(^|/)_(?!_init__)")
#: A reader takes these to stand for any word.
FILLERS = {"abc", "xyz"}
PLAIN_KINDS = {"int", "float", "bool"}
MAKE_COLLECTIONS = ("list", "set", "iter", "frozenset", "range", "bytearray", "memoryview")


@cache
def shape(text: str) -> str:
    """With one mark for each run of digits, and for each of letters in one case."""
    for run, mark in ((r"\d+", "9"), (r"[a-z]+", "a"), (r"[A-Z]+", "A")):
        text = re.sub(run, mark, text)
    return text


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text.lower()))


def widths(text: str) -> list[int]:
    """Of its first numbers, as a date's or a version's fields have."""
    return list(map(len, re.findall(r"\d+", text)[:2]))


@cache
def edits_between(text: str, other: str) -> int:
    changes = SequenceMatcher(None, text, other, autojunk=False).get_opcodes()
    return sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal")


def nearest(text: str, others: Iterable[str]) -> list[str]:
    """A few of them. Counting edits is slow, so those are chosen by the characters that they share."""
    own = Counter(text)
    unlike = {it: (own - Counter(it)).total() + (Counter(it) - own).total() for it in dict.fromkeys(others)}
    few = sorted(unlike, key=unlike.__getitem__)[:MOST_COMPARED]
    return sorted(few, key=lambda it: (edits_between(text, it), len(it)))


@cache
def texts_in(source: str) -> list[str]:
    return texts_of(expression(source))


def is_a_number(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def pairs_of_marks(text: str) -> set[str]:
    return set(re.findall(r"(?=((?:[^\w\s]|_){2}))", text))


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
        self.words = words_in(b" ".join(sources.values()).decode("latin-1")) | FILLERS
        #: What the nearest tests call, and the attributes that they read.
        self.used_by_tests: set[str] = set()
        self.scores: dict[tuple[str, str, str], float] = {}
        self.uses_of = cache(self.find_uses)

    @cached_property
    def keywords(self) -> set[str]:
        """The texts that the code looks for."""
        return {it for source in self.sources.values() for it in texts_looked_for(tree_of_file(source))}

    @cached_property
    def parts(self) -> set[str]:
        return classes_for_own_use(map(tree_of_file, self.sources.values()))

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

    def makes_a_part(self, case: str) -> bool:
        """Whether it makes an object that only the project's own code does, by the look of a large suite."""
        called = (dotted(it.func) for it in ast.walk(parse(case)) if isinstance(it, ast.Call))
        names = (it.rpartition(".")[2] for it in called if self.usage.by_callee.get(it))
        size = max(len(self.used_by_tests), sum(map(len, self.usage.calls.values())))
        return size >= MANY_NAMES and any(it in self.parts and it not in self.used_by_tests for it in names)

    def is_placeholder(self, callee: str, name: str, value: ast.expr) -> bool:
        """A value that stands for none, unless the suite passes it too."""
        is_empty = (source := ast.unparse(value)) in EMPTY
        return (is_empty or isinstance(value, ast.Lambda)) and source not in self.usage.passed[callee, name]

    def find_uses(self, callee: str, name: str) -> Uses:
        found = Uses()
        for entry in (it for it in self.usage.by_callee[callee] if it.file in self.sources):
            found |= uses_in(tree_of_file(self.sources[entry.file or ""])).at(entry.line, name)
        return found

    def is_unread(self, callee: str, name: str) -> bool:
        """As a parameter is that only an interface asks for."""
        entries = (it for it in self.usage.by_callee[callee] if it.file in self.sources)
        is_required = any(it.name == name and it.is_required for entry in entries for it in entry.parameters)
        return is_required and not (self.uses_of(callee, name).kinds or self.usage.kinds.get((callee, name)))

    def own_arguments(self, tree: ast.Module) -> list[tuple[str, str, ast.expr]]:
        """Those of the project's own functions."""
        return [it for it in self.usage.arguments(tree) if self.usage.by_callee.get(it[0])]

    def is_made_up(self, callee: str, name: str, value: ast.expr) -> bool:
        """A call of the project's is not, since its own arguments are counted in their turn."""
        is_own = isinstance(value, ast.Call) and self.usage.by_callee.get(dotted(value.func))
        is_named = isinstance(value, ast.Name | ast.Attribute)
        return not (is_own or is_named) and ast.unparse(value) not in self.usage.passed[callee, name]

    def has_grounds(self, callee: str, name: str, value: ast.expr) -> bool:
        """Whether the suite, the signature or the function's body shows that it takes such a value."""
        passed, source, uses = self.usage.passed, ast.unparse(value), self.uses_of(callee, name)
        if source in passed[callee, name] or dotted(value) in ("given", SUBJECT):
            return True
        # With no signature and no body, only a call can show what it takes.
        if not self.usage.parameters(callee):
            return True
        if is_a_named_constant(value):
            known = self.usage.kinds.get((callee, name), set())
            return value.attr in uses.constants or kinds(value) <= known or AN_OBJECT in known
        if is_a_number(value) and uses.is_a_code:
            return False
        if self.is_unread(callee, name):
            return source == "None"
        if is_a_number(value) and not passed[callee, name] and NUMBER not in uses.kinds:
            return any(it.name == name and it.is_annotated for it in self.usage.parameters(callee))
        namesakes = passed[name][:MOST_EXAMPLES] if len(name) >= SHORTEST_TELLING_NAME else []
        is_like_those = bool(uses.kinds) and any(kinds(value) == kinds(expression(it)) for it in namesakes)
        return bool(self.usage.kinds.get((callee, name))) or uses.allows(value) or is_like_those

    def is_groundless(self, case: str, is_refused: bool) -> bool:
        """Code that refuses a value may be given any plain one."""
        arguments = self.own_arguments(parse(case))
        plain = [it[2] for it in arguments[-1:] if is_refused and isinstance(it[2], ast.Constant)]
        return not all(it[2] in plain or self.has_grounds(*it) for it in arguments)

    def takes_liberties(self, case: str) -> bool:
        """A test is about one argument at most that no caller is known to pass, beside numbers and flags. A
        placeholder must be an edge: one that the code looks for, or one of a parameter whose usual values are
        known."""
        arguments = self.own_arguments(parse(case))
        placeholders = [it[:2] for it in arguments if self.is_placeholder(*it)]
        liberties = sum(
            self.usage.is_odd_argument(*it) or (self.is_made_up(*it) and not kinds(it[2]) <= PLAIN_KINDS)
            for it in arguments
        )

        def is_an_edge(callee: str, name: str) -> bool:
            is_asked_about = TRUTH in self.uses_of(callee, name).kinds
            return bool(self.usage.passed[callee, name]) or is_asked_about or self.is_unread(callee, name)

        return liberties > 1 or not all(is_an_edge(*it) for it in placeholders)

    def examples(self, callee: str, name: str) -> list[list[str]]:
        """The values of this parameter; and then those of its namesakes and its neighbours."""
        passed, parameters = self.usage.passed, self.usage.parameters(callee)
        own = [
            *passed[callee, name],
            *(sample for it in parameters if it.name == name for sample in it.samples),
        ]
        others = [*passed[name], *(text for it in parameters for text in passed[callee, it.name])]
        return [own[:MOST_OWN_EXAMPLES] or ["None"], others[:MOST_EXAMPLES]]

    def of_text(self, text: str, examples: list[str]) -> float:
        known = [it for source in examples for it in texts_in(source)]
        if text in known or not text:
            return 0
        if text in self.keywords:
            return 1
        has_new_words = bool(words_in(text) - self.words - words_in(" ".join(known)))
        long_numbers = len(re.findall(rf"\d{{{2 * LONGEST_NUMBER + 1},}}", text))
        has_mixed_case = bool(re.search(r"[A-Z]{2}[a-z]", text))
        distance = edits_between(shape(text), nearest(shape(text), map(shape, known or ["a"]))[0])
        has_new_widths = bool(widths(text)) and all(widths(text) != widths(it) for it in known)
        distance += any(not it.isascii() and it not in "".join(known) for it in text)
        distance += bool(pairs_of_marks(text) - pairs_of_marks(" ".join(known)))
        distance += long_numbers + has_mixed_case
        return 0.5 + distance + FAMILIAR * has_new_words + has_new_widths / 2

    def of_argument(self, callee: str, name: str, value: ast.expr) -> float:
        if (key := (callee, name, ast.unparse(value))) not in self.scores:
            self.scores[key] = self.score(callee, name, value)
        return self.scores[key]

    def score(self, callee: str, name: str, value: ast.expr) -> float:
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
        return [self.of_argument(*it) for it in self.own_arguments(parse(case))]

    def rank(self, case: str) -> float:
        """How hard it is to read."""
        edits = sum(self.edits_in(*it) for it in self.own_arguments(parse(case)))
        return (
            len(case) + CHARACTERS_PER_STRANGENESS * sum(self.strangeness(case)) + CHARACTERS_PER_EDIT * edits
        )

    def edits_in(self, callee: str, name: str, value: ast.expr) -> int:
        """Between a text and the nearest that the suite passes. A cut one is shorter, but reads worse."""
        text = getattr(value, "value", None)
        if not isinstance(text, str) or repr(text) in self.usage.passed[callee, name]:
            return 0
        known = [it for source in self.usage.passed[callee, name][:MOST_EXAMPLES] for it in texts_in(source)]
        return min(
            MOST_COUNTED_EDITS, *(edits_between(text, it) for it in nearest(text, known)[:1]), len(text)
        )

    def is_familiar(self, case: str) -> bool:
        """A number may be as long as the limit that it tests."""
        return max(self.strangeness(LONG_NUMBER.sub("2", case)), default=0) <= FAMILIAR

    def is_outlandish(self, case: str) -> bool:
        """Whether it has a value that nobody would choose unless the suite or a signature suggests it."""
        tree = parse(case)
        if any(map(oddities, operands(tree))) or self.stores_a_made_up_word(tree):
            return True
        for callee, name, value in self.own_arguments(tree):
            known = (expression(it) for row in self.examples(callee, name) for it in row)
            if (found := oddities(value)) and not found <= set().union(*map(oddities, known)):
                return True
        return False

    def stores_a_made_up_word(self, tree: ast.Module) -> bool:
        """As the value of an item, which is no argument of the project's."""
        calls = (
            it for it in ast.walk(tree) if isinstance(it, ast.Call) and dotted(it.func) == "operator.setitem"
        )
        new = words_in(" ".join(text for it in calls for text in texts_of(it))) - self.words
        return bool(new and new - words_in(" ".join(self.usage.passed[None])))

    def new_marks(self, case: str) -> set[str]:
        """The spaces and punctuation in its texts that the suite never passes to the same parameter."""
        found = set()
        for callee, name, value in self.own_arguments(parse(case)):
            if known := [it for source in self.usage.passed[callee, name] for it in texts_in(source)]:
                own = [] if isinstance(value, ast.Call) else texts_of(value)
                found |= set(MARK.findall("".join(own))) - set("".join(known))
        return found

    def is_garbled(self, case: str) -> bool:
        return max(self.strangeness(case), default=0) >= GARBLED
