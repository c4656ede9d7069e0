"""A pytest plugin that only prints what a file must be called to be collected."""

import json
from typing import Any


def pytest_cmdline_main(config: Any) -> int:
    print(f"\n{json.dumps(config.getini('python_files'))}")
    return 0
