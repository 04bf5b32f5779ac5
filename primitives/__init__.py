"""Function and terminal sets, and all that is derived from a scalar Python function."""

from primitives.primitive_set import PrimitiveSet

__all__ = ["PrimitiveSet"]
