"""Values that behave as the real ones do, and also carry their meaning as a term of SMT-LIB.

Each comparison adds what it decided to the path. Whatever has no term here simply gives a plain value.
"""

import math
import operator
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

LONGEST_PATH, LONGEST_TERM = 150, 1500

#: What was decided: a formula that held, where, and whether it is only a wish for its opposite.
path: list[tuple[str, str, bool]] = []


def decide(formula: str, holds: bool, is_a_wish: bool = False) -> bool:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    if len(path) < LONGEST_PATH and len(formula) < LONGEST_TERM:
        site = f"{frame.f_code.co_name}:{frame.f_lineno}:{frame.f_lasti}:{is_a_wish}:{holds}"
        path.append((formula if holds else f"(not {formula})", site, is_a_wish))
    return holds


def plain(value: Any) -> Any:
    kind = type(value)
    return (
        int.__int__(value)
        if kind is Int
        else float.__float__(value)
        if kind is Real
        else str.__str__(value)
        if kind is Text
        else value
    )


def term(value: Any) -> str | None:
    if type(value) in (Int, Real, Text):
        return str(value.term)
    if type(value) is str:
        return (
            '"'
            + "".join(it if it.isascii() and it.isalnum() else f"\\u{{{ord(it):x}}}" for it in value)
            + '"'
        )
    if type(value) in (int, bool) and abs(value) < 10**40:
        return str(int(value)) if value >= 0 else f"(- {-value})"
    if type(value) is float and math.isfinite(value):
        ratio = Fraction(repr(abs(value)))
        return f"({'-' if value < 0 else '+'} 0.0 (/ {ratio.numerator}.0 {ratio.denominator}.0))"
    return None


def shadow(value: Any, meaning: str | None) -> Any:
    kind = {int: Int, float: Real, str: Text}.get(type(value))
    if kind is None or meaning is None or len(meaning) > LONGEST_TERM:
        return value
    made = kind(value)
    made.term = meaning
    return made


def terms(a: Any, b: Any, as_reals: bool = False) -> tuple[str, str] | None:
    """Of one sort, if the two can have one."""
    if isinstance(a, str) != isinstance(b, str) or None in (term(a), term(b)):
        return None
    as_reals |= isinstance(a, float) or isinstance(b, float)
    left, right = (
        f"(to_real {term(it)})" if as_reals and isinstance(it, int) else str(term(it)) for it in (a, b)
    )
    return left, right


def comparison(name: str, form: str) -> Callable[[Any, Any], Any]:
    def compare(a: Any, b: Any) -> Any:
        answer, both = getattr(operator, name)(plain(a), plain(b)), terms(a, b)
        is_order = isinstance(a, str) and name not in ("eq", "ne")
        return (
            decide((form.replace("(<", "(str.<") if is_order else form).format(*both), answer)
            if both
            else answer
        )

    return compare


def floor_of(a: str, b: str, are_reals: bool) -> str:
    """Python rounds down, whatever the divisor's sign."""
    return (
        f"(to_real (to_int (/ {a} {b})))"
        if are_reals
        else f"(ite (> {b} 0) (div {a} {b}) (div (- {a}) (- {b})))"
    )


def calculate(name: str, a: Any, b: Any) -> Any:
    if not (isinstance(a, int | float) and isinstance(b, int | float)):
        return NotImplemented
    both = terms(a, b, as_reals=name == "truediv")
    if both and name in ("truediv", "floordiv", "mod") and type(b) in (Int, Real):
        bool(b)
    answer = getattr(operator, name)(plain(a), plain(b))
    if not both:
        return answer
    (x, y), small = both, b if type(b) is int and 0 <= b <= 64 else None
    floor = floor_of(x, y, isinstance(answer, float))
    meanings = {
        "add": f"(+ {x} {y})",
        "sub": f"(- {x} {y})",
        "mul": f"(* {x} {y})",
        "truediv": f"(/ {x} {y})",
        "floordiv": floor,
        "mod": f"(mod {x} {y})"
        if type(b) is int and b > 0 and type(answer) is int
        else f"(- {x} (* {y} {floor}))",
        "pow": f"(* {' '.join([x] * small)})" if small in (2, 3, 4) else None,
        "lshift": small and f"(* {x} {2**small})",
        "rshift": small and f"(div {x} {2**small})",
        "and_": f"(mod {x} {b + 1})" if type(b) is int and b > 0 and not b & (b + 1) else None,
    }
    if name == "and_" and type(b) is int and b > 1 and not b & (b - 1):
        return shadow(answer, f"(* {b} (mod (div {x} {b}) 2))")
    return shadow(answer, meanings[name] or None)


class Shadow:
    term: str
    __eq__ = comparison("eq", "(= {0} {1})")
    __ne__ = comparison("ne", "(distinct {0} {1})")
    __lt__ = comparison("lt", "(< {0} {1})")
    __le__ = comparison("le", "(<= {0} {1})")
    __gt__ = comparison("gt", "(< {1} {0})")
    __ge__ = comparison("ge", "(<= {1} {0})")

    def __hash__(self) -> int:
        return hash(plain(self))

    def __bool__(self) -> bool:
        return bool(self != type(plain(self))())


class Number(Shadow):
    def __neg__(self) -> Any:
        return calculate("sub", 0, self)

    def __abs__(self) -> Any:
        return shadow(abs(plain(self)), f"(ite (< {self.term} 0) (- {self.term}) {self.term})")

    def __divmod__(self, other: Any) -> Any:
        return calculate("floordiv", self, other), calculate("mod", self, other)


for operation in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and_"):
    setattr(Number, f"__{operation.strip('_')}__", lambda a, b, name=operation: calculate(name, a, b))
    setattr(Number, f"__r{operation.strip('_')}__", lambda a, b, name=operation: calculate(name, b, a))


class Int(Number, int):
    pass


class Real(Number, float):
    pass


class Text(Shadow, str):
    def __add__(self, other: Any) -> Any:
        return shadow(plain(self) + plain(other), f"(str.++ {self.term} {term(other)})")

    def __radd__(self, other: Any) -> Any:
        return shadow(plain(other) + plain(self), f"(str.++ {term(other)} {self.term})")

    def __contains__(self, part: Any) -> bool:
        return decide(f"(str.contains {self.term} {term(part)})", plain(part) in plain(self))

    def __iter__(self) -> Iterator[str]:
        index = 0
        while length(self) > index:
            yield shadow(plain(self)[index], f"(str.at {self.term} {index})")
            index += 1

    def __getitem__(self, key: Any) -> Any:
        size = f"(str.len {self.term})"

        def place(index: Any, missing: str) -> str | None:
            return (
                missing if index is None else f"(+ {size} {term(index)})" if plain(index) < 0 else term(index)
            )

        if isinstance(key, slice):
            start, end = place(key.start, "0"), place(key.stop, size)
            return shadow(
                plain(self)[key], None if key.step else f"(str.substr {self.term} {start} (- {end} {start}))"
            )
        require_index(self, key)
        return shadow(plain(self)[key], f"(str.at {self.term} {place(key, '')})")

    def startswith(self, ends: Any, *more: Any) -> bool:
        return self.has_end("startswith", "str.prefixof", ends, more)

    def endswith(self, ends: Any, *more: Any) -> bool:
        return self.has_end("endswith", "str.suffixof", ends, more)

    def has_end(self, method: str, function: str, ends: Any, more: tuple[Any, ...]) -> bool:
        holds: bool = getattr(plain(self), method)(ends, *more)
        tests = (
            f"({function} {term(end)} {self.term})" for end in (ends if isinstance(ends, tuple) else [ends])
        )
        return holds if more else decide(f"(or false {' '.join(tests)})", holds)

    def find(self, part: Any, *more: Any) -> Any:
        return shadow(
            plain(self).find(part, *more), None if more else f"(str.indexof {self.term} {term(part)} 0)"
        )


def of_class(method: str, letters: str) -> Callable[[Text], bool]:
    return lambda text: decide(f"(str.in_re {text.term} (re.+ {letters}))", getattr(plain(text), method)())


def unless_changed(method: str) -> Callable[..., Any]:
    """A guess, which a replay checks: text that a method leaves alone will stay so."""
    return lambda text, *more: text if (new := getattr(plain(text), method)(*more)) == plain(text) else new


DIGIT, LOWER, UPPER = '(re.range "0" "9")', '(re.range "a" "z")', '(re.range "A" "Z")'
for method, letters in {
    "isdigit": DIGIT,
    "islower": LOWER,
    "isupper": UPPER,
    "isspace": '(str.to_re " ")',
    "isalpha": f"(re.union {LOWER} {UPPER})",
    "isalnum": f"(re.union {LOWER} {UPPER} {DIGIT})",
}.items():
    setattr(Text, method, of_class(method, letters))
for method in ("lower", "upper", "casefold", "strip", "lstrip", "rstrip"):
    setattr(Text, method, unless_changed(method))


class List(list[Any]):
    """Its length has a term until the length changes."""

    term: str
    first_length: int

    def __bool__(self) -> bool:
        return bool(length(self) > 0)

    def __getitem__(self, key: Any) -> Any:
        require_index(self, key)
        return super().__getitem__(key)


class Dict(dict[Any, Any]):
    """A key is compared with each of its own, so that the solver can make one match."""

    def __contains__(self, key: object) -> bool:
        return any(own == key for own in self)

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(next((own for own in self if own == key), key))

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


def length(value: Any) -> Any:
    if type(value) is Text:
        return shadow(len(value), f"(str.len {value.term})")
    return shadow(
        len(value), value.term if type(value) is List and value.first_length == len(value) else None
    )


def require_index(sequence: Any, index: Any) -> None:
    if isinstance(index, int):
        bool(length(sequence) > (index if index >= 0 else -1 - index))


def contains(item: Any, container: Any) -> bool:
    """Hashing and `str`'s own search would not ask a shadow."""
    if type(item) is Text and type(container) is str:
        return item in shadow(container, term(container))
    if type(item) in (Int, Text) and type(container) in (set, frozenset, dict) and len(container) < 50:
        return any(item == each for each in sorted(container, key=repr))
    if type(item) is Int and type(container) is range and container.step == 1:
        return bool(container.start <= item < container.stop)
    return item in container


def call(function: Callable[..., Any], value: Any) -> Any:
    """A call of a built-in function with one argument."""
    kind = type(value)
    if function is len:
        return length(value)
    if function is range and kind is Int:
        bool(value > 0 and value > plain(value))
    if function is int and kind is Text and value.isdigit():
        return shadow(int(plain(value)), f"(str.to_int {value.term})")
    meanings = {
        (ord, Text): "(str.to_code {0})",
        (str, Text): "{0}",
        (int, Int): "{0}",
        (float, Real): "{0}",
        (float, Int): "(to_real {0})",
        (int, Real): "(ite (< {0} 0) (- (to_int (- {0}))) (to_int {0}))",
    }
    meaning = meanings.get((function, kind)) if kind in (Int, Real, Text) else None
    return shadow(function(plain(value)), meaning.format(value.term)) if meaning else function(value)
