"""Does what the order in a JSON file says, and prints a line of JSON for each result.

A search then goes on with each request that the controller puts beside that file.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from mutascope_worker.boot import workspace

from . import writing
from .bodies import Test
from .covering import cover
from .documented import documented_cases
from .explorer import Explorer
from .killing import kill
from .markers import Markers
from .runner import Code, Mutant, Runner
from .suite_style import names_used_by
from .syntax import expression, pretty

Order = dict[str, Any]


def answer(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def requests() -> Iterator[Order]:
    for number in count(1):
        file = Path(sys.argv[1]).with_suffix(f".{number}")
        while not file.exists():
            time.sleep(0.02)
        yield json.loads(file.read_bytes())


def code_of(order: Order, files: list[str]) -> Code:
    return Code(files, order["modules"], order["pytest"] * order["sets_up"])


def as_json(test: Test) -> Order:
    """The order of the checks matters, and a JSON object has none."""
    return asdict(test) | {"checks": list(test.checks.items())}


def count_failed_imports(order: Order) -> None:
    with Runner(code_of(order, [])) as runner:
        errors = runner.ask("failed_imports")
    print(len(order["modules"]) + 1 if errors is None else errors)


def kill_all(order: Order) -> None:
    explorer = Explorer(code_of(order, order["files"]), order["z3"])
    documented = documented_cases(explorer.code.sources, explorer.entries)
    explorer.plant(list(dict.fromkeys([*order["seeds"], *documented])), order["seconds_for_seeds"])
    explorer.familiarity.used_by_tests = names_used_by(order["nearest"])
    for request in requests():
        mutants = [Mutant(**it) for it in request["mutants"]]
        found = kill(explorer, mutants, order["seed"], request["budget"], lambda it: answer(at=it.id))
        answer(tests=list(map(as_json, found.tests)), tried=found.tried, advice=found.advice)


def explorer_of_markers(order: Order, markers: Markers) -> tuple[Explorer, list[str]]:
    """Its functions are called on a `program`, which needs inputs with which the file runs to its end."""
    file = order["files"][0]
    path = os.path.join(workspace["copy"], file)
    source = f"import importlib.util, pathlib, pytest\nSOURCE = pathlib.Path({path!r})\n"
    explorer = Explorer(Code([file], [], [], source + markers.loader()), order["z3"])
    explorer.is_allowed = markers.allows
    explorer.plant(markers.whole_runs())
    explorer.begin(str(order["seed"]), explorer.code.sources[file].decode(errors="replace"))
    runs = (
        it for runs in (explorer.seeds, explorer.propose(lambda _: 1, [], 2000, float("inf"))) for it in runs
    )
    good = next((it.case for it in runs if not it.flaw and not it.raises), None)
    loader = [markers.loader(), *([f"program = {pretty(expression(good))}"] if good else [])]
    explorer = Explorer(Code([file], [], [], source + "\n".join(loader)), order["z3"])
    explorer.is_allowed = markers.allows
    explorer.plant(markers.whole_runs() + (markers.calls_with_markers() if good else []))
    return explorer, loader


def explorer_of_file(order: Order) -> tuple[Explorer, Markers, list[str]]:
    """Also the source that a test needs to load the file."""
    file = order["files"][0]
    with open(file, "rb") as source:
        markers = Markers(source.read())
    if markers.names:
        explorer, loader = explorer_of_markers(order, markers)
        return explorer, markers, loader
    explorer = Explorer(code_of(order, [file]), order["z3"])
    explorer.plant(order["seeds"], order["seconds_for_seeds"])
    return explorer, markers, []


def repeat_all(order: Order) -> None:
    """What each case reaches, and the line of the `assert` that it fails."""
    explorer, _, _ = explorer_of_file(order | {"seeds": []})
    for case in order["cases"]:
        if seen := explorer.run(case):
            answer(case=case, reaches=sorted(seen.hits), bug=seen.bug)


def cover_all(order: Order) -> None:
    file, wanted = order["files"][0], order["function"]
    explorer, markers, loader = explorer_of_file(order)
    if explorer.errors:
        return answer(refusal=explorer.errors[0], functions=[], loader=[])
    branching = (
        it for it in explorer.code.probes if it.function or (markers.names and it.kind != "statement")
    )
    functions = list(dict.fromkeys(it.function for it in branching))
    functions = [it for it in functions if not wanted or f".{wanted}." in f".{it}."] or [""] * bool(
        markers.names and not wanted
    )
    answer(refusal=None, functions=[it or file for it in functions], loader=loader)
    for request in requests():
        function = "" if request["function"] == file else request["function"]
        found = cover(explorer, file, function, order["seed"], request["budget"])
        coverage = asdict(found) | {"tests": list(map(as_json, found.tests))}
        # An assumption rules out inputs only where the file itself makes the call.
        coverage["bugs"] = [
            it for it in coverage["bugs"] if not markers.has_assumptions or it["call"].startswith("load(")
        ]
        answer(**coverage)


def write_all(order: Order) -> None:
    for file in order["test_files"]:
        tests = [Test(**it | {"checks": dict(it["checks"])}) for it in file["tests"]]
        text, names = writing.write(
            tests, set(order["packages"]), file["root"], file["loader"], order["merges"], order["suite"]
        )
        answer(text=text, names=names)


with open(sys.argv[1], "rb") as given:
    task: Order = json.load(given)
{
    "import": count_failed_imports,
    "kill": kill_all,
    "cover": cover_all,
    "repeat": repeat_all,
    "write": write_all,
}[task["do"]](task)
