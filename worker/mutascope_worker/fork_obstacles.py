"""Why the suite could not be forked before its tests, for the summary of a run."""

from collections import Counter
from io import FileIO

from .boot import workspace

#: What stood in the way at the last point.
now: str | None = None
counts: Counter[str] = Counter()


def count() -> None:
    counts.update([now] if now else [])


def report_commonest() -> None:
    with FileIO(workspace["fork_obstacle"], "w") as file:
        file.write("".join(cause for cause, _ in counts.most_common(1)).encode(errors="replace"))
