"""Genomes for genetic algorithms, each with its operators."""

from gp.chromosomes.binary_reals import BinaryReals
from gp.chromosomes.bits import Bits
from gp.chromosomes.blending import blend, simulated_binary
from gp.chromosomes.choices import Choices
from gp.chromosomes.crossover import k_point, one_point, three_parent, two_point, uniform_crossover
from gp.chromosomes.mixed import Mixed
from gp.chromosomes.mutation import bit_flip, invert_bits, uniform_reset
from gp.chromosomes.numbers import Integers, Reals
from gp.chromosomes.permutation import Permutation
from gp.chromosomes.reordering import insertion, inversion, order_crossover, swap
from gp.chromosomes.rule_operators import (
    add_alternative,
    add_rule,
    drop_condition,
    rule_crossover,
    rule_mutation,
)
from gp.chromosomes.rule_set import RuleSet
from gp.chromosomes.rules import Rules
from gp.chromosomes.schemata import track_schema
from gp.chromosomes.stepping import gaussian, non_uniform, polynomial
from gp.chromosomes.text import Text

__all__ = [
    "BinaryReals",
    "Bits",
    "Choices",
    "Integers",
    "Mixed",
    "Permutation",
    "Reals",
    "RuleSet",
    "Rules",
    "Text",
    "add_alternative",
    "add_rule",
    "bit_flip",
    "blend",
    "drop_condition",
    "gaussian",
    "insertion",
    "inversion",
    "invert_bits",
    "k_point",
    "non_uniform",
    "one_point",
    "order_crossover",
    "polynomial",
    "rule_crossover",
    "rule_mutation",
    "simulated_binary",
    "swap",
    "three_parent",
    "track_schema",
    "two_point",
    "uniform_crossover",
    "uniform_reset",
]
