import ast
from pathlib import Path

import pytest
from mutascope_amplify import views
from mutascope_amplify.checks import (
    DEEPEST,
    START,
    Check,
    Seen,
    flaw_of,
    flaw_of_place,
    steady,
    steps_of,
    telling,
)
from mutascope_amplify.target import Target
from mutascope_amplify.views import MESSAGE
from mutascope_search.fitness import DULL, INTERNAL, LEFT_BY_AN_ERROR, OPAQUE, PINS_WORDING, RESTATES

MOMENT = "test_it", "{}", 0


def sightings(*expressions):
    return {MOMENT: {(0, it): Seen(0, "", {"True"}) for it in expressions}}


def test_no_member_is_steady_where_the_members_move_with_the_clock():
    now = sightings("2029 in years", "2031 in years", '"a in b" in words')
    later = sightings("2031 in years", "2033 in years", '"a in b" in words')
    assert list(steady(now, later)[MOMENT]) == [(0, '"a in b" in words')]


def test_a_part_of_a_message_is_its_wording_but_a_part_of_a_page_is_not():
    def poorness(text):
        usual, mutated = (
            {MOMENT: {(-1, "said"): Seen(0, "", {f'"{text} {it}"'})}, (*MOMENT[:2], START): {}} for it in "12"
        )
        return next(telling(usual, mutated, {MOMENT[0]}))[0]

    sentence = "The cart is too full to take any more of these pens, so it keeps"
    assert poorness(sentence) >= MESSAGE > poorness(f"<p>\\n{sentence}")


def test_an_attribute_that_a_large_suite_never_reads_is_too_poor_to_check(load, monkeypatch):
    cart = load("class Cart:\n    def __init__(self):\n        self.total, self.cache = 1, 2\n").Cart()

    def fit():
        return [it[0] for it in views.views("cart", cart) if it[0].startswith("cart.") and it[2] <= DEEPEST]

    monkeypatch.setattr(views, "used_by_tests", {"total"})
    assert fit() == ["cart.total", "cart.cache"]
    views.used_by_tests.update(map(str, range(100)))
    assert fit() == ["cart.total"]


def test_what_an_object_has_copied_from_a_table_only_restates_the_table():
    trees = {"lib.py": ast.parse("SKIPPED = ['.git', '.tox']\nMOST = 2\n")}

    def flaw(line, expression, value):
        target = Target({"file": "lib.py", "module": "lib", "line": line, "code": ""}, trees)
        return flaw_of(
            Check("", "{}", 0, -1, expression, "==", value), 1, "def test_it():\n    walk()", target
        )

    assert flaw(1, "len(walker.left_out)", "2") == flaw(1, '".git" in walker.left_out', "True") == RESTATES
    assert flaw(1, "len(found)", "2") is flaw(1, "walker.count", "2") is None
    assert flaw(2, "len(walker.left_out)", "2") is None


def test_none_is_checked_only_where_the_mutant_has_another_value():
    usual = {MOMENT: {(-1, it): Seen(0, "", {"None"}) for it in ("cart.owner", "cart.note")}}
    mutated = {MOMENT: {(-1, "cart.owner"): Seen(0, "", {"2"})}, (*MOMENT[:2], START): {}}
    assert [it.expression for _, it in telling(usual, mutated, {MOMENT[0]})] == ["cart.owner"]


def test_a_count_is_checked_only_where_a_reader_could_follow_it():
    things = [[0] * 3, [0] * 44, dict.fromkeys("abc")]
    counts = [next(it for it in views.views("rows", thing) if it[0] == "len(rows)") for thing in things]
    assert [it[2] <= DEEPEST for it in counts] == [True, False, False]


CART = """def test_cart():
    cart = Cart(owner="ann")
    note = add_note(title="pens")
    expected = [label()]
    assert repr(cart)
    with pytest.raises(ValueError):
        cart.add(None)
"""


@pytest.mark.parametrize(
    ("step", "call", "expression", "value", "flaw"),
    [
        (0, 0, "result.owner", '"ann"', RESTATES),
        (1, -1, "cart.owner", '"ann"', RESTATES),
        (1, 0, "result.title", '"pens"', None),
        (1, 0, "result.slug", '"N9ZezvXJcoXvKzw4iNmGYmH"', OPAQUE),
        (2, 0, "result", '"pens"', DULL),
        (3, 0, "result", '"Cart()"', INTERNAL),
        (4, -1, "cart.count", "0", LEFT_BY_AN_ERROR),
        (4, -1, "cart.count", "2", None),
        (1, -1, "cart.count", "0", None),
    ],
)
def test_a_check_may_be_poor_for_where_it_stands(step, call, expression, value, flaw):
    target = Target({"file": "lib.py", "module": "lib", "line": 1, "code": ""}, {"lib.py": ast.parse("")})
    assert flaw_of(Check("", "{}", step, call, expression, "==", value), 1, CART, target) == flaw


def test_no_check_quotes_what_is_printed_with_an_error():
    checks = (Check("", "{}", step, -1, "captured.err", "in", '"usage"') for step in (1, 4))
    assert [flaw_of_place(it, steps_of(CART)) for it in checks] == [None, PINS_WORDING]


def test_no_check_reads_a_file_that_the_project_came_with(workspace):
    root, copy = Path(workspace["root"]), Path(workspace["copy"])
    for file in (root / "shop.py", copy / "shop.py", copy / "bill.txt"):
        file.write_text("total = 3")
    read = ([it[0] for it in views.views("path", copy / name)] for name in ("shop.py", "bill.txt"))
    assert ["path.read_text()" in it for it in read] == [False, True]
