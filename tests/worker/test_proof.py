"""The prover against running the code."""

import ast
import copy
import itertools
import random
import shutil

import pytest
from mutascope_proof.prover import prove

Z3 = shutil.which("z3")


def proof_of(source, old, new):
    assert old in source
    return prove(source, source.replace(old, new, 1), Z3)


CLAMP = "def f(items):\n    n = len(items) - 3\n    if n < 0:\n        n = 0\n    return n\n"


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (CLAMP, "n < 0", "n <= 0"),
        (CLAMP, "n < 0", "n < 1"),
        ("def f(a):\n    spare = 1\n    spare = g(a)\n    return spare\n", "= 1", "= 2"),
        ("def f(a):\n    for i in range(9):\n        if i >= 0:\n            g(i)\n", "i >= 0", "True"),
        (
            "def f(a):\n    n = len(a)\n    if n == 0:\n        return\n    return g(n > 0)\n",
            "n > 0",
            "n >= 0",
        ),
    ],
)
def test_what_is_certain_is_proved(source, old, new):
    assert not proof_of(source, old, new).needs_annotations


def test_an_annotation_is_no_certainty():
    source = "def f(n: int):\n    if n < 0:\n        n = 0\n    return n\n"
    assert proof_of(source, "n < 0", "n <= 0").needs_annotations
    assert not proof_of(source.replace(": int", ""), "n < 0", "n <= 0")


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (f"@numba.njit\n{CLAMP}", "n < 0", "n <= 0"),
        (
            "class A:\n def f(s, a):\n  __n = len(a)\n  _A__n = -1\n  return __n >= 0\n",
            "__n >= 0",
            "True",
        ),
        (f"from lengths import len\n{CLAMP}", "n < 0", "n <= 0"),
        (f"from lengths import *\n{CLAMP}", "n < 0", "n <= 0"),
        ("def f(a):\n    spare = 1\n    return g(locals())\n", "= 1", "= 2"),
        ("def f(a):\n    n = 1\n    g(lambda: n)\n    n = 3\n", "= 1", "= 2"),
        (
            "def f(a):\n    try:\n        n = 1\n        n = g()\n    except E:\n        return n\n",
            "= 1",
            "= 2",
        ),
        (
            "def f(a):\n    if a:\n        n = 1\n    if n > 0 or True:\n        g()\n",
            "n > 0 or True",
            "True",
        ),
        ("def f(a):\n    return 1\n    yield\n", "    yield\n", "    pass\n"),
        (
            "def f(a):\n    n = 0\n    while n < 9:\n        if n > 0:\n            g()\n        n += 1\n",
            "n > 0",
            "False",
        ),
        ("def f(a):\n    return len(a) > -1\n", "len(a) > -1", "True"),
        ("def f(a):\n    top = 5\n    g(top > 0)\n    return a.query('x > @top')\n", "= 5", "= 6"),
        ("def f(a):\n    __tracebackhide__ = True\n    g(a)\n", "True", "False"),
        ("def f(a):\n    v = g(a)\n    h(v)\n    if len(a) > 0:\n        v = None\n    h(a)\n", "> 0", "> 1"),
        ("def f(me):\n    if len(me) > 0:\n        me = 1\n    return super().g()\n", "> 0", ">= 0"),
        ("def f():\n    'Some words.'\n", "Some", "Other"),
        pytest.param(f"def f():\n    return 0x{'f' * 4000} > 1\n", "> 1", "< 1", id="huge"),
        pytest.param(f"def f(a):\n    return 1{' + a' * 5000}\n", "1", "2", id="deep"),
    ],
)
def test_what_only_looks_harmless_is_not(source, old, new):
    assert not proof_of(source, old, new)


def random_block(chance, depth):
    def number():
        atom = chance.choice(["x", "y", "0", "1", "2", "len(a)", "b"])
        return chance.choice(
            [atom] * 3 + [f"{atom} {chance.choice(['+', '-', '*', '%', '//'])} {chance.choice('x12')}"]
        )

    def test():
        plain = f"{number()} {chance.choice(['<', '<=', '>', '==', '!='])} {number()}"
        return chance.choice([plain] * 3 + [f"{plain} and x", f"not y or {plain}"])

    def inner():
        return [f"    {line}" for line in random_block(chance, depth + 1)]

    lines = []
    for _ in range(chance.randint(1, 3)):
        simple = [
            f"{chance.choice('xy')} = {number()}",
            f"y += {number()}",
            f"log({number()})",
            f"return {number()}",
        ]
        match chance.randrange(9 if depth < 2 else 4):
            case 4 | 5:
                lines += [f"if {test()}:", *inner(), *(["else:", *inner()] * chance.randrange(2))]
            case 6:
                lines += [f"for {chance.choice('xi')} in range({chance.choice(['2', 'len(a)'])}):", *inner()]
            case 7:
                lines += ["try:", *inner(), "except ZeroDivisionError:", "    log(y)"]
            case _:
                lines.append(chance.choice(simple))
    return lines


def mutated(tree, chance):
    tree = copy.deepcopy(tree)
    node = chance.choice([it for it in ast.walk(tree) if isinstance(it, ast.Compare | ast.Constant | ast.If)])
    if isinstance(node, ast.Compare):
        node.ops = [chance.choice([ast.Lt(), ast.LtE(), ast.GtE(), ast.NotEq()])]
    elif isinstance(node, ast.If):
        node.test = ast.Constant(chance.random() < 0.5)
    else:
        node.value += 1
    return ast.unparse(tree)


def behaviour(source):
    seen = []
    names = {"log": lambda it: seen.append(repr(it))}
    exec(source, names)
    for length, b in itertools.product(range(5), [-1, 0, 1, 3, 0.0, True]):
        try:
            seen.append(repr(names["f"]("a" * length, b)))
        except Exception as error:
            seen.append(type(error))
    return seen


def test_no_mutant_that_behaves_differently_is_proved():
    proved = differing = 0
    for seed in range(250):
        chance = random.Random(seed)
        body = (
            ["x = len(a) - 2", *["y = 1"] * chance.randrange(4)][:2] + random_block(chance, 0) + ["return y"]
        )
        source = "def f(a, b):\n" + "".join(f"    {line}\n" for line in body)
        mutant = mutated(ast.parse(source), chance)
        is_proved, differs = bool(prove(source, mutant, Z3)), behaviour(source) != behaviour(mutant)
        assert not (is_proved and differs), f"{source}\n{mutant}"
        proved, differing = proved + is_proved, differing + differs
    assert proved > 30
    assert differing > 30
