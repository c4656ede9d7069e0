"""Reads, from the instructions that one turn of a loop runs, which names can steer it."""

import dis
from collections.abc import Iterable
from types import CodeType

#: They read an attribute by a name that the instructions need not show.
INDIRECT_READERS = {"__dict__", "__getattribute__", "__globals__", "format", "format_map"}
STACK_MOVES = ("SWAP", "ROT_TWO", "EXTENDED_ARG")


def instructions(code: CodeType, lines: set[int] | None = None) -> list[dis.Instruction]:
    offsets = {
        offset
        for start, end, line in code.co_lines()
        if lines is None or line in lines
        for offset in range(start, end, 2)
    }
    return [it for it in dis.get_instructions(code) if it.offset in offsets and it.opname not in STACK_MOVES]


def names_in(instruction: dis.Instruction) -> list[str]:
    """From CPython 3.13, one instruction can name two variables."""
    arguments = instruction.argval if type(instruction.argval) is tuple else (instruction.argval,)
    return [it for it in arguments if type(it) is str]


def counts(steps: list[dis.Instruction]) -> bool:
    """Whether they begin with `name += 1`, or the like."""
    if len(steps) < 4:
        return False
    load, step, operation, store = steps
    return (
        load.opname.startswith("LOAD_")
        and load.opname != "LOAD_CONST"
        and store.opname.startswith("STORE_")
        and type(load.argval) is str
        and load.argval == store.argval
        and step.opname in ("LOAD_CONST", "LOAD_SMALL_INT")
        and (operation.argrepr in ("+=", "-=") or operation.opname in ("INPLACE_ADD", "INPLACE_SUBTRACT"))
    )


def steering_and_tallies(runs: Iterable[list[dis.Instruction]]) -> tuple[set[str], set[str]]:
    """The names that are used, and the tallies: those that are only ever counted up or down."""
    used: set[str] = set()
    counted: set[str] = set()
    for run in runs:
        place = 0
        while place < len(run):
            is_a_count = counts(run[place : place + 4])
            (counted if is_a_count else used).update(names_in(run[place]))
            place += 4 if is_a_count else 1
    return used, counted - used
