import pytest
from mutascope_worker.swap import Swapper, Unswappable
from mutascope_worker.units import digest


def swapped(text, first_line=1):
    swapper = Swapper()
    swapper.apply(swapper.prepare_one("shop.py", text, first_line))


def test_a_live_function_gets_the_mutant(load):
    rate = load("LIMIT = 3\n\ndef rate(n):\n    return n + LIMIT\n").rate
    swapped("def rate(n):\n    return n - LIMIT\n", first_line=3)
    assert rate(1) == -2


def test_closures_that_exist_already_get_it_too(load):
    source = "def adder(n):\n    return lambda m: m + n\n"
    add_two = load(source).adder(2)
    swapped(source.replace("+", "*"))
    assert add_two(5) == 10


def test_a_method_may_stop_calling_super(load):
    shop = load("class Cart(list):\n    def copy(self):\n        return super().copy()\n")
    swapped("class Cart(list):\n    def copy(self):\n        return 7\n")
    assert shop.Cart().copy() == 7


def test_a_lambda_outside_functions_is_compiled_from_the_file(load):
    shop = load("same = lambda n: n\ndouble = lambda n: n * 2\n")
    with open(shop.__file__, "w") as file:
        file.write("same = lambda n: n\ndouble = lambda n: n * 3\n")
    swapped(None)
    assert (shop.same(1), shop.double(1)) == (1, 3)


@pytest.mark.parametrize(
    ("source", "mutant"),
    [
        ("def f():\n    yield 1\nrunning = f()\n", "def f():\n    yield 2\n"),
        ("def f():\n    yield 1\n", "def f():\n    return 1\n"),
        ("def f(n):\n    return lambda: n\nmade = f(1)\n", "def f(n):\n    return lambda: 1\n"),
        ("def f(n):\n    return lambda: n\nmade = f(1)\n", "def f(n):\n    return None\n"),
        (
            "def f():\n    return 1\nf.__code__ = f.__code__.replace(co_consts=(5, 5))\n",
            "def f():\n    return 2\n",
        ),
    ],
)
def test_what_only_an_import_could_give_is_refused(load, source, mutant):
    load(source)
    with pytest.raises(Unswappable):
        swapped(mutant)


def test_a_digest_depends_on_what_code_does_and_not_on_where_it_is():
    assert digest("def f(): return (a if True else b)") == digest("\n\ndef f():\n  return a if True else b")
    others = ["return 1", "return 1.0", "return True", "return a", "return b", "yield 1", "return lambda: 2"]
    assert len({digest(f"def f(): {it}")["digest"] for it in others}) == len(others)
    assert "outside" in digest("def f(): break")["error"]


def test_a_function_that_a_decorator_compiled_again_is_decorated_again(load):
    decorator = """
        def tenfold(function):
            code = function.__code__
            constants = tuple(it * 10 if type(it) is float else it for it in code.co_consts)
            return type(function)(code.replace(co_consts=constants), function.__globals__)
        """
    load(decorator, "tools")
    shop = load("from tools import tenfold\n@tenfold\ndef rate():\n    return 1.0\n")
    swapped("@tenfold\ndef rate():\n    return 2.0\n", first_line=2)
    assert shop.rate() == 20


def test_a_function_that_is_gone_can_only_be_mutated_by_an_import(load):
    load("def rate():\n    return 1\ndel rate\n")
    with pytest.raises(Unswappable):
        swapped("def rate():\n    return 2\n")
