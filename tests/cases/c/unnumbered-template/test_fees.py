from ctypes import CDLL
from pathlib import Path


def test_car():
    assert CDLL(str(Path(__file__).with_name("libfees.so"))).fee_car(2) == 22
