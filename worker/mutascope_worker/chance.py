import random
from typing import Any


class Chance:
    """A fork seeds `random` afresh, which is right only if the suite has not seeded it."""

    def __init__(self) -> None:
        self.is_seeded = False
        self.getstate, self.setstate, seed = random.getstate, random.setstate, random.seed

        def noting_seed(a: Any = None, version: int = 2) -> None:
            self.is_seeded = a is not None
            seed(a, version)

        random.seed, self.seed = noting_seed, seed

    def draw_afresh(self) -> None:
        """For a fork that has been rewound."""
        if not self.is_seeded:
            self.seed()
