"""Rewrites the project's code to tell which branches run, and to keep shadows through built-in operations."""

import ast
import builtins
import operator
from typing import Any, NamedTuple

from . import clock, shadows

ORDERS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
FOLLOWED_CALLS = ("len", "ord", "int", "float", "str", "range")


class Probe(NamedTuple):
    file: str
    line: int
    end_line: int
    #: `statement`, `detail`, or the words for a branch.
    kind: str
    #: The outermost function around it.
    function: str


hits: set[int] = set()


def compare(probe: int, name: str, a: Any, b: Any) -> Any:
    """It also notes the values on either side of the boundary, which tell `<` from `<=`."""
    if isinstance(a, int | float) and isinstance(b, int | float):
        for offset, step in enumerate((0, 1 if name in ("gt", "le") else -1)):
            is_met = shadows.plain(a) == shadows.plain(b) + step
            hits.update([probe + offset] if is_met else ())
            if (hasattr(a, "term") or hasattr(b, "term")) and (both := shadows.terms(a, b + step)):
                shadows.decide("(= {} {})".format(*both), is_met, is_a_wish=True)
    return getattr(operator, name)(a, b)


def install() -> None:
    vars(builtins).update(
        __hit__=hits.add,
        __compare__=compare,
        __within__=shadows.contains,
        __apply__=shadows.call,
        __lift__=lift,
        __veil__=clock.veiled,
    )


def lift(number: float) -> Any:
    """A plain float on the left would answer before a shadow of an int could."""
    return shadows.shadow(number, shadows.term(number)) if is_symbolic[0] else number


is_symbolic = [False]


def hook(name: str, *arguments: ast.expr | int | str) -> ast.Call:
    given = [it if isinstance(it, ast.expr) else ast.Constant(it) for it in arguments]
    return ast.Call(ast.Name(f"__{name}__", ast.Load()), given, [])


def always_matches(pattern: ast.pattern | None) -> bool:
    if isinstance(pattern, ast.MatchOr):
        return always_matches(pattern.patterns[-1])
    return pattern is None or (isinstance(pattern, ast.MatchAs) and always_matches(pattern.pattern))


class Instrumenter(ast.NodeTransformer):
    def __init__(self, file: str, probes: list[Probe]) -> None:
        self.file, self.probes = file, probes
        self.scopes: list[ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef] = []

    def number(self, node: Any, kind: str) -> int:
        classes = next(
            (index for index, it in enumerate(self.scopes) if not isinstance(it, ast.ClassDef)), -1
        )
        function = ".".join(it.name for it in self.scopes[: classes + 1])
        self.probes.append(Probe(self.file, node.lineno, node.end_lineno, kind, function))
        return len(self.probes) - 1

    def mark(self, node: Any, kind: str) -> ast.stmt:
        return ast.copy_location(ast.Expr(hook("hit", self.number(node, kind))), node)

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.arguments | ast.pattern | ast.JoinedStr):
            return node
        is_scope = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        is_import = isinstance(node, ast.ImportFrom)
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        marks = (
            [self.mark(node, "statement")]
            if isinstance(node, ast.stmt) and not (is_import or is_docstring)
            else []
        )
        self.scopes += [node] * is_scope
        changed = super().visit(node)
        del self.scopes[len(self.scopes) - is_scope :]
        return [*marks, changed] if marks else changed

    def branches(self, node: ast.If | ast.While | ast.For | ast.AsyncFor, taken: str, passed: str) -> ast.AST:
        test = getattr(node, "test", None)
        is_fixed = isinstance(test, ast.Constant) or (
            test and any(it in ast.unparse(test) for it in ("__main__", "TYPE_CHECKING"))
        )
        self.generic_visit(node)
        if not is_fixed:
            node.body.insert(0, self.mark(node, taken))
            node.orelse.insert(0, self.mark(node, passed))
        return node

    def visit_If(self, node: ast.If | ast.While) -> ast.AST:
        test = ast.unparse(node.test)
        return self.branches(node, f"`{test}` is true", f"`{test}` is false")

    def visit_For(self, node: ast.For | ast.AsyncFor) -> ast.AST:
        return self.branches(node, "the loop runs", "the loop runs to its end")

    visit_While, visit_AsyncFor = visit_If, visit_For

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, self.mark(node, "the handler catches"))
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        self.generic_visit(node)
        for case in node.cases:
            case.body.insert(0, self.mark(case.pattern, f"`case {ast.unparse(case.pattern)}` matches"))
        if node.cases[-1].guard or not always_matches(node.cases[-1].pattern):
            node.cases.append(ast.match_case(ast.MatchAs(), None, [self.mark(node, "no case matches")]))
        return node

    def after_a_hit(self, node: ast.expr) -> ast.expr:
        return ast.BoolOp(ast.Or(), [hook("hit", self.number(node, "detail")), self.visit(node)])

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        node.values = [self.visit(node.values[0]), *map(self.after_a_hit, node.values[1:])]
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        return ast.IfExp(self.visit(node.test), self.after_a_hit(node.body), self.after_a_hit(node.orelse))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        left, (sign, *more), right = node.left, node.ops, node.comparators[0]
        if not more and type(sign) in ORDERS:
            first, _ = self.number(node, "detail"), self.number(node, "detail")
            return hook("compare", first, ORDERS[type(sign)], left, right)
        if not more and isinstance(sign, ast.In | ast.NotIn):
            within = hook("within", left, right)
            return within if isinstance(sign, ast.In) else ast.UnaryOp(ast.Not(), within)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        # A clock takes no arguments, under whatever name, but for the zone of `now`.
        if not (node.args or node.keywords) or getattr(node.func, "attr", "") == "now":
            node.func = hook("veil", node.func)
        is_simple = len(node.args) == 1 and not node.keywords and not isinstance(node.args[0], ast.Starred)
        return (
            hook("apply", node.func, node.args[0])
            if is_simple and getattr(node.func, "id", "") in FOLLOWED_CALLS
            else node
        )

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return hook("lift", node) if type(node.value) is float and self.scopes else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.value = node.value and self.visit(node.value)
        return node
