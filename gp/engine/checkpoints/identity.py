"""Telling whether a checkpoint belongs to this run."""

import platform
import re
import zlib
from typing import Any

import numba
import numpy as np
from deap.gp import PrimitiveTree

from gp.engine.context import Context
from gp.engine.evaluation.fitness import Compiled
from gp.engine.evaluation.noise import noise_parameters
from gp.engine.genome import Genes, Genome
from gp.engine.loop.breeding import pack_initial
from gp.engine.loop.history import plain
from gp.engine.loop.state import State
from gp.engine.methods.genetic_algorithm import genetic_algorithm
from gp.engine.population import Population, concatenate
from gp.engine.problem import Problem
from gp.engine.settings import Resolved

_SEARCH_SETTINGS = (
    *("population", "select", "crossover", "crossover_rate", "mutate", "mutation_rate"),
    *("survive", "islands", "migration", "seed"),
)
_PROBLEM_OPTIONS = ("repair", "local_search", "learning", "cache", "noisy", "on_error")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def text_of(value: Any) -> str:
    """Its `repr`, without what differs from one process to the next."""
    return _ADDRESS.sub("", repr(value))


def machine() -> str:
    """The host and the compiler. While both are the same, compiled code rounds the same way."""
    return f"{platform.node()}, Numba {numba.__version__}"


def directions(problem: Problem) -> list[str]:
    return ["max" if weight > 0 else "min" for weight in problem.weights]


def identity_of(problem: Problem, settings: Resolved) -> dict[str, str | None]:
    """What shapes the search. Budgets, the target, `n_jobs` and the callback may change."""
    genome, initial, method = problem.genome, settings["initial"], settings["method"]
    return {
        "the kind of search": "evolve",
        "the genome": _genome_text(genome),
        "direction": ", ".join(directions(problem)),
        "constraints": "given" if problem.evaluator.constraints else "None",
        **{name: text_of(getattr(problem, name)) for name in _PROBLEM_OPTIONS},
        "validation": str(problem.evaluator.validation_calls),
        **{name: text_of(settings[name]) for name in _SEARCH_SETTINGS},
        "initial": "None" if initial is None else _summary(pack_initial(genome, initial), genome),
        # A file that lacks one of these is taken to have "None".
        "method": text_of(None if method == genetic_algorithm() else method),
        "statistics": text_of(sorted(settings["statistics"] or ()) or None),
        "hall_of_fame": text_of(settings["hall_of_fame"]),
    }


def fitness_change(
    problem: Problem, state: State, same_machine: bool, n_jobs: int | None
) -> str | None:
    """A message if the stored best scores differently under this problem, else `None`.

    A compiled fitness is cheap and exact, so it is tried on the milestones too.
    """
    if problem.evaluator.fitness is None or (
        problem.noisy and not noise_parameters(problem.fitness)
    ):
        return None
    stored, exact = state.front[:1], False
    if isinstance(problem.evaluator.fitness, Compiled):
        stored = concatenate([stored, *(each.best for each in state.milestones)])
        exact = same_machine
    first_seen = np.nan_to_num(state.milestones[0].best.costs_and_violations, posinf=0, neginf=0)
    relative, absolute = (0, 0) if exact else (1e-6, 1e-12 * abs(first_seen))

    def score() -> Population:
        return problem.evaluator.final_population(
            stored.genes, Context(problem.genome, n_jobs=n_jobs)
        )

    def differing(again: Population, earlier: Population) -> list[int]:
        new, old = again.costs_and_violations, earlier.costs_and_violations
        close = np.isclose(new, old, relative, absolute, equal_nan=True)
        return np.flatnonzero(~close.all(axis=1)).tolist()

    now = score()
    if not (rows := differing(now, stored)) or differing(score(), now):  # a random fitness
        return None
    [individual] = problem.genome.unpack(stored.genes[rows[:1]])
    was, is_now = (_described(each[rows[:1]]) for each in (stored, now))
    return (
        f"the fitness, the constraints or their data have changed, for {str(individual)[:200]} "
        f"scored {was} and now scores {is_now}"
    )


def _described(one: Population) -> str:
    violation = f" with a violation of {one.violations[0]}" if one.violations[0] else ""
    return f"{plain(one.values[0])}{violation}"


def _genome_text(genome: Genome) -> str:
    """One whose `repr` hides a part, such as DEAP's primitive set, is known by what it creates."""
    if _ADDRESS.search(repr(genome)):
        samples = {_summary(genome.create(64, Context(genome, 0)), genome) for _ in range(2)}
        if len(samples) == 1:
            return f"{text_of(genome)}, which creates {samples.pop()}"
    return text_of(genome)


def _summary(genes: Genes, genome: Genome) -> str:
    # A program's `str` is DEAP's text for some sets, but checkpoints identify it by its `repr`.
    individuals = genome.unpack(genes)
    lines = (repr(each) if isinstance(each, PrimitiveTree) else str(each) for each in individuals)
    text = _ADDRESS.sub("", "\n".join(lines))
    return f"{len(genes)} individuals with checksum {zlib.crc32(ascii(text).encode()):08x}"
