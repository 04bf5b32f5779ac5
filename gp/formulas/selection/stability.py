"""Trying a formula between and around the rows, where poles, cliffs and ripples show."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.expression.editing import is_product
from gp.formulas.expression.ops import OpTable, with_columns
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import TILE_ROWS, forward
from gp.formulas.selection.description_length import Criterion
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.nodes import Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner

_TRIPLES = TILE_ROWS // 6
"""A tile of probes begins with this many rows and their neighbours on either side."""

_WILDEST = 1e4  # times the target's variance; also what a result that is not finite counts as
_RIPPLE_NATS = 15.0
_LOG_ODDS_VARIANCE = 4.0  # stands for the target's, which labels would understate
_STEP = 0.1  # of the way to another row
_DOUBTFUL = 0.03
"""Of the variation left unexplained. Better formulas are trusted more: laws have poles too."""


class Probes(NamedTuple):
    """Made-up rows like those that the next sample may bring, and the predictions that are sane."""

    table: Floats
    op_table: OpTable
    """With the addresses of the table's columns."""
    rows: int
    low: float
    high: float
    variance: float


def probes_for(data: Dataset, tiles: int, op_table: OpTable, rng: np.random.Generator) -> Probes:
    table = aligned_rows(len(data.columns), tiles * TILE_ROWS, np.empty(0))
    floors, ceilings = _reach(data)
    for start in range(0, tiles * TILE_ROWS, TILE_ROWS):
        tile = table[:, start : start + TILE_ROWS]
        tile[:, : 3 * _TRIPLES] = _triples(data, rng)
        tile[:, 3 * _TRIPLES :] = _strays(data, floors, ceilings, rng)
        tile[:, -1:] = floors  # a row of zeros, where there can be one, is no rarity
    low, high = float(data.target.min()), float(data.target.max())
    margin, variance = (high - low) / 2, float(data.target.var()) or 1.0
    op_table = with_columns(op_table, table)
    return Probes(table, op_table, tiles * TILE_ROWS, low - margin, high + margin, variance)


def _triples(data: Dataset, rng: np.random.Generator) -> Floats:
    """Some rows, each with a close neighbour on either side."""
    rows, others = (data.columns[:, each] for each in rng.integers(len(data), size=(2, _TRIPLES)))
    lows, highs = data.extremes
    most = np.where((lows >= 0) | (highs <= 0), 2 * _STEP * np.abs(rows), np.inf)
    steps = (_STEP * (others - rows)).clip(-most, most)
    return np.hstack((rows - steps, rows, rows + steps))


def _strays(data: Dataset, floors: Floats, ceilings: Floats, rng: np.random.Generator) -> Floats:
    """Half lie on the line through two rows. The rest are rows with one input anywhere in reach."""
    count = TILE_ROWS - 3 * _TRIPLES
    rows, others = rng.integers(len(data), size=(2, count))
    rows = np.where(rng.random(count) < 0.3, rng.choice(data.edge_rows, count), rows)
    strays, half = data.columns[:, rows], count // 2
    towards = data.columns[:, others[half:]] - strays[:, half:]
    strays[:, half:] += rng.uniform(-0.2, 0.5, count - half) * towards
    moved = rng.integers(len(strays), size=half)
    reach = (ceilings - floors)[moved, 0]
    strays[moved, np.arange(half)] = floors[moved, 0] + reach * rng.uniform(-0.2, 1.2, half)
    return strays.clip(floors, ceilings, out=strays)


def _reach(data: Dataset) -> tuple[Floats, Floats]:
    """How far each input may go in the next sample: the further, the fewer rows have been seen."""
    lows, highs = data.extremes
    beyond = (highs - lows) * min(0.25, 3 / math.sqrt(len(data)))
    # An input of one sign keeps it, but a small count may well come to 0.
    floors = np.where(lows >= 0, np.maximum(lows - beyond, lows / 2), lows - beyond)
    ceilings = np.where(highs <= 0, np.minimum(highs + beyond, highs / 2), highs + beyond)
    counts = (data.columns[:, :256] % 1 == 0).all(axis=1, keepdims=True)
    return np.where(counts & (lows > 0) & (lows <= 3), 0.0, floors), ceilings


@inner
def _has_pole(tree: Nodes, workspace: Workspace) -> bool:
    """Whether a factor of some divisor changes sign in the tile that `forward` has just seen."""
    ops, tiles = workspace.ops, workspace.tiles
    for index in range(tree[0]["span"]):
        end = index + tree[index]["span"]
        at = index + 1 + tree[index + 1]["span"] if tree[index]["op"] == ops.div else end
        while at < end:
            if is_product(tree[at]["op"], ops):
                at += 1
                continue
            values, above, below = pointer(tiles.values[at], 0.0), False, False
            for row in range(TILE_ROWS):
                above, below = above | (values[row] > 0), below | (values[row] < 0)
            if above and below:
                return True
            at += tree[at]["span"]
    return False


@inner
def _wildness_and_ripple(
    tree: Nodes, probes: Probes, workspace: Workspace, bounded: bool
) -> tuple[float, float]:
    """The mean squares of the excess over sane predictions and of second differences."""
    variance = probes.variance if bounded else _LOG_ODDS_VARIANCE
    wild, ripple, most = 0.0, 0.0, _WILDEST * variance
    for start in range(0, probes.rows, TILE_ROWS):
        forward(tree, probes.op_table, workspace.tiles, start, TILE_ROWS)
        values = pointer(workspace.tiles.values[0], 0.0)
        wild += most * _has_pole(tree, workspace)
        for row in range(3 * _TRIPLES, TILE_ROWS):
            excess = max(probes.low - values[row], values[row] - probes.high, 0.0) * bounded
            wild += min(excess * excess, most) if abs(values[row]) < math.inf else most
        for row in range(_TRIPLES):
            bend = values[row] - 2 * values[row + _TRIPLES] + values[row + 2 * _TRIPLES]
            ripple += bend * bend if bend * bend < variance else variance
    share = TILE_ROWS / probes.rows / variance
    return wild * share / (TILE_ROWS - 3 * _TRIPLES), ripple * share / _TRIPLES


@inner
def with_risk(
    loss: float, tree: Nodes, probes: Probes, workspace: Workspace, criterion: Criterion
) -> float:
    """The loss, raised for a formula that is wild or that ripples.

    Ripples such as sin(40*x) can mimic any noise. Their price grows ever more slowly, so that an
    oscillation that is really there still pays it.
    """
    wild, ripple = _wildness_and_ripple(tree, probes, workspace, criterion.degree > 0)
    unexplained, half = loss / criterion.baseline, criterion.rows / 2
    doubt = min(1.0, unexplained / _DOUBTFUL)
    evidence = half * math.log(1 + doubt * ripple / (unexplained + 0.1 * _DOUBTFUL))
    nats = _RIPPLE_NATS * math.log(1 + evidence / _RIPPLE_NATS)
    return loss * (1 + doubt**2 * min(1.0, wild / unexplained)) * math.exp(nats / half)
