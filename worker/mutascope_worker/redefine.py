"""Gets a mutant's code for a function that a decorator compiled again, as type checkers do."""

import gc
import marshal
import os
from contextlib import suppress
from types import CodeType, FunctionType


def redecorated(unit: CodeType, plain: CodeType, live: FunctionType) -> CodeType | None:
    """Runs the unit's `def`, decorators and all, and gives the code that takes the place of `live`'s.

    It runs in a fork, so that whatever else the decorators do is lost.
    """
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        with suppress(BaseException), open(writing, "wb") as pipe:
            names = dict(live.__globals__)
            exec(unit, names)
            made = {
                it.__code__ for it in gc.get_objects() if type(it) is FunctionType and it.__globals__ is names
            }
            (code,) = (it for it in made - {plain, live.__code__} if is_in_the_place_of(it, live.__code__))
            marshal.dump(code, pipe)
        os._exit(0)
    os.close(writing)
    with open(reading, "rb") as answer:
        data = answer.read()
    os.waitpid(child, 0)
    return marshal.loads(data) if data else None


def is_in_the_place_of(new: CodeType, old: CodeType) -> bool:
    return all(
        getattr(new, it) == getattr(old, it)
        for it in ("co_name", "co_firstlineno", "co_freevars", "co_flags")
    )
