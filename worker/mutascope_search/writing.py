"""Writes tests as a file fit to merge: like ones are parametrized, and named for what they check."""

import ast
import keyword
import sys
from collections import Counter, defaultdict

from mutascope_worker.words import snake

from .bodies import (
    EXCERPT,
    FINALIZER,
    PART,
    PREPARATIONS,
    PRINTED,
    RAISES,
    WARNS,
    Test,
    is_standard,
    statements,
)
from .idioms import idiomatic
from .layout import INDENT, broken, lay_out
from .scratch import FILE, IN_A_FOLDER
from .syntax import RESULT, expression, parse, pretty
from .titles import action, owner_of, title
from .vetting import focus

HEADER = '''"""Written by mutascope. These tests pin what the code does today.

A person must decide whether that is right: read each expected value before merging.
"""'''
LABELS = {PRINTED: "output", EXCERPT: "excerpt", PART: "part"}
#: What tests that become one function share: a callee and statements; or an index, for one that stays alone.
Likeness = tuple[str, tuple[str, ...], int | None]


def template(test: Test) -> tuple[tuple[str, ...], dict[str, str]]:
    """A test's statements with names for its arguments and expected values; and what each name stands for."""
    tree, values = parse(test.case), {}
    taken = {
        it.id
        for it in ast.walk(ast.parse("\n".join(statements(test.case, test.checks))))
        if isinstance(it, ast.Name)
    }

    def name_for(wanted: str, text: str) -> str:
        name = wanted.strip("_").lower() or "value"
        while (
            name in taken or name in values or keyword.iskeyword(name) or name in ("request", "l", "pytest")
        ):
            name += "_"
        values[name] = text
        return name

    def named(wanted: str, node: ast.expr) -> ast.expr:
        is_local = any(getattr(it, "id", "") in ("subject", "given") for it in ast.walk(node))
        # What runs the project's code must run in the test, and not while pytest collects.
        runs_code = any(
            isinstance(it, ast.Call) and "." in (path := pretty(it.func)) and not is_standard(path)
            for it in ast.walk(node)
        )
        return node if is_local or runs_code else ast.Name(name_for(wanted, pretty(node)))

    call = focus(tree)
    if isinstance(call, ast.Call):
        names = test.parameters + [
            f"argument_{index + 1}" for index in range(len(test.parameters), len(call.args))
        ]
        call.args = [named(name, it) for name, it in zip(names, call.args, strict=False)]
        for it in call.keywords:
            it.value = named(it.arg or "", it.value)
    checks = dict(test.checks)
    for key, expected in checks.items():
        if key not in (RAISES, WARNS, *PREPARATIONS) and not key.startswith("type(") and expected != "None":
            label = (
                LABELS.get(key) or "written" * key.startswith(FILE) or snake(key.replace(RESULT, "expected"))
            )
            name = ast.unparse(named(label, expression(expected)))
            checks[key] = f"({name})" if expected not in ("True", "False") else f"is {name}"
    lines = statements(ast.unparse(tree), checks)
    return tuple(line.replace("== is ", "is ") for line in lines), values


def function(name: str, lines: list[str], parameters: list[str], kind: str) -> list[str] | None:
    """`kind` is the class of its subject."""
    fixtures = {"capsys": PRINTED, "request": FINALIZER, "monkeypatch": IN_A_FOLDER, "tmp_path": IN_A_FOLDER}
    parameters = parameters + [it for it, use in fixtures.items() if any(use in line for line in lines)]
    head = broken("def ", expression(f"{name}({', '.join(parameters)})"), ":", 0)
    body = [lay_out(line, 1) for line in idiomatic(lines, kind, parameters)]
    # The lines were chosen to fit, and a longer name may undo that.
    body = body if all(body) else [lay_out(line, 1) for line in lines]
    return [*head, *(line for lines in body for line in lines or ())] if head and all(body) else None


def parametrized(
    name: str, lines: tuple[str, ...], rows: list[dict[str, str]], kind: str
) -> list[str] | None:
    names = list(rows[0])
    cells = [f"({', '.join(row.values())})" for row in rows]
    laid = [broken("", expression(cell), ",", 2) for cell in cells]
    heading = broken("", expression(f"({', '.join(map(repr, names))})"), ",", 1)
    body = function(name, list(lines), names, kind)
    if not (heading and body and all(laid)):
        return None
    return [
        "@pytest.mark.parametrize(",
        *heading,
        f"{INDENT}[",
        *(it for row in laid for it in row or ()),
        f"{INDENT}],",
        ")",
        *body,
    ]


def import_lines(modules: set[str], own: set[str], path_line: str | None) -> list[str]:
    """Sorted into sections as isort does. Those of the project come after whatever puts it on the path."""
    modules = {it for it in modules if not any(other.startswith(f"{it}.") for other in modules)}
    section = {
        it: 0 if it.partition(".")[0] in sys.stdlib_module_names else 2 if it.partition(".")[0] in own else 1
        for it in modules
    }
    blocks = [
        [f"import {it}" for it in sorted(modules, key=str.lower) if section[it] == number]
        for number in range(3)
    ]
    blocks.insert(2, [path_line] if path_line and blocks[2] else [])
    return ["\n".join(block) for block in blocks if block]


def write(
    tests: list[Test], own: set[str], root: str | None, loader: list[str], merges: bool
) -> tuple[str, list[str]]:
    """The file, and the name of each test's function. `root` is source for the folder to import from."""
    groups: dict[Likeness, list[tuple[int, dict[str, str]]]] = defaultdict(list)
    for index, test in enumerate(tests):
        lines, values = template(test)
        groups[action(test), lines, None if merges and values else index].append((index, values))
    used: Counter[str] = Counter()
    names, blocks = [""] * len(tests), []

    def fresh(name: str) -> str:
        used[name] += 1
        return name if used[name] == 1 else f"{name}_case_{used[name]}"

    for (_, lines, _), members in sorted(groups.items(), key=lambda pair: pair[0][0]):
        rows = list({tuple(values.items()): values for _, values in members}.values())
        name = title([tests[index] for index, _ in members])
        kind = owner_of(tests[members[0][0]])
        if len(rows) > 1 and parametrized(name + "_case_00", lines, rows, kind):
            blocks.append(parametrized(shared := fresh(name), lines, rows, kind))
            for index, _ in members:
                names[index] = shared
            continue
        written: dict[str, str] = {}
        for index, values in members:
            if str(values) not in written:
                written[str(values)] = fresh(title([tests[index]]))
                body = statements(tests[index].case, tests[index].checks)
                blocks.append(function(written[str(values)], body, [], kind))
            names[index] = written[str(values)]
    code = [*loader[1:], *("\n".join(block or ()) for block in blocks)]
    modules = {module for test in tests for module in test.imports} - {"pytest"}
    modules |= {"pytest"} if any("pytest." in it for it in code) else set()
    needs_path = root and any(it.partition(".")[0] in own for it in modules)
    modules |= ({"pathlib", "sys"} if needs_path else set()) | (
        {"importlib.util", "pathlib"} if loader else set()
    )
    top = [
        HEADER,
        *import_lines(modules, own, f"sys.path.insert(0, str({root}))" if needs_path else None),
        *loader[:1],
    ]
    return "\n\n\n".join(["\n\n".join(top), *code]) + "\n", names
