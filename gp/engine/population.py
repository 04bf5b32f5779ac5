"""Packed individuals with their scores, and the order in which they rank."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gp.engine import pareto
from gp.engine.genome import Floats, Genes, Indices

_LARGEST = np.finfo(np.float64).max


@dataclass(eq=False, slots=True)
class Population:
    """Individuals and their scores, a row each. It is immutable, so states can share one."""

    genes: Genes
    costs: Floats
    """A row for each individual and a column for each objective, signed so that less is better."""
    violations: Floats
    """How far each is from meeting the constraints; 0 if it meets them."""
    cases: Floats
    """Signed like `costs`, with a column for each fitness case; no columns if there are none."""
    weights: tuple[float, ...]
    """DEAP's signs: 1 for an objective that is maximised, -1 for one that is minimised."""
    _ranking: Floats | None = field(default=None, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.costs)

    def __getitem__(self, index: Any) -> "Population":
        genes, costs, violations, cases = self.genes, self.costs, self.violations, self.cases
        if not (isinstance(index, np.ndarray) and index.dtype.kind == "i"):
            return Population(
                genes[index], costs[index], violations[index], cases[index], self.weights
            )
        costs = costs.take(index, 0)  # several times as fast as indexing
        cases = cases.take(index, 0) if cases.size else costs[:, :0]
        return Population(genes.take(index, 0), costs, violations.take(index), cases, self.weights)

    def __add__(self, other: "Population") -> "Population":
        return concatenate([self, other])

    def without_cases(self) -> "Population":
        return Population(self.genes, self.costs, self.violations, self.cases[:, :0], self.weights)

    @property
    def values(self) -> Floats:
        """The objectives in the user's signs."""
        return self.costs * np.negative(self.weights)

    @property
    def costs_and_violations(self) -> Floats:
        """`costs`, with `violations` as a last column."""
        return np.column_stack((self.costs, self.violations))

    @property
    def ranking(self) -> Floats:
        """A sort key for each individual: less is better.

        By Deb's feasibility rules, feasible beats infeasible and a smaller violation beats a
        larger. Several objectives are ordered as in NSGA-II. NaN is last.
        """
        if self._ranking is None:
            self._ranking = self._rank()
        return self._ranking

    def best(self, count: int) -> Indices:
        """The `count` best, best first; among equals, the earlier."""
        if count == 1:
            return self.ranking.argmin(axis=0, keepdims=True)
        return np.argsort(self.ranking, kind="stable")[:count]

    def first_at(self, target: Floats | None) -> int | None:
        """The first individual that is feasible and costs at most `target`, if any."""
        if target is None or (len(self.costs) == 1 and self.costs.item(0) > target.item(0)):
            return None
        meets = ((self.costs <= target).all(axis=1) & (self.violations == 0)).nonzero()[0]
        return int(meets[0]) if len(meets) else None

    def front(self, most: int) -> "Population":
        """The best individual or, with several objectives, up to `most` of the Pareto front."""
        if self.costs.shape[1] > 1:
            feasible = np.flatnonzero(~np.isnan(self.costs).any(axis=1) & (self.violations == 0))
            if len(feasible):
                return self[feasible[pareto.front(self._bounded_costs(feasible), most)]]
        return self[self.best(1)]

    def _rank(self) -> Floats:
        all_feasible = _greatest(self.violations) == 0
        if all_feasible and self.costs.shape[1] == 1:
            if _greatest(self.costs) < np.inf:
                return self.costs.ravel()
            return np.fmin(np.minimum(self.costs[:, 0], _LARGEST), np.inf)  # fmin drops NaN
        if all_feasible and np.isfinite(self.costs).all():
            return pareto.crowded_ranks(self.costs)
        failed = np.isnan(self.costs).any(axis=1)
        feasible = ~failed & (self.violations == 0)
        ranking = len(self) + np.unique(self.violations, return_inverse=True)[1].astype(np.float64)
        if self.costs.shape[1] == 1:
            ranking[feasible] = np.unique(self.costs[feasible, 0], return_inverse=True)[1]
        elif feasible.any():
            ranking[feasible] = pareto.crowded_ranks(self._bounded_costs(feasible))
        ranking[failed] = np.inf
        return ranking

    def _bounded_costs(self, index: Any) -> Floats:
        return self.costs[index].clip(-_LARGEST, _LARGEST)


def _greatest(values: Floats) -> float:
    """Like `values.max()`, which on arrays of this size takes several times as long."""
    return values.item(values.argmax()) if len(values) else 0


def concatenate(parts: Sequence[Population]) -> Population:
    costs, has_cases = np.concatenate([part.costs for part in parts]), parts[0].cases.shape[1]
    return Population(
        concatenate_genes([part.genes for part in parts]),
        costs,
        np.concatenate([part.violations for part in parts]),
        np.concatenate([part.cases for part in parts]) if has_cases else costs[:, :0],
        parts[0].weights,
    )


def concatenate_genes(parts: Sequence[Genes]) -> Genes:
    """One array of all these rows, padded with zeros to the widest."""
    first = parts[0]
    if all(part.shape[1:] == first.shape[1:] for part in parts):
        if first.dtype.names is None or any(part.dtype != first.dtype for part in parts):
            return np.concatenate(parts)
        return np.concatenate(list(map(as_bytes, parts))).view(first.dtype)
    width, start = max(part.shape[-1] for part in parts), 0
    genes = np.zeros((sum(map(len, parts)), *first.shape[1:-1], width), first.dtype)
    for part in parts:
        as_bytes(genes)[start : start + len(part), ..., : part.shape[-1]] = as_bytes(part)
        start += len(part)
    return genes


def as_bytes(genes: Genes) -> Genes:
    """A view of records as plain bytes, which NumPy would otherwise copy field by field."""
    kind = genes.dtype
    return genes if kind.names is None or kind.hasobject else genes.view(f"V{kind.itemsize}")
