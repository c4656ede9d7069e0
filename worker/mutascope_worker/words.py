"""For the names of generated tests."""

import re
import unicodedata

LONGEST = 36


def snake(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    # Python reads a name in this form, and allows in it less than `\w` matches.
    words = "".join(it if f"_{it}".isidentifier() else "_" for it in unicodedata.normalize("NFKC", words))
    words = re.sub(r"[\W_]+", "_", words).strip("_")
    return words if len(words) <= LONGEST else words[: LONGEST + 1].rpartition("_")[0] or words[:LONGEST]
