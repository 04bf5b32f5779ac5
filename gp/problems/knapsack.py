"""The 0-1 knapsack problem, with greedy repair and a reader of Pisinger's files."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gp.chromosomes import Bits, bit_flip
from gp.engine import Problem, checks, mu_plus_lambda, tournament
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Indices
from gp.engine.utils.bitsets import Words
from gp.problems.domains import BoundBatch, BoundMutation, BoundView, packed_bits
from gp.problems.inputs import File, finite_array, parse_numbers, read_lines
from primitives.compiler.jit import kernel


def knapsack(
    weights: Sequence[float], values: Sequence[float], capacity: float, *, repair: bool = True
) -> Problem:
    """Choose the items of most value that fit. A choice that is too heavy is worth 0.

    Args:
        weights: Each item's weight.
        values: Each item's value.
        capacity: The most weight that fits.
        repair: Whether each new choice goes through `greedy_repair`. Without it, only the
            constraint on weight guides the search.
    """
    masses, prices = finite_array("weights", weights, 1), finite_array("values", values, 1)
    if len(masses) != len(prices):
        raise ValueError(f"values must be as many as the {len(masses)} weights, not {len(prices)}")
    capacity = checks.real_number("capacity", capacity, 0, 1e300)
    # 0.1 and 0.2 should fit in 0.3, in whatever order they are added. Whole numbers add exactly.
    tolerance = 0 if (masses % 1 == 0).all() else capacity * len(masses) * 2.0**-51

    def excess_weight(chosen: Genes) -> Genes:
        return np.einsum("...i,i", chosen, masses) - (capacity + 2 * tolerance)

    def value(chosen: Genes) -> Genes:
        return np.einsum("...i,i", chosen, prices) * (excess_weight(chosen) <= 0)

    def view(chosen: Genes) -> dict[str, Any]:
        """Kind "knapsack": `weights`, `values` and `chosen` (true or false), and `capacity`."""
        return {
            "kind": "knapsack",
            "weights": masses.tolist(),
            "values": prices.tolist(),
            "chosen": [bool(bit) for bit in chosen],
            "capacity": capacity,
        }

    genome, domain = Bits(len(masses)), packed_bits(len(masses))
    return Problem(
        genome,
        BoundBatch(value, genome, domain),
        "max",
        constraints=BoundBatch(excess_weight, genome, domain),
        repair=greedy_repair(masses, prices, capacity + tolerance) if repair else None,
        name=f"Knapsack of {len(masses)} items",
        view=BoundView(view, genome, domain),
        defaults={
            "select": tournament(2),
            "mutate": bit_flip(min(0.5, 2 / len(masses))),
            "survive": mu_plus_lambda(distinct=True),
            "generations": 300 if repair else max(300, 2 * len(masses)),
        },
    )


def read_knapsack(path: File, *, repair: bool = True) -> Problem:
    """A file in Pisinger's form: a line `items capacity`, then `value weight` for each item.

    A last line of one 0 or 1 for each item, a known solution, is ignored.

    Args:
        path: The file.
        repair: As in `knapsack`.
    """
    lines = read_lines(path)
    count, capacity = parse_numbers(path, lines[0], 2, "the number of items and the capacity")
    items = lines[1:]
    if len(items) == count + 1 and re.fullmatch(r"[01](\s+[01])*", items[-1][1]):
        items = items[:-1] if len(items[-1][1].split()) == count else items
    if len(items) != count or not items:
        raise ValueError(f"{path} announces {count:g} items, but {len(items)} lines follow")
    values, weights = zip(
        *[parse_numbers(path, line, 2, "a value and a weight") for line in items], strict=True
    )
    return knapsack(weights, values, capacity, repair=repair)


class greedy_repair(BoundMutation):
    """Drops the items of least value per weight until the rest fit, then adds the best that do."""

    def __init__(self, weights: Floats, values: Floats, capacity: float) -> None:
        self.genome, self.domain = Bits(len(weights)), packed_bits(len(weights))
        with np.errstate(all="ignore"):
            self._order = np.argsort(-values / weights, kind="stable")
        self._weights, self._capacity = weights[self._order], capacity

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        _repair(genes, rows, self._order, self._weights, self._capacity)


@kernel
def _repair(genes: Words, rows: Indices, order: Indices, weights: Floats, capacity: float) -> None:
    for row in rows:
        load = 0.0
        for keeping in (True, False):  # first those that were chosen, then the others
            for rank in range(len(order)):
                word, bit = order[rank] >> 6, np.uint64(1) << np.uint64(order[rank] & 63)
                if (genes[row, word] & bit != 0) != keeping:
                    continue
                fits = load + weights[rank] <= capacity
                if fits:
                    load += weights[rank]
                if fits != keeping:
                    genes[row, word] ^= bit
