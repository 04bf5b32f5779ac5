"""Compiling Python functions. All use of Numba's, llvmlite's and CPython's internals is here."""
