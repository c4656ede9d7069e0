"""Makes new cases: from signatures, and by small changes to known ones."""

import ast
import math
import random
import re
from contextlib import suppress
from typing import Any

from .api import SAMPLES, Entry, Parameter
from .patterns import matching
from .syntax import SUBJECT, dotted, expression, last, parse, put, slots
from .usage import Usage

ANYTHING = [
    *(sample for samples in SAMPLES.values() for sample in samples[:1]),
    *(
        "0",
        "1",
        "3",
        "-1",
        "True",
        '""',
        '"a b"',
        '"1"',
        "[]",
        "[1, 2, 3]",
        "[3, 1, 2, 1]",
        "[[1, 2], [3, 4]]",
        '["a", "b"]',
    ),
    *(
        "()",
        "(1, 2)",
        "{}",
        '{"a": 1, "b": 2}',
        "{1: 2}",
        '{"a": {"b": 1}}',
        "{1, 2}",
        "iter([1, 2, 3])",
        "len",
        "max",
    ),
    *('float("inf")', 'float("-inf")', 'float("nan")'),
]
EDGES = [2**power + step for power in (7, 8, 15, 16, 31, 32, 63, 64) for step in (-1, 0)]
MARKS = ' _-.,:/+019aZ\n\t"\\<&\x00\x1f\x7f\x80\xe9\u07ff\u0800\u20ac\uffff\U0001f600'
#: The characters of two, three and four bytes in UTF-8.
WIDE = range(0x80, 0x800), range(0x800, 0xD800), range(0x10000, 0x110000)


class Constants:
    """The literals of some source."""

    def __init__(self, text: str) -> None:
        numbers = re.findall(r"(?<![\w.])(?:0[xX][\da-fA-F]+|\d[\d_]*(?:\.\d+)?(?:[eE]-?\d+)?)", text)
        strings = re.findall(r"""[rRbB]{0,2}(?:"(?:[^"\\\n]|\\.){1,120}"|'(?:[^'\\\n]|\\.){1,120}')""", text)
        self.numbers: list[Any] = []
        self.strings: list[str] = []
        for written in dict.fromkeys(numbers + strings):
            with suppress(ValueError, SyntaxError):
                value = ast.literal_eval(re.sub("^([rR]?)[bB]", r"\1", written))
                if isinstance(value, str) or math.isfinite(value):
                    (self.strings if isinstance(value, str) else self.numbers).append(value)


class Varier:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.usage = Usage(entries)
        self.by_callee, self.passed = self.usage.by_callee, self.usage.passed
        self.chance = random.Random(0)
        #: Of the code in view, nearest first.
        self.constants: list[Constants] = []

    def argument(self, callee: str, parameter: Parameter) -> str:
        sources = [
            parameter.samples,
            parameter.samples,
            self.passed[callee, parameter.name],
            self.passed[parameter.name],
        ]
        if not parameter.is_annotated or self.chance.random() < 0.1:
            sources += [ANYTHING, self.passed[None]] if not any(sources) or self.chance.random() < 0.5 else []
        return self.chance.choice(self.chance.choice([it for it in sources if it] or [ANYTHING]))

    def call(self, entry: Entry) -> str:
        arguments = []
        # An operator mostly takes another object of its class.
        peers = self.usage.subjects[entry.owner] if entry.owner and entry.name.startswith("__") else []
        for it in entry.parameters:
            if it.kind == "rest":
                arguments += [self.argument(entry.callee, it) for _ in range(self.chance.randrange(4))]
            elif it.is_required or (it.kind in ("either", "keyword") and self.chance.random() < 0.25):
                is_named = it.kind == "keyword" or not it.is_required
                is_peer = peers and self.chance.random() < 0.5
                value = self.chance.choice(peers) if is_peer else self.argument(entry.callee, it)
                arguments.append(f"{it.name}=" * is_named + value)
        if not entry.parameters and entry.file is None:
            arguments = self.chance.choices(self.passed[None] or ANYTHING, k=self.chance.randrange(3))
        return entry.call(sorted(arguments, key=lambda it: bool(re.match(r"\w+=", it))))

    def invent(self, entry: Entry) -> str:
        if not entry.owner:
            return self.call(entry)
        makers = [self.call(it) for it in self.by_callee[entry.owner]]
        known = self.usage.subjects[entry.owner]
        maker = self.chance.choice(
            known if known and self.chance.random() < 0.7 else makers or known or [f"list({entry.owner})[0]"]
        )
        return f"{SUBJECT} = {maker}\n{self.call(entry)}"

    def nearby(self, kind: str) -> Any:
        lists = [getattr(it, kind) for it in self.constants if getattr(it, kind)]
        if not lists:
            return self.chance.randrange(10) if kind == "numbers" else "a"
        return self.chance.choice(lists[min(self.chance.randrange(len(lists)) for _ in range(2))])

    def number(self, old: Any) -> Any:
        chance, near = self.chance, self.nearby("numbers")
        step = chance.choice([0, 0, 1, -1])
        options = [near + step] * 4 + [
            old + 1,
            old - 1,
            -old,
            old * 10,
            old // 2,
            old + near,
            old * near,
            -near + step,
        ]
        options += [
            0,
            1,
            2,
            chance.randrange(-5, 32),
            chance.randrange(400),
            10 ** chance.randrange(13) + step,
        ]
        options += [near * self.nearby("numbers") + step, chance.choice(EDGES) * chance.choice([1, -1])]
        new = chance.choice(options)
        if type(old) is float or chance.random() < 0.05:
            new = round(new + chance.choice([0.0, 0.0, 0.5, -0.5, 0.25, 0.04, -0.001]), 6)
        return new if abs(new) < 1e120 else old

    def text(self, old: str) -> str:
        chance = self.chance
        near = chance.choice([self.nearby("strings"), matching(self.nearby("strings"), chance)])
        start = chance.randint(0, len(old))
        end = chance.randint(start, len(old))
        if (digits := list(re.finditer(r"\d+", old))) and chance.random() < 0.3:
            run = chance.choice(digits)
            number = str(abs(self.number(int(run[0][:30])))).zfill(len(run[0]))
            return old[: run.start()] + number + old[run.end() :]
        options = [
            near,
            near,
            near,
            old + near,
            near + old,
            old[:start] + near + old[end:],
            old[:start] + old[end:],
        ]
        options += [old[:start] + chance.choice(MARKS) + old[start + skip :] for skip in (0, 0, 1)]
        if not old.isascii():
            options += [old[:start] + chr(chance.choice(chance.choice(WIDE))) + old[start + 1 :]] * 4
        return chance.choice(
            [
                *options,
                old[:start],
                old[start:],
                old.upper(),
                old.lower(),
                old.title(),
                "",
                old[:start] + old[start + 1 :],
            ]
        )[:200]

    def literal(self, old: Any) -> ast.expr:
        if type(old) is bool:
            return ast.Constant(not old)
        if type(old) in (int, float):
            return ast.Constant(self.number(old))
        if type(old) is bytes:
            return ast.Constant(
                self.text(old.decode("latin-1")).encode(self.chance.choice(["latin-1", "utf-8"]), "ignore")
            )
        return ast.Constant(self.text(old)) if type(old) is str else expression(self.chance.choice(ANYTHING))

    def resize(self, node: ast.List | ast.Tuple | ast.Set | ast.Dict) -> None:
        columns: list[Any] = [node.keys, node.values] if isinstance(node, ast.Dict) else [node.elts]
        index, grows = self.chance.randrange(len(columns[0]) or 1), self.chance.random() < 0.55
        for column in columns:
            if not column:
                column.append(ast.Constant(self.nearby(self.chance.choice(["numbers", "strings"]))))
            elif grows:
                like = column[index]
                is_varied = isinstance(like, ast.Constant) and self.chance.random() < 0.7
                column.append(self.literal(like.value) if is_varied else expression(ast.unparse(like)))
            elif len(column) > 1 or not isinstance(node, ast.Set):
                del column[index]

    def change_call(self, call: ast.Call) -> None:
        chance, callee = self.chance, dotted(call.func)
        parameters = chance.choice(self.by_callee[callee]).parameters if self.by_callee.get(callee) else []
        if not parameters:
            seen = self.usage.keywords[callee]
            parameters = [Parameter(name, "keyword", False, [], False) for name in seen]
        if chance.random() < 0.15 or not parameters:
            held: list[Any] = call.keywords or call.args
            del held[-1:]
            return
        index = chance.randrange(len(parameters))
        parameter = parameters[index]
        value = expression(self.argument(callee, parameter))
        if isinstance(value, ast.Constant) and chance.random() < 0.6:
            value = self.literal(value.value)
        if parameter.kind == "rest" or (
            parameter.is_required and index == len(call.args) and not call.keywords
        ):
            call.args.append(value)
        elif index < len(call.args) and parameter.kind in ("positional", "either"):
            call.args[index] = value
        else:
            name = self.nearby("strings") if parameter.kind == "options" else parameter.name
            call.keywords = [it for it in call.keywords if it.arg != name] + [ast.keyword(name, value)]

    def change_steps(self, tree: ast.Module, result_class: str | None) -> None:
        """Uses another member of the subject, or goes on with the result."""
        first = tree.body[0]
        if isinstance(first, ast.Assign) and isinstance(first.value, ast.Call):
            maker = dotted(first.value.func)
            if members := [it for it in self.entries if it.owner and maker.startswith(it.owner)]:
                tree.body.insert(
                    self.chance.randint(1, len(tree.body)),
                    ast.Expr(expression(self.call(self.chance.choice(members)))),
                )
        elif len(tree.body) == 1 and result_class:
            calls = [self.call(it) for it in self.entries if it.owner == result_class]
            arguments = self.chance.choices(ANYTHING, k=self.chance.randrange(3))
            step = self.chance.choice(calls or [f"{SUBJECT}({', '.join(arguments)})"])
            tree.body = parse(f"{SUBJECT} = {ast.unparse(last(tree))}\n{step}").body

    def vary(self, case: str, result_class: str | None) -> str:
        tree, chance = parse(case), self.chance
        for _ in range(chance.choice([1, 1, 1, 2, 2, 3])):
            inputs, luck = list(slots(tree)), chance.random()
            calls = [
                it
                for it in ast.walk(tree)
                if isinstance(it, ast.Call) and dotted(it.func) not in ("list", "iter", "float")
            ]
            if luck < (0.3 if result_class else 0.1) and (result_class or len(tree.body) > 1):
                self.change_steps(tree, result_class)
            elif (luck < 0.4 or not inputs) and calls:
                self.change_call(chance.choice(calls))
            elif inputs:
                node, slot = chance.choice(inputs)
                if isinstance(node, ast.Constant) and luck < 0.95:
                    put(slot, self.literal(node.value))
                elif isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict) and luck < 0.95:
                    self.resize(node)
                else:
                    put(
                        slot,
                        expression(chance.choice(chance.choice([ANYTHING, self.passed[None] or ANYTHING]))),
                    )
        return ast.unparse(tree)
