"""What makes an invented test fit to merge: its input and its name."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from mutascope_search import bodies
from mutascope_search.api import Entry, Parameter
from mutascope_search.crux import crux_of
from mutascope_search.familiarity import Familiarity
from mutascope_search.idioms import idiomatic
from mutascope_search.killing import without_the_spare
from mutascope_search.shrinking import plainest, shrink
from mutascope_search.titles import states_its_point, title
from mutascope_search.usage import Usage


@pytest.fixture
def familiarity():
    usage = Usage([Entry("lib.parse", "parse", parameters=[Parameter("text", "either", True, [], False)])])
    for text in ("2020-01-15", "1999-12-31T10:30"):
        usage.learn(f"lib.parse({text!r})", None)
    return Familiarity(usage, {})


def test_a_text_is_the_stranger_the_further_its_shape_is_from_the_suites(familiarity):
    texts = ["2020-01-15", "2021-02-28", "2020-01-15.", "2020/01/15", "([A-Z]+)(["]
    scores = [sum(familiarity.strangeness(f"lib.parse({it!r})")) for it in texts]
    assert scores == sorted(set(scores))
    assert [familiarity.is_garbled(f"lib.parse({it!r})") for it in texts] == [False] * 4 + [True]


def test_a_strange_argument_gives_way_to_the_suites_own_where_that_serves(familiarity):
    assert (
        shrink("lib.parse('7T%s{')", lambda case: "T" in case, familiarity) == "lib.parse('1999-12-31T10:30')"
    )


def test_arguments_that_only_repeat_their_defaults_give_way_to_names():
    parameters = [Parameter(it, "either", False, ["0"], False) for it in ("days", "seconds", "weeks")]
    familiarity = Familiarity(Usage([Entry("lib.Span", "Span", parameters=parameters)]), {})
    assert shrink("lib.Span(0, 7, 0)", lambda it: "7" in it, familiarity) == "lib.Span(seconds=7)"
    assert shrink("lib.Span(3, 7)", lambda it: "3" in it and "7" in it, familiarity) == "lib.Span(3, 7)"


def test_a_subject_is_named_after_its_class_unless_that_name_is_taken():
    lines = ["subject = lib.Span('subject')", "result = subject[slice(None, 2)]", "assert result == 1"]
    assert idiomatic(lines, "span", []) == ['span = lib.Span("subject")', "assert span[:2] == 1"]
    for kind, parameters in (("lib", []), ("range", []), ("class", []), ("span", ["span"]), ("", [])):
        assert idiomatic(lines, kind, parameters)[1] == "assert subject[:2] == 1"


def named(case, checks, name="parse"):
    return bodies.Test(case, checks, name=name, parameters=["text"])


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (
            named("lib.parse('rc.')", {"raises": "ValueError"}),
            "parse_with_trailing_dot_text_raises_value_error",
        ),
        (named("lib.parse('rc')", {"result": "-1.5"}), "parse_of_rc_gives_minus_1_point_5"),
        (named("lib.parse('_id')", {"result": "' id'"}), "parse_with_leading_underscore_text"),
        (named("lib.parse([])", {"warns": "DeprecationWarning"}), "parse_of_empty_list_is_deprecated"),
        (
            named("subject = lib.Span()\nsubject == 1", {"result": "False"}, "Span.Eq"),
            "span_does_not_equal_number",
        ),
    ],
)
def test_a_name_says_what_is_special_and_nothing_false(test, expected):
    assert title([test]) == f"test_{expected}"


def test_an_errors_message_says_in_the_name_why_it_is_raised():
    test = named("lib.parse('+0.5')", {"raises": "ValueError"})
    messages = ["+0.5 is not a valid offset: use HH:MM", "'+0.5'", "it must be one of ('a', 'b')"]
    assert [title([replace(test, message=it)]).partition("raises_")[2] for it in messages] == [
        "not_a_valid_offset",
        "value_error",
        "value_error",
    ]


def test_a_shared_name_says_only_what_is_true_of_each_case():
    tests = [named("lib.parse('YES')", {"result": "True"}), named("lib.parse('NO')", {"result": "False"})]
    assert title(tests) == "test_parse_with_upper_case_text"


def test_a_name_has_only_characters_that_python_allows_in_one():
    names = [title([named("lib.parse(3)", {f'result["{it}"]': "3"})]) for it in ("m²", "½", "৴")]
    assert all(map(str.isidentifier, names)) and "_m2_" in names[0]


def test_a_word_that_nobody_wrote_is_strange_but_one_that_the_code_looks_for_is_not(familiarity):
    familiarity = Familiarity(familiarity.usage, {"lib.py": b"if text.startswith('--today'): pass"})
    assert familiarity.is_familiar("lib.parse('--today')")
    familiarity.usage.learn("lib.parse('noon')", None)
    assert [familiarity.is_familiar(f"lib.parse({it!r})") for it in ("today", "noontoday")] == [True, False]
    stored = (f"operator.setitem(subject, 'abc', {it!r})" for it in ("noon", "noontoday"))
    assert list(map(familiarity.is_outlandish, stored)) == [False, True]
    assert familiarity.new_marks("lib.parse('2020-01-15 10:30,')") == {" ", ","}


def test_of_the_suites_own_values_the_plainest_is_taken(familiarity):
    case = "lib.parse('1999-12-31T10:30')"
    assert plainest(case, lambda _: True, familiarity, is_refused=False) == "lib.parse('2020-01-15')"


def test_a_name_gives_the_argument_that_no_other_would_do_for(familiarity):
    case = "lib.parse('2020-01-15', zones=('utc', '101%'), strict=True)"
    crux = crux_of(case, lambda it: "'101%'" in it, familiarity, is_refused=False)
    assert crux == [("zones", "'101%'", True)]
    test = named(case, {"result": "2"})
    assert title([replace(test, crux=crux)]) == "test_parse_with_101_in_zones_gives_2"
    assert states_its_point(replace(test, crux=crux))
    assert not states_its_point(replace(test, crux=[("text", "'{;a:0}'", False)]))


def test_a_test_gives_way_to_a_later_one_only_if_that_kills_all_of_its_mutants():
    def search(*cases):
        return SimpleNamespace(is_served_by=lambda test: test.case in cases)

    searches = {"a": search("f(1)", "f(3)"), "b": search("f(2)", "f(3)"), "c": search("f(2)")}
    found = [bodies.Test(f"f({n})", {}, kills=list(ids)) for n, ids in enumerate(["a", "bc", "d"], 1)]
    assert [(it.case, it.kills) for it in without_the_spare(found, searches)] == [
        ("f(2)", ["b", "c"]),
        ("f(3)", ["d", "a"]),
    ]
