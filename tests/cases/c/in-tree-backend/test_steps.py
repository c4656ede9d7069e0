import steps


def test_next():
    assert steps.next(4) == 7
