from fees import fee, is_big


def test_fee():
    assert fee(2) == 3 and not is_big(2)
