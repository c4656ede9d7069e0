from ctypes import CDLL, c_double
from pathlib import Path

sums = CDLL(str(Path(__file__).with_name("libsums.so")))
sums.clamp_double.restype = c_double


def test_only_the_second_copy_sees_the_upper_limit():
    assert sums.clamp_int(3, 9) == 3
    assert sums.clamp_double(c_double(12), c_double(9)) == 9


def test_gap():
    assert sums.gap_int(5, 2) == 6


def test_slots():
    assert sums.slots() == 4


def test_fee():
    assert sums.senior_fee(2) == 17
