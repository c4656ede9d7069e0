"""Evaluates an expression with unknown values."""

import ast
from dataclasses import dataclass, field, replace
from functools import reduce

from .terms import Script, Sort, Unprovable, Value, integer

RUNNING = "0"
ARITHMETIC: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.USub: "-"}
#: SMT-LIB rounds down as Python does only where the divisor is positive.
DIVISIONS: dict[type, str] = {ast.FloorDiv: "div", ast.Mod: "mod"}
COMPARISONS: dict[type, str] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "=",
    ast.NotEq: "distinct",
}
#: What these built-ins return, if they return at all.
RESULTS: dict[str, Sort] = {"len": "Int", "int": "Int", "ord": "Int", "bool": "Bool", "isinstance": "Bool"}
BUILT_INS = {*RESULTS, "abs", "min", "max", "range", "enumerate"}
#: They evaluate each of their parts once, from left to right, before they do anything else.
STRICT = (ast.Attribute, ast.Subscript, ast.Slice, ast.Tuple, ast.List, ast.Await, ast.Yield, ast.YieldFrom)


@dataclass
class State:
    world: str
    #: The variables that only this function can see, and those of them that are certain to have a value.
    variables: dict[str, Value]
    bound: frozenset[str]
    #: 0 while it runs on; else how it has left the block, and with what.
    exit: str = RUNNING
    result: Value = field(default_factory=lambda: integer(0))

    def copy(self) -> "State":
        return replace(self, variables=dict(self.variables))


class Evaluator:
    def __init__(self, script: Script, state: State, built_ins: set[str]) -> None:
        self.script, self.state, self.built_ins = script, state, built_ins
        #: Inside a `try` or a `with`, code that goes on after an exception sees the variables as they were.
        self.is_guarded = False

    def event(self, label: str, operands: list[Value], sort: Sort = "Object") -> Value:
        script, state = self.script, self.state
        seen = [*operands, *(state.variables.values() if self.is_guarded else ())]
        joined = reduce(lambda rest, it: f"(pair {it.boxed} {rest})", seen, script.named("").term)
        state.world = script.define("World", f"(next {script.label(label)} {state.world} {joined})")
        return Value(sort, f"({sort}.of {state.world})")

    def opaque(self, node: ast.AST) -> Value:
        """Any other code: it does the same wherever it has the same text and the same variables."""
        names = {it.id for it in ast.walk(node) if isinstance(it, ast.Name)}
        return self.event(ast.dump(node), [it for name, it in self.state.variables.items() if name in names])

    def merge(self, test: str, then: State, otherwise: State) -> None:
        script = self.script
        self.state = State(
            script.either("World", test, then.world, otherwise.world),
            {name: script.choice(test, it, otherwise.variables[name]) for name, it in then.variables.items()},
            then.bound & otherwise.bound,
            script.either("Int", test, then.exit, otherwise.exit),
            script.choice(test, then.result, otherwise.result),
        )

    def truth(self, node: ast.expr) -> str:
        """As a condition, in which no operand is asked for its truth twice."""
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return f"(not {self.truth(operand)})"
            case ast.BoolOp(operator, [first, *rest]):
                test, before = self.truth(first), self.state.copy()
                later = self.truth(ast.BoolOp(operator, rest) if rest[1:] else rest[0])
                is_and = isinstance(operator, ast.And)
                self.merge(test if is_and else f"(not {test})", self.state, before)
                return self.script.define("Bool", f"({'and' if is_and else 'or'} {test} {later})")
            case ast.Constant(constant):
                return "true" if constant else "false"
        return self.truth_of(self.value(node))

    def truth_of(self, value: Value) -> str:
        if value.sort == "Object":
            return self.event("truth", [value], "Bool").term
        return value.term if value.sort == "Bool" else f"(distinct {value.term} 0)"

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(bool(constant)):
                return Value("Bool", str(constant).lower())
            case ast.Constant(int(number)):
                return integer(number)
            case ast.Constant(other):
                return self.script.named(ascii(other))
            case ast.Name(name) if name in self.state.bound:
                return self.state.variables[name]
            case ast.UnaryOp(ast.Not()):
                return Value("Bool", self.truth(node))
            case ast.UnaryOp(ast.USub(), operand):
                return self.operate(ast.USub(), [self.value(operand)])
            case ast.BinOp(left, operator, right):
                return self.operate(operator, [self.value(left), self.value(right)])
            case ast.Compare(left, [comparison], [right]):
                return self.operate(comparison, [self.value(left), self.value(right)])
            case ast.Compare(left, [first, second], [ast.Name(name) as middle, right]) if self.is_number(
                name
            ):
                halves: list[ast.expr] = [
                    ast.Compare(left, [first], [middle]),
                    ast.Compare(middle, [second], [right]),
                ]
                return self.value(ast.BoolOp(ast.And(), halves))
            case ast.BoolOp(kind, [head, *rest]):
                own = self.value(head)
                test, before = self.truth_of(own), self.state.copy()
                later = self.value(ast.BoolOp(kind, rest) if rest[1:] else rest[0])
                goes_on = test if isinstance(kind, ast.And) else f"(not {test})"
                self.merge(goes_on, self.state, before)
                return self.script.choice(goes_on, later, own)
            case ast.IfExp(condition, body, orelse):
                test, before = self.truth(condition), self.state.copy()
                own, then, self.state = self.value(body), self.state, before
                later = self.value(orelse)
                self.merge(test, then, self.state)
                return self.script.choice(test, own, later)
            case ast.Call(_, given, options) if all(it.arg for it in options) and not has_star(given):
                return self.call(node)
            case ast.NamedExpr():
                raise Unprovable
        parts = [it for it in ast.iter_child_nodes(node) if isinstance(it, ast.expr)]
        if not isinstance(node, STRICT) or has_star(parts):
            return self.opaque(node)
        shape = [(name, it if isinstance(it, str) else it is None) for name, it in ast.iter_fields(node)]
        return self.event(f"{type(node).__name__}{shape}", list(map(self.value, parts)))

    def is_number(self, name: str) -> bool:
        return name in self.state.bound and self.state.variables[name].sort != "Object"

    def operate(self, operator: ast.AST, operands: list[Value], manner: str = "") -> Value:
        kind, first, last = type(operator), operands[0], operands[-1]
        if all(it.sort != "Object" for it in operands):
            terms = " ".join(it.number for it in operands)
            if kind in ARITHMETIC:
                return Value("Int", self.script.define("Int", f"({ARITHMETIC[kind]} {terms})"))
            if kind in DIVISIONS and last.term.isdigit() and int(last.term) > 0:
                return Value("Int", self.script.define("Int", f"({DIVISIONS[kind]} {terms})"))
            if kind in COMPARISONS:
                return Value("Bool", f"({COMPARISONS[kind]} {terms})")
        if kind in (ast.Is, ast.IsNot) and first.sort != "Object" and last == self.script.named("None"):
            return Value("Bool", str(kind is ast.IsNot).lower())
        is_a_truth = kind in (ast.Is, ast.IsNot, ast.In, ast.NotIn)
        return self.event(manner + kind.__name__, operands, "Bool" if is_a_truth else "Object")

    def call(self, node: ast.Call) -> Value:
        name = node.func.id if isinstance(node.func, ast.Name) and node.func.id in self.built_ins else ""
        called = self.script.named(name) if name else self.value(node.func)
        given = [self.value(it) for it in [*node.args, *(it.value for it in node.keywords)]]
        if not node.keywords and all(it.sort == "Int" for it in given):
            match name, [it.term for it in given]:
                case "abs", [a]:
                    return Value("Int", f"(abs {a})")
                case "min" | "max", [a, b]:
                    return self.script.choice(
                        f"({'<' if name == 'min' else '>'} {b} {a})", given[1], given[0]
                    )
        result = self.event(
            f"call{[it.arg for it in node.keywords]}", [called, *given], RESULTS.get(name, "Object")
        )
        if name in ("len", "ord"):
            self.script.assume(f"(>= {result.term} 0)")
        return result


def has_star(nodes: list[ast.expr]) -> bool:
    return any(isinstance(it, ast.Starred) for it in nodes)
