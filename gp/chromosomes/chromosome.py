"""What all genomes of a fixed number of genes share."""

import reprlib
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gp.chromosomes.compiled import RowFitness, copy_row
from gp.engine import checks
from gp.engine.fitness import Evaluator
from gp.engine.genome import Genes, Genome, Indices, LimitError
from gp.engine.settings import Settings
from primitives.jit import kernel

Words = NDArray[np.uint64]

_DIVERSITY_PAIRS = 64


class Chromosome(Genome):
    """`length` genes in a row of 64-bit words."""

    gene_bits: ClassVar[int] = 64

    def __init__(self, length: int) -> None:
        self.length = checks.whole_number("n", length, 1)

    def defaults(self) -> Settings:
        from gp.chromosomes.defaults import defaults_for  # the operators import the genomes

        return defaults_for(self)

    def distance(self, first: Genes, second: Genes) -> float:
        """The mean difference between the genes of paired individuals, from 0 to 1."""
        return np.count_nonzero(first != second) / first.size

    def statistics(self, genes: Genes) -> dict[str, float]:
        return {"diversity": diversity(genes, self.distance)}

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        changed = np.empty(len(children), np.bool_)
        _find_changes(children.view(np.uint64), genes.view(np.uint64), parents, changed)
        return changed

    def batch(self, genes: Genes) -> Genes:
        return genes.copy()

    def unpack(self, genes: Genes) -> list[Any]:
        return self.batch(genes).tolist()

    def to_deap(self, genes: Genes) -> list[Any]:
        return genes.tolist()

    def compiled_fitness(self, function: Any) -> Evaluator:
        return RowFitness(function, self.rows_for_kernel)

    def rows_for_kernel(self, genes: Genes) -> tuple[Genes, Genes, Callable[..., None]]:
        """A table, a spare row, and the compiled function that fills the row from the table."""
        table = self.batch(genes)
        return table, np.empty(table.shape[1], table.dtype), copy_row

    def check_lengths(self, individuals: Sequence[Any], length: int) -> None:
        for individual in individuals:
            if not hasattr(individual, "__len__"):
                raise TypeError(f"{self!r} takes individuals of {length} genes, not {individual!r}")
            if len(individual) != length:
                raise LimitError(
                    f"{self!r} takes individuals of {length} genes, "
                    f"but {reprlib.repr(individual)} has {len(individual)}"
                )

    def table(self, individuals: Sequence[Any], length: int) -> Genes:
        """Individuals that are sequences of numbers, as an array."""
        self.check_lengths(individuals, length)
        table = np.asarray(individuals) if len(individuals) else np.empty((0, length))
        if table.dtype.kind not in "biuf" or table.ndim != 2:
            raise TypeError(f"the genes of {self!r} are numbers, not {reprlib.repr(individuals)}")
        return table

    def require(self, table: Genes, allowed: NDArray[np.bool_]) -> None:
        """Raise `LimitError` for the first gene that is not allowed."""
        if not allowed.all():
            row, column = np.argwhere(~allowed)[0]
            raise LimitError(
                f"gene {column} of {reprlib.repr(table[row].tolist())} is {table[row, column]}, "
                f"which {self!r} does not allow"
            )


def diversity(genes: Genes, distance: Callable[[Genes, Genes], float]) -> float:
    """The mean distance between individuals, estimated on a fixed sample of pairs."""
    half = len(genes) // 2
    step = -(-half // _DIVERSITY_PAIRS)
    return distance(genes[:half:step], genes[half : 2 * half : step]) if half else 0.0


@kernel
def _find_changes(children: Words, genes: Words, parents: Indices, changed: Genes) -> None:
    for child in range(len(children)):
        parent, difference = parents[child], np.uint64(0)
        for word in range(children.shape[1]):
            difference |= children[child, word] ^ genes[parent, word]
        changed[child] = difference != 0
