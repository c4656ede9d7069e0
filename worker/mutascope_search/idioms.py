"""Says a test's statements as a person would. They are run again in that form before they are kept."""

import ast
import builtins
import keyword
import re
from collections.abc import Iterable

from .syntax import RESULT, SUBJECT, dotted, expression, parse, pretty

LONGEST_NAME, LONGEST_LINE = 20, 84
OPPOSITES: dict[type, type[ast.cmpop]] = {ast.Eq: ast.NotEq, ast.In: ast.NotIn}


class Idioms(ast.NodeTransformer):
    def __init__(self, subject: str) -> None:
        self.subject = subject

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(self.subject, node.ctx) if node.id == SUBJECT else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.generic_visit(node)
        match node.value:
            case ast.Call(called, [holder, key, value]) if dotted(called) == "operator.setitem":
                return ast.copy_location(ast.Assign([ast.Subscript(holder, key, ast.Store())], value), node)
            case ast.Call(called, [holder, key]) if dotted(called) == "operator.delitem":
                return ast.Delete([ast.Subscript(holder, key, ast.Del())])
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        match node.slice:
            case ast.Call(ast.Name("slice"), [_, *_] as given, []) if len(given) <= 3 and not any(
                isinstance(it, ast.Starred) for it in given
            ):
                parts = [None if pretty(it) == "None" else it for it in given]
                node.slice = ast.Slice(*([None, *parts] if len(parts) == 1 else parts))
        return self.generic_visit(node)


def name_for_subject(kind: str, lines: list[str], taken: Iterable[str]) -> str:
    """After its class, whose name comes in snake case."""
    used = {it.id for it in ast.walk(ast.parse("\n".join(lines))) if isinstance(it, ast.Name)}
    name = kind if len(kind) <= LONGEST_NAME else re.split("_(?:with|from|for|of|to)_", kind)[0]
    name = name if len(name) <= LONGEST_NAME else name.rpartition("_")[2]
    is_taken = keyword.iskeyword(name) or name in {*used, *taken, *vars(builtins)}
    return name if name.isidentifier() and not is_taken else SUBJECT


def plain_claim(action: str, claim: str) -> str:
    """A comparison is asserted as it stands, or as its opposite."""
    match expression(action), claim:
        case ast.Compare(), " is True":
            return action
        case ast.Compare(left, [sign], others), " is False" if type(sign) in OPPOSITES:
            return pretty(ast.Compare(left, [OPPOSITES[type(sign)]()], others))
    return f"({action}){claim}"


def with_result_inline(lines: list[str]) -> list[str]:
    if len(lines) < 2 or not lines[-2].startswith(f"{RESULT} = "):
        return lines
    action, claim = lines[-2].removeprefix(f"{RESULT} = "), lines[-1].removeprefix(f"assert {RESULT}")
    if not re.match(" (==|is) ", claim) or isinstance(expression(action), ast.Name):
        return lines
    joined = pretty(ast.parse(f"assert {plain_claim(action, claim)}"))
    is_a_claim = isinstance(expression(action), ast.Compare)
    return [*lines[:-2], joined] if len(joined) <= LONGEST_LINE or is_a_claim else lines


def idiomatic(lines: list[str], kind: str, parameters: list[str]) -> list[str]:
    idioms = Idioms(name_for_subject(kind, lines, parameters))
    return with_result_inline([pretty(idioms.visit(parse(it))) for it in lines])
