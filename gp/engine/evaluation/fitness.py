"""The forms a fitness can take, each as a way to score a packed population."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from itertools import groupby, repeat
from typing import Any

import numpy as np
from numba.extending import is_jitted

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.domain import bound_to
from gp.engine.evaluation.noise import noise_parameters, with_instances
from gp.engine.evaluation.scores import Scores
from gp.engine.genome import Floats, Genes, Genome
from gp.engine.parallel.batches import BatchDispatcher
from gp.engine.parallel.pool import worker_count
from gp.engine.parallel.threads import Pacer, thread_count
from primitives.compiler.errors import NumbaError

_CHUNK_GENES = 2**17  # unpacked at a time, which bounds memory and stays in the cache


class CompileError(TypeError):
    """Numba cannot compile a user's function, which is no individual's fault."""


class Scorer(ABC):
    """Scores packed individuals."""

    per_case = False
    """Whether the values are one for each fitness case, whose sum is the one objective."""

    rewrites = False
    """Whether it improves the rows that it scores, in place. The run keeps those changes."""

    @abstractmethod
    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        """Add the individuals' values to `scores` in order, stopping early when out of time."""


def _chunks(genes: Genes, genome: Genome) -> list[Genes]:
    size = max(1, _CHUNK_GENES * len(genes) // max(1, genes.size * genome.genes_per_element))
    return [genes[start : start + size] for start in range(0, len(genes), size)]


def _one_by_one(
    score: Callable[[Genes], Any], genes: Genes, scores: Scores, context: Context
) -> None:
    """Score individuals singly, to find which one made a function of many raise."""
    for row in range(len(genes)):
        try:
            values = score(genes[row : row + 1])
        except Exception as error:
            scores.fail(error, context.genome.unpack(genes[row : row + 1])[0])
        else:
            scores.add(_checked_batch(values, 1, scores.label))


class Plain(Scorer):
    """A Python function of one individual."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self._dispatcher = BatchDispatcher()

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        if len(genes) and (workers := worker_count(context.n_jobs)) > 1:
            self._dispatcher.score(self, genes, scores, context, workers)
        else:
            function = self.function
            if context.instances:
                function = with_instances(function, context.instances)
            self.run_here(function, genes, scores, context)

    def run_here(
        self, function: Callable[[Any], Any], genes: Genes, scores: Scores, context: Context
    ) -> None:
        """Call `function` once for each individual, in order, in this process."""
        # The very first value goes alone, so that a wrong kind of value fails at once.
        first = 1 if context.generation == 0 else 0
        for chunk in [genes[:first]] * first + _chunks(genes[first:], context.genome):
            self._score(function, chunk, scores, context)
            if context.out_of_time():
                return

    @staticmethod
    def _score(
        function: Callable[[Any], Any], genes: Genes, scores: Scores, context: Context
    ) -> None:
        timed, before = context.deadline < np.inf, scores.count
        values: list[Any] = []
        try:
            for individual in context.genome.unpack(genes):
                try:
                    values.append(function(individual))
                except Exception as error:
                    if hint := context.genome.fitness_hint:
                        error.add_note(hint)
                    earlier, values = values, []
                    scores.add(earlier)
                    row = scores.count - before  # unpacked anew, as the function may have edited it
                    scores.fail(error, context.genome.unpack(genes[row : row + 1])[0])
                if timed and context.out_of_time():
                    break
        finally:
            scores.add(values)


class batch(Scorer):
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
        if not context.instances:
            self._score(self.function, genes, scores, context)
            return
        for instance, rows in groupby(context.instances):
            function = with_instances(self.function, repeat(instance))
            self._score(function, genes[scores.count :][: len(list(rows))], scores, context)

    @staticmethod
    def _score(
        function: Callable[[Any], Any], genes: Genes, scores: Scores, context: Context
    ) -> None:
        def score(some: Genes) -> Any:
            return function(context.genome.batch(some))

        for chunk in _chunks(genes, context.genome):
            try:
                values = score(chunk)
            except Exception as error:
                if not scores.errors_as_nan:
                    error.add_note(f"A gp.batch is given many individuals at once: {len(chunk)}.")
                    raise
                _one_by_one(score, chunk, scores, context)
            else:
                scores.add(_checked_batch(values, len(chunk), scores.label))
            if context.out_of_time():
                return


def _checked_batch(values: Any, count: int, label: str) -> Any:
    if not isinstance(values, list | tuple):
        values = np.asanyarray(values)  # a mask is kept
    if getattr(values, "ndim", 1) == 0 or len(values) != count:
        if not isinstance(values, np.ndarray):
            returned = f"a {type(values).__name__} of length {len(values)}"
        else:
            returned = f"an array of shape {values.shape}" if values.ndim else repr(values.item())
        raise ValueError(
            f"{label} returned {returned} for {count} individuals, but a batch must return one "
            f"value or row for each: shape ({count},) or ({count}, objectives)"
        )
    return values


class Compiled(Scorer):
    """A fitness whose kernel releases the GIL, and so runs on all cores."""

    thread_safe = True

    @abstractmethod
    def score(self, genes: Genes) -> Floats:
        """A value or a row of values for each individual. Called from several threads at once."""

    @cached_property
    def _pacer(self) -> Pacer[tuple[slice, Floats | Exception]]:
        return Pacer()

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        threads = thread_count(context.n_jobs) if self.thread_safe else 1

        def attempt(part: slice) -> tuple[slice, Floats | Exception]:
            try:
                return part, self.score(genes[part])
            except (CompileError, NumbaError):
                raise
            except Exception as error:
                return part, error

        for outcomes in self._pacer.rounds(attempt, len(genes), threads):
            for part, values in outcomes:
                if isinstance(values, Exception):
                    if not (self.thread_safe or scores.errors_as_nan):
                        raise values  # a second try would repeat its Python functions' effects
                    _one_by_one(self.score, genes[part], scores, context)
                    if not scores.errors_as_nan:  # it did not happen again
                        raise values
                else:
                    scores.add(values)
            if context.out_of_time():
                return


class cases(Scorer):
    """Marks a fitness that returns a value for each test case, such as its error.

    It may be a plain function, a `gp.batch` or a `numba.njit` function. An individual's fitness
    is the sum, and `gp.lexicase` selects on the cases themselves.
    """

    per_case = True

    def __init__(self, function: Callable[[Any], Any]) -> None:
        checks.function("the argument of cases", function)
        self.function = function
        self.__name__ = checks.name_of(function)
        self.rewrites = isinstance(function, Scorer) and function.rewrites
        self._scorer: tuple[Genome, Scorer] | None = None

    def __call__(self, individual: Any) -> Any:
        return self.function(individual)

    def for_genome(self, genome: Genome) -> "cases":
        function = bound_to(genome, "the argument of cases", self.function)
        return self if function is self.function else cases(function)

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        if self._scorer is None or self._scorer[0] is not context.genome:
            self._scorer = context.genome, scorer_for("cases", self.function, context.genome)
        self._scorer[1].run(genes, scores, context)


def scorer_for(name: str, function: Any, genome: Genome) -> Scorer:
    """The scorer for whichever form the argument called `name` has."""
    if isinstance(function, Scorer):
        return function
    if is_jitted(function):
        return genome.compiled_fitness(function)
    noise = dict.fromkeys(noise_parameters(function))
    checks.function(name, partial(function, **noise) if noise else function, "individual")
    return Plain(function)
