"""What the tests of a sweep leave behind."""

from collections.abc import Collection

from .state import Snapshot


class Writes:
    """Each write has the test that made it where the trace saw that test write, its owner, and its digest."""

    def __init__(self, snapshot: Snapshot | None, writers: Collection[int]) -> None:
        self.snapshot = snapshot
        self.writers = writers
        self.found: list[tuple[int | None, str, str | None]] = []
        self.last: int | None = None
        self.has_begun = False

    def before_test(self, index: int | None) -> None:
        if self.has_begun and (self.last in self.writers or index in self.writers):
            self.take()
        self.last, self.has_begun = index, True

    def take(self) -> None:
        writer = self.last if self.last in self.writers else None
        changes = self.snapshot.take_changes() if self.snapshot else {}
        self.found += [(writer, owner, digest) for owner, digest in changes.items()]
