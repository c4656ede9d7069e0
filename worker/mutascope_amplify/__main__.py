"""`python -m mutascope_amplify ORDER` plans the trials, or writes the tests, for crates/generate."""

import ast
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from . import checks, declarations, leaks, naming, plugin, writing
from .checks import Check
from .modules import Module, NewTests
from .target import Target
from .trials import Trial, watched
from .variants import variants

#: Only so many of a mutant's nearest tests are varied.
MOST_VARIED = 3
EXTENDED = "Each test is one of {}, with a check that it lacked."
DECLARED = "Each test is of a value that {} declares."


class Original(NamedTuple):
    file: str
    owner: str
    name: str


class Job:
    def __init__(self, order: dict[str, Any]) -> None:
        self.order = order
        trees: dict[str, ast.Module] = {}
        targets = {it["id"]: Target(it, trees) for it in order["mutants"]}
        files = {test[0] for mutant in order["mutants"] for test in mutant["tests"]}
        self.modules = {file: Module.read(file, EXTENDED.format(file)) for file in sorted(files)}
        declared = self.declare({it["id"]: targets[it["id"]] for it in order["mutants"] if it["is_declared"]})
        self.trials: dict[str, tuple[Original, Trial]] = {}
        self.faces: dict[str, list[str]] = defaultdict(list)
        #: For each trial, the modules of the mutants that face it.
        self.mutated: dict[str, set[str]] = defaultdict(set)
        names: dict[tuple[Original, Trial], str] = {}
        for mutant in order["mutants"]:
            own = [*self.trials_of(mutant, targets[mutant["id"]]), *declared.get(mutant["id"], ())]
            for pair in dict.fromkeys(own):
                name = names.setdefault(
                    pair, f"test_trial_{len(names)}_{plugin.VARIED * bool(pair[1].label)}"
                )
                self.trials[name] = pair
                self.faces[mutant["id"]].append(name)
                self.mutated[name].add(mutant["module"])

    def as_it_stands(self, original: Original) -> Trial | None:
        module = self.modules[original.file]
        function = module.find(original.owner, original.name)
        owner = module.classes.get(original.owner)
        is_unittest = bool(owner and re.search(r"self\.assert|unittest\.TestCase", module.source.of(owner)))
        return Trial(module.source.lines_of(function), is_unittest) if function else None

    def trials_of(self, mutant: dict[str, Any], target: Target) -> Iterator[tuple[Original, Trial]]:
        for rank, original in enumerate(Original(*it) for it in mutant["tests"]):
            if trial := self.as_it_stands(original):
                yield original, trial
                if not self.order["is_patch"]:
                    yield from ((original, it) for it in variants(trial, target) if rank < MOST_VARIED)
                    yield from ((original, it) for it in (leaks.trials(trial) if target.is_native else ()))

    def declare(self, targets: dict[str, Target]) -> dict[str, list[tuple[Original, Trial]]]:
        """A source file stands for the module that has the tests of its declarations."""
        sources = {
            it.file: declarations.Declarations(it.module, self.order["is_unittest"])
            for it in targets.values()
        }
        names = {id: sources[it.file].add(it) for id, it in targets.items()}
        for file, source in sources.items():
            if source.names:
                self.modules[file] = Module(
                    self.order["destinations"][file], source.text(), DECLARED.format(file)
                )
        found = defaultdict(list)
        for id, file in ((id, it.file) for id, it in targets.items()):
            for rank, original in enumerate(Original(file, sources[file].owner, it) for it in names[id]):
                if trial := self.as_it_stands(original):
                    found[id].append(
                        (original, trial._replace(label="", poorness=declarations.POORNESS + 2 * rank))
                    )
        return found

    def address(self, original: Original, name: str) -> list[str]:
        return [self.order["destinations"][original.file], original.owner, name]

    def render(self, tests: dict[str, NewTests], imports: dict[str, set[str]]) -> dict[str, str]:
        places = {file: self.order["destinations"][file] for file in tests}
        return {
            it: self.modules[file].excerpt(tests[file], Path(it).parent, imports[file])
            for file, it in places.items()
        }

    def plan(self) -> dict[str, Any]:
        tests: dict[str, NewTests] = defaultdict(lambda: defaultdict(list))
        imports: dict[str, set[str]] = defaultdict(lambda: {"mutascope_amplify.watching._Watch"})
        for name, (original, trial) in self.trials.items():
            tests[original.file][original.owner].append(watched(trial, name, sorted(self.mutated[name])))
            imports[original.file] |= writing.imports_of(trial.text, [])
        # A row's check names its model, whether or not the test does.
        for file, module in self.modules.items():
            module.keeps_all_imports = file in tests
        faces = {
            it: [self.address(self.trials[name][0], name) for name in own] for it, own in self.faces.items()
        }
        return {"files": self.render(tests, imports), "faces": faces}

    def chosen(self) -> dict[Check, list[str]]:
        folder, banned = Path(self.order["sightings"]), {Check(*it) for it in self.order["banned"]}
        kept = self.order["kept"] and {Check(*it) for it in self.order["kept"]}
        first, second, altered = (checks.read(folder / it) for it in ("first", "second", "altered"))
        usual = checks.apart_from_surroundings(checks.steady(first, second), altered)
        # One that has let a check down is less to be trusted than the others.
        doubted = [it.trial for it in banned]
        options: dict[str, dict[Check, int]] = {}
        for mutant, trials in self.faces.items():
            # With nothing seen at all, it is the run that has failed.
            if mutated := checks.read(folder / mutant):
                options[mutant] = {
                    check: poorness + self.trials[check.trial][1].poorness + 4 * doubted.count(check.trial)
                    for poorness, check in checks.telling(usual, mutated, set(trials))
                    if check not in banned
                    and (kept is None or check in kept)
                    and (check.case == "{}" or not self.order["is_patch"])
                }
        return checks.choose(options)

    def write(self) -> dict[str, Any]:
        chosen, groups = self.chosen(), list[list[Check]]()
        for check in chosen:
            same = [it for it in groups if it[0][:2] == check[:2]]
            if group := next((it for it in same if writing.fit_together(it, check)), None):
                group.append(check)
            elif not (same and self.order["is_patch"]):
                groups.append([check])
        tests: dict[str, NewTests] = defaultdict(lambda: defaultdict(list))
        imports: dict[str, set[str]] = defaultdict(set)
        patches: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
        written, names = [], set[str]()
        for group in sorted(groups):
            original, trial = self.trials[group[0].trial]
            module, address = self.modules[original.file], list(original)
            with suppress(SyntaxError):
                if self.order["is_patch"] and (function := module.find(original.owner, original.name)):
                    text = writing.patched_test(trial, group)
                    patches[original.file][module.source.line_span(function)] = text
                else:
                    wanted = naming.name_for(original.name, trial, group)
                    name = next(it for n in count(1) if (it := wanted + f"_{n}" * (n > 1)) not in names)
                    text = writing.new_test(trial, group, name)
                    tests[original.file][original.owner].append(text)
                    names.add(name)
                    address = self.address(original, name)
                imports[original.file] |= writing.imports_of(text, group)
                written.append(
                    {"address": address, "checks": group, "kills": [id for it in group for id in chosen[it]]}
                )
        files = {
            file: self.modules[file].patched([(*span, text) for span, text in edits.items()], imports[file])
            for file, edits in patches.items()
        }
        return {"files": files | self.render(tests, imports), "tests": written}


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_bytes())
    print(f"\n{json.dumps({'plan': Job.plan, 'write': Job.write}[given['do']](Job(given)))}")
