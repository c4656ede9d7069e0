"""Writes tests as a file fit to merge: like ones are parametrized, and named for what they check."""

import ast
import keyword
import sys
import textwrap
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
from .scratch import FILE, IN_A_FOLDER
from .suite_style import with_short_names
from .syntax import RESULT, dotted, expression, import_text, parse, pretty
from .titles import action, owner_of, telling_words, title
from .vetting import focus

HEADER = '''"""Written by mutascope. These tests pin what the code does today.

A person must decide whether that is right: read each expected value before merging.
"""'''
LABELS = {PRINTED: "output", EXCERPT: "excerpt", PART: "part"}
#: What tests that become one function share: what they are about, and statements. One alone has an index.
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


def function(name: str, lines: list[str], parameters: list[str], kind: str) -> str:
    """`kind` is the class of its subject."""
    fixtures = {"capsys": PRINTED, "request": FINALIZER, "monkeypatch": IN_A_FOLDER, "tmp_path": IN_A_FOLDER}
    parameters = parameters + [it for it, use in fixtures.items() if any(use in line for line in lines)]
    body = "\n".join(idiomatic(lines, kind, parameters))
    return f"def {name}({', '.join(parameters)}):\n{textwrap.indent(body, '    ')}"


def parametrized(name: str, lines: tuple[str, ...], rows: list[dict[str, str]], kind: str) -> str:
    names = list(rows[0])
    heading, *cells = (
        pretty(expression(f"({', '.join(it)})")) for it in [map(repr, names), *map(dict.values, rows)]
    )
    table = "".join(f"        {it},\n" for it in cells)
    decorator = f"@pytest.mark.parametrize(\n    {heading},\n    [\n{table}    ],\n)\n"
    return decorator + function(name, list(lines), names, kind)


def import_lines(modules: set[str], homes: dict[str, str], own: set[str], path_line: str | None) -> list[str]:
    """Sorted into sections as isort does. Those of the project come after whatever puts it on the path."""
    modules = {it for it in modules if not any(other.startswith(f"{it}.") for other in modules)}
    lines = [(it, f"import {it}") for it in sorted(modules, key=str.lower)]
    names = sorted(homes, key=lambda it: (not it.isupper(), not it[0].isupper(), it.lower()))
    for home in sorted(set(homes.values())):
        lines.append((home, f"from {home} import {', '.join(it for it in names if homes[it] == home)}"))
    blocks: list[list[str]] = [[], [], [path_line] if path_line else [], []]
    for module, line in lines:
        top = module.partition(".")[0]
        blocks[0 if top in sys.stdlib_module_names else 3 if top in own else 1].append(
            import_text(parse(line).body[0]).rstrip()
        )
    return ["\n".join(block) for block in blocks if block]


def write(
    tests: list[Test], own: set[str], root: str | None, loader: list[str], merges: bool, suite: list[str]
) -> tuple[str, list[str]]:
    """The file, and the name of each test's function. `root` is source for the folder to import from.

    `suite` has files of tests whose style it follows.
    """
    groups: dict[Likeness, list[tuple[int, dict[str, str]]]] = defaultdict(list)
    for index, test in enumerate(tests):
        lines, values = template(test)
        # A shared name could not say what each is about.
        about = " ".join([action(test), *(name for name, _, _ in test.crux or ())])
        groups[about, lines, None if merges and values else index].append((index, values))
    used: Counter[str] = Counter()
    names, blocks = [""] * len(tests), []

    def fresh(name: str, test: Test) -> str:
        if used[name] and (words := telling_words(test)) and words not in name:
            name = f"{name}_{words}"
        used[name] += 1
        return name if used[name] == 1 else f"{name}_case_{used[name]}"

    for (_, lines, _), members in sorted(groups.items(), key=lambda pair: pair[0][0]):
        rows = list({tuple(values.items()): values for _, values in members}.values())
        name = title([tests[index] for index, _ in members])
        kind = owner_of(tests[members[0][0]])
        if len(rows) > 1:
            blocks.append(parametrized(shared := fresh(name, tests[members[0][0]]), lines, rows, kind))
            for index, _ in members:
                names[index] = shared
            continue
        written: dict[str, str] = {}
        for index, values in members:
            if str(values) not in written:
                written[str(values)] = fresh(title([tests[index]]), tests[index])
                body = statements(tests[index].case, tests[index].checks)
                blocks.append(function(written[str(values)], body, [], kind))
            names[index] = written[str(values)]
    modules = {module for test in tests for module in test.imports} - {"pytest"}
    projects = {it for it in modules if it.partition(".")[0] in own}
    code, homes = with_short_names("\n\n\n".join([*loader[1:], *blocks]), projects, suite)
    used_modules = {dotted(it) for it in ast.walk(ast.parse(code)) if isinstance(it, ast.expr)}
    modules &= used_modules
    modules |= {"pytest"} if "pytest" in used_modules else set()
    needs_path = root and projects
    modules |= ({"pathlib", "sys"} if needs_path else set()) | (
        {"importlib.util", "pathlib"} if loader else set()
    )
    top = [
        HEADER,
        *import_lines(modules, homes, own, f"sys.path.insert(0, str({root}))" if needs_path else None),
        *loader[:1],
    ]
    return "\n\n\n".join(["\n\n".join(top), code]) + "\n", names
