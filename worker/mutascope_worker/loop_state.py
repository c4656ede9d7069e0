"""All that can steer a loop: what the names that it uses lead to.

It takes in only what it can read whole. Anything else may hide state, and then there is no proof.
"""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from gc import get_referents
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any

HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8
MOST_OBJECTS = 20_000

VALUES = (type(None), bool, int, float, str, bytes)
CONTAINERS = (tuple, list, set, frozenset, deque, dict, OrderedDict, defaultdict)
#: They only pass a call on to what they refer to.
BINDINGS = (CellType, MethodType, property, staticmethod, classmethod)
NATIVE_CODE = (BuiltinFunctionType, MethodDescriptorType, WrapperDescriptorType, MethodWrapperType)
READABLE = (object, *VALUES, *CONTAINERS)
#: Their results depend on their arguments alone.
PURE = (len, isinstance, iter, next, min, max, abs, hash, sum, any, all, ord, chr, divmod)


class Unreadable(Exception):
    pass


def is_among(thing: object, known: tuple[object, ...]) -> bool:
    """Without `==`, which could run the project's code."""
    return any(thing is it for it in known)


def native_bases(kind: type) -> list[type]:
    return [it for it in kind.__mro__ if not it.__flags__ & HEAP_TYPE or it.__flags__ & IMMUTABLE_TYPE]


class LoopState:
    """`codes` are all that the loop runs, and use `names`; integers under `tallies` steer nothing."""

    def __init__(
        self, namespaces: Iterable[Any], codes: set[CodeType], names: set[str], tallies: set[str]
    ) -> None:
        self.codes, self.names, self.tallies = codes, names, tallies
        self.things: list[Any] = [it for namespace in namespaces for it in self.named(namespace)]
        seen: set[int] = set()
        for thing in self.things:
            if not is_among(type(thing), VALUES) and id(thing) not in seen:
                seen.add(id(thing))
                parts = list(self.parts(thing))
                self.things += [*parts, len(parts)]
            if len(self.things) > MOST_OBJECTS:
                raise Unreadable

    def is_same(self, other: "LoopState") -> bool:
        return len(self.things) == len(other.things) and all(
            a is b or (type(a) is type(b) and is_among(type(a), VALUES) and repr(a) == repr(b))
            for a, b in zip(self.things, other.things, strict=True)
        )

    def named(self, namespace: Any) -> Iterator[Any]:
        for name in sorted(self.names):
            if name in namespace:
                yield name
                yield 0 if name in self.tallies and type(namespace[name]) is int else namespace[name]

    def parts(self, thing: Any) -> Iterator[Any]:
        kind = type(thing)
        if kind is FunctionType:
            if thing.__code__ in self.codes or self.names & {"__closure__", "__defaults__", "__kwdefaults__"}:
                yield from (*(thing.__closure__ or ()), thing.__defaults__, thing.__kwdefaults__)
            yield from self.named(vars(thing))
        elif is_among(kind, BINDINGS):
            yield from (it for it in get_referents(thing) if type(it) is not dict or kind is CellType)
        elif kind is ModuleType:
            yield from self.named(vars(thing))
        elif is_among(kind, NATIVE_CODE):
            owner = getattr(thing, "__self__", None)
            # Native code such as `map` could call it unreported.
            if type(owner) is ModuleType and not is_among(thing, PURE):
                raise Unreadable
            yield owner
            yield getattr(thing, "__objclass__", None)
        elif issubclass(kind, type):
            yield from self.parts_of_class(thing)
        elif kind is not MemberDescriptorType and kind is not GetSetDescriptorType:
            yield from self.parts_of_instance(thing)

    def parts_of_class(self, kind: type) -> Iterator[Any]:
        native = native_bases(kind)
        # Calling a type is not reported to the profiler, so it must make its object from nothing.
        if not all(it.__module__ == "builtins" or is_among(it, READABLE) for it in native):
            raise Unreadable
        for base in kind.__mro__:
            if not is_among(base, tuple(native)):
                yield from self.named(vars(base))
                # Python looks these up by itself, and one may be native code that was put there.
                yield from (
                    it
                    for name, it in vars(base).items()
                    if name.startswith("__") and name.endswith("__") and callable(it)
                )

    def parts_of_instance(self, thing: Any) -> Iterator[Any]:
        kind = type(thing)
        native = native_bases(kind)
        if not all(is_among(it, READABLE) for it in native):
            raise Unreadable
        yield kind
        base: Any = native[0]
        if issubclass(base, dict):
            yield from (it for pair in base.items(thing) for it in pair)
            yield thing.default_factory if base is defaultdict else None
        elif is_among(base, CONTAINERS):
            yield from base.__iter__(thing)
        if kind.__dictoffset__:
            yield from self.named(object.__getattribute__(thing, "__dict__"))
        slots = {
            name: it
            for base in kind.__mro__
            for name, it in vars(base).items()
            if type(it) is MemberDescriptorType
        }
        yield from self.named({name: value_in(slots[name], thing) for name in self.names & slots.keys()})


def value_in(slot: MemberDescriptorType, thing: object) -> object:
    try:
        return slot.__get__(thing)
    except AttributeError:
        return slot
