"""The part of a long text that a test should look for."""

import re
from itertools import zip_longest

from .fitness import is_prose

SHORTEST, LONGEST = 4, 60
#: A tag, or a word with the marks that cling to it.
TOKEN = re.compile(r"<[^<>]*>|[^\s,;<>]+")
#: How many tokens before and after the one that differs, the best first.
MARGINS = ((0, 0), (1, 1), (1, 0), (0, 1))
WORDS_OF_A_MESSAGE = 2


def reads_well(part: str) -> bool:
    """The gaps between columns depend on the other rows."""
    is_balanced = all(part.count(opening) == part.count(closing) for opening, closing in ("()", "[]", "{}"))
    is_whole = is_balanced and part.count('"') % 2 == 0 and "  " not in part
    return is_whole and SHORTEST <= len(part) <= LONGEST and any(map(str.isalnum, part))


def excerpt(text: str, other: str = "") -> str:
    """The line, or else the few words, where it parts from the other. Nothing if only a wording does."""
    at = next((at for at, (own, its) in enumerate(zip_longest(text, other)) if own != its), 0)
    start = text.rfind("\n", 0, at) + 1
    line = text[start:].partition("\n")[0]
    if not (tokens := list(TOKEN.finditer(line))):
        return ""
    place = next((place for place, it in enumerate(tokens) if start + it.end() > at), len(tokens) - 1)
    if other and is_prose(line, WORDS_OF_A_MESSAGE) and not any(map(str.isdigit, tokens[place][0])):
        return ""
    spans = (tokens[max(place - before, 0) : place + after + 1] for before, after in MARGINS)
    parts = [line[it[0].start() : it[-1].end()] for it in spans]
    parts.insert(len(parts) * is_prose(line), line.strip())
    return next((it for it in parts if reads_well(it) and it not in other), "")
