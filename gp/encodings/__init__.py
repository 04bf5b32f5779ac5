"""Chromosomes that decode to programs: grammatical, Cartesian, linear and stack-based."""

from gp.encodings.cartesian import Cartesian, active_mutation
from gp.encodings.grammars.genome import Grammar, derivation_crossover, derivation_mutation
from gp.encodings.instructions import constant_mutation
from gp.encodings.linear import Linear, instruction_mutation
from gp.encodings.stack import Stack, postfix_mutation

__all__ = [
    "Cartesian",
    "Grammar",
    "Linear",
    "Stack",
    "active_mutation",
    "constant_mutation",
    "derivation_crossover",
    "derivation_mutation",
    "instruction_mutation",
    "postfix_mutation",
]
