"""The N queens problem, with a local search that swaps attacked queens."""

from typing import Any

import numpy as np

from gp.chromosomes import Permutation, swap
from gp.engine import Problem, checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.utils.streams import below, new_stream, restart
from gp.problems.domains import BoundBatch, BoundMutation, BoundView, permutations
from primitives.compiler.jit import inner, kernel

_PARTNERS = 16


def queens(n: int = 8, *, local_search: bool = True) -> Problem:
    """Place `n` queens so that none attacks another. The fitness is the pairs that do.

    An individual gives each row's column, and is a permutation, so only diagonals can clash.

    Args:
        n: How many queens, rows and columns.
        local_search: Whether each new board goes through `swap_attacked`.
    """
    n = checks.whole_number("n", n, 1)
    genome, domain = Permutation(n), permutations(n)
    return Problem(
        genome,
        BoundBatch(attacking_pairs, genome, domain),
        "min",
        0,
        local_search=swap_attacked(genome) if local_search else None,
        name=f"{n} queens",
        view=BoundView(board_view, genome, domain),
        defaults={"mutate": swap(), "population": 30, "generations": max(1000, 100 * n)},
    )


def attacking_pairs(boards: Genes) -> Genes:
    count, n = boards.shape
    offsets = np.arange(count)[:, None] * 2 * n + np.arange(n)
    pairs = np.zeros(count, np.int64)
    for diagonals in (offsets + boards, offsets + n - boards):
        counts = np.bincount(diagonals.ravel(), minlength=count * 2 * n).reshape(count, -1)
        pairs += (counts * (counts - 1)).sum(axis=1) // 2
    return pairs


def board_view(columns: Genes) -> dict[str, Any]:
    """Kind "board": `queens` holds the column of each row's queen, counted from 0."""
    return {"kind": "board", "queens": columns.tolist()}


class swap_attacked(BoundMutation):
    """Each attacked queen tries a few partners, and swaps columns with the first that helps."""

    def __init__(self, genome: Permutation) -> None:
        self.genome, self.domain = genome, permutations(genome.length)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        counts = np.empty((2, 2 * genes.shape[1]), np.int64)  # queens on each diagonal
        _swap_attacked(genes, rows, counts, context.key())


@inner
def _place(counts: Indices, row: int, column: int, change: int) -> int:
    """Add a queen (1) or remove one (-1), and return the change in attacking pairs."""
    rising, falling = row + column, row - column + counts.shape[1] // 2
    counts[0, rising] += change
    counts[1, falling] += change
    return change * (counts[0, rising] + counts[1, falling] - 1 - change)


@inner
def _swap(board: Indices, counts: Indices, first: int, second: int) -> int:
    pairs = 0
    for change in (-1, 1):
        pairs += _place(counts, first, board[first], change)
        pairs += _place(counts, second, board[second], change)
        if change < 0:
            board[first], board[second] = board[second], board[first]
    return pairs


@kernel
def _swap_attacked(genes: Indices, rows: Indices, counts: Indices, key: int) -> None:
    stream, n = new_stream(), genes.shape[1]
    for index in rows:
        restart(stream, key, index)
        board = genes[index]
        counts[:] = 0
        for row in range(n):
            _place(counts, row, board[row], 1)
        for row in range(n):
            if counts[0, row + board[row]] + counts[1, row - board[row] + n] > 2:
                for _ in range(_PARTNERS):
                    partner = (row + 1 + below(stream, n - 1)) % n
                    if _swap(board, counts, row, partner) < 0:
                        break
                    _swap(board, counts, row, partner)
