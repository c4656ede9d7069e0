"""Runs statements with unknown values, and goes down to the block that a mutant changes."""

import ast
from collections.abc import Container

from .expressions import RUNNING, Evaluator
from .terms import Unprovable, Value, integer

EXITS = {ast.Return: "1", ast.Raise: "2", ast.Break: "3", ast.Continue: "4"}
OPAQUE_BLOCKS = (ast.For, ast.While, ast.With, ast.Try)
RETURNED, RAISED = EXITS[ast.Return], EXITS[ast.Raise]


def bound_without_a_name(node: ast.AST) -> set[str]:
    """What an import, a definition, a handler or a pattern binds."""
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    return {it for it in (getattr(node, "name", None), getattr(node, "rest", None)) if isinstance(it, str)}


def assigned_in(node: ast.AST, but: Container[ast.AST] = ()) -> set[str]:
    nodes = [it for it in ast.walk(node) if it not in but]
    names = {it.id for it in nodes if isinstance(it, ast.Name) and not isinstance(it.ctx, ast.Load)}
    return names.union(*map(bound_without_a_name, nodes))


class Executor(Evaluator):
    #: What stands for the values of variables that have none yet.
    empty: Container[str] = ()

    def run(self, block: list[ast.stmt]) -> None:
        for statement in block:
            before = self.state.copy()
            self.state.exit = RUNNING
            self.step(statement)
            if before.exit != RUNNING:
                self.merge(f"(= {before.exit} {RUNNING})", self.state, before)

    def assign(self, name: str, value: Value) -> None:
        old = self.state.variables[name]
        if old.sort == "Object" and old.term not in self.empty and not old.term.startswith("(named "):
            # It may be the last reference, so that a finalizer runs or a buffer is released.
            self.event("release", [old])
        self.state.variables[name], self.state.bound = value, self.state.bound | {name}

    def step(self, statement: ast.stmt) -> None:
        own = self.state.variables
        match statement:
            case ast.Pass():
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ) if name in own:
                self.assign(name, self.value(value))
            case ast.Assign([ast.Attribute() as target], value):
                self.event(f"set {target.attr}", [self.value(value), self.value(target.value)])
            case ast.AugAssign(ast.Name(name), operator, value) if name in self.state.bound:
                self.assign(name, self.operate(operator, [own[name], self.value(value)], "in place "))
            case ast.If(condition, body, orelse):
                test, before = self.truth(condition), self.state.copy()
                self.run(body)
                then, self.state = self.state, before
                self.run(orelse)
                self.merge(test, then, self.state)
            case ast.Return(returned):
                result = self.value(returned) if returned else self.script.named("None")
                self.state.result, self.state.exit = result, RETURNED
            case ast.Raise() | ast.Break() | ast.Continue():
                if isinstance(statement, ast.Raise):
                    self.opaque(statement)
                self.state.exit = EXITS[type(statement)]
            case _:
                self.step_over(statement)

    def step_over(self, statement: ast.stmt) -> None:
        """What it assigns may also keep its old value, or have none."""
        assigned = [name for name in self.state.variables if name in assigned_in(statement)]
        self.event("before", [self.state.variables[name] for name in assigned])
        result, state = self.opaque(statement), self.state
        for name in assigned:
            state.variables[name] = Value("Object", f"(left {state.world} {self.script.label(name)})")
        state.bound -= set(assigned)
        if any(type(it) in EXITS for it in ast.walk(statement)):
            state.exit, state.result = f"(Int.of {state.world})", result

    def forget(self, statement: ast.stmt, keeps_numbers: bool) -> None:
        """For any turn of a loop, or any moment of a `try`: what it assigns may be anything."""
        state = self.state
        steady = self.lasting_numbers(statement) if keeps_numbers else set()
        for name in assigned_in(statement) & state.variables.keys():
            sort = state.variables[name].sort if name in steady else "Object"
            state.variables[name] = Value(sort, self.script.unknown(sort))
            state.bound -= {name} - steady
        state.world = self.script.unknown("World")

    def lasting_numbers(self, loop: ast.stmt) -> set[str]:
        """The integers that a loop only counts with, or sets to a literal."""
        counted: set[ast.AST] = set()
        for it in ast.walk(loop):
            match it:
                case ast.AugAssign(target, ast.Add() | ast.Sub(), ast.Constant(n)) | ast.Assign(
                    [target], ast.Constant(n)
                ):
                    counted.update([target] * (type(n) is int))
        numbers = {name for name in self.state.bound if self.state.variables[name].sort == "Int"}
        return numbers - assigned_in(loop, but=counted)

    def enter(self, statement: ast.stmt, part: str) -> None:
        """Goes on into one of a statement's blocks, with all that is certain there."""
        if isinstance(statement, ast.If):
            test = self.truth(statement.test)
            return self.script.assume(test if part == "body" else f"(not {test})")
        counter = self.counter(statement) if isinstance(statement, ast.For) and part == "body" else None
        is_loop = isinstance(statement, ast.For | ast.While)
        self.forget(statement, keeps_numbers=is_loop)
        self.is_guarded |= not is_loop
        if counter:
            self.assign(*counter)
        if isinstance(statement, ast.While) and part == "body":
            self.script.assume(self.truth(statement.test))

    def counter(self, loop: ast.For) -> tuple[str, Value] | None:
        """The variable that `range` or `enumerate` counts in."""
        number = Value("Int", self.script.unknown("Int"))
        match loop.target, loop.iter:
            case ast.Name(name), ast.Call(ast.Name("range" as called), [*given], []):
                bounds = (
                    [self.value(it) for it in given]
                    if not any(isinstance(it, ast.Starred) for it in given)
                    else []
                )
                limits = [integer(0), *bounds][-2:] if 0 < len(bounds) < 3 else []
            case ast.Tuple([ast.Name(name), ast.Name(other)]), ast.Call(
                ast.Name("enumerate" as called), [item], []
            ):
                if other == name or isinstance(item, ast.Starred):
                    return None
                limits = [integer(0)]
            case _:
                return None
        if called not in self.built_ins or name not in self.state.variables:
            return None
        for limit, relation in zip(limits, (">=", "<"), strict=False):
            if limit.sort == "Int":
                self.script.assume(f"({relation} {number.term} {limit.term})")
        return name, number

    def descend(
        self, old: list[ast.stmt], new: list[ast.stmt]
    ) -> tuple[list[ast.stmt], list[ast.stmt], bool]:
        """The rest of the innermost block with the change, both ways; and whether it is the outermost."""
        parting = next(
            (at for at, pair in enumerate(zip(old, new, strict=False)) if not is_same(*pair)), None
        )
        if parting is None:
            raise Unprovable
        self.run(old[:parting])
        self.script.assume(f"(= {self.state.exit} {RUNNING})")
        self.state.exit, first, second = RUNNING, old[parting], new[parting]
        fields = [name for name, it in ast.iter_fields(first) if not is_same(it, getattr(second, name, None))]
        is_inside = type(first) is type(second) and fields in (["body"], ["orelse"], ["finalbody"])
        has_same_rest = is_same(old[parting + 1 :], new[parting + 1 :])
        # What follows a plain `if` may show that the change does not matter, so the two are run together.
        if (
            is_inside
            and has_same_rest
            and isinstance(first, (*OPAQUE_BLOCKS, ast.If))
            and holds_a_block(first)
        ):
            self.enter(first, fields[0])
            return *self.descend(getattr(first, fields[0]), getattr(second, fields[0]))[:2], False
        if (
            isinstance(first, ast.While)
            and isinstance(second, ast.While)
            and fields == ["test"]
            and has_same_rest
        ):
            self.forget(first, keeps_numbers=True)
            return [ast.If(first.test, [ast.Break()], [])], [ast.If(second.test, [ast.Break()], [])], False
        return old[parting:], new[parting:], True


def holds_a_block(node: ast.AST) -> bool:
    return any(isinstance(it, OPAQUE_BLOCKS) for it in ast.walk(node))


def is_same(one: object, other: object) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    if isinstance(one, ast.AST) and isinstance(other, ast.AST):
        return ast.dump(one) == ast.dump(other)
    return one == other
