"""The identity on the values that counterexample.json calls reachable."""

import json
from pathlib import Path

CASE = json.loads(Path(__file__).with_name("counterexample.json").read_bytes())


def result(choice: int) -> object:
    return CASE["reachable"][choice]
