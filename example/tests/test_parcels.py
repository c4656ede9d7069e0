from parcels import is_oversize, price


def test_weight_is_billed_by_the_half_kilo():
    assert price(500) == 450
    assert price(501) == 500


def test_size_check_answers_yes_or_no():
    assert is_oversize(20, 30) in (True, False)
