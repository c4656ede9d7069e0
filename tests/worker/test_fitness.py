"""Which checks are fit for a test, and how a test names what it calls."""

import ast

import pytest
from mutascope_search import fitness
from mutascope_search.api import Entry, Parameter
from mutascope_search.critic import PASSES_WHAT_IS_PRIVATE, flaw_of_view
from mutascope_search.documented import documented_cases
from mutascope_search.familiarity import Familiarity
from mutascope_search.idioms import idiomatic
from mutascope_search.observation import Observation
from mutascope_search.shrinking import plainest
from mutascope_search.suite_style import names_used_by, with_short_names
from mutascope_search.usage import Usage
from mutascope_search.vacuity import (
    gives_back_its_input,
    is_a_constant_or_an_echo,
    repeats_its_action,
    says_too_little,
)
from mutascope_search.variation import Constants


@pytest.mark.parametrize(
    ("expression", "expected", "flaw"),
    [
        ("response.data", '{"detail": "Token has expired."}', fitness.PINS_WORDING),
        ("response.data", '{"code": "token_not_valid"}', None),
        ("event.reason", '"Invalid opcode 0x6"', fitness.PINS_WORDING),
        ("note.title", '"my first note"', None),
        ("result", '"a moment ago"', None),
        ("result", repr("<b>['1', '2']</b>"), fitness.STRAY_REPR),
        ("result", repr("Row(['1', '2'])"), None),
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


def test_a_constructor_declares_the_attributes_that_it_sets_to_a_literal():
    tree = ast.parse(
        "def __init__(self, n):\n    self.a = 0\n    self.b = n + 1\n    if n:\n        self.c = 0\n"
    )
    assert [fitness.declared_at(tree, line) for line in (2, 3, 5)] == [{"a"}, set(), set()]


def test_a_function_that_only_gives_a_literal_declares_its_own_name():
    tree = ast.parse("def kind(self):\n    'Its tag.'\n    return 10\ndef size(self):\n    return self.n\n")
    assert [fitness.declared_at(tree, line) for line in (1, 3, 5)] == [{"kind"}, {"kind"}, set()]


def test_a_back_door_is_what_no_test_uses_and_the_package_does_not_offer(tmp_path):
    callees = [
        "shop.Cart",
        "shop.rows.Row",
        "shop.rows.Table",
        "shop.rows.total",
        "subject.sort",
        "subject.pop",
    ]
    entries = [Entry(it, it.rpartition(".")[2], file="shop/rows.py") for it in callees]
    familiarity = Familiarity(Usage([*entries, Entry("shop.rows.pick", "pick", file="shop/_inner.py")]), {})
    (suite := tmp_path / "test_it.py").write_text("assert isinstance(Table().sort().first, Row)")
    familiarity.used_by_tests = names_used_by([str(suite)])
    cases = [f"{it}()" for it in [*callees, "shop.rows.pick"]]
    assert [it for it in cases if familiarity.takes_a_back_door(it, is_reached=True)] == [
        "shop.rows.Row()",
        "shop.rows.total()",
        "subject.pop()",
        "shop.rows.pick()",
    ]
    assert [it for it in cases if familiarity.takes_a_back_door(it, is_reached=False)] == ["shop.rows.pick()"]
    assert familiarity.is_outlandish("shop.Cart(shop.rows.Row)")
    assert not familiarity.is_outlandish("shop.Cart(shop.rows.Row(shop.Kind.BIG))")


@pytest.mark.parametrize(
    ("case", "takes_liberties"),
    [
        ("shop.find('ink', [])", False),
        ("shop.find('', [])", False),
        ("shop.find('', [], limit='a')", True),
        ("shop.mean(rows=[], scale=2)", False),
        ("shop.mean(rows=[1], scale=None)", True),
    ],
)
def test_a_case_has_one_made_up_argument_at_most_and_an_empty_one_only_as_an_edge(case, takes_liberties):
    usage = Usage([Entry("shop.find", "find"), Entry("shop.mean", "mean", file="shop.py", line=1)])
    usage.learn("shop.find('pen', [], limit=2)", None)
    source = b"def mean(rows, scale):\n    return sum(rows) * scale / len(rows) if rows else 0\n"
    assert Familiarity(usage, {"shop.py": source}).takes_liberties(case) == takes_liberties


def test_a_docstrings_examples_become_cases_with_their_variables_put_in():
    source = b"""
def price(items):
    '''
    >>> names = ["pen", "ink"]
    >>> print(price(names))
    3
    >>> price(unknown)
    >>> cart = Cart(names)
    >>> cart.add("pad", count=2)
    >>> cart.total()
    '''
"""
    entries = [Entry("shop.price", "price"), Entry("shop.Cart", "Cart")]
    made = "subject = shop.Cart(['pen', 'ink'])\nsubject.add('pad', count=2)"
    assert list(documented_cases({"shop.py": source}, entries)) == [
        "shop.price(['pen', 'ink'])",
        "shop.Cart(['pen', 'ink'])",
        made,
        f"{made}\nsubject.total()",
    ]


def test_an_item_is_set_and_deleted_as_a_person_would():
    lines = ["operator.setitem(subject, 1, 2)", "operator.delitem(subject, 1)"]
    assert idiomatic(lines, "cart", []) == ["cart[1] = 2", "del cart[1]"]


def test_a_comparison_is_asserted_as_it_stands_or_as_its_opposite():
    claims = [("a < b", True), ("a == b", False), ("a < b", False)]
    written = [idiomatic([f"result = {it}", f"assert result is {truth}"], "", [])[0] for it, truth in claims]
    assert written == ["assert a < b", "assert a != b", "assert (a < b) is False"]


def test_a_default_declares_its_parameter():
    tree = ast.parse("def wait(a,\n         b=1, *, c=2, d):\n    return a\ndef stop(e=1): return e\n")
    assert [fitness.declared_at(tree, line) for line in (1, 2, 3, 4)] == [set(), {"b", "c"}, set(), set()]


def test_the_literals_of_bytes_are_read_as_text_whatever_their_prefix():
    assert Constants(r'b"a" + rb"\d" + Br"\w" + 0xb').strings == ["a", r"\d", r"\w"]


@pytest.mark.parametrize(
    ("case", "is_private"),
    [
        ("shop.Cart(items=[], _checked=True)", True),
        ("subject = shop.Cart()\nsubject.add(shop._rows.Row(1))", True),
        ("shop._rows.total(shop._rows.Row(1))", False),
        ("shop.Cart(max_items=2)", False),
    ],
)
def test_a_public_call_is_given_nothing_private(case, is_private):
    assert bool(PASSES_WHAT_IS_PRIVATE.search(case)) == is_private


def test_a_name_is_shortened_as_in_the_suite_unless_it_is_taken(tmp_path):
    (suite := tmp_path / "test_it.py").write_text("from shop import price\n")
    code = 'total = shop.price("é shop.price") + shop.price(2) + shop.total() + shop.sum()'
    assert with_short_names(code, {"shop"}, [str(suite)]) == (
        'total = price("é shop.price") + price(2) + shop.total() + shop.sum()',
        {"price": "shop"},
    )
    assert with_short_names(code, {"shop"}, []) == (code, {})


@pytest.mark.parametrize(
    ("key", "expected", "flaw"),
    [
        ("str(result)", '"3 pens"', None),
        ("str(subject)", '"Cart(3)"', fitness.INTERNAL),
        ("len(result)", "121", fitness.INTERNAL),
        ("result[-40:]", '"pens"', fitness.INTERNAL),
        ("result.rows", repr(list(range(40))), fitness.TOO_LONG),
    ],
)
def test_a_view_that_says_nothing_to_a_reader_is_no_check(key, expected, flaw):
    seen = Observation("", long_text="pens " * 30, checks={"repr(subject)": '"Cart(3)"'})
    assert flaw_of_view(seen, key, expected) == flaw


def test_escapes_must_be_the_suites_own_and_any_text_is_named_for_its_use():
    parameters = [Parameter(it, "either", True, [], False) for it in ("item_name", "level")]
    usage = Usage([Entry("shop.find", "find", parameters=parameters)])
    usage.learn(r"shop.find(b'\x00a', 'low')", None)
    familiarity = Familiarity(usage, {})
    cases = [r"shop.find(b'\x00a')", r"shop.find(b'\x80')", "subject = shop.Cart()\nsubject + float('nan')"]
    assert list(map(familiarity.is_outlandish, cases)) == [False, True, True]
    plainer = [plainest("shop.find('a b', 'lowx')", bool, familiarity, it) for it in (False, True)]
    assert plainer == ["shop.find('item name', 'lowx')", "shop.find('item name', 'invalid')"]


@pytest.mark.parametrize(
    ("case", "key", "is_one"),
    [
        ("shop.Cart(size=2)", "result.size", True),
        ("shop.Cart(size=1)", "result.size", False),
        ("subject = shop.Cart(size=2)\nsubject.copy()", "result.size", False),
        ("shop.manual()", "in result", True),
        ("shop.manual('de')", "in result", False),
    ],
)
def test_a_lone_call_must_work_something_out(case, key, is_one):
    assert is_a_constant_or_an_echo(Observation(case, checks={"result.size": "2"}), key) == is_one


@pytest.mark.parametrize(
    ("case", "key", "expected", "is_vacuous"),
    [
        ("lib.Row(1)", "result", "lib.Row(size=1)", True),
        ("lib.row_of(1)", "result", "lib.Row(size=1)", False),
        ("lib.Spec('X')", "str(result)", '"X"', True),
        ("lib.Spec('X')", "str(result)", '"*"', False),
        ("subject = lib.Row(0)\nsubject.halved()", "result", "lib.Row(0)", True),
        ("subject = lib.Row(4)\nsubject.halved()", "result", "lib.Row(2)", False),
        ("subject = lib.Row(4)\nsubject.halved()", "type(result)", "lib.Row", True),
        ("subject = lib.Bag()\nlist(subject.items())", "result", "[]", True),
        ("subject = lib.Bag([1])\nsubject.find(2)", "result", "[]", False),
    ],
)
def test_a_check_must_show_some_work(case, key, expected, is_vacuous):
    seen = Observation(case, checks={key: expected})
    assert (gives_back_its_input(seen, key) or says_too_little(seen, key)) == is_vacuous


def test_only_the_checked_call_counts_as_repeated():
    steps = ["subject = lib.Stack()", "subject.push(1)", "subject.push(2)", "subject.pop()", "subject.pop()"]
    assert [repeats_its_action("\n".join(steps[:end])) for end in (2, 4, 5)] == [False, False, True]


def test_beside_a_large_suite_no_test_makes_what_only_the_code_does():
    source = b"__all__ = ['Page']\nclass Page: pass\nclass Row: pass\nclass Cart: pass\nPage(Row())\n"
    cases = [f"shop.{it}()" for it in ("Page", "Row", "Cart")]
    familiarity = Familiarity(Usage([Entry(it[:-2], it[5:-2]) for it in cases]), {"shop.py": source})
    assert not any(map(familiarity.makes_a_part, cases))
    familiarity.used_by_tests = {f"name_{it}" for it in range(fitness.MANY_NAMES)}
    assert list(filter(familiarity.makes_a_part, cases)) == ["shop.Row()"]
