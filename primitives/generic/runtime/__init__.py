"""Python's own operations on numbers, strings and lists, as compiled loops over many cases.

They stand to a generic function as Numba's `+` stands to a numeric one. Each gives Python's answer,
or `RAISES` where Python raises, or `UNKNOWN` if it reaches a limit first.
"""

from primitives.generic.runtime import comprehensions, numbers, sequences, text
from primitives.generic.runtime.operations import OPERATIONS, Operation

__all__ = ["OPERATIONS", "Operation", "comprehensions", "numbers", "sequences", "text"]
