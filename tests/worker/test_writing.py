"""How a check becomes a test of its own."""

from pathlib import Path

from mutascope_amplify.checks import Check
from mutascope_amplify.modules import Module
from mutascope_amplify.trials import Trial, branches_on_its_case
from mutascope_amplify.writing import new_test

ORIGINAL = """def test_it():
    shop.open()
    cart = shop.Cart()
    note = shop.Note()
    assert note.is_empty
    shop.close()
    note.delete()
"""


def test_a_new_test_clears_up_as_the_original_does_where_it_has_what_that_takes():
    check = Check("", "{}", 1, -1, "cart.total", "==", "0")
    assert new_test(Trial(ORIGINAL, False), [check], "test_total") == (
        "def test_total():\n    shop.open()\n    cart = shop.Cart()\n"
        "    assert cart.total == 0\n    shop.close()\n"
    )


def test_a_test_that_takes_another_branch_for_each_case_is_not_copied():
    text = "@pytest.mark.parametrize('way', 'ab')\ndef test_it(way, shop):\n    if {}:\n        shop.open()\n"
    trials = [Trial(text.format(it), False) for it in ("way == 'a'", "shop.is_shut")]
    assert list(map(branches_on_its_case, trials)) == [True, False]


def test_a_constants_docstring_is_left_behind_with_it():
    module = Module("test_shop.py", 'LIMIT = 2\n"""The most."""\n', "")
    assert "The most" not in module.excerpt({"": ["def test_it():\n    pass\n"]}, Path(), set())
