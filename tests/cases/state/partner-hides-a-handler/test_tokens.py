import time

import pytest

from tokens import dump, load


@pytest.mark.parametrize("size", range(30, 90))
def test_what_is_dumped_is_loaded(size):
    time.sleep(0.001)
    assert load(dump(b"x" * size)) == b"x" * size


def test_a_token_that_is_cut_short_is_not_taken_for_the_payload():
    time.sleep(0.05)
    payload = b"x" * 50
    assert load(dump(payload)[:-3]) != payload
