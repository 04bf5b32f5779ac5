"""Numba's exceptions, for code outside this folder."""

from numba.core.errors import NumbaError, TypingError, UnsupportedBytecodeError

__all__ = ["COMPILE_ERRORS", "NumbaError", "TypingError"]

COMPILE_ERRORS = (NumbaError, UnsupportedBytecodeError)
"""What Numba raises for a function that it cannot compile."""
