"""The operators and budgets that suit each genome."""

from gp.chromosomes.bits import Bits
from gp.chromosomes.blending import simulated_binary
from gp.chromosomes.choices import Choices
from gp.chromosomes.chromosome import Chromosome
from gp.chromosomes.crossover import uniform_crossover
from gp.chromosomes.mixed import Mixed
from gp.chromosomes.mutation import bit_flip, uniform_reset
from gp.chromosomes.numbers import Integers, Reals
from gp.chromosomes.permutation import Permutation
from gp.chromosomes.reordering import insertion, inversion, order_crossover, swap
from gp.chromosomes.rule_operators import add_rule, rule_crossover, rule_mutation
from gp.chromosomes.rules import Rules
from gp.chromosomes.stepping import gaussian, polynomial
from gp.chromosomes.text import Text
from gp.engine.operators import one_of
from gp.engine.operators.duplicates import no_twins
from gp.engine.operators.selection import tournament, tournament_until_feasible
from gp.engine.operators.survival import mu_plus_lambda
from gp.engine.settings import Settings


def defaults_for(genome: Chromosome | Rules) -> Settings:
    if isinstance(genome, Rules):
        return {
            "crossover": rule_crossover(),
            "crossover_rate": 0.6,
            "mutate": one_of([rule_mutation(drop=0.2), add_rule()]),
            "select": tournament(2),
            "survive": mu_plus_lambda(distinct=True),
            "population": 300,
            "generations": 300,
        }
    length = genome.length
    if isinstance(genome, Bits):
        return {
            "crossover": uniform_crossover(),
            "mutate": bit_flip(0.5 / length),
            "generations": _generations(2 * length),
        }
    if isinstance(genome, Text):
        return {
            "crossover": uniform_crossover(),
            "mutate": uniform_reset(),
            "survive": mu_plus_lambda(),
            "generations": _generations(2 * length * len(genome.alphabet)),
        }
    if isinstance(genome, Choices):
        return {
            "select": tournament(2),
            "crossover": uniform_crossover(),
            "mutate": one_of({uniform_reset(): 3, swap(): 1}),
            "survive": no_twins(),
            "generations": _generations(20 * length),
        }
    if isinstance(genome, Permutation):
        return {
            "crossover": order_crossover(),
            "crossover_rate": 0.3,
            "mutate": one_of([inversion(), swap(), insertion()]),
            "survive": mu_plus_lambda(),
            "generations": _generations(20 * length),
        }
    if isinstance(genome, Integers):
        # The numbers may be amounts or mere labels, so both kinds of mutation get a turn.
        return {
            "crossover": uniform_crossover(),
            "mutate": one_of([uniform_reset(), gaussian(), gaussian(sigma=1), polynomial(200)]),
            "survive": mu_plus_lambda(),
            "generations": _generations(20 * length),
        }
    settings: Settings = {
        "select": tournament(2),
        "crossover": simulated_binary(eta=1),
        "mutate": polynomial(per_gene=0.5 / length),
        "survive": mu_plus_lambda(),
        "generations": _generations(20 * length),
    }
    if isinstance(genome, Mixed):  # trying one setting is usually dear
        return settings | {"population": 40, "generations": 50, "mutate": polynomial()}
    return settings


def constrained_defaults_for(genome: Chromosome) -> Settings:
    # A larger tournament would pass over the infeasible, which rank last, and undo the survival.
    if isinstance(genome, Bits | Text | Choices | Integers | Reals):
        return {"select": tournament_until_feasible(), "survive": no_twins()}
    if isinstance(genome, Permutation | Mixed):
        return {"survive": no_twins()}  # slow progress or a small budget needs the usual pressure
    return {}


def _generations(wanted: int) -> int:
    return min(max(wanted, 200), 5000)
