"""The known cases that come nearest to a mutant, and the extremes that they lead to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, zip_longest

from . import directed
from .aim import Aim
from .edges import edges
from .observation import Observation
from .syntax import expression, last, parse, texts_of
from .variation import ANYTHING

#: So many of the nearest cases are changed in every suggested way, and so many are made long.
CHANGED_CASES, STRETCHED_CASES = 6, 2
#: A key is passed to so many functions, from among so many of the nearest cases.
KEYED_CASES, KEYED_FROM = 12, 300


def in_turn(*rows: Iterator[Observation | None]) -> Iterator[Observation]:
    return (it for column in zip_longest(*rows) for it in column if it)


def known(aim: Aim) -> list[Observation]:
    """The nearest first, and one of each path before a second of any."""
    by_path: dict[object, list[Observation]] = defaultdict(list)
    for seen in aim.explorer.seen.values():
        if seen and not seen.flaw:
            by_path[seen.hits, seen.is_odd].append(seen)
    ranked = [
        ((-nearness, it.is_odd, place, bool(it.raises), -len(aim.way(it)), len(it.case)), it)
        for alike in by_path.values()
        if (nearness := min(aim.nearness(alike[0]), 1))
        for place, it in enumerate(alike)
    ]
    return [it for _, it in sorted(ranked, key=lambda pair: pair[0])]


def first_calls(aim: Aim) -> Iterator[Observation | None]:
    """Of a callable that the mutant's statement makes, and whose signature says nothing."""
    for entry in aim.explorer.entries:
        if entry.name in aim.named and not entry.parameters and not entry.owner:
            yield from (aim.explorer.run(entry.call([it])) for it in ANYTHING)


def in_texts(aim: Aim, starts: list[Observation]) -> Iterator[Observation]:
    """Cases whose text has the changed entry's key where it had another's."""
    words = sorted(map(re.escape, aim.other_keys), key=len, reverse=True)
    siblings = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(words)})(?![A-Za-z])")
    for start in (it for it in starts if words and not it.raises and siblings.search(it.case)):
        for key in (text for it in aim.keys for text in texts_of(expression(it))):
            cases = directed.with_key_for_its_siblings(start.case, key, siblings)
            yield from (it for it in map(aim.explorer.run, cases) if it and not it.flaw)


def at_keys(aim: Aim, starts: list[Observation]) -> list[Observation]:
    """Cases that pass the key of a table's changed entry, and still come near; kept, to be varied."""
    explorer, found = aim.explorer, []
    by_callee = {it.case.rpartition("\n")[2].partition("(")[0]: it for it in reversed(starts[:KEYED_FROM])}
    for start in list(by_callee.values())[::-1][:KEYED_CASES] if aim.keys else ():
        for seen in map(explorer.run, directed.with_arguments(start.case, aim.keys)):
            if seen and not seen.flaw and aim.nearness(seen) >= aim.nearness(start):
                found.append(seen)
    reworded = list(islice(in_texts(aim, starts), KEYED_CASES))
    explorer.kept += reworded + found
    # The more arguments, the more of an entry can show.
    return reworded + sorted(
        found, key=lambda it: (it.is_odd, -len(getattr(last(parse(it.case)), "args", ())))
    )


def at_edges(aim: Aim, starts: list[Observation]) -> Iterator[Observation | None]:
    """Starts from a few cases of each way through the mutant's statement."""
    by_way: dict[object, list[Observation]] = defaultdict(list)
    for seen in filter(aim.is_met, starts if len(aim.forks) > 1 else ()):
        by_way[aim.way(seen)].append(seen)
    for start in islice(in_turn(*map(iter, by_way.values())), CHANGED_CASES):
        yield from edges(start, aim.explorer.run, aim.way)


def at_size(aim: Aim, starts: list[Observation]) -> Iterator[Observation | None]:
    """Only for native code, which manages its own memory."""
    ways: set[object] = set()
    for start in starts[:STRETCHED_CASES] if aim.mutant.switch else ():
        for seen in map(aim.explorer.run, directed.stretched(start.case)):
            yield seen
            if seen and not seen.flaw and aim.way(seen) not in ways:
                ways.add(aim.way(seen))
                yield from edges(seen, aim.explorer.run, aim.way)
