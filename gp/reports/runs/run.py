"""What a report says about a run, whatever it was read from."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, dropwhile, groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.engine.methods.genetic_algorithm import genetic_algorithm

if TYPE_CHECKING:
    from gp.formulas.result import Formula, SearchResult
    from gp.reports.runs.probabilities import Probabilities
    from gp.reports.runs.slices import Slices

Row = Mapping[str, Any]

MAX_POINTS = 500
"""Of a chart's line or front."""

_ROUNDING = 1e-12  # a smaller relative change of a fitness comes from the order of its sums
_GENETIC = repr(genetic_algorithm())
_MIN_STALL = 20  # generations
_NO_DIVERSITY = 0.1  # of a run's highest; mutation alone keeps up a little


class Improvement(NamedTuple):
    """An individual that was the best so far when it appeared."""

    generation: int
    evaluations: int
    fitness: Any
    individual: Any


class FrontMember(NamedTuple):
    """An individual on the front of a run with several objectives."""

    fitness: tuple[float, ...]
    individual: Any


class ConstraintValue(NamedTuple):
    name: str
    value: float | bool
    is_met: bool


class Sample(NamedTuple):
    """Rows of a table, as each formula on a front predicts them."""

    actual: Floats
    predicted: Floats
    """A row for each formula."""
    r_squared: Sequence[float]
    rows: int
    """How many `r_squared` counts, of which the arrays may hold only some."""


class Confusion(NamedTuple):
    classes: Sequence[str]
    counts: Sequence[Sequence[int]]
    """A row for each actual class and a column for each predicted one."""

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / np.sum(self.counts))


class Fit(NamedTuple):
    """One search for a formula. A classifier may have one for each class."""

    label: str
    search: "SearchResult"
    selected: int
    samples: Mapping[str, Sample]
    reduced_chi_squared: Sequence[float] = ()
    """One for each formula on the front, if there were error bars."""
    verdicts: Sequence[str] = ()
    """For each, a sentence on what its residuals look like, which may be empty."""

    @property
    def formula(self) -> "Formula":
        return self.search.front[self.selected]

    @property
    def is_relative(self) -> bool:
        return self.search.loss in ("relative_error", "gamma")

    def residuals(self, actual: Floats, predicted: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return (actual - predicted) / (abs(predicted) if self.is_relative else 1)


@dataclass(frozen=True)
class Run:
    title: str
    best: Any
    fitness: Any
    directions: tuple[str, ...]
    stopped_by: str | None
    generations: int
    evaluations: int
    seconds: float
    seed: int | None
    history: Sequence[Row]
    improvements: Sequence[Improvement]
    settings: Mapping[str, str]
    """Each value as it would be typed."""
    measure: str = "fitness"
    """The name of the fitness, such as "mean squared error"."""
    names: Sequence[str] = ()
    """The objectives' names, if the user gave any."""
    target: Any = None
    violation: float = 0.0
    noise_found: bool = False
    resolution: float = 0.0
    """A smaller change of the fitness is rounding error, also near 0."""
    front: Sequence[FrontMember] = ()
    hall_of_fame: Sequence[Any] = ()
    """Pairs of a fitness and an individual."""
    view: Callable[[], Mapping[str, Any] | None] = lambda: None
    """A function, since working a view out can take long and only a run's own page needs it."""
    constraints: Callable[[], Sequence[ConstraintValue]] = list
    """At the best, if the problem's functions are at hand."""
    fits: Sequence[Fit] = ()
    template: str | None = None
    slices: Callable[[int], "Slices | None"] = lambda _: None
    """Of the fit at a position, if there are rows of X to draw. Only charts need them."""
    probabilities: Callable[[], "Probabilities | None"] = lambda: None
    """The same for a classifier."""
    searches: Sequence["Run"] = ()
    """With several fits, the search of each."""
    confusions: Mapping[str, Confusion] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    """What a reader must know before trusting the answer."""
    table_notes: Sequence[str] = ()
    """How the command read its table, and what it left out."""
    groups: tuple[str, Sequence[str]] | None = None
    """The name of a model's column of groups, and their labels."""
    features: Sequence[Any] = ()
    """A transformer's programs."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """The versions of the packages that made the run."""
    parsed_best: Any = None
    """If `best` is only a program's text, the tree that it parses to."""

    @property
    def objectives(self) -> list[str]:
        count = len(self.directions)
        numbered = [f"objective {i + 1}" for i in range(count)]
        return list(self.names) or ([self.measure] if count == 1 else numbered)

    @property
    def fitness_label(self) -> str:
        """What `fitness` holds, and which way is better."""
        named = [f"{name} ({way})" for name, way in zip(self.names, self.directions, strict=False)]
        return ", ".join(named) or f"{self.measure} ({', '.join(self.directions)})"

    @property
    def worst(self) -> float:
        """A value of the first objective that every other beats."""
        return np.inf if self.directions[0] == "min" else -np.inf

    @cached_property
    def feasible_from(self) -> int | None:
        """The first generation whose best met the constraints, if any did."""
        return next((row["gen"] for row in self.history if not row.get("violation")), None)

    def was_feasible(self, generation: int) -> bool:
        """Whether the best of that generation met the constraints."""
        return self.feasible_from is not None and generation >= self.feasible_from

    @cached_property
    def steady_history(self) -> list[Row]:
        """The rows that are drawn. A best that changes by rounding alone stays as it was."""

        def steadied(last: Row, row: Row) -> Row:
            return (
                {**row, "best": last["best"]} if self._is_same(row["best"], last["best"]) else row
            )

        return list(accumulate(thinned(self.history, MAX_POINTS), steadied))

    @cached_property
    def gains(self) -> list[Improvement]:
        """The improvements that are more than rounding, or that leave an infeasible best."""
        return [
            step
            for last, step in zip([None, *self.improvements], self.improvements, strict=False)
            if last is None
            or not self.was_feasible(last.generation)
            or not self._is_same(step.fitness, last.fitness)
        ]

    def _is_same(self, first: Any, second: Any) -> bool:
        pairs = zip(first, second, strict=True) if self.directions[1:] else [(first, second)]
        return all(math.isclose(a, b, rel_tol=_ROUNDING, abs_tol=self.resolution) for a, b in pairs)

    @property
    def local_search(self) -> bool:
        return ", local_search=" in self.settings.get("problem", "")

    @property
    def interrupted(self) -> bool:
        return self.stopped_by in ("interrupt", None)

    @property
    def stall(self) -> tuple[int, int] | None:
        """The generation in which diversity was lost, and how many later ones were in plateaus.

        It is `None` unless those plateaus are most of the run. With several objectives the
        front can improve while its end stands still, so it is always `None`.
        """
        rows = self.history
        if self.stopped_by == "target" or "diversity" not in rows[0] or self.directions[1:]:
            return None
        if self.settings.get("method", _GENETIC) != _GENETIC:  # the others restart by themselves
            return None
        threshold = _NO_DIVERSITY * max(row["diversity"] for row in rows)
        after = list(dropwhile(lambda row: row["diversity"] > threshold, rows))
        plateaus = (len(list(same)) - 1 for _, same in groupby(after, itemgetter("best")))
        stalled = sum(each for each in plateaus if each >= max(_MIN_STALL, self.generations / 20))
        return (after[0]["gen"], stalled) if 2 * stalled > self.generations else None


Groups = Mapping[str, Sequence[Run]]
"""Runs to compare, by the name of their setting."""


def formula_improvements(history: Sequence[Row]) -> list[Improvement]:
    """Each change of the formula that a search would have chosen."""
    changes = (next(rows) for _, rows in groupby(history, itemgetter("formula")))
    return [
        Improvement(row["gen"], row["evaluations"], row["best"], row["formula"]) for row in changes
    ]


def column(rows: Sequence[Row], name: str) -> Floats:
    """A row for each of the history's, and a column for each objective or just one."""
    return np.array([row[name] for row in rows], np.float64).reshape(len(rows), -1)


def thinned(rows: Sequence[Any], most: int) -> Sequence[Any]:
    """Evenly spread, with the first and the last."""
    if len(rows) <= most:
        return rows
    return [rows[index] for index in np.linspace(0, len(rows) - 1, most).round().astype(int)]
