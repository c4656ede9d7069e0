"""Prices parcels. The tests run every line, and never check the size."""

from ._measure import billed_grams, girth


def is_oversize(width: int, height: int) -> bool:
    return girth(width, height) > 300


def price(grams: int) -> int:
    return 400 + billed_grams(grams) // 10
