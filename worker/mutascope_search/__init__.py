"""Finds calls that tell a mutant from the original, or that reach a branch, and writes them as tests.

A case is Python source: statements that build a `subject`, and then the one expression that is checked.
"""
