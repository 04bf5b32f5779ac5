"""Genomes for genetic algorithms, each with its operators."""

from gp.chromosomes import defaults  # noqa: F401 (it registers each genome's operators)
from gp.chromosomes.bits import BinaryReals, Bits
from gp.chromosomes.categorical import Choices, Text
from gp.chromosomes.methods.annealing import simulated_annealing
from gp.chromosomes.methods.cma_es import cma_es
from gp.chromosomes.methods.coordinate_search import coordinate_search
from gp.chromosomes.methods.differential_evolution import differential_evolution
from gp.chromosomes.methods.p3 import p3
from gp.chromosomes.mixed import Mixed
from gp.chromosomes.numbers import Integers, Reals
from gp.chromosomes.operators.discrete_crossover import (
    k_point,
    one_point,
    three_parent,
    two_point,
    uniform_crossover,
)
from gp.chromosomes.operators.discrete_mutation import bit_flip, invert_bits, uniform_reset
from gp.chromosomes.operators.permutation_crossover import order_crossover
from gp.chromosomes.operators.permutation_mutation import insertion, inversion, swap
from gp.chromosomes.operators.real_crossover import blend, simulated_binary
from gp.chromosomes.operators.real_mutation import gaussian, non_uniform, polynomial
from gp.chromosomes.permutation import Permutation
from gp.chromosomes.rules.genome import Rules
from gp.chromosomes.rules.operators import (
    add_alternative,
    add_rule,
    drop_condition,
    rule_crossover,
    rule_mutation,
)
from gp.chromosomes.rules.rule_set import RuleSet
from gp.chromosomes.schema_theorem import track_schema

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
    "cma_es",
    "coordinate_search",
    "differential_evolution",
    "drop_condition",
    "gaussian",
    "insertion",
    "inversion",
    "invert_bits",
    "k_point",
    "non_uniform",
    "one_point",
    "order_crossover",
    "p3",
    "polynomial",
    "rule_crossover",
    "rule_mutation",
    "simulated_annealing",
    "simulated_binary",
    "swap",
    "three_parent",
    "track_schema",
    "two_point",
    "uniform_crossover",
    "uniform_reset",
]
