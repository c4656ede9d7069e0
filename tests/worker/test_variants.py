"""A changed test keeps its author's strings and effects, and has a name that is true of it."""

import ast

from mutascope_amplify import naming, writing
from mutascope_amplify.checks import RAISES, Check
from mutascope_amplify.text import Text
from mutascope_amplify.trials import Trial
from mutascope_amplify.variants import without_checks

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
