from forms import complaints


def test_a_long_name_is_accepted():
    assert complaints("name", "Augusta") == []
