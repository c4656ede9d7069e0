"""What a test can call in the project, and first values for each parameter."""

import collections.abc
import datetime
import inspect
import types
import typing
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

from mutascope_worker.boot import project_file

from .names import Names
from .spelling import Speller
from .syntax import SUBJECT

SAMPLES = {
    "NoneType": ["None"],
    "bool": ["False", "True"],
    "int": ["2", "0", "-3", "7"],
    "float": ["1.5", "0.0", "-2.5"],
    "str": ['"abc"', '""', '"a b"'],
    "bytes": ['b"abc"', 'b""'],
    "date": ["datetime.date(2020, 1, 15)"],
    "time": ["datetime.time(10, 30, 5)"],
    "datetime": [
        "datetime.datetime(2020, 1, 15, 10, 30, 5)",
        "datetime.datetime(2020, 1, 15, tzinfo=datetime.timezone(datetime.timedelta(hours=2)))",
    ],
    "timedelta": ["datetime.timedelta(days=2, seconds=30)"],
    "Decimal": ['decimal.Decimal("1.5")'],
    "Fraction": ["fractions.Fraction(1, 3)"],
    "Callable": ["lambda x: x", "str", "lambda x, y: x + y"],
}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
ARITHMETIC |= {"and": "&", "or": "|", "xor": "^"}
CONVERSIONS = ("len", "str", "repr", "bool", "int", "float", "abs", "iter", "next", "reversed")
#: How a test says each special method; `{0}` is the object.
SPECIAL = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in (COMPARISONS | ARITHMETIC).items()},
    **{name: f"{name}({{0}})" for name in CONVERSIONS},
    "radd": "{1} + {0}",
    "rsub": "{1} - {0}",
    "rmul": "{1} * {0}",
    "neg": "-{0}",
    "contains": "{1} in {0}",
    "getitem": "{0}[{1}]",
    "setitem": "operator.setitem({0}, {1}, {2})",
    "delitem": "operator.delitem({0}, {1})",
    "getstate": "pickle.loads(pickle.dumps({0}))",
    "reduce": "pickle.loads(pickle.dumps({0}))",
    "copy": "copy.copy({0})",
}


@dataclass
class Parameter:
    name: str
    #: `positional`, `either`, `keyword`, `rest` or `options`.
    kind: str
    is_required: bool
    #: From its annotation or its default.
    samples: list[str]
    is_annotated: bool


@dataclass
class Entry:
    """A function, a class, or a member that is used on a `subject` of the class `owner`."""

    callee: str
    name: str
    owner: str | None = None
    is_property: bool = False
    #: Whether it only wraps the function that holds the code.
    is_wrapper: bool = False
    file: str | None = None
    line: int = 0
    parameters: list[Parameter] = field(default_factory=list)

    def call(self, arguments: list[str]) -> str:
        if self.is_property:
            return self.callee
        if self.owner and self.name.startswith("__") and (form := SPECIAL.get(self.name.strip("_"))):
            return form.format(SUBJECT, *(f"({it})" for it in arguments), "0", "0")
        return f"{self.callee.removesuffix('.__call__')}({', '.join(arguments)})"


def innermost(thing: Any) -> Any:
    """The function that decorators have wrapped."""
    for _ in range(10):
        inner = (
            inspect.getattr_static(thing, name, None) is not None and getattr(thing, name) for name in INNER
        )
        thing = next(filter(callable, inner), thing)
    return thing


INNER = ("__wrapped__", "__func__", "fget", "func")
#: With these a project defines functions that hold none of its code, as in `first = itemgetter(0)`.
MAKERS_OF_FUNCTIONS = ("operator", "functools")


class Api:
    def __init__(self, names: Names) -> None:
        self.names, self.speller = names, Speller(names)

    def entries(self) -> Iterator[tuple[Entry, Any]]:
        """Each with the function that holds its code."""
        self.names.refresh()
        things = {id(it): it for module in self.names.modules.values() for it in list(vars(module).values())}
        for address, path in sorted(self.names.paths.items(), key=lambda pair: pair[1]):
            thing, name = things.get(address), path.rpartition(".")[2]
            with suppress(Exception):
                if isinstance(thing, type) and self.names.is_own(thing):
                    yield from self.members(thing, path)
                elif self.names.is_own(inner := innermost(thing)):
                    yield self.entry(Entry(path, name, is_wrapper=inner is not thing), inner, skips=0), inner
                elif type(thing).__module__ in MAKERS_OF_FUNCTIONS:
                    yield Entry(path, name), thing

    def members(self, kind: type, path: str) -> Iterator[tuple[Entry, Any]]:
        if not issubclass(kind, Enum):
            makers = (innermost(inspect.getattr_static(kind, name)) for name in ("__init__", "__new__"))
            maker = next(filter(inspect.isfunction, makers), kind)
            yield self.entry(Entry(path, kind.__name__), maker, skips=int(maker is not kind)), maker
        bases = (base for base in reversed(kind.__mro__) if self.names.is_own(base))
        for name, member in {name: it for base in bases for name, it in vars(base).items()}.items():
            is_property = isinstance(member, property | cached_property)
            is_sayable = not name.startswith("__") or name.strip("_") in SPECIAL or name == "__call__"
            is_sayable |= is_property
            if isinstance(member, staticmethod | classmethod) and not name.startswith("__"):
                entry, skips = Entry(f"{path}.{name}", name), int(isinstance(member, classmethod))
            elif is_sayable and (is_property or inspect.isroutine(member)):
                entry, skips = Entry(f"{SUBJECT}.{name}", name, path, is_property), 1
            else:
                continue
            yield self.entry(entry, innermost(member), skips), innermost(member)

    def entry(self, entry: Entry, function: Any, skips: int) -> Entry:
        if code := getattr(function, "__code__", None):
            entry.file, entry.line = project_file(code.co_filename), code.co_firstlineno
        with suppress(ValueError, TypeError):
            for it in list(inspect.signature(function).parameters.values())[skips:]:
                annotated = self.samples(resolved(it.annotation, function), 0)
                default = [] if it.default is it.empty else [self.speller.spell(it.default)]
                kind = ("positional", "either", "rest", "keyword", "options")[it.kind]
                is_required = it.default is it.empty and kind not in ("rest", "options")
                entry.parameters.append(
                    Parameter(
                        it.name, kind, is_required, [*annotated, *filter(None, default)], bool(annotated)
                    )
                )
        return entry

    def samples(self, hint: Any, depth: int) -> list[str]:
        origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
        inner = (
            [(self.samples(it, depth + 1) or SAMPLES["int"]) for it in parts if it is not ...]
            if depth < 3
            else []
        )
        first, second = [*inner, SAMPLES["int"], SAMPLES["int"]][:2]
        if origin is typing.Literal or (isinstance(hint, type) and not parts and issubclass(hint, Enum)):
            return list(filter(None, map(self.speller.spell, parts or hint)))
        if origin in (typing.Union, types.UnionType):
            return [sample for it in parts for sample in self.samples(it, depth)]
        if origin is typing.Annotated or hasattr(hint, "__supertype__"):
            return self.samples(parts[0] if parts else hint.__supertype__, depth)
        name = "NoneType" if hint is None else getattr(origin, "__name__", "")
        if name in SAMPLES or not isinstance(origin, type) or hint is inspect.Parameter.empty:
            return SAMPLES.get(name, [])
        if self.names.is_own(origin):
            return self.instances(origin, depth)
        if origin in (bytearray, memoryview):
            return [f"{name}({it})" for it in SAMPLES["bytes"]]
        if issubclass(origin, collections.abc.Mapping):
            keys = first if parts else SAMPLES["str"]
            return [
                f"{{{keys[0]}: {second[0]}}}",
                f"{{{keys[0]}: {second[0]}, {keys[-1]}: {second[-1]}}}",
                "{}",
            ]
        if origin is tuple:
            return [
                f"({', '.join(it[0] for it in inner)},)"
                if inner and ... not in parts
                else f"({first[0]}, {first[-1]})"
            ]
        takes_a_list = origin.__module__ in ("builtins", "collections.abc")
        if takes_a_list and issubclass(origin, collections.abc.Iterable | collections.abc.Sized):
            lists = [f"[{first[0]}, {first[-1]}]", f"[{first[0]}]", "[]"]
            wrapper = {"set": "set", "Set": "set", "frozenset": "frozenset", "Iterator": "iter"}.get(name)
            return [f"{wrapper}({it})" for it in lists] if wrapper else lists
        return []

    def instances(self, kind: type, depth: int) -> list[str]:
        path = self.names.path_of(kind)
        if not path or depth > 2:
            return []
        with suppress(ValueError, TypeError, IndexError):
            needed = [
                it
                for it in inspect.signature(kind).parameters.values()
                if it.default is it.empty and it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)
            ]
            values = [
                (self.samples(resolved(it.annotation, kind), depth + 1) or SAMPLES["int"])[0] for it in needed
            ]
            return [
                f"{path}({', '.join(f'{it.name}={value}' for it, value in zip(needed, values, strict=True))})"
            ]
        return []


def resolved(annotation: Any, user: Any) -> Any:
    """Names that only a type checker imports are looked up among the usual ones."""
    if not isinstance(annotation, str):
        return annotation
    usual = vars(typing) | vars(collections.abc) | {"dt": datetime, "datetime": datetime}
    with suppress(Exception):
        return eval(annotation, usual | (getattr(user, "__globals__", None) or vars(inspect.getmodule(user))))
    return inspect.Parameter.empty
