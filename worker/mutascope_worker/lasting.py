"""Session fixtures that are set up once, and then shared by every fork."""

import os
from functools import partial
from typing import Any

import pytest

from .server import has_other_threads, open_descriptors

#: What a fixture does when it keeps state that a fork would not copy.
OUTWARD_EVENTS = ("os.mkdir", "os.system", "os.fork", "os.posix_spawn", "subprocess.", "socket.", "shutil.")
STATELESS_ARGUMENTS = {"request", "pytestconfig"}


def reaches_outside(event: str, arguments: tuple[Any, ...]) -> bool:
    if event == "open":
        return bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
    return event.startswith(OUTWARD_EVENTS) or (event == "sqlite3.connect" and arguments[0] != ":memory:")


class Candidates:
    """Finds, during the trace, the session fixtures that keep all of their state in their value."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.outward_events = 0
        self.set_ups = 0

    def signs(self) -> object:
        return self.outward_events, self.set_ups, open_descriptors()

    def consider(self, fixturedef: Any, signs_before: object) -> bool:
        is_alone = not fixturedef.params and set(fixturedef.argnames) <= self.names | STATELESS_ARGUMENTS
        if not is_alone or has_other_threads() or self.signs() != signs_before:
            return False
        self.names.add(fixturedef.argname)
        return True


class Lasting:
    def __init__(self, session: pytest.Session) -> None:
        self.session = session
        self.endings: list[Any] = []

    def set_up(self, item: Any, name: str) -> None:
        fixturedef = item._fixtureinfo.name2fixturedefs[name][-1]
        finish = fixturedef.finish
        fixturedef.finish = lambda request: None
        self.session._setupstate.setup(self.session)  # type: ignore[arg-type]
        item._request.getfixturevalue(name)
        self.endings.append(partial(finish, request=item._request))
        self.session._setupstate.teardown_exact(None)
        item._initrequest()

    def end_with_the_session(self) -> bool:
        """A teardown can fail too, so a run that must miss nothing includes it. True if there is any."""
        endings, self.endings = self.endings, []
        for ending in endings:
            self.session._setupstate.setup(self.session)  # type: ignore[arg-type]
            self.session.addfinalizer(ending)
        return bool(endings)
