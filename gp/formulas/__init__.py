"""Symbolic regression: the search for a short formula, on the one engine."""
