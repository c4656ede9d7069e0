"""The suite: it observes every reachable value but the last."""

import program

SEEN = {repr(value): repr(sight) for value, sight in program.CASE["seen"]}


def seen(value: object) -> str:
    return SEEN.get(repr(value), repr(value))


def test_observed_values() -> None:
    observed = [seen(program.result(choice)) for choice in range(len(program.CASE["suite"]))]
    assert observed == list(map(seen, program.CASE["suite"]))
