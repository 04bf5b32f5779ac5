"""Differential equations from time series, on the one formula search."""
