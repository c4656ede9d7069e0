/// Tests that touch nothing, so that a search for a killer runs only a part of the suite.
pub const PADDING: (&str, &str) = (
    "test_zz_padding.py",
    "import pytest\n\n@pytest.mark.parametrize('n', range(10))\ndef test_padding(n):\n    assert n < 10\n",
);
