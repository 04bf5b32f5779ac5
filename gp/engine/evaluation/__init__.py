"""Scoring individuals: the forms of a fitness, constraints, noise and the cache."""
