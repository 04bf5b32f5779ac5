"""Calling a program from Python, with single values or with arrays."""
