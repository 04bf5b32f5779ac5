"""What any run can have: selections, survivals, constraints, islands, checkpoints, DEAP."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from deap import tools

import gp
from benchmarks.survey import peers
from benchmarks.survey.case import GENERATIONS, POPULATION, Case, Job, Peer, Work, run
from benchmarks.survey.inputs import balancing, imbalance, trade_off
from benchmarks.survey.programs import miss


def _by_population(name: str, job: Job, **theirs: Callable[..., Any]) -> Case:
    """`theirs` are the functions that DEAP's toolbox needs for the same run."""
    peer = Peer("DEAP", lambda n: peers.simple(peers.bits(**theirs), n)) if theirs else None
    return Case(name, "individuals", POPULATION, job, peer)


def _selection(name: str, select: Any, theirs: Callable[..., Any] | None = None) -> Case:
    peer = {"select": theirs} if theirs else {}
    return _by_population(name, lambda n: run(balancing(), n, select=select, **peers.RATES), **peer)


def _survival(name: str, survive: Any) -> Case:
    return _by_population(name, lambda n: run(balancing(), n, survive=survive))


def _option(name: str, **options: Any) -> Case:
    return _by_population(name, lambda n: run(balancing(**options), n))


def _cases(count: int, errors: Callable[[np.ndarray], np.ndarray]) -> gp.Problem:
    matrix = np.random.default_rng(0).normal(size=(50, count))

    def fitness(rows: np.ndarray) -> np.ndarray:
        return errors(np.einsum("ig,gc->ic", rows, matrix))  # `@` leaves threads spinning

    return gp.Problem(gp.Bits(50), gp.cases(gp.batch(fitness)), "min")


def _lexicase(cases: int, population: int) -> Work:
    return run(_cases(cases, lambda sums: 1.0 * (sums > 0)), population, select=gp.lexicase())


def _epsilon_lexicase(cases: int, population: int) -> Work:
    return run(_cases(cases, np.abs), population, select=gp.epsilon_lexicase())


def _noisy_imbalance(bits: list[int], rng: np.random.Generator) -> float:
    return imbalance(bits) + rng.normal()


def _checkpointed(population: int) -> Work:
    Path("run.ckpt").unlink(missing_ok=True)
    return run(balancing(), population, checkpoint="run.ckpt")


def _resumed(generations: int) -> Work:
    Path("run.ckpt").unlink(missing_ok=True)
    resume = partial(run, balancing(), 20, checkpoint="run.ckpt", resume=True)
    resume(generations=generations)()
    return resume(generations=generations + 1)


def _ask_and_tell(population: int) -> None:
    problem = gp.Problem(gp.Bits(50), None, "min")
    evolution = gp.Evolution(problem, population=population, generations=GENERATIONS, seed=1)
    while not evolution.done:
        evolution.tell([imbalance(bits) for bits in evolution.ask()])


def _watched(population: int) -> Work:
    return run(balancing(), population, callback=lambda generation: not generation.population)


def _dear_imbalance(bits: list[int]) -> float:
    return max(imbalance(bits[start:]) for start in range(50))


_DEAR = gp.Problem(gp.Bits(50), _dear_imbalance, "min")
_DEAP_OPERATORS = {"crossover": tools.cxTwoPoint, "mutate": partial(tools.mutFlipBit, indpb=0.02)}
_DEAP = Peer("DEAP", lambda n: peers.simple(peers.bits(), n))
_TREES = peers.trees(peers.arithmetic(), miss, 40)

CASES = [
    Case(
        "a long run",
        "generations of 20",
        200,
        lambda n: run(balancing(), 20, generations=n, **peers.RATES),
        Peer("DEAP", lambda n: peers.simple(peers.bits(), 20, n)),
    ),
    _selection("tournament", gp.tournament(3), partial(tools.selTournament, tournsize=3)),
    _selection("roulette", gp.roulette(), tools.selRoulette),
    _selection("stochastic_universal", gp.stochastic_universal(gp.sigma_scaling())),
    _selection("rank", gp.rank()),
    _selection("truncation", gp.truncation()),
    _selection("fitness_uniform", gp.fitness_uniform()),
    _survival("elitist", gp.elitist(5)),
    _survival("steady_state", gp.steady_state()),
    # A small population converges, and unchanged children cost nothing. So evaluations are fixed.
    _by_population(
        "mu_comma_lambda",
        lambda n: run(balancing(), n, survive=gp.mu_comma_lambda(), max_evaluations=40 * n),
    ),
    _survival("mu_plus_lambda", gp.mu_plus_lambda(distinct=True)),
    Case(
        "nsga2, two objectives",
        "individuals",
        100,
        lambda n: run(trade_off(), n),
        Peer("DEAP", lambda n: peers.nsga2(trade_off().fitness, n)),
    ),
    Case(
        "nsga2, five objectives",
        "individuals",
        100,
        lambda n: run(trade_off(5), n, survive=gp.nsga2()),
    ),
    Case("nsga3", "individuals", 100, lambda n: run(trade_off(5), n), growth=100),
    _by_population("hall_of_fame", lambda n: run(balancing(), n, hall_of_fame=10)),
    _by_population("statistics", lambda n: run(balancing(), n, statistics={"count": len})),
    Case("lexicase", "individuals", 200, partial(_lexicase, 50)),
    Case("lexicase", "cases", 50, lambda n: _lexicase(n, 200)),
    Case("epsilon_lexicase", "individuals", 200, partial(_epsilon_lexicase, 50)),
    Case("epsilon_lexicase", "cases", 50, lambda n: _epsilon_lexicase(n, 200)),
    _option("constraints", constraints=lambda bits: sum(bits) - 20),
    _option("repair", repair=lambda bits: [0, *bits[1:]]),
    _option("local search", local_search=lambda bits: min(bits, bits[::-1], key=imbalance)),
    _option("cache", cache=True),
    _by_population(
        "noisy", lambda n: run(gp.Problem(gp.Bits(50), _noisy_imbalance, "min", noisy=True), n)
    ),
    Case("islands", "islands of 50", 8, lambda n: run(balancing(), 50, islands=n), least=2),
    Case(
        "islands on two workers",
        "islands of 50",
        8,
        lambda n: run(balancing(), 50, islands=n, n_jobs=2),
        least=2,
    ),
    Case("two workers", "individuals", 100, lambda n: run(_DEAR, n, n_jobs=2, generations=10)),
    _by_population("checkpoint", _checkpointed),
    Case("resume", "generations so far", 200, _resumed),
    _by_population("ask and tell", lambda n: partial(_ask_and_tell, n)),
    _by_population("a callback that reads the population", _watched),
    Case(
        "DEAP's operators",
        "individuals",
        100,
        lambda n: run(balancing(), n, **_DEAP_OPERATORS, **peers.RATES),
        _DEAP,
    ),
    Case(
        "from_toolbox",
        "individuals",
        100,
        lambda n: run(gp.from_toolbox(peers.bits()), n, **peers.RATES),
        _DEAP,
    ),
    Case(
        "from_toolbox, trees",
        "individuals",
        300,
        lambda n: run(gp.from_toolbox(_TREES), n, **peers.RATES),
        Peer("DEAP", partial(peers.simple, _TREES)),
    ),
    Case(
        "to_toolbox",
        "individuals",
        50,
        lambda n: peers.simple(gp.to_toolbox(balancing()), n),
        _DEAP,
    ),
]
