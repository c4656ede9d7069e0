"""How a check becomes a test of its own."""

from mutascope_amplify.checks import Check
from mutascope_amplify.trials import Trial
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
