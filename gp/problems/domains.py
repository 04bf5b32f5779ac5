"""Which genomes each ready-made problem accepts, and the parts that check it."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from gp.chromosomes import BinaryReals, Bits, Choices, Integers, Permutation, Reals, Rules, Text
from gp.engine import batch, checks
from gp.engine.context import Context
from gp.engine.evaluation.domain import Domain, GenomeBound
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation
from gp.engine.parallel.threads import Pacer, thread_count


class BoundBatch(GenomeBound, batch):
    """A batch fitness or constraint. Called directly, it takes a table or one individual."""

    def __init__(self, function: Callable[[Genes], Any], genome: Genome, domain: Domain) -> None:
        super().__init__(function)
        self.genome, self.domain = genome, domain

    def __call__(self, individuals: Any) -> Any:
        genome = self.genome
        if np.ndim(individuals) == 2:
            return self.function(genome.batch(genome.from_batch(individuals)))
        return self.function(genome.batch(genome.pack([individuals])))[0]


class BoundView(GenomeBound):
    """A view whose function gets the individual as one row of a batch."""

    def __init__(
        self, function: Callable[[Any], dict[str, Any]], genome: Genome, domain: Domain
    ) -> None:
        self.function, self.genome, self.domain = function, genome, domain
        self.__name__, self.__doc__ = checks.name_of(function), function.__doc__

    def __call__(self, individual: Any) -> dict[str, Any]:
        return self.function(self.genome.batch(self.genome.pack_to_score([individual]))[0])


class BoundMutation(GenomeBound, Mutation):
    """A repair or a local search that was made for one genome."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        return self.genome


class ThreadedLocalSearch(BoundMutation):
    """A deterministic local search that runs on threads, and stops when the time is up."""

    @abstractmethod
    def improve(self, genes: Genes, rows: Indices) -> None:
        """Improve the individuals at `rows` in place. Called from several threads at once."""

    @cached_property
    def _pacer(self) -> Pacer[None]:
        return Pacer()

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        threads = thread_count(context.n_jobs)
        for _ in self._pacer.rounds(
            lambda part: self.improve(genes, rows[part]), len(rows), threads
        ):
            if context.out_of_time():
                return


def packed_bits(n: int) -> Domain:
    """For kernels that read the words of `Bits`."""
    return Domain(f"Bits({n})", partial(_is_bits, n))


def bit_strings(n: int) -> Domain:
    description = f"{n} genes that are 0 or 1, such as Bits({n})"
    return Domain(description, partial(_has_bits, n))


def vectors(n: int, low: float = -np.inf, high: float = np.inf) -> Domain:
    within = f" from {low} to {high}" if high < np.inf else ""
    description = f"{n} numbers{within}, as Reals, BinaryReals, Integers or Choices"
    return Domain(description, partial(_has_numbers, n, low, high))


def permutations(n: int) -> Domain:
    return Domain(f"Permutation({n}), or one of {n} different names", partial(_is_permutation, n))


def texts(like: Text) -> Domain:
    return Domain(repr(like), partial(_is_text, like))


def rule_sets(like: Rules) -> Domain:
    return Domain(
        "Rules with the problem's attributes, classes and otherwise", like.has_same_encoding
    )


def _is_bits(n: int, genome: Genome) -> bool:
    return isinstance(genome, Bits) and not isinstance(genome, BinaryReals) and genome.length == n


def _has_bits(n: int, genome: Genome) -> bool:
    if isinstance(genome, Integers | Choices) and _has_numbers(n, 0, 1, genome):
        return genome.batch(genome.low[None]).dtype == np.int64
    return _is_bits(n, genome)


def _has_numbers(n: int, low: float, high: float, genome: Genome) -> bool:
    genome = genome.reals if isinstance(genome, BinaryReals) else genome
    if isinstance(genome, Choices) and genome.alleles.numeric:
        extremes = genome.alleles.numbers
    elif isinstance(genome, Integers | Reals):
        extremes = np.append(genome.low, genome.high)
    else:
        return False
    return genome.length == n and low <= extremes.min() and extremes.max() <= high


def _is_permutation(n: int, genome: Genome) -> bool:
    """Kernels see indices and a batch sees numeric items, so such items must be 0 to n - 1."""
    if not isinstance(genome, Permutation):
        return False
    numbers, positions = genome.alleles.numbers, genome.alleles.positions(genome.items)
    return numbers.dtype == np.int64 and numbers.tolist() == positions.tolist() == list(range(n))


def _is_text(like: Text, genome: Genome) -> bool:
    return isinstance(genome, Text) and repr(genome) == repr(like)
