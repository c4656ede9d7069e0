"""Which checks are fit for a test, and how a test names what it calls."""

import ast

import pytest
from mutascope_search import fitness
from mutascope_search.suite_style import with_short_names


@pytest.mark.parametrize(
    ("expression", "expected", "flaw"),
    [
        ("response.data", '{"detail": "Token has expired."}', fitness.PINS_WORDING),
        ("response.data", '{"code": "token_not_valid"}', None),
        ("note.title", '"my first note"', None),
        ("result", '"a moment ago"', None),
        ("settings.PAGE_SIZE", "20", fitness.RESTATES),
        ("client.timeout", "30", fitness.RESTATES),
        ("client.timeout()", "30", None),
        ("type(result).__name__", '"Page"', fitness.INTERNAL),
    ],
)
def test_a_check_has_a_flaw_only_where_it_says_nothing_of_behaviour(expression, expected, flaw):
    assert fitness.flaw_of_check(expression, expected, 'save("my first note")', {"timeout"}) == flaw


def test_only_a_statement_outside_any_function_declares_a_name():
    tree = ast.parse("class Client:\n    timeout = 30\n    def wait(self):\n        left = 5\n")
    assert [fitness.declared_at(tree, line) for line in (2, 4)] == [{"timeout"}, set()]


def test_a_name_is_shortened_as_in_the_suite_unless_it_is_taken(tmp_path):
    (suite := tmp_path / "test_it.py").write_text("from shop import price\n")
    code = 'total = shop.price("é shop.price") + shop.price(2) + shop.total() + shop.sum()'
    assert with_short_names(code, {"shop"}, [str(suite)]) == (
        'total = price("é shop.price") + price(2) + shop.total() + shop.sum()',
        {"price": "shop"},
    )
    assert with_short_names(code, {"shop"}, []) == (code, {})
