import ctypes
from pathlib import Path

library = ctypes.CDLL(str(Path(__file__).parent.parent / "target/release/libdepot.so"))
library.answer.restype = ctypes.c_uint64


def ask(question, given):
    return library.answer(ord(question), given)


def test_packed():
    assert ask("p", 3) == 6


def test_a_refusal_ends_the_checks():
    assert ask("c", 0) == 1


def test_capacity():
    assert ask("y", 1) == 2**32 + 1


def test_sizes():
    assert ask("z", 0) == 2


def test_slots():
    assert ask("s", 4) == 4


def test_holds():
    assert ask("h", 4)


def test_label():
    ask("l", 10)


def test_grade():
    assert ask("g", 0)
