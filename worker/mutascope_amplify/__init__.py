"""Writes a test of the project's own again, with the assertion that it lacks."""
