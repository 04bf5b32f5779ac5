"""`Problem`: a genome, a fitness, and the constraints and options that go with them."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.constraints import Constraint
from gp.engine.evaluation.domain import bound_to
from gp.engine.evaluation.evaluator import Evaluator
from gp.engine.evaluation.fitness import Scorer, scorer_for
from gp.engine.evaluation.noise import noise_parameters
from gp.engine.genome import Floats, Genome
from gp.engine.operators import weights_of
from gp.engine.operators.local_search import Improver, as_mutation

if TYPE_CHECKING:
    from gp.engine.settings import Settings

Function = Callable[..., Any] | Scorer
"""A plain function of one individual, a `gp.batch`, a `gp.cases` or a `numba.njit` function."""

Direction = str | Sequence[str] | Mapping[str, str]


class Options(TypedDict, total=False):
    """The keywords of `Problem`."""

    constraints: Function | Sequence[Function] | None
    repair: Improver | None
    local_search: Improver | None
    learning: Literal["lamarckian", "baldwinian"]
    cache: bool
    noisy: bool
    validation: int | Function
    on_error: Literal["raise", "last"]
    name: str | None
    view: Callable[[Any], dict[str, Any]] | None
    defaults: "Settings | None"


class _Arguments(Options, total=False):
    genome: Genome
    fitness: Function | None
    direction: Direction
    target: float | Sequence[float | None] | None


_READ_ONLY = _Arguments.__optional_keys__ - {"target", "name", "view", "defaults"}


class Problem:
    """A genome, a fitness and the direction in which it is better.

    Args:
        genome: What individuals look like, such as `Bits(100)` or `Trees(pset)`.
        fitness: A function of one individual, a `gp.batch` or a `numba.njit` function.
            `None` if the scores will come through `Evolution.tell`.
        direction: "min" or "max", or a tuple of them for several objectives. A dict also
            names the objectives, in the fitness's order: `{"cost": "min", "fairness": "max"}`.
        target: A fitness that is good enough to stop at. For several objectives a tuple, with
            `None` for those that may be anything.
        constraints: A function, in any form a fitness takes, or a list of them. Each returns
            either numbers, which must be at most 0, or truth values, which must be true.
        repair: A function from an individual to a valid one, applied to every new individual.
            It may also be a `gp.batch` or a `numba.njit` function.
        local_search: A function from an individual to a better one, applied after `repair`.
        learning: "lamarckian" keeps the genes that `local_search` found, "baldwinian" only
            their fitness.
        cache: Never score the same individual twice.
        noisy: The fitness differs from one call to the next. Survivors are then scored again,
            and the best is chosen by `validation`. A fitness with a parameter named `rng` gets a
            NumPy generator that starts alike for a whole generation, and one with a parameter
            named `generation` gets its number.
        validation: For a noisy problem, the number of fixed instances on which each generation's
            best is evaluated, or a fitness to evaluate it with.
        on_error: "raise" stops the run when the fitness raises, "last" ranks that individual last.
        name: A title for reports.
        view: A function from the best individual to plain data that a report can draw.
        defaults: Settings of `evolve` that suit this problem better than the genome's own.

    Attributes:
        weights: DEAP's signs for the directions: 1 for "max" and -1 for "min".
        objectives: The names that `direction` gave; empty if it gave none.
        evaluator: What the engine scores packed individuals with.
    """

    def __init__(
        self,
        genome: Genome,
        fitness: Function | None,
        direction: Direction,
        target: float | Sequence[float | None] | None = None,
        *,
        constraints: Function | Sequence[Function] | None = None,
        repair: Improver | None = None,
        local_search: Improver | None = None,
        learning: Literal["lamarckian", "baldwinian"] = "lamarckian",
        cache: bool = False,
        noisy: bool = False,
        validation: int | Function = 10,
        on_error: Literal["raise", "last"] = "raise",
        name: str | None = None,
        view: Callable[[Any], dict[str, Any]] | None = None,
        defaults: "Settings | None" = None,
    ) -> None:
        if not isinstance(genome, Genome):
            raise TypeError(
                f"genome must be one such as gp.Bits(10) or gp.Trees(pset), not {genome!r}"
            )
        self.genome = genome
        self.fitness = bound_to(genome, "fitness", fitness)
        self.direction = direction
        self.weights = weights_of(direction)
        self.objectives = tuple(direction) if isinstance(direction, Mapping) else ()
        self.target = target
        target_costs(self)  # refuses a bad one
        self.constraints = constraints
        self.repair = as_mutation("repair", repair, genome)
        self.local_search = as_mutation("local_search", local_search, genome)
        self.learning = checks.choice("learning", learning, ("lamarckian", "baldwinian"))
        self.cache = checks.truth("cache", cache)
        self.noisy = checks.truth("noisy", noisy)
        self.validation = bound_to(genome, "validation", validation)
        self.on_error = checks.choice("on_error", on_error, ("raise", "last"))
        self.name = name
        if view is not None:  # else a mistake would show only after the run
            checks.function("view", view, "individual")
        self.view = bound_to(genome, "view", view)
        self.defaults: Settings = defaults or {}
        self.evaluator = _evaluator_for(self)
        if self.evaluator.per_case and len(self.weights) > 1:
            raise ValueError(f"a fitness of cases takes one direction, not {direction!r}")
        if self.evaluator.rewrites and (cache or noisy):
            raise ValueError(
                f"the fitness {checks.name_of(fitness)} rewrites what it scores, so its problem "
                "can have neither cache=True nor noisy=True"
            )
        _check_noise(self)

    def replace(self, **changes: Unpack[_Arguments]) -> "Problem":
        """A problem like this one, but for these arguments: `replace(target=None, cache=True)`."""
        if weights_of(changes.get("direction", self.direction)) != self.weights:
            for name in sorted({"target", "local_search"} - changes.keys()):
                if (value := getattr(self, name)) is not None:
                    raise ValueError(
                        f"{name}={value} was made for the direction {self.direction!r}: "
                        f"replace it too, as with {name}=None"
                    )
        arguments: Any = {name: getattr(self, name) for name in _Arguments.__optional_keys__}
        return Problem(**arguments | changes)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _READ_ONLY and hasattr(self, "evaluator"):  # it was built from the old value
            raise AttributeError(f"a problem's {name} is fixed: use problem.replace({name}=...)")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        parts = [repr(self.genome), checks.name_of(self.fitness), repr(self.direction)]
        options = {
            "target": self.target,
            "constraints": " and ".join(each.name for each in self.evaluator.constraints) or None,
            "repair": self.repair,
            "local_search": self.local_search,
            "learning": "'baldwinian'" if self.learning == "baldwinian" else None,
            "cache": self.cache or None,
            "noisy": self.noisy or None,
            "on_error": "'last'" if self.on_error == "last" else None,
        }
        parts += [f"{name}={value}" for name, value in options.items() if value is not None]
        return f"Problem({', '.join(parts)})"

    def evaluate(self, individuals: Sequence[Any], n_jobs: int | None = None) -> Floats:
        """The individuals' fitness: a value each, or a row each for several objectives.

        For a noisy problem, this is their validated fitness. `n_jobs` is as in `evolve`.
        """
        checks.individuals("individuals", individuals)
        values = self.evaluator.new_scores().table()
        if len(individuals):
            genes = self.genome.pack_to_score(individuals)
            values = self.evaluator.final_values(genes, Context(self.genome, n_jobs=n_jobs))
        if self.evaluator.per_case:
            return values.sum(axis=1)
        return values[:, 0] if len(self.weights) == 1 else values


def target_costs(problem: Problem) -> Floats | None:
    """The costs at or below which the problem's target is reached."""
    if problem.target is None:
        return None
    goals = np.array(problem.target, object).ravel()
    if len(goals) != len(problem.weights):
        raise ValueError(
            f"target must have a value for each direction, in order, not {problem.target!r}"
        )
    return np.array(
        [
            np.inf if goal is None else -weight * checks.real_number("target", goal)
            for goal, weight in zip(goals, problem.weights, strict=True)
        ]
    )


def _evaluator_for(problem: Problem) -> Evaluator:
    def scorer(name: str) -> Scorer | None:
        function = getattr(problem, name)
        return None if function is None else scorer_for(name, function, problem.genome)

    genome, validation, constraints = problem.genome, problem.validation, problem.constraints
    if not isinstance(constraints, Sequence) or isinstance(constraints, str):
        if not (constraints is None or callable(constraints) or isinstance(constraints, Scorer)):
            raise TypeError(
                f"constraints must be a function or a list of them, not {reprlib.repr(constraints)}"
            )
        constraints = [] if constraints is None else [constraints]
    constraints = [bound_to(genome, "constraints", each) for each in constraints]
    return Evaluator(
        fitness=scorer("fitness"),
        fitness_name=checks.name_of(problem.fitness),
        weights=problem.weights,
        constraints=tuple(
            Constraint(checks.name_of(each), scorer_for("constraints", each, genome))
            for each in constraints
        ),
        errors_as_nan=problem.on_error == "last",
        noisy=problem.noisy,
        validator=scorer("validation") if callable(validation) else None,
        validation_calls=(
            1 if callable(validation) else checks.whole_number("validation", validation, 1)
        ),
    )


def _check_noise(problem: Problem) -> None:
    if problem.noisy:
        if problem.cache:
            raise ValueError("cache=True would keep one lucky score of a noisy fitness: drop it")
        return
    if callable(problem.validation):
        raise ValueError("validation is for a noisy problem: add noisy=True")
    for name, parameter in noise_parameters(problem.fitness).items():
        if parameter.default is parameter.empty:
            raise TypeError(
                f"the fitness {checks.name_of(problem.fitness)} takes {name}, which only a noisy "
                "problem gives it: add noisy=True"
            )
