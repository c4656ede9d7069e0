from forms import complaints


def test_a_name_of_three_letters_is_accepted():
    assert complaints("name", "Ada") == []
