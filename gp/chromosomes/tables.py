"""Checking the individuals that a user hands to a chromosome."""

import reprlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gp.engine import checks
from gp.engine.genome import Genes, LimitError

if TYPE_CHECKING:
    from gp.chromosomes.chromosome import Chromosome


def check_lengths(genome: "Chromosome", individuals: Sequence[Any]) -> None:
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


def as_table(genome: "Chromosome", individuals: Sequence[Any]) -> Genes:
    """Individuals that are sequences of numbers, as an array."""
    check_lengths(genome, individuals)
    table = np.asarray(individuals) if len(individuals) else np.empty((0, genome.length))
    if table.dtype.kind not in "biuf" or table.ndim != 2:
        raise TypeError(f"the genes of {genome!r} are numbers, not {reprlib.repr(individuals)}")
    return table


def require(genome: "Chromosome", table: Genes, allowed: NDArray[np.bool_]) -> None:
    """Raise `LimitError` for the first gene that is not allowed."""
    if np.count_nonzero(allowed) < allowed.size:  # `all` takes several times as long on one row
        row, column = np.argwhere(~allowed)[0]
        raise LimitError(
            f"gene {column} of {reprlib.repr(table[row].tolist())} is {table[row, column]}, "
            f"which {genome!r} does not allow"
        )
