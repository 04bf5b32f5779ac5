"""Dormand and Prince's Runge-Kutta pair of orders 5 and 4, on many stretches of time at once.

Each stretch has a lane of the formulas' tiles and a step size of its own. Derivatives by the start
and by the parameters go through the same stages, so they are those of the computed solution.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.integrate import RK45

from gp.dynamics import tuning
from gp.engine.genome import Floats
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import Op, OpTable, with_columns
from gp.formulas.expression.workspace import LARGEST_FORMULA, Tiles
from gp.formulas.fitting.autodiff import TILE_ROWS, KernelData, differentiate, forward, tile_memory
from gp.formulas.losses import SquaredError
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, kernel

MAX_NODES = 2 * LARGEST_FORMULA
"""Of one equation."""

# A row of weights for each stage. The last stage is at the solution, and serves the error estimate.
_STAGES = 7
_TABLEAU = np.vstack((np.pad(RK45.A, ((0, 0), (0, 1))), RK45.B))
_STAGE_TIMES, _ERROR_WEIGHTS = np.append(RK45.C, 1.0), RK45.E.copy()
_SHORTEST_STEP = 1e-12  # of an interval


class VectorField(NamedTuple):
    trees: Nodes
    """A row for each state's rate of change."""
    slots: Integers
    """For each of their nodes, the index of the parameter that it holds, or -1."""
    parameters: int


class Intervals(NamedTuple):
    """A row for each."""

    durations: Floats
    drive: Floats
    """From `drive_of`."""
    tolerances: Floats
    """The absolute error that one step may make in each state."""


class _Lanes(NamedTuple):
    """The last axis of each array is the lane. A column is the value or one of its derivatives."""

    op_tables: OpTable
    arguments: Floats
    """What the formulas read: the states and then the inputs."""
    unit: KernelData
    """A loss under which adjoints are plain derivatives."""
    tiles: Tiles


class Integrator:
    """It has memory of its own, so it serves one thread."""

    def __init__(self, spaces: Sequence[Formulas]) -> None:
        self._evaluator, self._memory = spaces[0].evaluator, tile_memory(MAX_NODES)
        arguments = aligned_rows(int(spaces[0].ops.constant), TILE_ROWS, np.empty(0))
        op_tables = np.zeros((len(spaces), max(len(each.op_table) for each in spaces)), Op.layout)
        for table, space in zip(op_tables, spaces, strict=True):
            table[: len(space.op_table)] = with_columns(space.op_table, arguments)
        self._loss = SquaredError()
        unit = KernelData(op_tables[0], np.zeros(TILE_ROWS), np.ones(TILE_ROWS), self._loss.loops())
        self._lanes = _Lanes(op_tables, arguments, unit, Tiles.new(memory=self._memory.ctypes.data))

    def shoot(
        self, field: VectorField, starts: Floats, intervals: Intervals, derivatives: bool = True
    ) -> Floats:
        """By interval and state: its end, and the derivatives of that by the start and parameters.

        An interval that fails, or takes too many steps, has NaN.
        """
        count, states = starts.shape
        out = np.zeros((count, states, 1 + derivatives * (states + field.parameters)))
        out[:, :, 0] = starts
        if derivatives:
            out[:, :, 1 : 1 + states] = np.eye(states)
        limits = tuning.MOST_STEPS, tuning.MOST_STEPS + tuning.MEAN_STEPS * count
        self._evaluator.run(_solve, field, self._lanes, intervals, 1, 0.0, *limits, out)
        return out

    def simulate(
        self, field: VectorField, start: Floats, intervals: Intervals, steps: int
    ) -> Floats:
        """The states at the end of each interval, one after another. From a failure on, NaN.

        It may take so many `steps`, beside the usual ones for each interval.
        """
        count = len(intervals.durations)
        out = np.full((count, len(start), 1), math.nan)
        out[0, :, 0], steps = start, steps + tuning.MEAN_STEPS * count
        job = intervals, count, tuning.SIMULATION_TOLERANCE, steps, steps, out
        self._evaluator.run(_solve, field, self._lanes, *job)
        return out[:, :, 0]


@inner
def _rates(
    field: VectorField, lanes: _Lanes, at: Floats, columns: int, count: int, out: Floats
) -> None:
    """The rates of change of the states `at`, and of their derivatives, by the chain rule."""
    states, tiles, unit = len(field.trees), lanes.tiles, lanes.unit
    for state in range(states):
        for lane in range(count):
            lanes.arguments[state, lane] = at[state, 0, lane]
    for state in range(states):
        tree, table = field.trees[state], lanes.op_tables[state]
        forward(tree, table, tiles, 0, count)
        values = pointer(tiles.values[0], 0.0)
        for column in range(columns):
            for lane in range(count):
                out[state, column, lane] = 0.0 if column else values[lane]
        if columns == 1:
            continue
        for node in range(tree[0]["span"]):
            tiles.wanted[node] = 1
        tiles.has_gaps = 1
        differentiate(
            tree, KernelData(table, unit.target, unit.root_weights, unit.loss), tiles, 0, count
        )
        for node in range(tree[0]["span"]):
            op, slot = tree[node]["op"], field.slots[state, node]
            adjoints = pointer(tiles.adjoints[node], 0.0)
            for lane in range(count if slot >= 0 else 0):
                out[state, 1 + states + slot, lane] += adjoints[lane]
            for column in range(1, columns if op < states else 0):
                for lane in range(count):
                    out[state, column, lane] += adjoints[lane] * at[op, column, lane]


@inner
def _advance(
    stage: int, start: Floats, rates: Floats, steps: Floats, count: int, out: Floats
) -> None:
    """Where this stage's rates are taken."""
    for state in range(len(start)):
        for column in range(start.shape[1]):
            point = out[state, column]
            for lane in range(count):
                point[lane] = start[state, column, lane]
            for earlier in range(stage):
                weight, rate = _TABLEAU[stage, earlier], rates[earlier, state, column]
                for lane in range(count):
                    point[lane] += weight * steps[lane] * rate[lane]


@inner
def _error_rate(rates: Floats, state: int, column: int, lane: int) -> float:
    """A step's estimated error, over its length."""
    estimate = 0.0
    for stage in range(_STAGES):
        estimate += _ERROR_WEIGHTS[stage] * rates[stage, state, column, lane]
    return estimate


@kernel
def _solve(
    field: VectorField,
    lanes: _Lanes,
    intervals: Intervals,
    length: int,
    relative: float,
    most_steps: int,
    total_steps: int,
    out: Floats,
) -> None:
    """Carry each `length`-th row of `out` through that many intervals, leaving the end of each."""
    durations, drive, tolerances = intervals
    _, states, columns = out.shape
    work = np.empty((_STAGES + 2, states, columns, TILE_ROWS))
    start, point, steps = work[_STAGES], work[_STAGES + 1], np.empty(TILE_ROWS)
    pending, left = np.empty(len(out) // length, np.int64), len(out) // length
    for index in range(left):
        pending[index] = index * length
    elapsed, proposed, tries = np.zeros(len(out)), durations.copy(), np.zeros(len(out))
    while left and total_steps > 0:
        count = min(left, TILE_ROWS)
        left, total_steps = left - count, total_steps - count
        first = left
        for lane in range(count):
            row = pending[first + lane]
            steps[lane] = min(proposed[row], durations[row] - elapsed[row])
            for state in range(states):
                for column in range(columns):
                    start[state, column, lane] = out[row, state, column]
        for stage in range(_STAGES):
            _advance(stage, start, work, steps, count, point)
            for index in range(drive.shape[1]):
                for lane in range(count):
                    row, value = pending[first + lane], 0.0
                    since = elapsed[row] + _STAGE_TIMES[stage] * steps[lane]
                    for power in range(3, -1, -1):
                        value = value * since + drive[row, index, power]
                    lanes.arguments[states + index, lane] = value
            _rates(field, lanes, point, columns, count, work[stage])
        for lane in range(count):
            row, step, error = pending[first + lane], steps[lane], 0.0
            for state in range(states):
                allowed = tolerances[row, state] + relative * abs(start[state, 0, lane])
                error += (step * _error_rate(work, state, 0, lane) / allowed) ** 2
                # Once a fast phase is over, only the derivatives show that a step is unstable.
                if columns > 1:
                    allowed = tuning.DERIVATIVE_TOLERANCE * (1 + abs(start[state, 1 + state, lane]))
                    error += (step * _error_rate(work, state, 1 + state, lane) / allowed) ** 2
            if error <= 1:
                for state in range(states):
                    for column in range(columns):
                        out[row, state, column] = point[state, column, lane]
            if step == 0 or (error <= 1 and step == durations[row] - elapsed[row]):
                if (row + 1) % length == 0:
                    continue
                for state in range(states):
                    out[row + 1, state, 0] = out[row, state, 0]
                proposed[row + 1], row = 2 * proposed[row], row + 1
                proposed[row] = min(proposed[row], durations[row])
            else:
                elapsed[row] += step * (error <= 1)
                change = min(5.0, max(0.2, 0.9 * error**-0.1)) if error < math.inf else 0.2
                proposed[row], tries[row] = change * step, tries[row] + 1
                if tries[row] > most_steps or proposed[row] < _SHORTEST_STEP * durations[row]:
                    total_steps = 0
            pending[left], left = row, left + 1
    for index in range(left):
        for state in range(states):
            out[pending[index], state, 0] = math.nan
