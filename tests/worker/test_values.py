import datetime
import enum
import functools
from decimal import Decimal
from pathlib import Path

import pytest
from mutascope_worker.outputs import describe, literal
from mutascope_worker.probes import Watches, is_default, is_plain


class Light(enum.Enum):
    RED = 1
    GREEN = 2


@pytest.mark.parametrize(
    "value",
    [None, True, 1, 1.5, "é'", b"a", (), (1,), (1, 2), [1, [2]], {"a": (1,)}, set(), {1, 2}, frozenset({1})],
)
def test_a_literal_gives_its_value_again(value):
    again = eval(literal(value))
    assert (again, type(again)) == (value, type(value))


def test_a_value_with_an_address_or_a_path_of_the_lane_is_unstable(workspace):
    assert describe(object()) == describe([workspace["copy"]]) == describe("a" * 5000) == "unstable"


def test_a_member_comes_with_the_rest_of_its_enum():
    seen, members = describe(Light.GREEN)["returned"]
    assert eval(seen["code"]) is Light.GREEN
    assert [it["label"] for it in members] == ["Light.RED", "Light.GREEN"]


@pytest.mark.parametrize(
    ("operands", "marks"), [((1, 1), [0, 0]), ((4, 2), [1, 1]), ((1, 0), [1, 0]), (([1], 1), [1, 0])]
)
def test_a_watch_marks_a_mutant_unless_its_value_is_known_to_be_the_same(operands, marks):
    slots = bytearray(2)
    watch = {"original": "a * b", "variants": [(0, 1, "a * b != a / b")], "operands": "numbers"}
    assert Watches(slots, {"0": watch})[0](*operands) == operands[0] * operands[1]
    assert list(slots) == marks


def test_a_value_is_compared_again_only_if_that_runs_none_of_the_users_code():
    class Zone(datetime.tzinfo):
        pass

    class Day(datetime.date):
        pass

    class Caseless(str):
        def __eq__(self, other):
            return True

    now = datetime.datetime.now(datetime.timezone.utc)
    assert all(map(is_plain, [now, now - now, Day(2030, 1, 1), Decimal(1), Light.RED, Path("a"), {1, 2}]))
    assert not any(map(is_plain, [now.replace(tzinfo=Zone()), Caseless(), object(), [Caseless()], {1: 2}]))


def test_a_default_is_that_of_the_function_that_is_really_called():
    class Box:
        def __init__(self, size=1, /, depth=2, *, lid=None, **others):
            pass

    @functools.wraps(sorted)
    def wrapper(*arguments, **keywords):
        pass

    assert is_default(Box, "depth", 2) and is_default(Box().__init__, "lid", None)
    assert is_default(sorted, "reverse", False) and is_default("".split, "maxsplit", -1)
    for callee, name, value in [
        (Box, "size", 1),
        (Box, "depth", 2.0),
        (wrapper, "reverse", False),
        (dict, "a", None),
    ]:
        assert not is_default(callee, name, value)


def test_only_sets_are_put_in_order():
    assert (literal({8, 0}), literal({0, 8}), literal([8, 0])) == ("{0, 8}", "{0, 8}", "[8, 0]")


def test_a_plain_value_is_told_by_equality_and_a_local_enum_has_no_code():
    class Local(enum.Enum):
        ONLY = 1

    assert describe(3)["returned"][0] == {"label": "3", "code": "3", "form": "equal", "kind": "int"}
    assert describe(Local.ONLY)["returned"][0]["form"] == "opaque"


def test_a_watch_runs_an_objects_own_operator_only_once():
    class Counted:
        def __mul__(self, other):
            calls.append(other)

    calls = []
    watch = {"original": "a * b", "variants": [(0, 0, "a * b != a / b")], "operands": "numbers"}
    Watches(bytearray(1), {"0": watch})[0](Counted(), 2)
    assert calls == [2]
