"""Fitting formulas to data: losses, constants, simplification and choosing a model."""
