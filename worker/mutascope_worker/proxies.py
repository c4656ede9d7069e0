"""On macOS `urllib` asks the system for its proxies, which crashes a fork. This has the answer already."""

import json
import sys
from types import ModuleType

from .boot import workspace


def stand_in_for_the_system() -> None:
    if not (answers := workspace["system_proxies"]):
        return
    module = ModuleType("_scproxy")
    vars(module).update(
        _get_proxies=lambda: json.loads(answers)[0], _get_proxy_settings=lambda: json.loads(answers)[1]
    )
    sys.modules[module.__name__] = module
