"""Fitness as a value for each case, and the selections that use it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.fitness import Evaluator, Scores, evaluator_for
from gp.engine.genome import Floats, Genes, Genome, Indices
from gp.engine.operators import Selection
from gp.engine.population import Population
from gp.engine.streams import Stream, below, new_stream, restart
from gp.engine.words import Words, count_ones, to_words
from primitives.jit import inner, kernel

if TYPE_CHECKING:
    from gp.engine.problem import Problem


class cases(Evaluator):
    """Marks a fitness that returns a value for each test case, such as its error.

    It may be a plain function, a `gp.batch` or a `numba.njit` function. An individual's fitness
    is the sum, and `gp.lexicase` selects on the cases themselves.
    """

    per_case = True

    def __init__(self, function: Callable[[Any], Any]) -> None:
        checks.function("the argument of cases", function)
        self.function = function
        self.__name__ = checks.name_of(function)
        self._made_for: tuple[Genome, Evaluator] | None = None

    def __call__(self, individual: Any) -> Any:
        return self.function(individual)

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        if self._made_for is None or self._made_for[0] is not context.genome:
            self._made_for = context.genome, evaluator_for("cases", self.function, context.genome)
        self._made_for[1].run(genes, scores, context)


@dataclass(frozen=True)
class lexicase(Selection):
    """For each parent, go through the cases in a random order, keeping only the best on each.

    It needs a fitness of `gp.cases`, or several objectives, which it takes as the cases.
    """

    def check(self, problem: "Problem") -> None:
        if not problem.judge.per_case and len(problem.weights) == 1:
            raise ValueError(
                f"select={self!r} needs a value for each test case: use gp.cases(fitness)"
            )

    def select(self, population: Population, count: int, context: Context) -> Indices:
        contenders = np.flatnonzero(
            (population.violations == 0) & ~np.isnan(population.costs).any(axis=1)
        )
        if len(contenders) == 0:
            return context.rng.choice(
                np.flatnonzero(population.ranking == population.ranking.min()), count
            )
        errors = (population.cases if population.cases.shape[1] else population.costs)[contenders]
        # Individuals with the same errors stand or fall together, so one runs for all.
        rows = np.ascontiguousarray(errors).view(f"V{errors[0].nbytes}").ravel()
        _, first, group, sizes = np.unique(
            rows, return_index=True, return_inverse=True, return_counts=True
        )
        winners = np.empty(count, np.int64)
        table = _Table.of(np.ascontiguousarray(errors[first].T), self._tolerances(errors))
        _filter_by_cases(table, sizes, context.key(), winners)
        members = contenders[np.argsort(group, kind="stable")]
        return members[sizes.cumsum()[winners] - 1 - context.rng.integers(sizes[winners])]

    def _tolerances(self, errors: Floats) -> Floats:
        return np.zeros(errors.shape[1])


@dataclass(frozen=True)
class epsilon_lexicase(lexicase):
    """Lexicase for real errors: those within `epsilon` of the best on a case are kept.

    By default each case's `epsilon` is the median absolute deviation of the population's finite
    errors on it, which is La Cava's semi-dynamic form.
    """

    epsilon: float | None = None

    def __post_init__(self) -> None:
        if self.epsilon is not None:
            checks.real_number("epsilon", self.epsilon, 0, 1e300)

    def _tolerances(self, errors: Floats) -> Floats:
        if self.epsilon is not None:
            return np.full(errors.shape[1], float(self.epsilon))
        finite = np.where(np.isfinite(errors.T), errors.T, np.nan)
        with np.errstate(all="ignore"):
            return np.nan_to_num(_medians(np.abs(finite - _medians(finite)[:, None])))


def _medians(rows: Floats) -> Floats:
    """`np.nanmedian` of each row, several times as fast and with no warning for all NaN."""
    ranked, counts = np.sort(rows, axis=1), (~np.isnan(rows)).sum(axis=1)
    each = np.arange(len(rows))
    return ranked[each, (counts - 1) // 2] / 2 + ranked[each, counts // 2] / 2


class _Table(NamedTuple):
    """A row for each case, and a column or a bit for each group of equal individuals."""

    errors: Floats
    tolerances: Floats
    leading: Words
    """Those with the least error of all."""
    passing: Words
    """Those within the tolerance of that."""

    @staticmethod
    def of(errors: Floats, tolerances: Floats) -> "_Table":
        least = errors.min(axis=1, keepdims=True)
        with np.errstate(over="ignore"):
            passing = errors <= least + tolerances[:, None]
        return _Table(errors, tolerances, to_words(errors == least), to_words(passing))


@inner
def _overlap(first: Words, second: Words) -> bool:
    common = np.uint64(0)
    for word in range(len(first)):
        common |= first[word] & second[word]
    return bool(common)


@inner
def _intersect(alive: Words, passing: Words) -> int:
    count = 0
    for word in range(len(alive)):
        alive[word] &= passing[word]
        count += count_ones(alive[word])
    return count


@inner
def _list_members(alive: Words, pool: Indices, count: int) -> None:
    word, bits, one = 0, alive[0], np.uint64(1)
    for place in range(count):
        while not bits:
            word += 1
            bits = alive[word]
        pool[place] = 64 * word + count_ones(~bits & (bits - one))
        bits &= bits - one


@inner
def _keep_best(errors: Floats, tolerance: float, pool: Indices, count: int) -> int:
    """Move those of the first `count` in the pool that pass to its front. Returns how many."""
    best = np.inf
    for place in range(count):
        best = min(best, errors[pool[place]])
    kept = 0
    for place in range(count):
        pool[kept] = member = pool[place]
        kept += errors[member] <= best + tolerance
    return kept


@inner
def _draw_by_size(pool: Indices, count: int, sizes: Indices, stream: Stream) -> int:
    winner, total = pool[0], 0
    for place in range(count):
        total += sizes[pool[place]]
        if below(stream, total) < sizes[pool[place]]:
            winner = pool[place]
    return winner


@inner
def _filter(table: _Table, order: Indices, alive: Words, pool: Indices, stream: Stream) -> int:
    """Leave those who pass the cases in a random order at the front of `pool`, and count them.

    A large pool that holds one of a case's leaders is filtered as a set of bits, 64 at a time.
    """
    count, listed = len(pool), False
    alive[:] = ~np.uint64(0)
    for done in range(len(order)):
        if count == 1:
            break
        drawn = done + below(stream, len(order) - done)  # shuffle only as far as is needed
        order[done], order[drawn] = order[drawn], order[done]
        case = order[done]
        if not listed and count > len(alive) and _overlap(alive, table.leading[case]):
            count = _intersect(alive, table.passing[case])
            continue
        if not listed:
            _list_members(alive, pool, count)
            listed = True
        count = _keep_best(table.errors[case], table.tolerances[case], pool, count)
    if not listed:
        _list_members(alive, pool, count)
    return count


@kernel
def _filter_by_cases(table: _Table, sizes: Indices, key: int, winners: Indices) -> None:
    """`sizes` says how many individuals each group stands for."""
    stream, order = new_stream(), np.arange(len(table.errors))
    alive, pool = np.empty(table.leading.shape[1], np.uint64), np.empty(len(sizes), np.int64)
    for slot in range(len(winners)):
        restart(stream, key, slot)
        count = _filter(table, order, alive, pool, stream)
        winners[slot] = _draw_by_size(pool, count, sizes, stream)
