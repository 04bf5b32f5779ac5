"""Telling a formula with a pole or a cliff among the data, by trying it between and around rows."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.pareto import Floats
from gp.formulas.dataset import Dataset, column_addresses
from gp.formulas.description import Yardstick
from gp.formulas.language import Calculus, Ops
from gp.formulas.sweeps import SWEEP_ROWS, Tiles, forward
from gp.trees.nodes import Integers, Nodes
from gp.trees.tape import aligned_rows
from primitives.addresses import pointer
from primitives.jit import inner


class Probes(NamedTuple):
    """Made-up rows like those that the next sample may bring, and the predictions that are sane."""

    table: Floats
    columns: Integers
    count: int
    low: float
    high: float
    spread: float


def probes_for(data: Dataset, count: int, ops: Ops, rng: np.random.Generator) -> Probes:
    inputs = len(data.columns)
    rows, first, second = (data.columns[:, rng.integers(len(data), size=count)] for _ in range(3))
    # Each probe is a row of which one input is changed much, and the others a little.
    main = rng.integers(inputs, size=count) == np.arange(inputs)[:, None]
    lows, highs = data.columns.min(axis=1, keepdims=True), data.columns.max(axis=1, keepdims=True)
    beyond = (highs - lows) * min(0.25, 1.5 / math.sqrt(len(data)))
    one_sided = (lows >= 0) | (highs <= 0)  # zero is a natural limit, so such an input keeps off it
    wide_low = np.where(one_sided & (lows >= 0), np.maximum(lows - beyond, lows / 2), lows - beyond)
    wide_high = np.where(
        one_sided & (highs <= 0), np.minimum(highs + beyond, highs / 2), highs + beyond
    )
    counts = (data.columns[:, :256] % 1 == 0).all(axis=1, keepdims=True)  # the next one can be 0
    wide_low = np.where(counts & (lows > 0), np.minimum(wide_low, lows - 1), wide_low)
    far = wide_low + (wide_high - wide_low) * rng.uniform(-0.15, 1.15, count).clip(0, 1)
    near = rows + rng.uniform(0, 0.3, count) * (
        np.where(rng.random(rows.shape) < 0.5, first, second) - rows
    )
    table = aligned_rows(inputs, count, np.empty(0))
    table[:, :count] = np.where(main & (rng.random(count) < 0.6), far, near)
    low, high = data.target.min(), data.target.max()
    spread = float(high - low) or 1.0
    return Probes(
        table, column_addresses(ops, table), count, low - spread / 2, high + spread / 2, spread
    )


@inner
def with_risk(
    loss: float, tree: Nodes, probes: Probes, calculus: Calculus, tiles: Tiles, yardstick: Yardstick
) -> float:
    """The loss, raised for predictions that are wild or not finite on the probes.

    A formula that explains nearly everything is trusted, as true laws have poles too.
    """
    wild = 0.0
    for start in range(0, probes.count, SWEEP_ROWS):
        length = min(SWEEP_ROWS, probes.count - start)
        forward(tree, probes.columns, calculus, tiles, start, length)
        values = pointer(tiles.values[0], 0.0)
        for row in range(length):
            excess = max(probes.low - values[row], values[row] - probes.high, 0.0) / probes.spread
            sane = abs(values[row]) < math.inf
            wild += (min(excess * excess, 100.0) if yardstick.degree else 0.0) if sane else 100.0
    doubt = min(1.0, 30 * loss / yardstick.baseline)
    return loss * (1 + doubt * min(0.5, 2 * wild / probes.count))
