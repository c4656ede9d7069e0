"""A mutant's edits, as the controller sends them."""

#: The start and the end of some bytes, and those that take their place.
Edit = tuple[int, int, list[int]]


def edited(source: bytes, edits: list[Edit]) -> bytes:
    for start, end, text in reversed(sorted(edits, key=lambda edit: edit[:2])):
        source = source[:start] + bytes(text) + source[end:]
    return source
