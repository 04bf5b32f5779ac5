"""The constraint of stability: poles, wild values and ripples between the rows raise the loss."""

import math
from typing import TYPE_CHECKING, Literal, NamedTuple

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
from gp.formulas.selection.intervals import bound
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.nodes import Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, kernel

if TYPE_CHECKING:
    from gp.formulas.fitting.objective import Objective

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
_TRIPLES = TILE_ROWS // 6
"""A tile of probes begins with this many rows and their neighbours on either side."""
_SWEEP = 8
"""Points along one input: a value that it takes, the next, four between those, and two more."""


class Probes(NamedTuple):
    """Made-up rows like those that the next sample may bring, and the plausible predictions."""

    table: Floats
    op_table: OpTable
    """With the addresses of the table's columns."""
    rows: int
    gap_rows: int
    """How many follow those, and sweep across the gaps between an input's values."""
    box: Floats
    """Each input's least and greatest value."""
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
    rows = tiles * TILE_ROWS
    gap_rows = rows * bool(data.gaps)
    table = aligned_rows(len(data.columns), rows + gap_rows, np.empty(0))
    if gap_rows:
        table[:, rows : rows + gap_rows] = _sweeps(data, gap_rows // _SWEEP, rng)
    floors, ceilings = _reach(data)
    for start in range(0, rows, TILE_ROWS):
        tile = table[:, start : start + TILE_ROWS]
        tile[:, : 3 * _TRIPLES] = _rows_with_neighbours(data, rng)
        tile[:, 3 * _TRIPLES :] = _spread_rows(data, floors, ceilings, rng)
        tile[:, -1:] = np.clip(0.0, floors, ceilings)  # a row of zeros is no rarity
    op_table = with_columns(formulas.op_table, table)
    plausible = formulas.loss.plausible_predictions(data.target)
    return Probes(table, op_table, rows, gap_rows, np.hstack(data.extremes), *plausible)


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


def _sweeps(data: Dataset, count: int, rng: np.random.Generator) -> Floats:
    """Each starts from a row that lies at the edge of a gap, and moves that input alone."""
    sweeps = np.empty((len(data.columns), count, _SWEEP))
    inputs = rng.choice(list(data.gaps), count)
    for index in np.unique(inputs):
        levels, column, own = data.gaps[index], data.columns[index], inputs == index
        widths = np.diff(levels)
        gaps = rng.choice(len(widths), own.sum(), p=widths / widths.sum())
        order = np.argsort(column, kind="stable")
        first, last = (np.searchsorted(column[order], levels[gaps], side) for side in _SIDES)
        sweeps[:, own] = data.columns[:, order[rng.integers(first, last)], None]
        known = levels[(gaps[:, None] + np.arange(-1, 3)).clip(0, len(widths))]
        between = (np.arange(_SWEEP - 4) + rng.random((len(gaps), _SWEEP - 4))) / (_SWEEP - 4)
        between = known[:, 1:2] + between * widths[gaps, None]
        sweeps[index, own] = np.hstack((known[:, :2], between, known[:, 2:]))
    return sweeps.reshape(len(sweeps), -1)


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
def _straddling(tree: Nodes, workspace: Workspace) -> int:
    """A bit for each triple of that tile that lies across some threshold."""
    ops, bits = workspace.ops, 0
    for index in range(tree[0]["span"]):
        is_step = tree[index]["op"] == ops.step
        if is_step or tree[index]["op"] == ops.branch:
            sides = pointer(workspace.tiles.values[index if is_step else index + 1], 0.0)
            for row in range(_TRIPLES):
                if sides[row] != sides[row + 2 * _TRIPLES]:
                    bits |= 1 << row
    return bits


@inner
def _wildness_and_ripple(tree: Nodes, probes: Probes, workspace: Workspace) -> tuple[float, float]:
    """The mean squares of the excess over plausible predictions, and of second differences.

    One threshold is no ripple, and has its own price.
    """
    variance = probes.variance
    wild, ripple, jumps, most = 0.0, 0.0, 0.0, tuning.WILDEST * variance
    for start in range(0, probes.rows, TILE_ROWS):
        forward(tree, probes.op_table, workspace.tiles, start, TILE_ROWS)
        values = pointer(workspace.tiles.values[0], 0.0)
        wild += most * _has_pole(tree, workspace)
        for row in range(3 * _TRIPLES, TILE_ROWS):
            excess = max(probes.low - values[row], values[row] - probes.high, 0.0)
            wild += min(excess * excess, most) if abs(values[row]) < math.inf else most
        straddling = _straddling(tree, workspace)
        for row in range(_TRIPLES):
            bend = values[row] - 2 * values[row + _TRIPLES] + values[row + 2 * _TRIPLES]
            square = bend * bend if bend * bend < variance else variance
            ripple, jumps = ripple + square, jumps + square * (straddling >> row & 1)
    share = TILE_ROWS / probes.rows / variance
    excused = min(jumps * share / _TRIPLES, tuning.RIPPLE_OF_A_STEP)
    return wild * share / (TILE_ROWS - 3 * _TRIPLES), ripple * share / _TRIPLES - excused


@inner
def _wiggle(tree: Nodes, probes: Probes, workspace: Workspace) -> float:
    """The mean square of how far it swings within a gap, as a share of the variance.

    One turn is expected where the values on either side rise and then fall, or fall and rise.
    """
    total = 0.0
    for start in range(probes.rows, probes.rows + probes.gap_rows, TILE_ROWS):
        forward(tree, probes.op_table, workspace.tiles, start, TILE_ROWS)
        values = pointer(workspace.tiles.values[0], 0.0)
        for at in range(0, TILE_ROWS, _SWEEP):
            end, path = at + _SWEEP - 2, 0.0
            before, after = values[at + 1] - values[at], values[end + 1] - values[end]
            for row in range(at + 1, end):
                path += abs(values[row + 1] - values[row])
            swing = (path - abs(values[end] - values[at + 1])) / 2
            if before * after <= 0:
                swing -= tuning.EXPECTED_TURN * max(abs(before), abs(after))
            share = max(swing, 0.0) ** 2 / probes.variance
            total += min(share, 1.0) if path < math.inf else 0.0  # a law may have a narrow domain
    return total * _SWEEP / max(probes.gap_rows, 1)


@inner
def _is_steep(tree: Nodes, workspace: Workspace, bounds: Floats) -> bool:
    """Whether some exponential is astronomic, as far as `bound` has got."""
    for index in range(tree[0]["span"]):
        if (
            tree[index]["op"] == workspace.ops.exp
            and bounds[index + 1, 1] > tuning.LARGEST_EXPONENT
        ):
            return True
    return False


@kernel
def _penalised(
    genes: Nodes, losses: Floats, probes: Probes, workspace: Workspace, criterion: Criterion
) -> Floats:
    raised, half = losses.copy(), criterion.rows / 2
    bounds, margin = (
        np.empty((genes.shape[1], 2)),
        tuning.WILDEST_BOUND * (probes.high - probes.low),
    )
    for row in range(len(genes)):
        tree = genes[row]
        if not losses[row] > criterion.floor:
            continue
        wild, ripple = _wildness_and_ripple(tree, probes, workspace)
        unexplained = losses[row] / criterion.baseline
        doubt = min(1.0, unexplained / tuning.TRUSTED_ERROR)
        share = doubt * ripple / (unexplained + 0.1 * tuning.TRUSTED_ERROR)
        nats = tuning.RIPPLE_NATS * math.log(1 + half * math.log(1 + share) / tuning.RIPPLE_NATS)
        factor = 1 + doubt**2 * min(1.0, wild / unexplained)
        wiggle = _wiggle(tree, probes, workspace)
        factor += wiggle / (unexplained + wiggle / tuning.MAX_WIGGLE)
        is_bounded = bound(tree, probes.box, probes.op_table, workspace, bounds)
        if not (
            is_bounded
            and bounds[0, 0] > probes.low - margin
            and bounds[0, 1] < probes.high + margin
        ):
            nats += tuning.UNBOUNDED_NATS
            factor += doubt * tuning.UNBOUNDED_SHARE
        nats += tuning.STEEP_NATS * _is_steep(tree, workspace, bounds)
        raised[row] *= factor * math.exp(nats / half)
    return raised
