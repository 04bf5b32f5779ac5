"""Whole arrays as values: their types, and the rolling operators."""
