"""Showing an object in a notebook."""

from gp.display import for_notebook

__all__ = ["for_notebook"]
