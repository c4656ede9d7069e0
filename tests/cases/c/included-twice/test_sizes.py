import sizes


def test_second_clamp_and_feet():
    assert sizes.all(12)[1:3] == (9, 36)
