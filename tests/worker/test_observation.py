"""What a new call's test may check of its result."""

import platform

from mutascope_search.names import Names
from mutascope_search.observation import Observer


def checks_of(value):
    return Observer(Names()).checks("result", value)


def test_a_float_with_many_digits_is_checked_roughly():
    found = [checks_of(it)["result"] for it in (2.5, 200 / 3, 2.0**40)]
    assert found == ["2.5", "pytest.approx(66.666667)", "1099511627776.0"]


def test_a_text_with_pythons_version_is_not_checked():
    assert "result" in checks_of("shop on 2.7.18")
    assert "result" not in checks_of(f"shop on {platform.python_version()}")


def test_a_dictionary_of_the_projects_is_checked_with_its_values(load):
    point = load("class Point(dict):\n    pass\n").Point(x=1)
    names = Names()
    names.refresh()
    found = Observer(names).checks("result", point)
    assert names.is_own(type(point))
    assert found["dict(result)"] == '{"x": 1}' and "list(result)" not in found
