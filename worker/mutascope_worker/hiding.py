"""Keeps the worker's own globals from tools that patch every loaded module, as pyfakefs and freezegun do."""

import sys
from functools import partial
from types import ModuleType


def hide_own_modules() -> None:
    """Each gets a stand-in that has nothing to patch, and still gives what is asked of it by name."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == __package__:
            stand_in = ModuleType(name)
            vars(stand_in).update(__spec__=module.__spec__, __getattr__=partial(getattr, module))
            sys.modules[name] = stand_in
