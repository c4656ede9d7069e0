"""Tests that native code keeps no memory, and leaves the counts of its arguments' references as they were."""

import ast
from collections.abc import Iterator

from .text import Text, calls_in, is_check, steps
from .trials import Trial, outermost_calls

MOST_CALLS = 4
#: Worse than any check of a value, since it is about CPython and not about behaviour.
POORNESS = 9
MEMORY = """\
def exercise():
{exercise}

exercise()
gc.collect()
before = sys.getallocatedblocks()
for _ in range(200):
    exercise()
gc.collect()
assert sys.getallocatedblocks() - before < 100
"""
REFERENCES = """\
before = sys.getrefcount({name})
{exercise}
assert sys.getrefcount({name}) == before
"""


def exercises(test: Text, step: ast.stmt) -> Iterator[tuple[list[str], list[ast.expr]]]:
    """Lines that repeat what a statement asks of the code, and the calls in them."""
    match step:
        case ast.With([ast.withitem(context)], [inner]) if is_check(context):
            calls = list(calls_in(inner))
            yield [f"with {test.of(context)}:", f"    {ast.unparse(inner)}"], calls
        case _:
            yield from (
                ([ast.unparse(it)], list(calls_in(it)))
                for it in outermost_calls(step)
                if isinstance(it, ast.Call)
            )


def trials(original: Trial) -> Iterator[Trial]:
    test = Text(original.text)
    found = [(step, *it) for step in test.function.body for it in exercises(test, step)]
    for step, lines, calls in found[:MOST_CALLS]:
        arguments = (it for call in calls for it in getattr(call, "args", ()))
        endings = {"keeps_no_memory": MEMORY.format(exercise="\n".join(f"    {it}" for it in lines))} | {
            f"keeps_no_reference_to_{it.id}": REFERENCES.format(name=it.id, exercise="\n".join(lines))
            for it in arguments
            if isinstance(it, ast.Name)
        }
        for label, ending in endings.items():
            indented = "".join(
                test.indent(step) * (it != "\n") + it for it in ending.splitlines(keepends=True)
            )
            text = test.text[: test.line_span(step)[0]] + indented
            last = len(list(steps(Text(text).function.body))) - 1
            yield original._replace(
                text=text, label=label, poorness=POORNESS, first_step=last, has_own_check=True
            )
