"""`python -m mutascope_amplify ORDER` plans the trials, or writes the tests, for crates/generate."""

import ast
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from mutascope_search.fitness import COPIES_TOO_MUCH, shown
from mutascope_search.suite_style import names_used_by

from . import checks, leaks, naming, schedule, writing
from .checks import Check
from .modules import Module, NewTests
from .tables import Table
from .target import Target
from .trials import Trial, branches_on_its_case, looks_inside, watched
from .variants import variants

#: Only so many of a mutant's nearest tests are varied.
MOST_VARIED = 3
EXTENDED = "Each test is one of {}, with a check that it lacked."
#: Trials run in bands of so many of each mutant's, so that those of one file stay together.
BAND = 8
#: A new test repeats all the steps before its check.
STEPS_PER_POORNESS = 4
MOST_COPIED_LINES = 15


class Original(NamedTuple):
    file: str
    owner: str
    name: str


class Job:
    def __init__(self, order: dict[str, Any]) -> None:
        self.order = order
        trees: dict[str, ast.Module] = {}
        self.targets = targets = {it["id"]: Target(it, trees) for it in order["mutants"]}
        files = {test[0] for mutant in order["mutants"] for test in mutant["tests"]}
        self.modules = {file: Module.read(file, EXTENDED.format(file)) for file in sorted(files)}
        #: The classes that get tests from another file, all of which a copy would run again.
        self.heirs = {
            (file, owner)
            for file, owner, name in order["methods"]
            if file in self.modules and not self.modules[file].has_test(owner, name)
        }
        self.tables: dict[Original, Table | None] = {}
        self.trials: dict[str, tuple[Original, Trial]] = {}
        self.faces: dict[str, list[str]] = defaultdict(list)
        #: For each trial, the modules of the mutants that face it.
        self.mutated: dict[str, set[str]] = defaultdict(set)
        for mutant in order["mutants"]:
            for pair in dict.fromkeys(self.trials_of(mutant, targets[mutant["id"]])):
                # It is the same whichever mutants an order has.
                digest = blake2b(ascii(pair).encode(), digest_size=6).hexdigest()
                name = f"test_trial_{digest}_{schedule.VARIED * bool(pair[1].label)}"
                self.trials[name] = pair
                self.faces[mutant["id"]].append(name)
                self.mutated[name].add(mutant["module"])

    def as_it_stands(self, original: Original) -> Trial | None:
        module = self.modules[original.file]
        function = module.find(original.owner, original.name)
        owner = module.classes.get(original.owner)
        is_unittest = bool(owner and re.search(r"self\.assert|unittest\.TestCase", module.source.of(owner)))
        return Trial(module.source.lines_of(function), is_unittest) if function else None

    def can_be_copied(self, original: Original, trial: Trial) -> bool:
        return not (branches_on_its_case(trial) or original[:2] in self.heirs)

    def trials_of(self, mutant: dict[str, Any], target: Target) -> Iterator[tuple[Original, Trial]]:
        for rank, original in enumerate(Original(*it) for it in mutant["tests"]):
            trial = self.as_it_stands(original)
            if not trial or looks_inside(trial):
                continue
            if self.order["is_patch"] or self.can_be_copied(original, trial):
                yield original, trial
                self.tables[original] = Table.of(trial)
                if rank < MOST_VARIED and (self.tables[original] or not self.order["is_patch"]):
                    yield from ((original, it) for it in variants(trial, target))
                if not self.order["is_patch"]:
                    yield from ((original, it) for it in (leaks.trials(trial) if target.is_native else ()))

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
        bands: dict[str, int] = {}
        for own in self.faces.values():
            for rank, name in enumerate(sorted(own, key=self.rank)):
                band = rank // BAND + 1 if name.endswith(schedule.VARIED) else 0
                bands[name] = min(bands.get(name, band), band)
        first = sorted(bands, key=lambda it: (bands[it], self.trials[it][0]))
        trials = [self.address(self.trials[it][0], it) for it in first]
        used = sorted(names_used_by(self.order["test_files"]))
        return {"files": self.render(tests, imports), "trials": trials, "faces": faces, "used_by_tests": used}

    def rank(self, trial: str) -> int:
        return self.trials[trial][1].rank

    def row_for(self, check: Check) -> str | None:
        original, trial = self.trials[check.trial]
        table = self.tables[original]
        return table.row_for(trial, check) if table and check.call >= 0 else None

    def flaw_of_copying(self, check: Check) -> str | None:
        trial = self.trials[check.trial][1]
        if self.order["is_patch"] or trial.label is not None:
            return None
        body = checks.steps_of(trial.text)
        return COPIES_TOO_MUCH if body[check.step].lineno - body[0].lineno > MOST_COPIED_LINES else None

    def advice(self, check: Check, flaw: str) -> str:
        """It leaves out the mutant's value, which was seen only in the real surroundings."""
        original, trial = self.trials[check.trial]
        where = "::".join(filter(None, original)) + (
            f", run {trial.label.replace('_', ' ')}" if trial.label else ""
        )
        expression = writing.subject_of(trial, check)
        what = f"{shown(expression)} {'is' if check.relation == '==' else 'has'} {shown(check.value)}"
        return f"In {where}, {what}, but not with the mutant. A check of just that {flaw}."

    def choose(self) -> dict[str, Any]:
        folder, banned = Path(self.order["sightings"]), {Check(*it) for it in self.order["banned"]}
        first, second, altered = (checks.read(folder / it) for it in ("first", "second", "altered"))
        usual = checks.apart_from_surroundings(checks.steady(first, second), altered)
        # One that has let a check down is less to be trusted than the others.
        doubted = [it.trial for it in banned]
        options: dict[str, dict[Check, int]] = defaultdict(dict)
        advice = {}
        for mutant in (it for it in self.faces if it not in self.order["done"]):
            unfit, mutated = [], checks.read(folder / mutant)
            nearest = self.trials[self.faces[mutant][0]][0]
            for poorness, check in checks.telling(usual, mutated, set(self.faces[mutant])):
                original, trial = self.trials[check.trial]
                flaw = checks.flaw_of(check, poorness, trial.text, self.targets[mutant])
                if flaw := flaw or self.flaw_of_copying(check):
                    # No run bears advice out, and a value may be missing only because a cache is empty.
                    if (check.call, check.expression) in mutated.get(check[:3], {}):
                        unfit.append((trial.poorness, poorness, check, flaw))
                elif check in banned:
                    continue
                elif self.row_for(check):
                    options[mutant][check] = -1
                elif not self.order["is_patch"] or (check.case == "{}" and not trial.label):
                    poorness += (original != nearest) + check.step // STEPS_PER_POORNESS
                    options[mutant][check] = poorness + trial.poorness + 4 * doubted.count(check.trial)
            if unfit and mutant not in options:
                advice[mutant] = self.advice(*min(unfit)[2:])
        return self.written(checks.choose(options)) | {"advice": advice}

    def write(self) -> dict[str, Any]:
        chosen: dict[Check, list[str]] = defaultdict(list)
        for check, kills in self.order["claims"]:
            chosen[Check(*check)] += kills
        return self.written(chosen) | {"advice": {}}

    def written(self, chosen: dict[Check, list[str]]) -> dict[str, Any]:
        groups: list[list[Check]] = []
        new_rows: dict[Original, list[Check]] = defaultdict(list)
        for check in chosen:
            if self.row_for(check):
                new_rows[self.trials[check.trial][0]].append(check)
                continue
            same = [it for it in groups if it[0][:2] == check[:2]]
            if group := next((it for it in same if writing.fit_together(it, check)), None):
                group.append(check)
            elif not (same and self.order["is_patch"]):
                groups.append([check])
        tests: dict[str, NewTests] = defaultdict(lambda: defaultdict(list))
        imports: dict[str, set[str]] = defaultdict(set)
        patches: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
        written, names = [], defaultdict[tuple[str, str], set[str]](set)
        for group in sorted([*groups, *new_rows.values()], key=lambda it: (self.trials[it[0].trial][0], it)):
            original, trial = self.trials[group[0].trial]
            module, address = self.modules[original.file], list(original)
            rows = list(filter(None, map(self.row_for, group)))
            table = self.tables[original] if rows else None
            with suppress(SyntaxError):
                if self.order["is_patch"] and (function := module.find(original.owner, original.name)):
                    text = table.with_more(rows) if table else writing.patched_test(trial, group)
                    patches[original.file][module.source.line_span(function)] = text
                else:
                    wanted = (
                        f"{original.name}_more_cases"
                        if table
                        else naming.name_for(original.name, trial, group)
                    )
                    taken = names[original.file, original.owner]
                    name = next(it for n in count(1) if (it := wanted + f"_{n}" * (n > 1)) not in taken)
                    text = table.with_only(rows, name) if table else writing.new_test(trial, group, name)
                    tests[original.file][original.owner].append(text)
                    taken.add(name)
                    address = self.address(original, name)
                imports[original.file] |= writing.imports_of(text, group)
                written.append({"address": address, "checks": [(it, chosen[it]) for it in group]})
        files = {
            file: self.modules[file].patched([(*span, text) for span, text in edits.items()], imports[file])
            for file, edits in patches.items()
        }
        return {"files": files | self.render(tests, imports), "tests": written}


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_bytes())
    task = {"plan": Job.plan, "choose": Job.choose, "write": Job.write}[given["do"]]
    print(f"\n{json.dumps(task(Job(given)))}")
