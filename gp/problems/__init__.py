"""Ready-made problems, built as a user would build them."""

from gp.problems.landscapes import nk, onemax, royal_road, trap

__all__ = [
    "nk",
    "onemax",
    "royal_road",
    "trap",
]
