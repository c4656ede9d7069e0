from scales import Scale32, Scale64


def test_only_the_second_copy_is_checked():
    Scale32(2).apply(3)
    assert Scale64(2).apply(3) == 5


def test_odd_values():
    assert Scale32(1).is_odd(11)
    assert Scale64(1).is_odd(-1)
