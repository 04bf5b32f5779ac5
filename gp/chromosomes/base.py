"""The base class of fixed-length genomes, with their diversity measure and input checks."""

import reprlib
from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.chromosomes.compiled_fitness import RowFitness
from gp.engine import checks
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes, Genome, Indices, LimitError
from gp.engine.settings import Settings
from gp.engine.utils.bitsets import Words
from primitives.compiler.jit import kernel

_DIVERSITY_PAIRS = 64


@singledispatch
def default_settings(genome: Genome) -> Settings:
    """A genome's `defaults`. They are registered in `defaults.py`, as operators import genomes."""
    raise NotImplementedError(f"no default operators are registered for {type(genome).__name__}")


@singledispatch
def constrained_settings(genome: Genome) -> Settings:
    """What replaces some of the `default_settings` in a problem with constraints."""
    return {}


@singledispatch
def many_objective_settings(genome: Genome) -> Settings:
    """What replaces some of the `default_settings` under `nsga3`."""
    return {}


class Chromosome(Genome):
    """`length` genes, packed in a row of 64-bit elements."""

    def __init__(self, length: int) -> None:
        self.length = checks.whole_number("n", length, 1)

    def defaults(self) -> Settings:
        return default_settings(self)

    def constrained_defaults(self) -> Settings:
        return constrained_settings(self)

    def many_objective_defaults(self) -> Settings:
        return many_objective_settings(self)

    def statistics(self, genes: Genes) -> dict[str, float]:
        return {"diversity": diversity(genes, self._distance)}

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        changed = np.empty(len(children), np.bool_)
        _find_changes(children.view(np.uint64), genes.view(np.uint64), parents, changed)
        return changed

    def batch(self, genes: Genes) -> Genes:
        values = self._values(genes)
        return genes.copy() if values is genes else values

    def unpack(self, genes: Genes) -> list[Any]:
        return self._values(genes).tolist()

    def to_deap(self, genes: Genes) -> list[Any]:
        return genes.tolist()

    def compiled_fitness(self, function: Any) -> Scorer:
        return RowFitness(function, self._values)

    def _values(self, genes: Genes) -> Genes:
        """The numbers that a batch or compiled fitness sees, which may be `genes` itself."""
        return genes

    def _distance(self, first: Genes, second: Genes) -> float:
        """The mean distance between paired individuals, from 0 to 1; by default, Hamming's."""
        return np.count_nonzero(first != second) / first.size


def pair_spacing(genes: Genes) -> tuple[int, int]:
    """`half` and `step`: diversity compares every `step`-th row with the one `half` rows on."""
    half = len(genes) // 2
    return half, max(1, -(-half // _DIVERSITY_PAIRS))


def diversity(genes: Genes, distance: Callable[[Genes, Genes], float]) -> float:
    """The mean distance between individuals, estimated on a fixed sample of pairs."""
    half, step = pair_spacing(genes)
    return distance(genes[:half:step], genes[half : 2 * half : step]) if half else 0.0


@kernel
def _find_changes(children: Words, genes: Words, parents: Indices, changed: Genes) -> None:
    for child in range(len(children)):
        parent, difference = parents[child], np.uint64(0)
        for word in range(children.shape[1]):
            difference |= children[child, word] ^ genes[parent, word]
        changed[child] = difference != 0


def check_lengths(genome: Chromosome, individuals: Sequence[Any]) -> None:
    length = genome.length
    for individual in individuals:
        sized = hasattr(individual, "__len__")
        if sized and len(individual) == length:
            continue
        wanted, shown = f"{genome!r} takes individuals of {length} genes", reprlib.repr(individual)
        hint = f". {checks.WRAP}" if len(individuals) == length or not sized else ""
        if not sized:
            raise TypeError(f"{wanted}, not {shown}{hint}")
        raise LimitError(f"{wanted}, but {shown} has {len(individual)}{hint}")


def as_table(genome: Chromosome, individuals: Sequence[Any]) -> Genes:
    """Individuals that are sequences of numbers, as an array."""
    check_lengths(genome, individuals)
    table = np.asarray(individuals) if len(individuals) else np.empty((0, genome.length))
    if table.dtype.kind not in "biuf" or table.ndim != 2:
        raise TypeError(f"the genes of {genome!r} are numbers, not {reprlib.repr(individuals)}")
    return table


def check_genes(genome: Chromosome, table: Genes, allowed: NDArray[np.bool_]) -> None:
    """Raise `LimitError` for the first gene that is not allowed."""
    if np.count_nonzero(allowed) < allowed.size:  # `all` takes several times as long on one row
        row, column = np.argwhere(~allowed)[0]
        raise LimitError(
            f"gene {column} of {reprlib.repr(table[row].tolist())} is {table[row, column]}, "
            f"which {genome!r} does not allow"
        )
