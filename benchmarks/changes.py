"""Measures what a change costs in plain runs of the suite, and checks reused verdicts against new ones."""

import ast
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from bench import Cost, activated, command_line, must, unpack
from contenders import Entry, Subject, mutascope, read_json
from generated import Shape, write_project
from peers import SUBJECTS

RERUN = {
    "boltons": Subject("boltons", "tests", only="boltons/strutils.py"),
    "cachetools": SUBJECTS["cachetools"],
    "inflection": Subject("inflection", "."),
    "ujson": Subject(".", "tests", ["setuptools", "setuptools-scm"]),
    "h11": SUBJECTS["h11"],
    "isodate": SUBJECTS["isodate"],
    "toolz": Subject("toolz", "toolz/tests", only="toolz/dicttoolz.py"),
}
#: Each of their edits costs a run from nothing, so they are small.
REPLAY = RERUN | {"cachetools": replace(RERUN["cachetools"], only="src/cachetools/func.py")}
EDITS = 5
SURVIVOR = "Likely to survive"
#: Ten of its mutants survive a test that checks only the total.
NEW_FUNCTION = """

def quote(amount, count):
    total = amount * 3 + count
    audit = amount + 4
    share = count - 5
    fee = amount * 6
    rest = count + 7
    bonus = amount - 8
    return total, (audit, share, fee, rest, bonus)
"""


@contextmanager
def scratch(name: str, subject: Subject, tool: Path) -> Iterator[Entry]:
    with tempfile.TemporaryDirectory() as folder:
        yield Entry(subject, unpack(name, Path(folder)), 2, tool)


def plain(entry: Entry) -> Cost:
    """The second run, when the bytecode is cached."""
    entry.run(None, "pytest", "-q", entry.subject.tests)
    return entry.run(None, "pytest", "-q", entry.subject.tests)


def last_run(entry: Entry) -> Any:
    return read_json(entry.root.parent / "report.json")


def edit_function(root: Path, function: dict[str, Any]) -> None:
    """So that the code differs, and does the same. No line moves."""
    file = root / function["file"]
    lines = file.read_text().splitlines(keepends=True)
    if function["language"] != "python":
        line = next(
            it for it in range(function["line"], function["end_line"]) if lines[it].strip().endswith(";")
        )
        lines[line] = lines[line].rstrip() + " (void)0;\n"
    else:
        nodes = (it for it in ast.walk(ast.parse("".join(lines))) if isinstance(it, ast.FunctionDef))
        own = min(nodes, key=lambda it: abs(it.lineno - function["line"]))
        last = [it for it in ast.walk(own) if isinstance(it, ast.stmt) and not hasattr(it, "body")][-1]
        text = lines[last.lineno - 1]
        lines[last.lineno - 1] = f"{text[: last.col_offset]}_edited = __name__; {text[last.col_offset :]}"
    file.write_text("".join(lines))


def reached_functions(entry: Entry) -> list[Any]:
    return [it for it in last_run(entry)["functions"] if it["reached_by_count"] and it["class"] != "trivial"]


def rerun(tool: Path, projects: list[str]) -> None:
    for name in projects or ["inflection", "h11", "ujson"]:
        with scratch(name, RERUN[name], tool) as entry:
            entry.subject.variables["PIPELINE_NUMBER"] = "1"
            first, build = mutascope(entry).cost.cpu_seconds, 0.0
            if name == "ujson":
                build = entry.run(None, "python", "setup.py", "build_ext", "--inplace", "--force").cpu_seconds
                entry.subject.variables["PYTHONPATH"] = "."
            suite = plain(entry).cpu_seconds
            if build:
                del entry.subject.variables["PYTHONPATH"]
                must("rm", "-rf", "build", *entry.root.glob("*.so"), folder=entry.root)
                mutascope(entry)
            costs = []
            for function in random.Random(0).sample(reached_functions(entry), EDITS):
                edit_function(entry.root, function)
                costs.append(mutascope(entry).cost.cpu_seconds)
            entry.subject.variables["PIPELINE_NUMBER"] = "2"
            unread = mutascope(entry).cost.cpu_seconds
            print(
                f"{name}, CPU s: plain {suite:.2f}, build {build:.1f}, first run {first:.1f}, allowed "
                f"{3 * suite + build + first / 10:.1f}; after an edit {median(costs):.1f} (of "
                f"{' '.join(f'{it:.1f}' for it in sorted(costs))}); with an unread variable {unread:.1f}",
                flush=True,
            )


def change_a_node(files: list[Path], fits: Callable[[ast.AST], str | None], chance: random.Random) -> Path:
    """Replaces one of the nodes for which `fits` gives new text, and gives its file."""
    found = [
        (file, it, new) for file in files for it in ast.walk(ast.parse(file.read_text())) if (new := fits(it))
    ]
    file, node, new = chance.choice(found)
    lines = file.read_bytes().splitlines(keepends=True)
    first, last, start, end = (
        vars(node)[it] for it in ("lineno", "end_lineno", "col_offset", "end_col_offset")
    )
    lines[first - 1 : last] = [lines[first - 1][:start] + new.encode() + lines[last - 1][end:]]
    file.write_bytes(b"".join(lines))
    return file


def seeded_edits(entry: Entry, chance: random.Random) -> dict[str, Callable[[], object]]:
    """It adds a constant, and a fixture that reads a data file, so that each kind has something to change."""
    root, tests = entry.root, entry.root / entry.subject.tests
    source = root / (entry.subject.only or entry.subject.source)
    sources = sorted(source.rglob("*.py")) if source.is_dir() else [source]
    test_files = sorted(tests.glob("test_*.py"))
    (tests / "left_out.txt").write_text("nothing")
    (tests / "conftest.py").write_text(
        "import pathlib, pytest\n\n@pytest.fixture(autouse=True)\ndef choice(request):\n"
        "    if pathlib.Path(__file__).with_name('left_out.txt').read_text() in request.node.name:\n"
        "        pytest.skip()\n    if len(request.node.name) % 7 == 9:\n        pytest.skip()\n"
    )
    names = [
        it.name
        for file in test_files
        for it in ast.walk(ast.parse(file.read_text()))
        if isinstance(it, ast.FunctionDef)
    ]

    def in_a_function(node: ast.AST) -> str | None:
        return f"(({ast.unparse(node)}) and True)" if isinstance(node, ast.Compare) else None

    def with_the_constant(node: ast.AST) -> str | None:
        return f"(({ast.unparse(node)}) and ENABLED)" if isinstance(node, ast.Compare) else None

    def constant(node: ast.AST) -> str | None:
        is_it = isinstance(node, ast.Assign) and ast.unparse(node).startswith("ENABLED")
        return f"ENABLED = {chance.choice([-1, chance.random(), 'True'])}" if is_it else None

    def check(node: ast.AST) -> str | None:
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "self.assertEqual":
            return ast.unparse(ast.Tuple(node.args, ast.Load()))
        return ast.unparse(node.test) if isinstance(node, ast.Assert) else None

    def remainder(node: ast.AST) -> str | None:
        is_it = isinstance(node, ast.Compare) and "%" in ast.unparse(node)
        return f"len(request.node.name) % 7 == {chance.randrange(7)}" if is_it else None

    with change_a_node(sources, with_the_constant, chance).open("a") as file:
        file.write("\nENABLED = 1\n")
    return {
        "function": lambda: change_a_node(sources, in_a_function, chance),
        "constant": lambda: change_a_node(sources, constant, chance),
        "test": lambda: change_a_node(test_files, check, chance),
        "fixture": lambda: change_a_node([tests / "conftest.py"], remainder, chance),
        "data": lambda: (tests / "left_out.txt").write_text(chance.choice(names)),
        "setting": lambda: (root / "pytest.ini").write_text(
            f"[pytest]\naddopts = -k 'not {chance.choice(names)}'\n"
        ),
    }


def replay(tool: Path, projects: list[str]) -> None:
    """Each edit is followed by a rerun, and by a run from nothing in another copy."""
    has_failed = False
    for name in projects or ["toolz", "cachetools"]:
        with scratch(name, REPLAY[name], tool) as entry:
            edits = seeded_edits(entry, random.Random(name))
            mutascope(entry)
            for _, kind in zip(range(20), list(edits) * 4, strict=False):
                edits[kind]()
                mutascope(entry)
                warm = last_run(entry)
                (entry.root / ".mutascope").rename(entry.root.parent / "kept")
                mutascope(entry)
                must("sh", "-c", "rm -r .mutascope && mv ../kept .mutascope", folder=entry.root)
                old, new = (
                    {(it["id"], it["verdict"]) for it in run["mutants"]} for run in (warm, last_run(entry))
                )
                has_failed |= old != new
                print(
                    f"{name}, {kind}: {warm['reused']} of {len(old)} stood, {len(old - new)} differ",
                    *old - new,
                    flush=True,
                )
    if has_failed:
        sys.exit(1)


def pull_request(tool: Path, _projects: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        write_project(root, Shape(modules=5, functions=16, tests=100, test_seconds=0.02), seed=0)
        entry = Entry(Subject("shop", "tests"), root, 2, tool)
        commit = (
            "git init -q && git add -A && git -c user.name=a -c user.email=a@example.invalid commit -qm a"
        )
        must("sh", "-c", commit, folder=root)
        source, tests = root / "shop/helpers_4.py", root / "tests/test_helpers_4.py"
        source.write_text(source.read_text() + NEW_FUNCTION)
        before = tests.read_text()
        for check in ("[0] == 35", " == (35, (13, 3, 54, 15, 1))"):
            tests.write_text(f"{before}\n\ndef test_quote():\n    assert helpers.quote(9, 8){check}\n")
            suite, result = plain(entry).wall_seconds, mutascope(entry, "--since=HEAD", "--no-cache")
            runs = result.cost.wall_seconds / suite
            print(f"{result.survived} survivors: {runs:.1f} plain runs of {suite:.1f} s", flush=True)


def watch(tool: Path, projects: list[str]) -> None:
    """Each edit adds a statement that no test checks."""
    for name in projects or ["h11", "jinja2"]:
        with scratch(name, SUBJECTS[name], tool) as entry:
            mutascope(entry, "--sample=1")
            seconds = {it["id"]: it["seconds"] for it in last_run(entry)["tests"]}
            few = [it for it in reached_functions(entry) if it["reached_by_count"] == len(it["reached_by"])]
            start, scripts = entry.setting(None)
            command: list[str | Path] = [*start, tool, "watch", entry.subject.only]
            with subprocess.Popen(
                command,
                cwd=entry.root,
                env=activated(scripts),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            ) as child:
                lines = child.stdout or ()
                for function in random.Random(0).sample(few, 3):
                    any(it.startswith("Watching") for it in lines)
                    edit_function(entry.root, function)
                    file = entry.root / function["file"]
                    file.write_text(
                        file.read_text().replace("_edited = __name__", "_edited = len(__name__) + 1")
                    )
                    began = time.monotonic()
                    any(it.startswith(SURVIVOR) for it in lines)
                    own = sum(map(seconds.__getitem__, function["reached_by"]))
                    wait = time.monotonic() - began
                    print(f"{name}, {function['name']}: {wait:.1f} s; its tests take {own:.2f} s", flush=True)
                child.send_signal(signal.SIGINT)
                child.communicate()


PARTS: dict[str, Callable[[Path, list[str]], None]] = {
    it.__name__: it for it in (rerun, replay, pull_request, watch)
}

if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--projects", nargs="+", default=[], choices=[*RERUN, "jinja2"])
    options = parser.parse_args()
    for part in options.parts:
        PARTS[part](options.tool, options.projects)
