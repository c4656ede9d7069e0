"""The SMT-LIB text for a piece of Python.

Whatever is not arithmetic on integers and truth values is an event: it takes the world to a next one, by a
function that Z3 knows nothing about. Two runs end in the same world only if they had the same events,
with the same operands, in the same order. So they also raise alike, and no code that they call can tell them
apart.
"""

from typing import Literal, NamedTuple

PRELUDE = """
(declare-sort Object 0) (declare-sort World 0)
(declare-fun next (Int World Object) World) (declare-fun pair (Object Object) Object)
(declare-fun Object.of (World) Object) (declare-fun Int.of (World) Int) (declare-fun Bool.of (World) Bool)
(declare-fun left (World Int) Object) (declare-fun named (Int) Object)
(declare-fun box.Int (Int) Object) (declare-fun box.Bool (Bool) Object)
"""
Sort = Literal["Int", "Bool", "Object"]


class Unprovable(Exception):
    pass


class Value(NamedTuple):
    """An `Int` or a `Bool` is certain to be exactly that, and no subclass."""

    sort: Sort
    term: str

    @property
    def boxed(self) -> str:
        return self.term if self.sort == "Object" else f"(box.{self.sort} {self.term})"

    @property
    def number(self) -> str:
        return self.term if self.sort == "Int" else f"(ite {self.term} 1 0)"


def integer(value: int) -> Value:
    return Value("Int", str(value) if value >= 0 else f"(- {-value})")


class Script:
    def __init__(self) -> None:
        self.lines = [PRELUDE]
        self.labels: dict[str, int] = {}

    def label(self, text: str) -> int:
        return self.labels.setdefault(text, len(self.labels))

    def named(self, text: str) -> Value:
        return Value("Object", f"(named {self.label(text)})")

    def unknown(self, sort: str) -> str:
        name = f"t{len(self.lines)}"
        self.lines.append(f"(declare-const {name} {sort})")
        return name

    def define(self, sort: str, term: str) -> str:
        """A name for it keeps the text from doubling with each branch."""
        name = self.unknown(sort)
        self.assume(f"(= {name} {term})")
        return name

    def assume(self, fact: str) -> None:
        self.lines.append(f"(assert {fact})")

    def either(self, sort: str, test: str, then: str, otherwise: str) -> str:
        return then if then == otherwise else self.define(sort, f"(ite {test} {then} {otherwise})")

    def choice(self, test: str, then: Value, otherwise: Value) -> Value:
        if then.sort == otherwise.sort:
            return Value(then.sort, self.either(then.sort, test, then.term, otherwise.term))
        return Value("Object", self.either("Object", test, then.boxed, otherwise.boxed))
