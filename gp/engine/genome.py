"""`Genome`: the interface between the engine and a representation."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gp.engine import checks
from gp.engine.individuals import Fitness, with_fitness

if TYPE_CHECKING:
    from gp.engine.context import Context
    from gp.engine.evaluation.fitness import Scorer
    from gp.engine.population import Population
    from gp.engine.settings import Settings

Genes = NDArray[Any]
"""A packed population: one array whose first axis runs over the individuals."""

Indices = NDArray[np.int64]
Floats = NDArray[np.float64]


class LimitError(ValueError):
    """An individual of the right type is outside the genome's bounds or size limits."""


class StaticLimitError(LimitError):
    """A child is too large, and its parent takes its place, as under DEAP's `staticLimit`."""


class Genome(ABC):
    """Creates individuals, packs them into an array, and names the operators that suit them.

    Users call `random`. The other methods work on packed arrays, and are what the engine calls: a
    new genome needs `create`, `pack`, `unpack` and `defaults`, and may override the rest.
    """

    known_as: ClassVar[str]
    """The name that error messages use for a base class that users never see."""

    fitness_hint: ClassVar[str] = ""
    """A note added to the exceptions of a plain fitness, naming their most common cause."""

    genes_per_element: ClassVar[int] = 1
    """How many genes share one element of the packed array, as 64 bits share a word."""

    keeps_edits: ClassVar[bool] = False
    """Whether its rows are Python objects, and a fitness's edits to them are kept."""

    has_own_order = False
    """Whether `own_front` decides which individuals are the best."""

    full_width: int | None = None
    """If rows are padded with zeros so that they can grow, the length of their last axis.

    Operators then get rows of that width, and all else gets them cut to any width from
    `used_width` up. So `keys` and `changed` must not depend on the width.
    """

    def random(self, count: int, seed: int | None = None) -> list[Any]:
        """`count` individuals like those that a run starts from."""
        from gp.engine.context import Context  # which imports this module

        context = Context(self, checks.seed(seed))
        return self.unpack(self.create(checks.whole_number("count", count), context))

    @abstractmethod
    def create(self, count: int, context: "Context") -> Genes:
        """`count` random individuals, packed."""

    @abstractmethod
    def pack(self, individuals: Sequence[Any]) -> Genes:
        """A new array of these individuals. Raises `LimitError` for one out of bounds."""

    def pack_to_score(self, individuals: Sequence[Any]) -> Genes:
        """Like `pack`, but free of limits that only the search has to keep, such as size."""
        return self.pack(individuals)

    @abstractmethod
    def unpack(self, genes: Genes) -> list[Any]:
        """The individuals as a plain fitness sees them, sharing nothing with `genes`."""

    @abstractmethod
    def defaults(self) -> "Settings":
        """Settings of `evolve` that suit this genome; at least its crossover and mutation."""

    def constrained_defaults(self) -> "Settings":
        """Settings for a problem with constraints, used unless `survive` is given."""
        return {}

    def many_objective_defaults(self) -> "Settings":
        """Settings for a run that survives by `nsga3`."""
        return {}

    def used_width(self, genes: Genes) -> int:
        """For a genome with a `full_width`, the index on the last axis where padding starts."""
        return genes.shape[-1]

    def statistics(self, genes: Genes) -> dict[str, float]:
        """Further columns for the history, such as `size` and `diversity`."""
        return {}

    def keys(self, genes: Genes) -> list[Hashable]:
        """A value for each individual that is equal only between ones that behave alike."""
        return [row.tobytes() for row in genes]

    def distinct(self, genes: Genes) -> Indices:
        """The rows whose key no earlier row has."""
        keys = self.keys(genes)
        first = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
        return np.sort(np.fromiter(first.values(), np.int64, len(first)))

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        """Which children may behave unlike `genes[parents]`. The rest keep their parent's score."""
        return (children != genes[parents]).reshape(len(children), -1).any(axis=1)

    def batch(self, genes: Genes) -> Any:
        """A copy of these individuals as a `gp.batch` fitness sees them."""
        return self.unpack(genes)

    def from_batch(self, table: Any) -> Genes:
        """Undoes `batch`, with the checks of `pack`."""
        return self.pack(table)

    def compiled_fitness(self, function: Any) -> "Scorer":
        """A scorer that runs a `numba.njit` function of one individual on this genome's arrays."""
        raise TypeError(f"{type(self).__name__} takes no numba.njit fitness; pass a plain function")

    def to_deap(self, genes: Genes) -> list[Any]:
        """Mutable individuals for DEAP's operators, with indices in place of labels."""
        return self.unpack(genes)

    def from_deap(self, individuals: Sequence[Any]) -> Genes:
        """Undoes `to_deap`. Raises `LimitError` for one that cannot be brought in bounds."""
        return self.pack(individuals)

    def own_front(self, candidates: "Population", most: int) -> "Population":
        """The best `candidates`. Override it if individuals have their own fitness class."""
        return candidates.front(most)

    def with_fitness(
        self, individual: Any, weights: tuple[float, ...], values: Sequence[float] = ()
    ) -> Any:
        """An unpacked individual with a DEAP fitness, which without `values` is not valid."""
        return with_fitness(individual, Fitness(weights, values))

    def with_scores(self, individuals: Sequence[Any], population: "Population") -> list[Any]:
        """A population's unpacked members, each with its DEAP fitness."""
        return [
            self.with_fitness(individual, population.weights, values)
            for individual, values in zip(individuals, population.values.tolist(), strict=True)
        ]
