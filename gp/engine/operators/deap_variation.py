"""The adapter through which DEAP's operators, and any written like them, run in our loop."""

import inspect
import random
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from deap import base
from deap.gp import staticLimit

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices, StaticLimitError
from gp.engine.operators import Crossover, Mutation

_global_generators = threading.RLock()
_STATIC_LIMIT_CODE = staticLimit(len, 0)(len).__code__


@contextmanager
def seeded_globals(context: Context) -> Iterator[None]:
    """Seed the global generators from the run, and restore them afterwards."""
    with preserved_globals():
        seed_globals(context.key())
        yield


def seed_globals(key: int) -> None:
    random.seed(key)
    np.random.seed(key % 2**32)


@contextmanager
def preserved_globals() -> Iterator[None]:
    """Lock the global generators, which DEAP draws from, and restore their state afterwards."""
    with _global_generators:
        python_state = random.getstate()
        numpy_state: Any = np.random.get_state(legacy=False)
        if "key" in (words := numpy_state["state"]):  # NumPy reads a list back far faster
            words["key"] = words["key"].tolist()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def undecorated(function: Any) -> Any:
    """The function inside any partials, and any decorators that say what they wrap."""
    function = inspect.unwrap(function)
    return undecorated(function.func) if isinstance(function, partial) else function


def is_deaps(function: Any) -> bool:
    """Whether it is one of DEAP's, with no code of the user's around it."""
    while isinstance(function, partial):
        function = function.func
    module = getattr(function, "__module__", None) or ""
    return module.startswith("deap.") and not hasattr(function, "__wrapped__")


class StaticLimit(NamedTuple):
    operator: Callable[..., Any]
    key: Callable[[Any], Any]
    max_value: Any


def static_limit(function: Any) -> StaticLimit | None:
    """Its parts, if it is one of DEAP's operators inside `staticLimit` and nothing else."""
    bound = function if isinstance(function, partial) else partial(function)
    if getattr(bound.func, "__code__", None) is not _STATIC_LIMIT_CODE:
        return None
    given = inspect.getclosurevars(bound.func).nonlocals
    operator = partial(given["func"], *bound.args, **bound.keywords)
    return StaticLimit(operator, given["key"], given["max_value"]) if is_deaps(operator) else None


@dataclass(frozen=True, repr=False)
class Adapter:
    function: Callable[..., Any]

    def __repr__(self) -> str:
        plain = [f"{k}={v!r}" for k, v in self.keywords.items() if isinstance(v, int | float | str)]
        return f"{checks.name_of(self.function)}({', '.join(plain)})"

    @property
    def keywords(self) -> dict[str, Any]:
        return getattr(self.function, "keywords", {})

    @cached_property
    def is_deaps(self) -> bool:
        return is_deaps(self.function)


class _Variation(Adapter):
    @cached_property
    def _limit(self) -> StaticLimit | None:
        """It is applied here, since `staticLimit` would copy each parent in case it is needed."""
        return static_limit(self.function)

    def _vary(self, genes: Genes, families: Indices, context: Context) -> None:
        rows, size = families.ravel(), families.shape[1]
        if not len(rows):
            return
        parents = context.genome.to_deap(genes[rows])
        limit = self._limit
        function = limit.operator if limit else self.function
        reads_fitness = not (limit or self.is_deaps)
        if reads_fitness:
            parents = _with_fitness(parents, rows, context)
        children: list[Any] = []
        with seeded_globals(context):
            for start in range(0, len(parents), size):
                offspring = function(*parents[start : start + size])
                # `staticLimit` returns a plain list, which no individual here is.
                if type(offspring) not in (tuple, list) or len(offspring) != size:
                    raise TypeError(
                        f"{self!r} must return a tuple of {size}, as DEAP's operators do, "
                        f"not {str(offspring)[:200]}"
                    )
                for child in offspring:
                    if limit and limit.key(child) > limit.max_value:
                        parent = random.choice(range(start, start + size))
                        [child] = context.genome.to_deap(genes[rows[[parent]]])
                    children.append(child)
        if reads_fitness:
            _invalidate(children)
        with checks.prefix_errors(f"a child of {self!r}"):
            try:
                genes[rows] = context.genome.from_deap(children)
            except StaticLimitError:
                for row, child in zip(rows, children, strict=True):
                    with suppress(StaticLimitError):
                        genes[row : row + 1] = context.genome.from_deap([child])


def _with_fitness(individuals: list[Any], rows: Indices, context: Context) -> list[Any]:
    """As in DEAP's `varAnd`, each has its parent's fitness until it has been crossed."""
    genome = context.genome
    if context.parents is None:
        return [
            each if hasattr(each, "fitness") else genome.with_fitness(each, (1.0,))
            for each in individuals
        ]
    population, chosen, crossed = context.parents
    individuals = genome.with_scores(individuals, population[chosen[rows]])
    if crossed is not None:
        _invalidate(compress(individuals, np.isin(rows, crossed)))
    return individuals


def _invalidate(individuals: Iterable[Any]) -> None:
    for individual in individuals:
        if isinstance(getattr(individual, "fitness", None), base.Fitness):
            del individual.fitness.values


class DeapCrossover(_Variation, Crossover):
    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        self._vary(genes, families, context)


class DeapMutation(_Variation, Mutation):
    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        self._vary(genes, rows.reshape(-1, 1), context)
