"""Running programs: on columns, in a population, from compiled code and from Python."""
