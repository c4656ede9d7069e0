"""A changed test keeps its author's strings."""

import ast

from mutascope_amplify import writing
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
