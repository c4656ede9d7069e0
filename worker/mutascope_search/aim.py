"""Where a search for one mutant must get to, and how near a case has come."""

import re

from . import data
from .api import Entry
from .explorer import Explorer
from .names import is_public
from .observation import Observation
from .runner import Mutant, Runner

#: Native code has no probes for its branches. The switches this near to a mutant's stand in for them.
NATIVE_REACH = 12
MOST_KEYS = 3


class Aim:
    def __init__(self, explorer: Explorer, mutant: Mutant, mutated: Runner) -> None:
        self.explorer, self.mutant = explorer, mutant
        self.function = ""
        self.callers: set[str] = set()
        #: The module-level names whose values the mutant changes, and the source of what differs in them.
        self.changed: list[str] = []
        self.literals = ""
        #: The source of the keys under which those values differ, where they are dicts.
        self.keys: list[str] = []
        #: The texts that are keys of those dicts' other entries.
        self.other_keys: list[str] = []
        #: For a mutant in no function, the names with which its statement starts.
        self.named: set[str] = set()
        #: The probes of which a case must hit one. What is computed at import can show in any call.
        self.goal: set[int] | None = None
        #: The probes that tell which way a case takes through the mutant's statement.
        self.forks: set[int] = set()
        self.nearness_of_paths: dict[frozenset[int], float] = {}
        if mutant.switch:
            hit = mutant.switch["hit"]
            self.goal = {-1 - hit}
            self.forks = {-1 - it for it in range(max(hit - NATIVE_REACH, 0), hit + NATIVE_REACH)}
            self.near = {-1 - it: 1 / (1 + abs(it - hit)) for it in range(len(explorer.code.switch))}
        else:
            self.locate(mutated)

    def locate(self, mutated: Runner) -> None:
        mutant, probes = self.mutant, list(enumerate(self.explorer.code.probes))
        own = [(number, it) for number, it in probes if it.file == mutant.file and it.kind == "statement"]
        # A decorator comes before the first line of its statement.
        around = [pair for pair in own if pair[1].line <= mutant.line <= pair[1].end_line]
        number, statement = (around or [pair for pair in own if pair[1].line > mutant.line][:1] or own)[-1]
        if mutant.function and not statement.function:
            # A default value shows when its function is called.
            inside = (pair for pair in own if pair[1].function and pair[1].line >= mutant.line)
            number, statement = next(inside, (number, statement))
        self.function = statement.function
        lines = range(statement.line, mutant.line + 1)
        self.forks = {number for number, it in probes if it.file == mutant.file and it.line in lines}
        names = {self.function.split(".")[-1]} - {""}
        if not self.function or number in self.explorer.hits_of_loading:
            found = dict(data.differences(self.explorer.data_of_loading, mutated.ask("data") or {}))
            self.changed = sorted({it.path for it in found}, key=lambda path: (path.count("."), path))
            self.keys = list(dict.fromkeys(it.key for it in found if it.key))[:MOST_KEYS]
            others = (
                it for it in self.explorer.data_of_loading if it.path in self.changed and it not in found
            )
            self.other_keys = [it.key[1:-1] for it in others if re.fullmatch(r'"\w+"', it.key)]
            self.literals = " ".join(repr(it) for parts in found.values() for it in parts)
            names |= {path.rpartition(".")[2] for path in self.changed}
        if self.function and not self.changed:
            self.goal = {number}
        elif not names:
            names = self.named = set(
                re.findall(r"\w+", self.explorer.code.lines[mutant.file][statement.line - 1])[:2]
            )
        self.near = {}
        for distance, users in enumerate(self.users_of(names)):
            self.callers |= users
            nearness = 0.1 / (1 + distance)
            self.near = {
                number: nearness for number, it in probes if it.function.split(".")[-1] in users
            } | self.near
        if self.function:
            self.near |= {
                number: 0.1 + 1 / (2 + abs(mutant.line - it.line))
                for number, it in own
                if it.function == self.function
            }

    def users_of(self, names: set[str]) -> list[set[str]]:
        """The functions that hold one of the names; then with those that name them, and so on."""
        code, rings = self.explorer.code, []
        statements = [it for it in code.probes if it.kind == "statement" and it.function]
        for _ in range(3):
            pattern = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
            users = (
                it
                for it in statements
                if any(map(pattern.search, code.lines[it.file][it.line - 1 : it.end_line]))
            )
            rings.append(names := names | {it.function.split(".")[-1] for it in users})
        return rings

    def is_met(self, seen: Observation) -> bool:
        return self.goal is None or not self.goal.isdisjoint(seen.hits)

    def way(self, seen: Observation) -> frozenset[int]:
        return seen.hits & self.forks

    def nearness(self, seen: Observation) -> float:
        if (near := self.nearness_of_paths.get(seen.hits)) is None:
            near = max((self.near.get(hit, 0) for hit in seen.hits), default=0)
            self.nearness_of_paths[seen.hits] = near
        near += 0.5 * any(f".{name}(" in seen.case for name in self.named)
        near += 0.5 * bool(near and any(key in seen.case for key in self.keys))
        return near + (0.001 if self.goal is None else self.is_met(seen))

    def entries(self) -> list[Entry]:
        public = [
            it for it in self.explorer.entries if is_public(it.name) and "._" not in (it.owner or it.callee)
        ]
        if self.mutant.switch:
            return [it for it in public if it.file is None]
        name = self.function.split(".")
        wanted = name[0] if name[-1] in ("__init__", "__new__") else name[-1]
        own = [
            it
            for it in public
            if (it.name == wanted and it.file == self.mutant.file) or it.name in self.named
        ]
        return own * 8 + [it for it in public if it.name in self.callers]
