"""Compiled ways to score a whole population of programs."""
