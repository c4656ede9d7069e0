/// Small suites always run whole, which would hide a fault in choosing tests. This file makes a suite large.
pub const PADDING: (&str, &str) = (
    "test_zz_padding.py",
    "import pytest\n\n@pytest.mark.parametrize('n', range(40))\ndef test_padding(n):\n    assert n < 40\n",
);
