"""Source as its author wrote it, changed only where it must be."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

Edit = tuple[int, int, str]
Function = ast.FunctionDef | ast.AsyncFunctionDef
Located = ast.stmt | ast.expr | ast.arg | ast.keyword


class Text:
    """One function with its decorators and its indentation, or a whole module."""

    def __init__(self, text: str) -> None:
        self.text = text
        is_indented = text[:1] in (" ", "\t")
        self.lines = ["if 1:\n"] * is_indented + re.findall(r"[^\n]*\n|[^\n]+", text)
        self.tree = ast.parse("".join(self.lines))
        self.starts = list(accumulate(map(len, self.lines), initial=-len("if 1:\n") * is_indented))
        first = self.tree.body[0] if self.tree.body else None
        self.body = first.body if is_indented and isinstance(first, ast.If) else self.tree.body

    @property
    def function(self) -> Function:
        assert isinstance(self.body[0], Function)
        return self.body[0]

    def offset(self, line: int, byte: int) -> int:
        return self.starts[line - 1] + len(self.lines[line - 1].encode()[:byte].decode())

    def span(self, node: Located) -> tuple[int, int]:
        end = self.offset(node.end_lineno or 0, node.end_col_offset or 0)
        return self.offset(node.lineno, node.col_offset), end

    def of(self, node: Located) -> str:
        return self.text[slice(*self.span(node))]

    def alone(self, node: ast.expr) -> str:
        """As it can stand outside the brackets that it had around it."""
        is_closed = isinstance(node, ast.Call | ast.List | ast.Dict) or node.lineno == node.end_lineno
        return self.of(node) if is_closed else f"({self.of(node)})"

    def line_span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        """With its decorators."""
        first = min(it.lineno for it in [node, *getattr(node, "decorator_list", ())])
        return self.starts[first - 1], self.starts[node.end_lineno or 0]

    def lines_of(self, node: ast.stmt) -> str:
        return self.text[slice(*self.line_span(node))].rstrip() + "\n"

    def indent(self, node: ast.stmt) -> str:
        return self.lines[node.lineno - 1][: node.col_offset]

    def has_lines_to_itself(self, node: ast.stmt) -> bool:
        after = self.text[self.span(node)[1] : self.line_span(node)[1]].strip()
        return not self.indent(node).strip() and after[:1] in ("", "#")

    def rewritten(self, rewrite: Callable[[str], str], start: int = 0, end: int | None = None) -> str:
        """Some whole lines, each of them changed unless it goes on with a string."""
        strings = (it for it in ast.walk(self.tree) if isinstance(it, ast.Constant | ast.JoinedStr))
        kept = {line for it in strings for line in range(it.lineno, it.end_lineno or 0)}
        wanted = (at for at, it in enumerate(self.starts[:-1]) if start <= it < (end or len(self.text)))
        return "".join(self.lines[at] if at in kept else rewrite(self.lines[at]) for at in wanted)

    def edited(self, edits: Iterable[Edit]) -> str:
        """Insertions at one place keep their order."""
        pieces, done = [], 0
        for start, end, text in sorted(edits, key=lambda it: it[:2]):
            pieces += [self.text[done:start], text]
            done = end
        return "".join(pieces) + self.text[done:]


def names_in(node: ast.AST) -> set[str]:
    """A parameter, or a string, may name a fixture."""
    found = set()
    for it in ast.walk(node):
        match it:
            case ast.Name(name) | ast.arg(name) | ast.Constant(str(name)):
                found.add(name)
    return found


def is_check(node: ast.AST) -> bool:
    """An assertion of unittest's or of a mock's, or a context that expects something."""
    called = node.func if isinstance(node, ast.Call) else None
    name = called.attr if isinstance(called, ast.Attribute) else getattr(called, "id", "")
    return name.startswith("assert") or name in ("raises", "warns", "fail")


def steps(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that run once, to their end, whenever the test passes; each after those inside it."""
    for statement in block:
        if isinstance(statement, ast.With | ast.AsyncWith) and not any(
            is_check(it.context_expr) for it in statement.items
        ):
            yield from steps(statement.body)
        yield statement


def results_of(step: ast.stmt) -> list[ast.expr]:
    """What a statement works out, and a check could be about."""
    calls = list(calls_in(step))
    is_a_value = isinstance(step, ast.Expr) and not isinstance(
        step.value, ast.Call | ast.Await | ast.Constant | ast.Yield
    )
    return [step.value, *calls] if isinstance(step, ast.Expr) and is_a_value else calls


def only_builds_a_text(call: ast.AST) -> bool:
    """As `"\\n".join(lines)` does, with which a test spells what it expects."""
    match call:
        case ast.Call(ast.Attribute(ast.Constant() | ast.JoinedStr())):
            return True
    return False


def calls_in(node: ast.AST) -> Iterator[ast.expr]:
    """Those that a simple statement always makes, outermost first."""
    match node:
        case ast.Await(ast.Call() as call):
            yield node
            children = list(ast.iter_child_nodes(call))
        case ast.Call():
            yield from () if is_check(node) else (node,)
            children = list(ast.iter_child_nodes(node))
        case ast.BoolOp(_, [first, *_]) | ast.IfExp(first) | ast.Assert(first):
            children = [first]
        case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            children = []
        case _:
            children = (
                [] if hasattr(node, "body") or hasattr(node, "cases") else list(ast.iter_child_nodes(node))
            )
    for child in children:
        yield from calls_in(child)


def expects_an_error(step: ast.stmt) -> bool:
    match step:
        case ast.With([ast.withitem(ast.Call(called))]):
            return "raises" in ast.unparse(called).lower()
    return False


def holds_a_claim(step: ast.stmt) -> bool:
    return any(isinstance(it, ast.Assert) or is_check(it) for it in ast.walk(step))
