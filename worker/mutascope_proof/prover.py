"""Asks Z3 whether a function and its mutant can end differently."""

import ast
import re
import subprocess
from typing import NamedTuple

from .expressions import BUILT_INS, RUNNING, State
from .statements import RAISED, RETURNED, Executor, assigned_in, is_same
from .terms import Script, Sort, Unprovable, Value

Function = ast.FunctionDef | ast.AsyncFunctionDef
#: Z3's own count of its work, which unlike time is the same in every run.
EFFORT = 2_000_000
#: With one of these, variables can be read or set without being named.
LOOPHOLES = {"locals", "vars", "eval", "exec", "dir", "_getframe", "currentframe", "f_locals", "breakpoint"}
SCOPES = (Function, ast.Lambda, ast.ClassDef, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)
#: From Python 3.12 on, `type` statements read names later too.
ALIAS = getattr(ast, "TypeAlias", ast.Lambda)
PLAIN_DECORATORS = {"staticmethod", "classmethod", "property", "setter", "cached_property"}
ANNOTATED: dict[str, Sort] = {"int": "Int", "bool": "Bool"}


class Proof(NamedTuple):
    reason: str
    #: Whether it holds only if each argument has exactly the type of its annotation.
    needs_annotations: bool


def changed_function(old: ast.AST, new: ast.AST) -> tuple[Function, Function]:
    """The innermost one whose body holds all of the change."""
    found = None
    while type(old) is type(new):
        parts = [list(ast.iter_child_nodes(it)) for it in (old, new)]
        if isinstance(old, Function) and isinstance(new, Function):
            heads = [[it.name, it.args, it.decorator_list, it.returns] for it in (old, new)]
            if not is_same(*heads):
                break
            found = old, new
        changed = [pair for pair in zip(*parts, strict=False) if not is_same(*pair)]
        if len(parts[0]) != len(parts[1]) or len(changed) != 1:
            break
        old, new = changed[0]
    if not found:
        raise Unprovable
    return found


def scope_of(function: Function) -> tuple[set[str], int]:
    """The names that it binds or declares, and whether it is a generator."""
    declared = {
        f"{it} outside"
        for node in ast.walk(function)
        if isinstance(node, ast.Global | ast.Nonlocal)
        for it in node.names
    }
    return assigned_in(function) | declared, sum(
        isinstance(it, ast.Yield | ast.YieldFrom) for it in ast.walk(function)
    )


def own_variables(function: Function) -> list[str]:
    """An inner scope may read or set a name at any time, so none that it has counts."""
    nodes = [it for statement in function.body for it in ast.walk(statement)]
    words = {getattr(it, "id", None) or getattr(it, "attr", None) for it in nodes}
    if words & LOOPHOLES or any(isinstance(it, ast.NamedExpr) for it in nodes):
        raise Unprovable
    shared = {
        it.id
        for node in nodes
        if isinstance(node, (*SCOPES, ALIAS))
        for it in ast.walk(node)
        if isinstance(it, ast.Name)
    }
    shared |= {name for it in nodes if isinstance(it, ast.Global | ast.Nonlocal) for name in it.names}
    arguments = {it.arg for it in ast.walk(function.args) if isinstance(it, ast.arg)}
    variables = assigned_in(ast.Module(function.body, [])) | arguments
    return sorted(variables - shared - read_through_the_frame(function, nodes, variables))


def read_through_the_frame(function: Function, nodes: list[ast.AST], variables: set[str]) -> set[str]:
    """What a callee may find in its caller's frame, as `super()` and pandas' `query("x > @limit")` do."""
    loaded = {it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Load)}
    code = nodes if ast.get_docstring(function) is None else nodes[2:]
    texts = [it.value for it in code if isinstance(it, ast.Constant) and isinstance(it.value, str)]
    first = [it.arg for it in [*function.args.posonlyargs, *function.args.args][:1] if "super" in loaded]
    mangled = [it for it in variables if "__" in it]
    return {*re.findall(r"\w+", " ".join(texts)), *first, *mangled, *(variables - loaded)}


def unshadowed(module: ast.Module) -> set[str]:
    taken = assigned_in(module) | {it.arg for it in ast.walk(module) if isinstance(it, ast.arg)}
    return set() if "*" in taken else BUILT_INS - taken


def runs_as_written(module: ast.Module, function: Function) -> bool:
    """A decorator may compile a function, as numba's do, to integers that wrap. The language's own do not."""
    around = (it for it in ast.walk(module) if isinstance(it, Function) and function in ast.walk(it))
    decorators = (ast.unparse(it) for node in around for it in node.decorator_list)
    return all(it.rpartition(".")[2] in PLAIN_DECORATORS for it in decorators)


def question(pair: tuple[Function, Function], built_ins: set[str], trusts_annotations: bool) -> str:
    old, new = pair
    if scope_of(old) != scope_of(new) or own_variables(old) != own_variables(new):
        raise Unprovable
    if ast.get_docstring(old, clean=False) != ast.get_docstring(new, clean=False):
        raise Unprovable
    script, given = Script(), old.args
    named = [*given.posonlyargs, *given.args, *given.kwonlyargs]
    sorts = {
        it.arg: ANNOTATED.get(getattr(it.annotation, "id", ""), "Object")
        for it in named
        if trusts_annotations
    }
    sort_of = {name: sorts.get(name, "Object") for name in own_variables(old)}
    variables = {name: Value(sort, script.unknown(sort)) for name, sort in sort_of.items()}
    bound = frozenset(it.arg for it in [*named, given.vararg, given.kwarg] if it and it.arg in variables)
    executor = Executor(script, State(script.unknown("World"), variables, bound), built_ins)
    executor.empty = {it.term for name, it in variables.items() if name not in bound}
    *blocks, ends_function = executor.descend(old.body, new.body)
    start, ends = executor.state, []
    for block in blocks:
        executor.state = start.copy()
        executor.run([*block, *[ast.Return(None)] * ends_function])
        ends.append(executor.state)
    script.assume(f"(not {are_alike(ends[0], ends[1], executor.is_guarded)})")
    return "\n".join([f"(set-option :rlimit {EFFORT})", *script.lines, "(check-sat)"])


def are_alike(one: State, other: State, is_guarded: bool) -> str:
    variables = " ".join(
        f"(= {it.boxed} {other.variables[name].boxed})" for name, it in one.variables.items()
    )
    has_left = "false" if is_guarded else f"(or (= {one.exit} {RETURNED}) (= {one.exit} {RAISED}))"
    results = f"(or (= {one.exit} {RUNNING}) (= {one.result.boxed} {other.result.boxed}))"
    courses = f"(= {one.world} {other.world}) (= {one.exit} {other.exit})"
    return f"(and {courses} {results} (or {has_left} (and true {variables})))"


def prove(original: str | bytes, mutated: str | bytes, z3: str) -> Proof | None:
    try:
        module = ast.parse(original)
        pair = changed_function(module, ast.parse(mutated))
        if not runs_as_written(module, pair[0]):
            return None
        built_ins = unshadowed(module)
        certain, hopeful = (question(pair, built_ins, it) for it in (False, True))
    # Python refuses to print a huge integer, or to go through a very deep expression.
    except (Unprovable, RecursionError, ValueError, MemoryError):
        return None
    for script in dict.fromkeys([certain, hopeful]):
        if subprocess.run([z3, "-in"], input=script, capture_output=True, text=True).stdout.split() == [
            "unsat"
        ]:
            reason = f"Z3 shows that `{pair[0].name}` makes the same calls and gives the same result with it"
            return Proof(reason, script is not certain)
    return None
