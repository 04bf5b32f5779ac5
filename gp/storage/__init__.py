"""Saving and loading models and results, as versioned JSON."""

from gp.storage.files import load, save

__all__ = ["load", "save"]
