"""For the names of generated tests."""

import re

LONGEST = 36


def snake(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    return re.sub(r"[\W_]+", "_", words).strip("_")[:LONGEST].strip("_")
