"""The default operators and budgets of each chromosome."""

from gp.chromosomes.base import constrained_settings, default_settings
from gp.chromosomes.bits import Bits
from gp.chromosomes.categorical import Choices, Text
from gp.chromosomes.mixed import Mixed
from gp.chromosomes.numbers import Integers, Reals
from gp.chromosomes.operators.discrete_crossover import uniform_crossover
from gp.chromosomes.operators.discrete_mutation import bit_flip, uniform_reset
from gp.chromosomes.operators.permutation_crossover import order_crossover
from gp.chromosomes.operators.permutation_mutation import insertion, inversion, swap
from gp.chromosomes.operators.real_crossover import simulated_binary
from gp.chromosomes.operators.real_mutation import gaussian, polynomial
from gp.chromosomes.permutation import Permutation
from gp.chromosomes.rules.genome import Rules
from gp.chromosomes.rules.operators import add_rule, rule_crossover, rule_mutation
from gp.engine.operators import one_of
from gp.engine.operators.duplicates import no_twins
from gp.engine.operators.survival import mu_plus_lambda
from gp.engine.operators.tournament import tournament, tournament_until_feasible
from gp.engine.settings import Settings


@default_settings.register
def _bits(genome: Bits) -> Settings:
    return {
        "crossover": uniform_crossover(),
        "mutate": bit_flip(0.5 / genome.length),
        "generations": _generations(2 * genome.length),
    }


@default_settings.register
def _text(genome: Text) -> Settings:
    return {
        "crossover": uniform_crossover(),
        "mutate": uniform_reset(),
        "survive": mu_plus_lambda(),
        "generations": _generations(2 * genome.length * len(genome.alphabet)),
    }


@default_settings.register
def _choices(genome: Choices) -> Settings:
    return {
        "select": tournament(2),
        "crossover": uniform_crossover(),
        "mutate": one_of({uniform_reset(): 3, swap(): 1}),
        "survive": no_twins(),
        "generations": _generations(20 * genome.length),
    }


@default_settings.register
def _permutation(genome: Permutation) -> Settings:
    return {
        "crossover": order_crossover(),
        "crossover_rate": 0.3,
        "mutate": one_of([inversion(), swap(), insertion()]),
        "survive": mu_plus_lambda(),
        "generations": _generations(20 * genome.length),
    }


@default_settings.register
def _integers(genome: Integers) -> Settings:
    """The numbers may be ordinal or categorical, so mutation both creeps and resets."""
    return {
        "crossover": uniform_crossover(),
        "mutate": one_of([uniform_reset(), gaussian(), gaussian(sigma=1), polynomial(200)]),
        "survive": mu_plus_lambda(),
        "generations": _generations(20 * genome.length),
    }


@default_settings.register(Reals)
def _reals(genome: Reals | Mixed) -> Settings:
    return {
        "select": tournament(2),
        "crossover": simulated_binary(eta=1),
        "mutate": polynomial(per_gene=0.5 / genome.length),
        "survive": mu_plus_lambda(),
        "generations": _generations(20 * genome.length),
    }


@default_settings.register
def _mixed(genome: Mixed) -> Settings:
    """A small budget, since evaluating hyperparameters is usually expensive."""
    return _reals(genome) | {"population": 40, "generations": 50, "mutate": polynomial()}


@default_settings.register
def _rules(genome: Rules) -> Settings:
    return {
        "crossover": rule_crossover(),
        "crossover_rate": 0.6,
        "mutate": one_of([rule_mutation(drop=0.2), add_rule()]),
        "select": tournament(2),
        "survive": mu_plus_lambda(distinct=True),
        "population": 300,
        "generations": 300,
    }


@constrained_settings.register
def _low_pressure(genome: Bits | Text | Choices | Integers | Reals) -> Settings:
    """Survival keeps infeasible individuals, which a larger tournament would never select."""
    return {"select": tournament_until_feasible(), "survive": no_twins()}


@constrained_settings.register
def _usual_pressure(genome: Permutation | Mixed) -> Settings:
    """Slow progress or a small budget needs the usual selection pressure."""
    return {"survive": no_twins()}


def _generations(wanted: int) -> int:
    return min(max(wanted, 200), 5000)
