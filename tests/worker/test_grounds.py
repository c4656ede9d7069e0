"""An argument needs grounds, and a part of a long text must read well."""

import ast
import re

import pytest
from mutascope_search.api import Entry, Parameter
from mutascope_search.directed import with_key_for_its_siblings
from mutascope_search.excerpts import excerpt
from mutascope_search.familiarity import Familiarity
from mutascope_search.shrinking import plainest, shrink
from mutascope_search.usage import Usage
from mutascope_search.uses import SourceUses

SOURCE = b"""def order(count, label, mode, helper, spare, rows, flags=0):
    if mode in (FAST, SLOW) and label.strip() == "pen":
        send(helper, flags)
    return total(rows) * count
def total(items):
    return sum(items) if items else 0
"""


@pytest.fixture
def familiarity():
    names = ["count", "label", "mode", "helper", "spare", "rows"]
    parameters = [Parameter(it, "either", True, [], False) for it in names]
    parameters.append(Parameter("flags", "either", False, ["0"], False))
    entry = Entry("shop.order", "order", file="shop.py", line=1, parameters=parameters)
    return Familiarity(Usage([entry]), {"shop.py": SOURCE})


@pytest.mark.parametrize(
    ("name", "fit", "unfit"),
    [
        ("count", "3", "'a'"),
        ("label", "'a'", "3"),
        ("mode", "'a'", "2"),
        ("spare", "None", "{1, 2}"),
        ("rows", "[1, 2]", "'ab'"),
    ],
)
def test_with_no_caller_the_body_says_what_a_parameter_takes(familiarity, name, fit, unfit):
    cases = [f"shop.order({name}={it})" for it in (fit, unfit)]
    assert [familiarity.is_groundless(it, is_refused=False) for it in cases] == [False, True]


def test_what_is_only_passed_on_has_grounds_only_once_the_suite_passes_its_like(familiarity):
    cases = ["shop.order(helper='a')", "shop.order(flags=2)"]
    assert all(familiarity.is_groundless(it, is_refused=False) for it in cases)
    familiarity.usage.learn("shop.order(helper='b', flags=1)", None)
    assert not any(familiarity.is_groundless(it, is_refused=False) for it in cases)


def test_a_code_gets_its_name_and_a_dull_number_gives_way(familiarity):
    def serves(case):
        return "FAST" not in case

    plain = plainest("shop.order(0, mode=2, spare=[7])", serves, familiarity, is_refused=False)
    assert plain == "shop.order(3, mode=shop.SLOW, spare=None)"


def test_a_code_has_grounds_by_its_name_or_as_the_suite_passes_it(familiarity):
    familiarity.usage.learn("shop.order(mode=2)", None)
    cases = [f"shop.order(mode={it})" for it in ("2", "shop.FAST", "1", "shop.TIMEOUT")]
    assert [familiarity.is_groundless(it, is_refused=False) for it in cases] == [False, False, True, True]
    assert not familiarity.usage.is_odd(cases[1])


def test_a_text_keeps_only_the_difference_from_the_suites_that_it_needs(familiarity):
    familiarity.usage.learn("shop.order(label='due on Feb-1-2011')", None)
    small = shrink("shop.order(label='DUE on June-1-0003')", lambda it: "June" in it, familiarity)
    assert small == "shop.order(label='due on June-1-2011')"
    assert shrink(small.replace("June", "Feb"), lambda it: "due" in it, familiarity).endswith("Feb-1-2011')")


def test_a_subject_is_made_as_the_suite_makes_one_where_that_serves(familiarity):
    for call in ("shop.order(1, 'one')", "shop.order(2, 'two')"):
        familiarity.usage.learn(call, None)
    small = shrink("subject = shop.order(1, 'two')\nsubject * 'a.b'", lambda it: "two" in it, familiarity)
    assert small == "subject = shop.order(2, 'two')\nsubject * 1"


def test_the_words_of_a_parameter_are_those_that_it_is_compared_with():
    source = "def pad(side, fill):\n    return 'x' if side in ('left', 'right') and fill != '-' else 'y'\n"
    assert SourceUses(ast.parse(source)).at(1, "side").words == ["left", "right"]


def test_a_key_takes_the_place_of_another_of_its_table():
    cases = with_key_for_its_siblings("parse('1 Feb 2011', 2)", "June", re.compile("Feb|May"))
    assert list(cases) == ["parse('1 June 2011', 2)"]


@pytest.mark.parametrize(
    ("text", "other", "part"),
    [
        ("head\n  total: 12\nfoot", "head\n  total: 13\nfoot", "total: 12"),
        ("Frame(id=0, flags=[]): last=0, code=0" * 2, "Frame(id=0, flags=[]): last=1, code=0", "last=0"),
        ("<tr>" * 20 + "<td>9</td>", "<tr>" * 20 + "<td>8</td>", "<td>9</td>"),
        ("You have 3 items in the cart", "You have 4 items in the cart", "have 3 items"),
        ("usage: shop [-h]\n", "usage: XXshop [-h]\n", ""),
        ("  --all      Show each row\n", "  --all\n", ""),
        ("same 1", "same 1", ""),
    ],
)
def test_an_excerpt_is_a_whole_line_or_whole_words_and_never_a_wording(text, other, part):
    assert excerpt(text, other) == part
