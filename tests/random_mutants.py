"""Prints random functions as JSON, each with a mutant, and whether running the two shows a difference."""

import ast
import copy
import itertools
import json
import random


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
                lines += [f"if {test()}:", *inner(), *([f"elif {test()}:", *inner()] * chance.randrange(2))]
                lines += ["else:", *inner()] * chance.randrange(2)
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


def case(seed):
    chance = random.Random(seed)
    body = ["x = len(a) - 2", *["y = 1"] * chance.randrange(4)][:2] + random_block(chance, 0) + ["return y"]
    tree = ast.parse("def f(a, b):\n" + "".join(f"    {line}\n" for line in body))
    source, mutant = ast.unparse(tree), mutated(tree, chance)
    return source, mutant, behaviour(source) != behaviour(mutant)


print(json.dumps(list(map(case, range(250)))))
