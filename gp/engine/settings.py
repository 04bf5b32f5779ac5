"""How a run searches: its settings, their defaults and their checks."""

import inspect
import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict, TypeVar

from gp.engine import checks
from gp.engine.loop.history import COLUMNS, RUN_COLUMNS, Statistics
from gp.engine.methods import Method
from gp.engine.methods.genetic_algorithm import genetic_algorithm
from gp.engine.operators import Crossover, Mutation, Operator, Selection, Survival
from gp.engine.operators.deap_selection import DeapSelection, DeapSurvival
from gp.engine.operators.deap_variation import DeapCrossover, DeapMutation
from gp.engine.operators.migration import ring
from gp.engine.operators.reference_directions import nsga3
from gp.engine.operators.survival import elitist, nsga2
from gp.engine.operators.tournament import tournament
from gp.engine.problem import Problem
from gp.engine.result import Generation
from gp.engine.utils.files import FilePath

DeapOperator = Callable[..., Any]
Resolved = dict[str, Any]
"""Every one of the `Settings`, checked, with DEAP's operators wrapped as ours."""

Function = TypeVar("Function", bound=Callable[..., Any])


class Settings(TypedDict, total=False):
    """The keywords of `evolve` and `Evolution`, which `evolve` explains."""

    method: Method | None
    population: int
    generations: int | None
    max_evaluations: int | None
    max_time: float | None
    patience: int | None
    convergence: float | None
    select: Selection | DeapOperator
    crossover: Crossover | DeapOperator | None
    crossover_rate: float
    mutate: Mutation | DeapOperator | None
    mutation_rate: float
    survive: Survival | DeapOperator
    initial: Sequence[Any] | None
    islands: int | None
    migration: ring | None
    statistics: Statistics | None
    hall_of_fame: int | None
    callback: Callable[[Generation], object] | None
    checkpoint: FilePath | None
    resume: bool
    seed: int | None
    n_jobs: int | None
    progress: bool | None


_BUDGETS = ("generations", "max_evaluations", "max_time", "patience")
_MINIMUMS = {"generations": 0, "max_evaluations": 1, "patience": 1, "islands": 1, "seed": 0}
_MINIMUMS |= {"n_jobs": -(2**16), "hall_of_fame": 1}
_BREEDING = {"select", "crossover", "crossover_rate", "mutate", "mutation_rate", "survive"}
_MANY_OBJECTIVES = 4
_TAKEN = (*COLUMNS, *RUN_COLUMNS)
_OPERATOR_SETTINGS: dict[str, tuple[type[Operator], Callable[[Any], Operator], str]] = {
    "select": (Selection, DeapSelection, "gp.tournament(3)"),
    "crossover": (Crossover, DeapCrossover, "gp.two_point()"),
    "mutate": (Mutation, DeapMutation, "gp.bit_flip()"),
    "survive": (Survival, DeapSurvival, "gp.elitist(2)"),
}
_NAMES_IN_OTHER_LIBRARIES = {
    **dict.fromkeys(("random_state", "random_seed", "rng"), "seed"),
    **dict.fromkeys(("pop_size", "mu"), "population"),
    **dict.fromkeys(("ngen", "n_gen", "max_iter"), "generations"),
    "algorithm": "method",
    "stats": "statistics",
    "halloffame": "hall_of_fame",
    "cxpb": "crossover_rate",
    "mutpb": "mutation_rate",
    "verbose": "progress",
}
_DEAP_ARGUMENTS = {"crossover": ("first", "second"), "mutate": ("individual",)}


def settings_in_signature(function: Function) -> Function:
    """Make `help` and notebooks show each setting in place of `**settings`, as editors do."""
    signature = inspect.signature(function)
    *others, _ = signature.parameters.values()
    settings = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=..., annotation=kind)
        for name, kind in Settings.__annotations__.items()
    ]
    vars(function)["__signature__"] = signature.replace(parameters=others + settings)
    return function


def resolve(problem: Problem, given: Settings, saved: Mapping[str, Any] | None = None) -> Resolved:
    """Every setting, checked: the user's, else the problem's, else the genome's, else ours.

    A resumed run needs the defaults that it began with, which its `saved` identity tells.
    """
    if not isinstance(problem, Problem):
        uncalled = f"{checks.name_of(problem)} without its brackets"
        raise TypeError(
            f"problem must be a gp.Problem, not {uncalled if callable(problem) else repr(problem)}"
        )
    chosen: dict[str, Any] = {k: v for k, v in given.items() if k != "method" or v is not None}
    for name in (chosen.keys() | problem.defaults.keys()) - Settings.__annotations__.keys():
        hint = checks.suggestion(name, Settings.__annotations__)
        if name in _NAMES_IN_OTHER_LIBRARIES:
            hint = f"Did you mean {_NAMES_IN_OTHER_LIBRARIES[name]!r}?"
        if name in inspect.signature(Problem).parameters:
            hint = f"It belongs to the problem: gp.Problem(..., {name}=...)"
        raise TypeError(f"{name!r} is not a setting. {hint}")
    settings = _defaults(problem, {**problem.defaults, **chosen}, saved)
    for layer in (dict(problem.defaults), chosen):
        if layer.keys() & {"population", *_BREEDING}:  # which describe a genetic algorithm
            settings["method"] = genetic_algorithm()
        if "generations" in layer or any(layer.get(budget) is not None for budget in _BUDGETS):
            settings |= dict.fromkeys(_BUDGETS)
        settings |= {k: v for k, v in layer.items() if v is not None or k not in _BUDGETS}
    if settings["initial"] is not None:
        checks.individuals("initial", settings["initial"])
        if "population" not in chosen:
            settings["population"] = max(settings["population"], len(settings["initial"]))
    if settings["seed"] is None:
        settings["seed"] = secrets.randbits(32)
    _check_numbers(settings)
    _check_islands(settings, chosen)
    _check_checkpoint(settings)
    _check_statistics(settings["statistics"])
    _check_method(settings["method"], chosen, problem)
    for name in _OPERATOR_SETTINGS:
        settings[name] = _operator(name, settings[name], problem)
    settings["survive"].brood_size(settings["population"])  # which refuses too few children
    return settings


def _defaults(
    problem: Problem, named: Mapping[str, Any], saved: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Ours and the genome's, for a run that has these `named` settings."""
    genome, objectives, survive = problem.genome, len(problem.weights), named.get("survive")
    before_methods = saved is not None and "method" not in saved
    if saved is not None:  # a run keeps its method when its criteria for stopping change
        genetic = saved.get("method", "None") == "None"
    else:  # the other methods converge and restart by design, so this would stop them early
        genetic = named.get("convergence") is not None
    settings: dict[str, Any] = dict.fromkeys(Settings.__annotations__)
    settings |= {"population": 100, "generations": 100, "select": tournament(3)}
    settings |= {"crossover_rate": 0.9, "mutation_rate": 1.0, "survive": elitist(1)}
    settings |= {"method": genetic_algorithm(), "migration": ring(), "resume": False}
    settings |= genome.defaults()
    if objectives > 1:
        settings |= {"select": tournament(2), "survive": nsga2()}
    if problem.evaluator.constraints and survive is None:
        settings |= genome.constrained_defaults()
    if objectives >= _MANY_OBJECTIVES and isinstance(survive, nsga3 | None) and not before_methods:
        settings |= {"survive": nsga3(), **genome.many_objective_defaults()}
    if objectives > 1 or problem.noisy or problem.local_search or genetic:
        settings["method"] = genetic_algorithm()
    return settings


def _check_numbers(settings: dict[str, Any]) -> None:
    settings["population"] = checks.whole_number("population", settings["population"], 1)
    for name, least in _MINIMUMS.items():
        if settings[name] is not None:
            settings[name] = checks.whole_number(name, settings[name], least)
    for name in ("max_time", "convergence"):
        if settings[name] is not None:
            settings[name] = checks.real_number(name, settings[name], 0)
    for name in ("crossover_rate", "mutation_rate"):
        settings[name] = checks.probability(name, settings[name])
    if settings["n_jobs"] == 0:
        raise ValueError("n_jobs must be a number of cores, or -1 for all, not 0")
    if settings["callback"] is not None:
        checks.function("callback", settings["callback"], "generation")
    if settings["initial"] is not None and len(settings["initial"]) > settings["population"]:
        raise ValueError(
            f"initial has {len(settings['initial'])} individuals, so population must be at least "
            f"that, not {settings['population']}"
        )


def _check_islands(settings: dict[str, Any], chosen: dict[str, Any]) -> None:
    migration = settings["migration"]
    if not isinstance(migration, ring | None):
        raise TypeError(f"migration must be one such as gp.ring(10, 2), or None, not {migration!r}")
    if settings["islands"] is None and chosen.get("migration") is not None:
        raise ValueError(f"migration={migration!r} needs islands, such as islands=4")
    if settings["islands"] in (None, 1):
        settings["islands"] = settings["migration"] = None


def _check_checkpoint(settings: dict[str, Any]) -> None:
    if not isinstance(settings["checkpoint"], str | os.PathLike | None):
        raise TypeError(f"checkpoint must be the path of a file, not {settings['checkpoint']!r}")
    if checks.truth("resume", settings["resume"]) and settings["checkpoint"] is None:
        raise ValueError('resume=True needs the file to go on from, as in checkpoint="run.ckpt"')


def _check_statistics(statistics: Any) -> None:
    if not isinstance(statistics, Mapping | None):
        raise TypeError(
            f'statistics must be a dict of functions, such as {{"count": len}}, not {statistics!r}'
        )
    for name, function in (statistics or {}).items():
        if not isinstance(name, str) or name in _TAKEN:
            raise ValueError(f"a name in statistics must be text other than {_TAKEN}, not {name!r}")
        checks.function(f"statistics[{name!r}]", function, "population")


def _check_method(method: Any, chosen: dict[str, Any], problem: Problem) -> None:
    if not isinstance(method, Method):
        raise TypeError(f"method must be one such as gp.cma_es(), not {_shown(method)}")
    method.check(problem)
    if not method.breeds and (unused := sorted(chosen.keys() & _BREEDING)):
        raise ValueError(
            f"method={method!r} has no use for {unused[0]}={chosen[unused[0]]!r}. Leave one of "
            "them out, or put gp.genetic_algorithm() beside the method in a gp.portfolio"
        )


def _shown(value: Any) -> str:
    return f"{value.__name__} without its brackets" if isinstance(value, type) else repr(value)


def _operator(name: str, value: Any, problem: Problem) -> Operator | None:
    kind, adapter, example = _OPERATOR_SETTINGS[name]
    if value is None and name in ("crossover", "mutate"):
        return None
    if callable(value) and not isinstance(value, Operator | type):
        checks.function(name, value, *_DEAP_ARGUMENTS.get(name, ("individuals", "count")))
        value = adapter(value)
    if not isinstance(value, kind):
        raise TypeError(
            f"{name} must be an operator such as {example} or DEAP's, not {_shown(value)}"
        )
    value.check(problem)
    return value
