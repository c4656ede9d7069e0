"""Proves that a mutant changes nothing. docs/generating.md states the subset of Python that it covers."""
