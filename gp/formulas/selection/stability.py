"""The constraint of stability: poles, wild values and ripples between the rows raise the loss."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.constraints import Constraint
from gp.formulas.dataset import Dataset
from gp.formulas.expression.editing import is_product
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import OpTable, with_columns
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import TILE_ROWS, forward
from gp.formulas.selection import tuning
from gp.formulas.selection.description_length import Criterion
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.nodes import Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, kernel

if TYPE_CHECKING:
    from gp.formulas.fitting.objective import Objective

_TRIPLES = TILE_ROWS // 6
"""A tile of probes begins with this many rows and their neighbours on either side."""


class Probes(NamedTuple):
    """Made-up rows like those that the next sample may bring, and the plausible predictions."""

    table: Floats
    op_table: OpTable
    """With the addresses of the table's columns."""
    rows: int
    low: float
    high: float
    variance: float


class Stability(Constraint):
    """Every search has it. Ripples such as sin(40*x) can mimic any noise, and so are charged."""

    def penalised(self, genes: Genes, losses: Floats, objective: "Objective") -> Floats:
        formulas = objective.formulas
        job = genes, losses, objective.probes, formulas.workspace, objective.criterion
        return formulas.evaluator.run(_penalised, *job)


def probes_for(data: Dataset, tiles: int, formulas: Formulas, rng: np.random.Generator) -> Probes:
    table = aligned_rows(len(data.columns), tiles * TILE_ROWS, np.empty(0))
    floors, ceilings = _reach(data)
    for start in range(0, tiles * TILE_ROWS, TILE_ROWS):
        tile = table[:, start : start + TILE_ROWS]
        tile[:, : 3 * _TRIPLES] = _rows_with_neighbours(data, rng)
        tile[:, 3 * _TRIPLES :] = _spread_rows(data, floors, ceilings, rng)
        tile[:, -1:] = floors  # a row of zeros, where there can be one, is no rarity
    op_table = with_columns(formulas.op_table, table)
    plausible = formulas.loss.plausible_predictions(data.target)
    return Probes(table, op_table, tiles * TILE_ROWS, *plausible)


def _rows_with_neighbours(data: Dataset, rng: np.random.Generator) -> Floats:
    """Some rows, each with a close neighbour on either side."""
    rows, others = (data.columns[:, each] for each in rng.integers(len(data), size=(2, _TRIPLES)))
    lows, highs = data.extremes
    most = np.where((lows >= 0) | (highs <= 0), 2 * tuning.NEIGHBOUR_STEP * np.abs(rows), np.inf)
    steps = (tuning.NEIGHBOUR_STEP * (others - rows)).clip(-most, most)
    return np.hstack((rows - steps, rows, rows + steps))


def _spread_rows(
    data: Dataset, floors: Floats, ceilings: Floats, rng: np.random.Generator
) -> Floats:
    """Half lie on the line through two rows. The rest are rows with one input anywhere in reach."""
    count = TILE_ROWS - 3 * _TRIPLES
    rows, others = rng.integers(len(data), size=(2, count))
    rows = np.where(rng.random(count) < tuning.EDGE_PROBES, rng.choice(data.edge_rows, count), rows)
    probes, half = data.columns[:, rows], count // 2
    towards = data.columns[:, others[half:]] - probes[:, half:]
    probes[:, half:] += rng.uniform(-tuning.EXTRAPOLATION, 0.5, count - half) * towards
    moved = rng.integers(len(probes), size=half)
    reach = (ceilings - floors)[moved, 0]
    probes[moved, np.arange(half)] = floors[moved, 0] + reach * rng.uniform(
        -tuning.EXTRAPOLATION, 1 + tuning.EXTRAPOLATION, half
    )
    return probes.clip(floors, ceilings, out=probes)


def _reach(data: Dataset) -> tuple[Floats, Floats]:
    """How far each input may go in the next sample: the further, the fewer rows have been seen."""
    lows, highs = data.extremes
    beyond = (highs - lows) * min(tuning.MAX_REACH, tuning.REACH / math.sqrt(len(data)))
    # An input of one sign keeps it, but a small count may well come to 0.
    floors = np.where(lows >= 0, np.maximum(lows - beyond, lows / 2), lows - beyond)
    ceilings = np.where(highs <= 0, np.minimum(highs + beyond, highs / 2), highs + beyond)
    counts = (data.columns[:, :256] % 1 == 0).all(axis=1, keepdims=True)
    return np.where(counts & (lows > 0) & (lows <= tuning.SMALL_COUNT), 0.0, floors), ceilings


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
def _wildness_and_ripple(tree: Nodes, probes: Probes, workspace: Workspace) -> tuple[float, float]:
    """The mean squares of the excess over plausible predictions, and of second differences."""
    variance = probes.variance
    wild, ripple, most = 0.0, 0.0, tuning.WILDEST * variance
    for start in range(0, probes.rows, TILE_ROWS):
        forward(tree, probes.op_table, workspace.tiles, start, TILE_ROWS)
        values = pointer(workspace.tiles.values[0], 0.0)
        wild += most * _has_pole(tree, workspace)
        for row in range(3 * _TRIPLES, TILE_ROWS):
            excess = max(probes.low - values[row], values[row] - probes.high, 0.0)
            wild += min(excess * excess, most) if abs(values[row]) < math.inf else most
        for row in range(_TRIPLES):
            bend = values[row] - 2 * values[row + _TRIPLES] + values[row + 2 * _TRIPLES]
            ripple += bend * bend if bend * bend < variance else variance
    share = TILE_ROWS / probes.rows / variance
    return wild * share / (TILE_ROWS - 3 * _TRIPLES), ripple * share / _TRIPLES


@kernel
def _penalised(
    genes: Nodes, losses: Floats, probes: Probes, workspace: Workspace, criterion: Criterion
) -> Floats:
    raised, half = losses.copy(), criterion.rows / 2
    for row in range(len(genes)):
        if not losses[row] > criterion.floor:
            continue
        wild, ripple = _wildness_and_ripple(genes[row], probes, workspace)
        unexplained = losses[row] / criterion.baseline
        doubt = min(1.0, unexplained / tuning.TRUSTED_ERROR)
        share = doubt * ripple / (unexplained + 0.1 * tuning.TRUSTED_ERROR)
        nats = tuning.RIPPLE_NATS * math.log(1 + half * math.log(1 + share) / tuning.RIPPLE_NATS)
        raised[row] *= 1 + doubt**2 * min(1.0, wild / unexplained)
        raised[row] *= math.exp(nats / half)
    return raised
