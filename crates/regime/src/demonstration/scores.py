"""Runs the suite against each mutant: the regime has a full score, and the target has not."""

import program
import pytest
import test_program

CASE = program.CASE


def verdict(results: list[object], monkeypatch: pytest.MonkeyPatch) -> str:
    if list(map(test_program.seen, results)) == list(map(test_program.seen, CASE["reachable"])):
        return "equivalent"
    monkeypatch.setattr(program, "result", results.__getitem__)
    try:
        test_program.test_observed_values()
    except AssertionError:
        return "killed"
    return "survived"


def test_no_mutant_of_the_regime_survives(monkeypatch: pytest.MonkeyPatch) -> None:
    assert [name for name, results in CASE["regime"] if verdict(results, monkeypatch) == "survived"] == []


def test_the_target_survives(monkeypatch: pytest.MonkeyPatch) -> None:
    assert verdict(CASE["target"][1], monkeypatch) == "survived"
