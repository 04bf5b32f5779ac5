"""Trees over a `GenericSet`: running them compiled, and writing them as Python."""
