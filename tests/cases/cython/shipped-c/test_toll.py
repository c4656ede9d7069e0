from toll import fee


def test_fee():
    assert fee(4) == 9
