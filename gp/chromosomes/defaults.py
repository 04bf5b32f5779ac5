"""The default methods, operators and budgets of each chromosome."""

from gp.chromosomes.base import constrained_settings, default_settings, many_objective_settings
from gp.chromosomes.bits import Bits
from gp.chromosomes.categorical import Choices, Text
from gp.chromosomes.methods.annealing import simulated_annealing
from gp.chromosomes.methods.cma_es import cma_es
from gp.chromosomes.methods.coordinate_search import coordinate_search
from gp.chromosomes.methods.differential_evolution import differential_evolution
from gp.chromosomes.methods.p3 import allele_counts, p3
from gp.chromosomes.mixed import Mixed
from gp.chromosomes.numbers import Bounded, Integers, Reals
from gp.chromosomes.operators.discrete_crossover import uniform_crossover
from gp.chromosomes.operators.discrete_mutation import bit_flip, uniform_reset
from gp.chromosomes.operators.permutation_crossover import order_crossover
from gp.chromosomes.operators.permutation_mutation import insertion, inversion, swap
from gp.chromosomes.operators.real_crossover import simulated_binary
from gp.chromosomes.operators.real_mutation import gaussian, polynomial
from gp.chromosomes.permutation import Permutation
from gp.chromosomes.rules.genome import Rules
from gp.chromosomes.rules.operators import add_rule, rule_crossover, rule_mutation
from gp.engine.methods import Method
from gp.engine.methods.genetic_algorithm import genetic_algorithm
from gp.engine.methods.portfolio import portfolio
from gp.engine.operators import one_of
from gp.engine.operators.duplicates import no_twins
from gp.engine.operators.survival import mu_plus_lambda
from gp.engine.operators.tournament import tournament, tournament_until_feasible
from gp.engine.settings import Settings

# Beyond these, a method's own time or the evaluations that it needs to start grow too large.
_MOST_LINKED_GENES = 1000
_MOST_LINKED_ALLELES = 64
_MOST_COVARYING_GENES = 200


@default_settings.register
def _bits(genome: Bits) -> Settings:
    return {
        "method": _with_linkage(genome),
        "crossover": uniform_crossover(),
        "mutate": bit_flip(0.5 / genome.length),
        "generations": _generations(2 * genome.length),
    }


@default_settings.register
def _text(genome: Text) -> Settings:
    return {
        "method": _with_linkage(genome),
        "crossover": uniform_crossover(),
        "mutate": uniform_reset(),
        "survive": mu_plus_lambda(),
        "generations": _generations(2 * genome.length * len(genome.alphabet)),
    }


@default_settings.register
def _choices(genome: Choices) -> Settings:
    return {
        "method": _with_linkage(genome),
        "select": tournament(2),
        "crossover": uniform_crossover(),
        "mutate": one_of({uniform_reset(): 3, swap(): 1}),
        "survive": no_twins(),
        "generations": _generations(20 * genome.length),
    }


@default_settings.register
def _permutation(genome: Permutation) -> Settings:
    return {
        "method": simulated_annealing(),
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
        "method": _with_linkage(genome),
        "crossover": uniform_crossover(),
        "mutate": one_of([uniform_reset(), gaussian(), gaussian(sigma=1), polynomial(200)]),
        "survive": mu_plus_lambda(),
        "generations": _generations(20 * genome.length),
    }


@default_settings.register
def _reals(genome: Reals) -> Settings:
    shares = {coordinate_search(): 3, differential_evolution(): 2, genetic_algorithm(): 1}
    if genome.length <= _MOST_COVARYING_GENES:
        shares = {cma_es(): 20} | shares
    return {"method": portfolio(shares), **_real_operators(genome)}


def _real_operators(genome: Reals | Mixed) -> Settings:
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
    return _real_operators(genome) | {"population": 40, "generations": 50, "mutate": polynomial()}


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


def _low_pressure(genome: Bounded | Bits) -> Settings:
    """Survival keeps infeasible individuals, which a larger tournament would never select."""
    return {"select": tournament_until_feasible(), "survive": no_twins()}


@constrained_settings.register
def _continuous(genome: Reals) -> Settings:
    """Without CMA-ES, the other methods are slower along a constraint's edge."""
    if genome.length > _MOST_COVARYING_GENES:
        return _low_pressure(genome) | {"method": genetic_algorithm()}
    return _low_pressure(genome)


@constrained_settings.register
def _discrete(genome: Bits | Text | Choices | Integers) -> Settings:
    """The genetic algorithm crosses infeasible ground, where a local search stops."""
    return _low_pressure(genome) | {"method": genetic_algorithm()}


@constrained_settings.register
def _usual_pressure(genome: Permutation | Mixed) -> Settings:
    """Slow progress or a small budget needs the usual selection pressure."""
    return {"survive": no_twins()}


@many_objective_settings.register
def _short_steps(genome: Reals) -> Settings:
    """Mates lie far apart on a wide front, so their children must stay near them."""
    return {"population": 200, "crossover": simulated_binary(eta=30)}


def _with_linkage(genome: Bits | Text | Choices | Integers) -> Method:
    """The genetic algorithm, with time to try each change of one gene, and P3 once it stalls."""
    counts = allele_counts(genome)
    if genome.length > _MOST_LINKED_GENES or counts.max() > _MOST_LINKED_ALLELES:
        return genetic_algorithm()
    return portfolio({genetic_algorithm(): 2, p3(): 3}, max(5, int((counts - 1).sum()) // 20))


def _generations(wanted: int) -> int:
    return min(max(wanted, 200), 5000)
