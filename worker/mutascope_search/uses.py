"""What the code does with its parameters and classes. With no caller, only that says what they are for."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from .syntax import dotted, texts_of

NUMBER, TEXT, COLLECTION, MAPPING, FUNCTION = "number", "text", "collection", "mapping", "function"
#: It is tested for truth, for `None` or for its length; it is only shown or compared; or anything else.
TRUTH, ANY, UNKNOWN = "truth", "any", "unknown"
EMPTY = ("''", "b''", "[]", "{}", "()", "None")
TAKE_NUMBERS = {"range", "round", "abs", "divmod", "chr", "hex", "bin", "pow"}
TAKE_COLLECTIONS = {"len", "list", "tuple", "set", "sorted", "sum", "enumerate", "zip", "reversed", "iter"}
TAKE_ANYTHING = {"isinstance", "bool", "str", "repr", "type", "callable"}
#: A shorter name, such as `x`, means something else in each function.
SHORTEST_TELLING_NAME = 3
MOST_FORWARDINGS = 2
WORD = re.compile(r"-*[A-Za-z][A-Za-z-]+")

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass
class Uses:
    kinds: set[str] = field(default_factory=set)
    #: What it is compared with: literals, and the names of constants.
    words: list[object] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)

    def __or__(self, other: "Uses") -> "Uses":
        return Uses(self.kinds | other.kinds, self.words + other.words, self.constants + other.constants)

    @property
    def is_a_code(self) -> bool:
        """Whether a number for it stands for one of some constants, and is no amount."""
        return bool(self.constants) and NUMBER not in self.kinds

    def allows(self, value: ast.expr) -> bool:
        takes_anything = bool(self.kinds) and self.kinds <= {TRUTH, ANY}
        match value:
            case ast.Constant(bool()):
                return takes_anything
            case ast.Constant(None):
                return TRUTH in self.kinds
            case ast.Constant(int() | float()):
                return takes_anything or NUMBER in self.kinds
            case ast.Constant(str()):
                return takes_anything or TEXT in self.kinds
            case ast.List() | ast.Tuple() | ast.Set():
                return COLLECTION in self.kinds and self.kinds.isdisjoint({TEXT, MAPPING})
            case ast.Dict():
                return MAPPING in self.kinds
        return isinstance(value, ast.Lambda) and FUNCTION in self.kinds


def kind_of_literal(node: ast.expr) -> str:
    value = getattr(node, "value", None)
    return TEXT if isinstance(value, str) else NUMBER if type(value) in (int, float) else UNKNOWN


def of_comparison(node: ast.expr, comparison: ast.Compare) -> Uses:
    sign, right = comparison.ops[0], comparison.comparators[0]
    if isinstance(sign, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
        return Uses({NUMBER})
    if isinstance(sign, ast.In | ast.NotIn) and node is right:
        return Uses({TEXT if kind_of_literal(comparison.left) == TEXT else COLLECTION})
    other = right if node is comparison.left else comparison.left
    if ast.unparse(other) in EMPTY:
        return Uses({TRUTH})
    members: list[ast.expr] = getattr(other, "elts", [other])
    return Uses(
        set(map(kind_of_literal, members)) - {UNKNOWN} or {ANY},
        [it.value for it in members if isinstance(it, ast.Constant)],
        [name for it in members if (name := dotted(it)).isidentifier() and name.isupper()],
    )


def texts_looked_for(tree: ast.Module) -> Iterator[str]:
    """The words that some value is compared with, or may start with."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(_, _, [other]) | ast.Call(ast.Attribute(attr="startswith"), [other]):
                members = (getattr(it, "value", None) for it in getattr(other, "elts", [other]))
                yield from (it for it in members if isinstance(it, str) and WORD.fullmatch(it))


def classes_for_own_use(trees: Iterable[ast.Module]) -> set[str]:
    """Those that the code itself makes or derives from, and that no `__all__` offers."""
    classes, used, offered = set(), set[str](), set[str]()
    for node in (it for tree in trees for it in ast.walk(tree)):
        match node:
            case ast.ClassDef(name, bases):
                classes.add(name)
                used.update(map(dotted, bases))
            case ast.Call(called):
                used.add(dotted(called))
            case ast.Assign([ast.Name("__all__")], names):
                offered.update(texts_of(names))
    return classes.intersection(it.rpartition(".")[2] for it in used) - offered


def kind_of_use(node: ast.expr, parent: ast.AST) -> str:
    match parent:
        case ast.If() | ast.IfExp() | ast.While() | ast.Assert() if node is parent.test:
            return TRUTH
        case ast.BoolOp() | ast.UnaryOp(ast.Not()):
            return TRUTH
        case ast.BinOp(left, ast.Mod()) if node is not left and kind_of_literal(left) == TEXT:
            return ANY
        case ast.BinOp(left, ast.Add() | ast.Mod(), right):
            return kind_of_literal(right if node is left else left)
        case ast.BinOp(op=ast.BitOr() | ast.BitAnd()):
            return UNKNOWN
        case ast.BinOp() | ast.UnaryOp() | ast.Slice():
            return NUMBER
        case ast.Attribute(attr=name) if hasattr(dict, name) != hasattr(str, name) and not hasattr(
            list, name
        ):
            return TEXT if hasattr(str, name) else MAPPING
        case ast.For() | ast.comprehension() | ast.Starred():
            return COLLECTION
        case ast.Subscript(holder, index) if node is holder:
            return MAPPING if kind_of_literal(index) == TEXT else COLLECTION
        case ast.Call(called) if node is called:
            return FUNCTION
        case ast.Call(ast.Name(name)) if name in TAKE_NUMBERS | TAKE_COLLECTIONS | TAKE_ANYTHING:
            return NUMBER if name in TAKE_NUMBERS else COLLECTION if name in TAKE_COLLECTIONS else ANY
        case ast.FormattedValue() | ast.Return():
            return ANY
    return UNKNOWN


def parameters_of(function: Function) -> list[str]:
    names = [it.arg for it in function.args.posonlyargs + function.args.args]
    return [it for it in names if it not in ("self", "cls")]


class SourceUses:
    """Of one file."""

    def __init__(self, tree: ast.Module) -> None:
        self.parents = {child: it for it in ast.walk(tree) for child in ast.iter_child_nodes(it)}
        self.functions = [it for it in self.parents if isinstance(it, Function)]
        #: By name, without its underscores, where the file reads a variable or an attribute.
        self.reads: dict[str, list[ast.expr]] = defaultdict(list)
        for node in self.parents:
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                self.reads[(node.id if isinstance(node, ast.Name) else node.attr).strip("_")].append(node)
        # A visitor's classes have many methods of one name, and each calls the others.
        self.reads_of_parameter = cache(self.find_reads_of_parameter)

    def at(self, line: int, name: str) -> Uses:
        """In the function that starts at that line, and where the file reads an attribute of that name."""
        own = (it for it in self.functions if line in {node.lineno for node in [it, *it.decorator_list]})
        reads = [it for function in own for it in self.reads_in(function, name)]
        return self.of_reads(reads + self.attributes(name) if reads else [])

    def attributes(self, name: str) -> list[ast.expr]:
        is_telling = len(name) >= SHORTEST_TELLING_NAME
        return [it for it in self.reads[name] if is_telling and isinstance(it, ast.Attribute)]

    def reads_in(self, function: Function, name: str) -> list[ast.expr]:
        lines = range(function.lineno, (function.end_lineno or 0) + 1)
        return [it for it in self.reads[name.strip("_")] if isinstance(it, ast.Name) and it.lineno in lines]

    def of_reads(self, reads: list[ast.expr], forwardings: int = MOST_FORWARDINGS) -> Uses:
        found, passed_on = Uses(), list[ast.expr]()
        for node in reads:
            match parent := self.parents[node]:
                case ast.Compare():
                    found |= of_comparison(node, parent)
                case _ if forwardings and (further := self.forwarded(node)):
                    passed_on += further
                case ast.Call(ast.Name("len")) if isinstance(self.parents[parent], ast.Compare):
                    found |= Uses({COLLECTION, TRUTH})
                case _:
                    found |= Uses({kind_of_use(node, parent)})
        return found | self.of_reads(list(dict.fromkeys(passed_on)), forwardings - 1) if passed_on else found

    def forwarded(self, argument: ast.expr) -> list[ast.expr]:
        """Where a function of this file reads what it is given."""
        parent = self.parents[argument]
        call = self.parents[parent] if isinstance(parent, ast.keyword) else parent
        if not isinstance(call, ast.Call) or argument is call.func:
            return []
        place = (parent.arg or "") if isinstance(parent, ast.keyword) else call.args.index(argument)
        return self.reads_of_parameter(dotted(call.func).rpartition(".")[2], place)

    def find_reads_of_parameter(self, callee: str, place: str | int) -> list[ast.expr]:
        return [
            read
            for it in self.functions
            if it.name == callee
            for name in ([place] if isinstance(place, str) else parameters_of(it)[place : place + 1])
            for read in self.reads_in(it, name)
        ]


uses_in = cache(SourceUses)
