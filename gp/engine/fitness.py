"""The forms a fitness can take, each as a way to score a packed population."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numba.extending import is_jitted

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome
from gp.engine.pareto import Floats
from gp.engine.threads import Pacer, thread_count

_UNPACKED_GENES = 2**17  # unpacked at a time, which bounds memory and stays in the cache


class Scores:
    """Collects and checks a function's values as they come, so that an interrupt loses none."""

    def __init__(self, label: str, width: int | None, true: float = 1.0) -> None:
        """`width` is how many numbers an individual must get; `true` is what True counts as."""
        self.label = label
        self.width = width
        self.count = 0
        self._true = true
        self._chunks: list[Floats] = []

    def add(self, values: Any) -> None:
        """Take the values of the next individuals, one entry each."""
        if len(values) == 0:
            return
        if self._true != 1 and not isinstance(values, np.ndarray):
            values = self._without_truths(values)  # NumPy would make 1 of a True among numbers
        table = self._as_table(values)
        if table is None:
            table = np.concatenate([self._as_row(value) for value in values])
        self._chunks.append(table)
        self.count += len(table)

    def table(self) -> Floats:
        """A row for each individual scored so far."""
        if len(self._chunks) == 1:
            return self._chunks[0]
        return np.concatenate(self._chunks or [np.empty((0, self.width or 0))])

    def _without_truths(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._without_truths(part) for part in value]
        if isinstance(value, bool) or getattr(value, "dtype", None) == np.bool_:
            return np.where(value, self._true, 1 - self._true).tolist()
        return value

    def _as_table(self, values: Any) -> Floats | None:
        try:
            table = np.asarray(values)
            if table.dtype == object and all(hasattr(cell, "__float__") for cell in table.flat):
                table = table.astype(np.float64)  # fractions, and integers past 64 bits
        except (ValueError, TypeError, OverflowError):
            return None
        if table.dtype.kind not in "biuf" or table.ndim > 2 or table.size == 0:
            return None
        if table.dtype.kind == "b":
            table = np.where(table, self._true, 1 - self._true)
        table = table.astype(np.float64).reshape(len(table), -1)
        self.width = self.width or table.shape[1]
        return table if table.shape[1] == self.width else None

    def _as_row(self, value: Any) -> Floats:
        row = self._as_table([value])
        if row is None:
            wanted = {None: "numbers", 1: "one number"}.get(self.width, f"{self.width} numbers")
            error = ValueError if isinstance(value, tuple | list | np.ndarray) else TypeError
            raise error(f"{self.label} returned {reprlib.repr(value)}, but must return {wanted}")
        return row


class Evaluator(ABC):
    """Scores packed individuals."""

    per_case = False
    """Whether the values are one for each fitness case, whose sum is the one objective."""

    @abstractmethod
    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        """Add the individuals' values to `scores` in order, stopping early when out of time."""


def _chunks(genes: Genes) -> list[Genes]:
    size = max(1, _UNPACKED_GENES * len(genes) // max(1, genes.size))
    return [genes[start : start + size] for start in range(0, len(genes), size)]


class Plain(Evaluator):
    """A Python function of one individual."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        # The very first value goes alone, so that a wrong kind of value fails at once.
        first = 1 if context.generation == 0 else 0
        for chunk in [genes[:first]] * first + _chunks(genes[first:]):
            self._score(chunk, scores, context)
            if context.out_of_time():
                return

    def _score(self, genes: Genes, scores: Scores, context: Context) -> None:
        function, timed = self.function, context.deadline < np.inf
        individuals = context.genome.unpack(genes)
        values: list[Any] = []
        try:
            for individual in individuals:
                values.append(function(individual))
                if timed and context.out_of_time():
                    break
        except Exception as error:
            [culprit] = context.genome.unpack(genes[len(values) : len(values) + 1])
            error.add_note(f"{scores.label} raised this for the individual {str(culprit)[:2000]}")
            raise
        finally:
            scores.add(values)


class batch(Evaluator):
    """Marks a fitness that scores many individuals in one call.

    It takes a 2-D array of int64 or float64 with a row for each individual (a list, for
    programs), and returns a value, or a row of objectives, for each.
    """

    def __init__(self, function: Callable[[Any], Any]) -> None:
        checks.function("the argument of batch", function)
        self.function = function
        self.__name__ = checks.name_of(function)

    def __call__(self, individuals: Any) -> Any:
        return self.function(individuals)

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        for chunk in _chunks(genes):
            values = self.function(context.genome.batch(chunk))
            if not isinstance(values, list | tuple):
                values = np.asarray(values)
            if getattr(values, "ndim", 1) == 0 or len(values) != len(chunk):
                raise ValueError(
                    f"{scores.label} returned {reprlib.repr(values)} for {len(chunk)} individuals,"
                    " but a batch must return one value or row for each"
                )
            scores.add(values)
            if context.out_of_time():
                return


class Compiled(Evaluator):
    """A fitness whose kernel releases the GIL, and so runs on all cores."""

    thread_safe = True

    @abstractmethod
    def score(self, genes: Genes) -> Floats:
        """A value or a row of values for each individual. Called from several threads at once."""

    @cached_property
    def _pacer(self) -> Pacer[Floats]:
        return Pacer()

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        threads = thread_count(context.n_jobs) if self.thread_safe else 1
        for outcomes in self._pacer.rounds(
            lambda part: self.score(genes[part]), len(genes), threads
        ):
            for values in outcomes:
                scores.add(values)
            if context.out_of_time():
                return


def evaluator_for(name: str, function: Any, genome: Genome) -> Evaluator:
    """The evaluator for whichever form the argument called `name` has."""
    if isinstance(function, Evaluator):
        return function
    if is_jitted(function):
        return genome.compiled_fitness(function)
    checks.function(name, function)
    return Plain(function)
