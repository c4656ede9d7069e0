import ctypes
from pathlib import Path

library = ctypes.CDLL(str(Path(__file__).with_name("libfees.so")))


def test_adult():
    assert library.fee(30, 2) == 14
