"""Makes a program smaller without changing what it does."""

from gp.trees.pruning.search import prune

__all__ = ["prune"]
