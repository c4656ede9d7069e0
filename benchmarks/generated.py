"""A seeded project: helper modules that nearly every test reaches, with a suite of any size and slowness.

Its functions take turns at four kinds of checking, so that survivors come of each cause that real ones have:
a boundary that no test meets, a difference that a later step absorbs, and a result that no test looks at.
"""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TEMPLATES = (
    """def {name}(amount, count):
    total = amount * {a} + count
    if total > {limit}:
        total -= {b}
    return total
""",
    """def {name}(amount, count):
    parts = []
    for step in range(count % 4 + 1):
        parts.append(amount + step * {a})
    return sum(parts) - {b}
""",
    """def {name}(amount, count):
    if amount < count or count == {a}:
        return "low"
    return "high" + str(min(amount // {b}, {limit}))
""",
    """def {name}(amount, count):
    share = amount * {a} - count
    return {{"share": share, "audit": amount + {b}}}
""",
)
#: Every test of a module calls this many of its first functions, and as many of the others.
CALLS = 3


@dataclass
class Shape:
    modules: int
    functions: int
    tests: int
    test_seconds: float = 0
    fixture_seconds: float = 0


def write_project(root: Path, shape: Shape, seed: int) -> None:
    chance = random.Random(seed)
    for folder in ("shop", "tests"):
        (root / folder).mkdir(parents=True)
    (root / "shop/__init__.py").touch()
    (root / "pyproject.toml").write_text('[tool.pytest.ini_options]\npythonpath = ["."]\n')
    (root / "tests/conftest.py").write_text(
        'import time\n\nimport pytest\n\n\n@pytest.fixture(scope="session")\ndef prices():\n'
        f"    time.sleep({shape.fixture_seconds})\n    return list(range(1000))\n"
    )
    for module in range(shape.modules):
        source = "\n\n".join(function(number, chance) for number in range(shape.functions))
        (root / f"shop/helpers_{module}.py").write_text(source)
        namespace: dict[str, Any] = {}
        exec(source, namespace)
        tests = [test(number, namespace, shape, chance) for number in range(shape.tests)]
        head = f"import time\n\nfrom shop import helpers_{module} as helpers\n"
        (root / f"tests/test_helpers_{module}.py").write_text("\n\n".join([head, *tests]))


def function(number: int, chance: random.Random) -> str:
    numbers = {"a": chance.randint(2, 9), "b": chance.randint(2, 30), "limit": chance.randint(40, 2500)}
    return TEMPLATES[number % len(TEMPLATES)].format(name=f"rule_{number}", **numbers)


def test(number: int, namespace: dict[str, Any], shape: Shape, chance: random.Random) -> str:
    lines = [f"def test_{number}(prices):"]
    lines += [f"time.sleep({shape.test_seconds})"] if shape.test_seconds else []
    for called in [*range(CALLS), *chance.sample(range(CALLS, shape.functions), CALLS)]:
        amount, count = chance.randrange(1000), chance.randrange(60)
        result, call = (
            namespace[f"rule_{called}"](amount, count),
            f"helpers.rule_{called}(prices[{amount}], {count})",
        )
        if isinstance(result, dict):
            result, call = result["share"], f'{call}["share"]'
        lines.append(f"assert {call} == {result!r}")
    return "\n    ".join(lines) + "\n"
