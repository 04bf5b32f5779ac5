"""Saving a search as it goes, and resuming it."""
