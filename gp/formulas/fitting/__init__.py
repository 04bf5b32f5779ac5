"""Fitting a formula's parameters to data, and their uncertainty."""
