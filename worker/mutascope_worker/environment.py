"""An environment variable's value may be a secret, and holds on no other machine. No test may have it."""

import json
import os
from functools import lru_cache

#: A shorter value is known only as a whole string, and one shorter still is too common to mean anything.
SHORTEST_PART, SHORTEST_WHOLE = 8, 4


@lru_cache(maxsize=1)
def spellings(_count: int) -> frozenset[str]:
    """A project may add variables as it loads, so their count is the key."""
    values = [it for it in os.environ.values() if len(it) >= SHORTEST_WHOLE]
    quoted = [(it, spell(it)) for it in values for spell in (repr, ascii, json.dumps)]
    return frozenset(text[1:-1] if len(it) >= SHORTEST_PART else text for it, text in quoted)


def is_revealed_by(source: str) -> bool:
    return any(it in source for it in spellings(len(os.environ)))
