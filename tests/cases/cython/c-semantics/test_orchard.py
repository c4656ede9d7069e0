import orchard


def test_crates():
    assert orchard.crates_for(21) == 3


def test_an_inferred_integer_stays_an_integer():
    assert repr(orchard.area(2, 3)) == "6"


def test_unsigned_arithmetic_wraps():
    assert orchard.wraps(0)


def test_the_directives_of_the_build_hold():
    assert orchard.shares(-7, 2) == -3


def test_basket():
    basket = orchard.Basket()
    assert basket.is_full(5)
    assert list(basket.each()) == [0, 0, None]
    basket.room


def test_survey():
    assert orchard.survey(4, 1) == (4, 0, 4, True)
