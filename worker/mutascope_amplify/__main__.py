"""`python -m mutascope_amplify ORDER` plans the trials, or writes the tests, for crates/generate."""

import json
import sys
from collections import defaultdict
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from . import checks, writing
from .checks import Check
from .modules import Module, NewTests
from .text import Text
from .trials import Trial, variants, watched

WATCH = "from mutascope_amplify.watching import Watch as _Watch\n"
#: What a changed literal adds to a check's poorness: the test as it stands says more to its reader.
VARIED = 3


class Original(NamedTuple):
    file: str
    owner: str
    name: str


class Job:
    def __init__(self, order: dict[str, Any]) -> None:
        self.order = order
        self.modules = {file: Module(file) for file in order["destinations"]}
        self.trials: dict[str, tuple[Original, Trial]] = {}
        self.faces: dict[str, list[str]] = defaultdict(list)
        names: dict[tuple[Original, Trial], str] = {}
        for mutant in order["mutants"]:
            for original in (Original(*it) for it in mutant["tests"]):
                for trial in self.trials_of(original, mutant["code"]):
                    name = names.setdefault((original, trial), f"test_trial_{len(names)}_")
                    self.trials[name] = original, trial
                    self.faces[mutant["id"]].append(name)

    def trials_of(self, original: Original, code: str) -> list[Trial]:
        module = self.modules[original.file]
        if not (function := module.find(original.owner, original.name)):
            return []
        text = module.source.lines_of(function)
        return [Trial(text), *(() if self.order["is_patch"] else variants(Text(text), code))]

    def address(self, original: Original, name: str) -> list[str]:
        return [self.order["destinations"][original.file], original.owner, name]

    def render(self, tests: dict[str, NewTests], imports: list[str]) -> dict[str, str]:
        places = {file: self.order["destinations"][file] for file in tests}
        return {
            it: self.modules[file].excerpt(tests[file], Path(it).parent, imports)
            for file, it in places.items()
        }

    def plan(self) -> dict[str, Any]:
        tests: dict[str, NewTests] = defaultdict(lambda: defaultdict(list))
        for name, (original, trial) in self.trials.items():
            tests[original.file][original.owner].append(watched(trial, name))
        # A row's check names its model, whether or not the test does.
        for file, module in self.modules.items():
            module.keeps_all_imports = file in tests
        faces = {
            it: [self.address(self.trials[name][0], name) for name in own] for it, own in self.faces.items()
        }
        return {"files": self.render(tests, [WATCH]), "faces": faces}

    def chosen(self) -> dict[Check, list[str]]:
        folder, banned = Path(self.order["sightings"]), {Check(*it) for it in self.order["banned"]}
        kept = self.order["kept"] and {Check(*it) for it in self.order["kept"]}
        usual = checks.steady(checks.read(folder / "first"), checks.read(folder / "second"))
        options: dict[str, dict[Check, int]] = {}
        for mutant, trials in self.faces.items():
            # With nothing seen at all, it is the run that has failed.
            if mutated := checks.read(folder / mutant):
                found = checks.telling(usual, mutated, trials)
                options[mutant] = {
                    check: poorness + VARIED * (self.trials[check.trial][1].varied is not None)
                    for poorness, check in found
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
        patches: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
        written, names = [], set[str]()
        for group in sorted(groups):
            original, trial = self.trials[group[0].trial]
            module, address = self.modules[original.file], list(original)
            with suppress(SyntaxError):
                if self.order["is_patch"] and (function := module.find(original.owner, original.name)):
                    test = Text(trial.text)
                    patches[original.file][module.source.line_span(function)] = test.edited(
                        writing.check_edits(test, group)
                    )
                else:
                    wanted = writing.name_for(original.name, group, trial.varied)
                    name = next(it for n in count(1) if (it := wanted + f"_{n}" * (n > 1)) not in names)
                    tests[original.file][original.owner].append(writing.new_test(trial.text, group, name))
                    names.add(name)
                    address = self.address(original, name)
                written.append(
                    {"address": address, "checks": group, "kills": [id for it in group for id in chosen[it]]}
                )
        files = {
            file: self.modules[file].source.edited((*span, text) for span, text in edits.items())
            for file, edits in patches.items()
        }
        return {"files": files | self.render(tests, []), "tests": written}


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_bytes())
    print(f"\n{json.dumps({'plan': Job.plan, 'write': Job.write}[given['do']](Job(given)))}")
