"""Command lines for a program that reads them with argparse, since variation would never spell one."""

import re
from collections.abc import Iterator
from itertools import permutations

from .explorer import Explorer
from .observation import Observation

MOST_COMMANDS = 12


def command_lines(source: str) -> list[list[str]]:
    commands = re.findall(r"""add_parser\(\s*["']([\w-]+)""", source)[:MOST_COMMANDS]
    flags = re.findall(r"""add_argument\(\s*["'](-[\w-]+)""", source)
    paths = [[it] for it in commands] + [list(it) for it in permutations(commands, 2)]
    return [[], *([it] for it in flags + commands), *([*path, "--help"] for path in [[], *paths])]


def runs(explorer: Explorer, source: str) -> Iterator[Observation | None]:
    """Through each function that prints something when it is asked for help."""
    for entry in explorer.entries if "add_argument(" in source else ():
        if entry.owner or not any(re.search("arg[sv]", it.name) for it in entry.parameters[:1]):
            continue
        if (asked := explorer.run(entry.call(["['--help']"]))) and asked.printed:
            yield from (explorer.run(entry.call([repr(line)])) for line in command_lines(source))
