"""Matplotlib charts of a run, of a fit and of several runs."""
