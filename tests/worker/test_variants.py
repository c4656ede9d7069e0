"""A changed test keeps its author's strings and effects, and has a name that is true of it."""

import ast
from pathlib import Path

from mutascope_amplify import naming, writing
from mutascope_amplify.checks import RAISES, Check
from mutascope_amplify.modules import Module
from mutascope_amplify.tables import Table
from mutascope_amplify.target import Target
from mutascope_amplify.text import Text
from mutascope_amplify.trials import Trial
from mutascope_amplify.trimming import without_dead_checks
from mutascope_amplify.variants import first_case, variants, without_checks

NOTE = '"""a\n# b\n\n\n\n        c"""'
TEST = f"def test_it():\n    # Gone.\n    with pytest.raises(KeyError):\n        save({NOTE})\n"


def strings(text):
    return [it.value for it in ast.walk(ast.parse(text)) if isinstance(it, ast.Constant)]


def test_a_long_string_is_the_same_outside_a_block_and_inside_a_new_one():
    bare = without_checks(Text(TEST)).text
    assert bare == f"def test_it():\n    save({NOTE})\n"
    raises = Check("", "{}", 0, -1, RAISES, "", "builtins.ValueError")
    written = writing.new_test(Trial(bare, is_unittest=False, label="x"), [raises], "test_new")
    assert "with pytest.raises(ValueError):" in written
    assert strings(written) == strings(TEST)


TWICE = """def test_name_taken(db):
    \"\"\"Refuses it.\"\"\"
    db.create("a")
    with pytest.raises(KeyError):
        db.create("a")
    db.count()
"""


def test_a_test_that_ends_before_the_originals_point_is_named_for_what_it_does():
    early, late = (Check("", "{}", it, 0, "result.age", "==", "0") for it in (1, 3))
    trial = Trial(TWICE, is_unittest=False)
    assert naming.name_for("test_name_taken", trial, [early]) == "test_create_age_is_0"
    assert naming.name_for("test_name_taken", trial, [late]) == "test_name_taken_age_is_0"
    assert "Refuses" not in writing.new_test(trial, [early], "test_new")


def test_a_name_loses_the_value_that_was_changed():
    trial = Trial("def test_it():\n    split(2)\n", is_unittest=False, label="with_2", outdated="none")
    check = Check("", "{}", 0, 0, "result", "==", "1")
    assert naming.name_for("test_split_none", trial, [check]) == "test_split_with_2_gives_1"


def test_a_check_that_calls_what_it_is_given_is_kept_for_its_effects():
    lines = ["def test_it(self):", "self.assertRaises(KeyError, drain, 1)", "self.assertTrue(full)", "size()"]
    text = "\n    ".join(lines) + "\n"
    written = writing.new_test(
        Trial(text, is_unittest=True), [Check("", "{}", 2, 0, "result", "==", "0")], "test_new"
    )
    assert "drain" in written and "full" not in written


def test_a_copy_loses_the_originals_other_examples_and_its_later_claims():
    lines = ["v = parse(1)", "v = v.next()", "v = parse(2)", "with clock():", "    v.next()", "    v.last()"]
    text = "\n    ".join(["def test_it():", *lines, "    assert v.last()", "    v.close()"]) + "\n"
    check = Check("", "{}", 3, 0, "result", "==", "3")
    assert writing.new_test(Trial(text, is_unittest=False), [check], "test_new").split("\n    ") == [
        "def test_new():",
        "v = parse(2)",
        "with clock():",
        "    assert v.next() == 3",
        "    v.close()\n",
    ]


CLASSES = """from unittest import TestCase
from .test_shop import TestShop

class TestCart(TestCase):
    rows = []
    spare = []
    def setUp(self): self.rows = []
    def other(self): return self.spare
    def test_other(self): self.other()

class TestBasket(TestCase, TestShop):
    def test_basket(self): pass
@mark('''
# Title
'''.strip())
class TestCase(TestBasket):
    # Of the test.
    def test_bag(self): pass
"""


def test_a_copied_class_keeps_only_the_members_that_are_still_used():
    module = Module("test_it.py", CLASSES, "")
    written = module.excerpt({"TestCart": ["    def test_new(self): pass\n"]}, Path(), set())
    assert [it for it in ("rows = []\n", "setUp", "spare", "other") if it in written] == [
        "rows = []\n",
        "setUp",
    ]


def test_a_copied_class_keeps_the_texts_of_its_decorators():
    written = Module("test_it.py", CLASSES, "").without_tests(ast.parse(CLASSES).body[-1], {})
    assert "# Title" in written and "# Of the test" not in written


def test_a_class_has_the_tests_of_the_bases_above_it_and_those_that_a_decorator_numbers():
    module = Module("test_it.py", CLASSES, "")
    names = ["test_basket", "test_bag_0_pen", "test_bag_of_pens", "test_shop"]
    assert [module.has_test("TestCase", it) for it in names] == [True, True, False, False]


def test_a_text_is_varied_only_to_a_word_that_the_code_compares_it_with():
    tree = ast.parse(
        "def pad(text, side, keep: list = ()):\n    return '-' if side == 'left' and keep else text\n"
    )
    code = "'-' if side == 'left' and keep else text"
    target = Target({"file": "a.py", "module": "a", "line": 2, "code": code}, {"a.py": tree})
    varied = variants(Trial("def test_it():\n    assert pad('a', 'right')\n", is_unittest=False), target)
    assert {it.label for it in varied} == {"with_side_left"}


def test_a_copy_leaves_out_the_conditional_imports_that_it_has_no_use_for():
    source = "try:\n    from fast import load\nexcept ImportError:\n    load = None\n"
    tests = [f"def test_it():\n    {it}\n" for it in ("load()", "pass")]
    written = [Module("test_it.py", source, "").excerpt({"": [it]}, Path(), set()) for it in tests]
    assert ["from fast" in it for it in written] == [True, False]


def test_a_literal_is_varied_only_where_it_has_a_name():
    tree = ast.parse("def split(text, most): return text.split(most=7)\n")
    target = Target({"file": "a.py", "module": "a", "line": 1, "code": "most=7"}, {"a.py": tree})
    trial = Trial("def test_it():\n    with freeze(5):\n        split(note, 2)\n", is_unittest=False)
    varied = list(variants(trial, target))
    assert "with_most_7" in [it.label for it in varied]
    assert all("freeze(5" in it.text for it in varied)


def test_a_copy_leaves_out_a_check_that_never_runs():
    start = "def test_it():\n    with pytest.raises(KeyError) as caught:\n        find(1)\n"
    written = without_dead_checks(Text(f"{start}        assert caught.value.key == 1\n"))
    assert written.text == start


def test_a_row_with_a_cell_of_several_lines_has_a_line_for_each():
    cell = "Cart(\n            size=2,\n        )"
    table = f"@mark.parametrize('cart, price', [\n    (\n        {cell},\n        6,\n    ),\n])\n"
    original = Trial(
        f"{table}def test_it(cart, price):\n    assert total(cart) == price\n", is_unittest=False
    )
    varied = original._replace(text=without_checks(first_case(Text(original.text))).text, label="with_size")
    row = Table.of(original).row_for(varied, Check("", "{}", 2, 0, "result", "==", "9"))
    assert row == f"(\n        {cell},\n        9,\n    )"
