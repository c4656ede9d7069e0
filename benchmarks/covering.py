"""Sets `cover` beside CrossHair's `cover` and Pynguin on sampled functions, with the same budget for each.

The projects' own tests are removed first, so that no tool can learn from them.
"""

import ast
import json
import random
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bench import command_line, environment, measure
from corpus import Checkout, checkout

#: The peers run code with no guard, so modules that touch files or the network are left out.
SOURCES = {
    "inflection": ["inflection/__init__.py"],
    "isodate": ["src/isodate/*.py"],
    "humanize": [f"src/humanize/{it}.py" for it in ("filesize", "lists", "number", "time")],
    "toolz": [f"toolz/{it}.py" for it in ("dicttoolz", "itertoolz")],
    "boltons": [f"boltons/{it}utils.py" for it in ("format", "iter", "math", "str", "time")],
}
#: A tool that overruns its budget by this much is stopped.
GRACE_SECONDS = 40


@dataclass
class Target:
    project: Checkout
    file: str
    function: ast.FunctionDef
    #: The module's other functions and methods.
    others: list[str]

    @property
    def module(self) -> str:
        return self.file.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")

    def run(self, package: str, budget: int, *command: str | Path) -> str:
        path = ["env", "PYTHONPATH=src:.", "PYNGUIN_DANGER_AWARE=1"]
        return measure(
            [*path, *command], self.project.root, environment(package), budget + GRACE_SECONDS
        ).output

    def has(self, file: str, line: int) -> bool:
        return file == self.file and self.function.lineno <= line <= (self.function.end_lineno or 0)


def targets(project: Checkout) -> Iterator[Target]:
    for path in sorted(it for pattern in SOURCES[project.name] for it in project.root.glob(pattern)):
        body = ast.parse(path.read_bytes()).body
        functions = {it.name: it for it in body if isinstance(it, ast.FunctionDef)}
        classes = [it for it in body if isinstance(it, ast.ClassDef)]
        methods = [
            f"{kind.name}.{it.name}"
            for kind in classes
            for it in kind.body
            if isinstance(it, ast.FunctionDef)
        ]
        for name, function in functions.items():
            if name[0] != "_" and any(
                isinstance(it, ast.If | ast.For | ast.While) for it in ast.walk(function)
            ):
                yield Target(
                    project,
                    str(path.relative_to(project.root)),
                    function,
                    [*functions.keys() - {name}, *methods],
                )


def mutascope(target: Target, budget: int, output: Path) -> None:
    wanted = f"{target.file}::{target.function.name}"
    target.run(
        "z3-solver", budget, target.project.tool, "cover", wanted, "--budget", str(budget), "--output", output
    )


def crosshair(target: Target, budget: int, output: Path) -> None:
    command = "crosshair cover --example_output_format=pytest --max_uninteresting_iterations=1000000"
    command += f" --per_condition_timeout={budget}"
    target.run(
        "crosshair-tool",
        budget,
        "sh",
        "-c",
        f'{command} {target.module}.{target.function.name} > "$0"',
        output,
    )


def pynguin(target: Target, budget: int, output: Path) -> None:
    folder = output.with_suffix("")
    ignored = (
        ["--ignore-methods", *(f"{target.module}.{it}" for it in target.others)] if target.others else []
    )
    places: list[str | Path] = [
        "--project-path",
        "src" if target.file.startswith("src/") else ".",
        "--output-path",
        folder,
        "--report-dir",
        folder,
    ]
    search = [
        "--maximum-search-time",
        str(budget),
        "--assertion-generation",
        "SIMPLE",
        "--seed",
        "0",
        *ignored,
    ]
    target.run("pynguin", budget, "pynguin", "--module-name", target.module, *places, *search)
    for file in folder.glob("test_*.py"):
        file.replace(output)


TOOLS: dict[str, Callable[[Target, int, Path], None]] = {
    it.__name__: it for it in (mutascope, crosshair, pynguin)
}


def score(project: Checkout, own: list[Target], folder: Path) -> Counter[str]:
    """Of the sampled functions alone, with all of one tool's tests for the project."""
    tests = project.root / "generated"
    shutil.copytree(folder, tests)
    (tests / "test_loading.py").write_text(
        "def test_loading():\n" + "".join(f"    import {it.module}\n" for it in own)
    )
    pytest = ["generated", "-o", "addopts=", "-W", "ignore", "--continue-on-collection-errors"]
    own[0].run(
        "pytest-cov",
        120,
        "pytest",
        *pytest,
        "--cov=.",
        "--cov-branch",
        "--cov-config=/dev/null",
        "--cov-report=json",
    )
    counts: Counter[str] = Counter()
    for file, found in json.loads((project.root / "coverage.json").read_text())["files"].items():
        for key in ("executed_branches", "missing_branches"):
            counts[key] += sum(any(it.has(file, line) for it in own) for line, _ in found[key])
    files = sorted({it.file for it in own})
    own[0].run(
        "pytest-cov",
        900,
        project.tool,
        "run",
        *files,
        "--no-import-time",
        "--timeout=1",
        "-j1",
        "--json=run.json",
        "--",
        *pytest,
    )
    for mutant in json.loads((project.root / "run.json").read_text())["mutants"]:
        if any(it.has(mutant["file"], mutant["line"]) for it in own) and mutant["family"] == "classic":
            counts.update(mutants=1, killed=mutant["verdict"] == "killed")
    shutil.rmtree(tests)
    # The next tool must not be scored from these if its own run fails.
    for name in ("coverage.json", "run.json"):
        (project.root / name).unlink()
    return counts


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--functions", type=int, default=50)
    parser.add_argument("--budget", type=int, default=3, help="seconds of search for each function")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    options = parser.parse_args()
    with ExitStack() as stack:
        projects = [stack.enter_context(checkout(name, options.tool)) for name in SOURCES]
        for project in projects:
            for path in [
                *project.root.rglob("test_*.py"),
                *project.root.rglob("conftest.py"),
                *project.root.glob("*.ini"),
            ]:
                path.unlink()
            (project.root / "pytest.ini").write_text("[pytest]\n")
        sample = random.Random(0).sample(
            [it for project in projects for it in targets(project)], options.functions
        )
        print("| tool | functions with a test | branches reached | mutants killed |\n" + "| --- " * 4 + "|")
        for tool in options.tools:
            total: Counter[str] = Counter()
            for project in projects:
                own, folder = [it for it in sample if it.project is project], project.root.parent / tool
                folder.mkdir()
                for number, target in enumerate(own):
                    TOOLS[tool](target, options.budget, folder / f"test_{number}.py")
                total["tested"] += sum("def test" in it.read_text() for it in folder.glob("*.py"))
                total += score(project, own, folder) if own else Counter()
            branches = total["executed_branches"] + total["missing_branches"]
            print(
                f"| {tool} | {total['tested']} | {total['executed_branches']} of {branches} "
                f"| {total['killed']} of {total['mutants']} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
