"""Crossover and mutation for discrete genes, real numbers and permutations."""
