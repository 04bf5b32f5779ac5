"""Fitting a system to trajectories by multiple shooting, with a node at every time (Bock, 1983).

The states at the nodes are fitted along with the parameters, so the path stays near the data
however poor or chaotic the system is. Process noise lets the path jump at the nodes. Without it,
the fitted path is one solution of the equations. The variances of all noise are fitted too.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import lsq_linear

from gp.dynamics import kalman, tuning
from gp.dynamics.integrator import Integrator, Intervals
from gp.dynamics.system import System
from gp.dynamics.trajectories import Trajectories, values_of
from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset, relative
from gp.formulas.expression.genome import Formulas

_FLOORS = np.square([[tuning.LEAST_MEASUREMENT_NOISE], [tuning.LEAST_PROCESS_NOISE]])[:, None]


class Path(NamedTuple):
    """What is fitted beside the parameters."""

    states: Floats
    variances: Floats
    """By kind of noise, shape and state: what multiplies each of the data's `noise_shapes`."""
    ceiling: float = math.inf
    """On the measurements' deviations. Else a state that is unexplained may pass for noise."""

    @property
    def noise_levels(self) -> Floats:
        """Each state's typical deviation, as a share of its scale."""
        return np.sqrt(self.variances.sum(axis=(0, 1)))

    def revived(self, share: float = tuning.REVIVED_SHARE) -> "Path":
        """With some of each kind of noise, as a start for another system."""
        least = tuning.REVIVED_SHAPE * self.noise_levels**2
        by_shape = np.maximum(self.variances.sum(axis=0), least)
        variances = np.maximum(self.variances, share * by_shape)
        variances[0] = np.minimum(variances[0], self.ceiling**2)
        return self._replace(variances=variances)

    def moved(self, shifts: Floats, logs: Floats) -> "Path":
        variances = self.variances * np.exp(logs)
        variances[0] = np.minimum(variances[0], self.ceiling**2)
        return Path(self.states + shifts, variances, self.ceiling)

    def without_process_noise(self) -> "Path":
        return Path(self.states, self.variances * np.array([1.0, 0.0])[:, None, None])


class Fit(NamedTuple):
    system: System
    path: Path
    nats: float
    """The data's negative log-likelihood. It is infinite if the system cannot be integrated."""


class Linearisation(NamedTuple):
    shots: Floats
    filtered: kalman.Filtered
    nats: float

    @property
    def whitened(self) -> Floats:
        """A row for each measurement: its residual, and how that changes with each parameter."""
        return self.filtered.whitened[self.filtered.variances < math.inf]


class MultipleShooting:
    def __init__(self, spaces: Sequence[Formulas], data: Trajectories) -> None:
        self.data, self.integrator = data, Integrator(spaces)
        self._scale = max(1.0, data.count / tuning.USUAL_VALUES)

    def first_path(self, ceiling: float = math.inf) -> Path:
        variances = np.full((2, 2, len(self.data.scales)), tuning.FIRST_NOISE**2)
        variances[0] = min(tuning.FIRST_NOISE, ceiling) ** 2
        return Path(self.data.filled, variances, ceiling)

    def fit(self, system: System, path: Path, cutoff: float = math.inf, final: bool = False) -> Fit:
        """By damped Gauss-Newton steps. It gives up unless it is heading below `cutoff`."""
        values, damping, update = system.values, 1.0, _VarianceUpdate()
        if (now := self.linearised(system, values, path)) is None:
            return Fit(system, path, math.inf)
        tolerance = self._scale * (tuning.FINAL_TOLERANCE if final else tuning.SEARCH_TOLERANCE)
        for step in range(tuning.FINAL_STEPS if final else tuning.SEARCH_STEPS):
            rise = self._scale * tuning.ALLOWED_RISE
            rise += (not step) * tuning.FIRST_RISE * self.data.count
            for retry in range(tuning.RETRIES):
                change = self._step_short_of_poles(now.whitened, system, values, path, damping)
                shifts, logs = self._path_step(path, now, change)
                logs = logs if retry else update.extrapolated(logs)
                moved = path.moved(0.5**retry * shifts, 0.5**retry * logs)
                trial = np.clip(values + change, *system.bounds)
                tried = self.linearised(system, trial, moved)
                if tried and tried.nats < now.nats + rise:
                    break
                damping, update = 10 * damping, _VarianceUpdate()
            else:
                if not step:  # so the path that it came with was never one of its own
                    return Fit(system, path, math.inf)
                break
            assert tried is not None
            gain, values, path, now = now.nats - tried.nats, trial, moved, tried
            damping = max(damping / 4, 1e-6)
            if abs(gain) < tolerance or (step and now.nats - tuning.OPTIMISM * gain > cutoff):
                break
        return Fit(system.with_values(values), path, now.nats)

    def linearised(self, system: System, values: Floats, path: Path) -> Linearisation | None:
        data, noise = self.data, self._noise(path)
        tolerances = tuning.TOLERANCE_IN_NOISE * np.sqrt(noise[0] + noise[1])
        intervals = Intervals(data.durations, data.drive, tolerances)
        shots = self.integrator.shoot(system.field(values), path.states, intervals)
        if not np.isfinite(shots).all():
            return None
        job = shots, path.states, data.observed, noise, data.durations, data.scales**2
        filtered = kalman.filtered(*job)
        squares = float(np.square(filtered.whitened[:, :, 0]).sum())
        # Residuals that are too large for the noise count as if all variances were raised to suit.
        excess = max(1.0, squares / data.count)
        logs = np.log(filtered.variances / data.scales**2)[filtered.variances < math.inf].sum()
        nats = (logs + data.count * math.log(excess) + squares / excess) / 2
        is_finite = math.isfinite(nats) and np.isfinite(filtered.whitened).all()
        return Linearisation(shots, filtered, nats) if is_finite else None

    def is_converged(self, fit: Fit) -> bool:
        """Whether a full step promises next to nothing. On the way to infinity it promises much."""
        system, values = fit.system, fit.system.values
        if (now := self.linearised(system, values, fit.path)) is None:
            return False
        residuals, jacobian = now.whitened[:, 0], now.whitened[:, 1:]
        left = residuals + jacobian @ _parameter_step(now.whitened, system, values, 0.0)
        return bool((residuals @ residuals - left @ left) / 2 < self._scale * tuning.CONVERGED)

    def unexplained(self, system: System) -> float:
        """The share of the first trajectory's variance that a run from its first row misses."""
        data, count = self.data, len(self.data.parts[0].times)
        tolerances = np.tile(tuning.ROUGH_TOLERANCE * data.scales, (count, 1))
        intervals = Intervals(data.durations[:count], data.drive[:count], tolerances)
        ends = self.integrator.simulate(
            system.field(system.values), data.filled[0], intervals, tuning.MOST_STEPS
        )
        squares = ((data.filled[1:count] - ends[:-1]) / data.scales) ** 2
        return float(np.fmin(squares.mean(), 1.0))

    def derivatives(self, system: System, path: Path) -> list[Dataset]:
        """For each state, the rate that would close the gaps in the path, between its nodes.

        It is the system's own rate, plus the smoothed process noise per unit of time. That is the
        integral form of the equations, so no noisy value is differentiated. Its error shrinks with
        the system's.
        """
        data, noise, size = self.data, self._noise(path), len(system.rows)
        now = self.linearised(system, system.values, path)
        if now is None:
            return []
        still = np.append(1.0, np.zeros(len(system.values)))
        changes, errors, _ = kalman.smoothed(now.shots, now.filtered, data.durations, still)
        rows, halves, jumps = data.durations > 0, data.durations / 2, noise[1] * errors[1]
        intervals = Intervals(halves, data.drive, tuning.TOLERANCE_IN_NOISE * np.sqrt(noise.sum(0)))
        field, starts = system.field(system.values), path.states + changes
        middles = self.integrator.shoot(field, starts, intervals, False)[:, :, 0] + jumps / 2
        inputs = values_of(data.drive, halves)
        mean_flow = (now.shots[:, :, 1 : 1 + size] + np.eye(size)) / 2
        misfits = (np.linalg.pinv(mean_flow) @ jumps[:, :, None])[:, :, 0]
        columns, durations = np.hstack((middles, inputs))[rows].T.copy(), data.durations[rows]
        weights, tables = durations[:, None] ** 2 / noise.sum(axis=0)[rows], []
        for index, (space, row) in enumerate(zip(system.spaces, system.rows, strict=True)):
            table = Dataset(columns, misfits[rows, index] / durations, relative(weights[:, index]))
            table.target[:] += space.values(row, table)
            tables.append(table[np.isfinite(table.target) & np.isfinite(columns).all(axis=0)])
        return tables if min(map(len, tables)) > 1 else []

    def _step_short_of_poles(
        self, whitened: Floats, system: System, values: Floats, path: Path, damping: float
    ) -> Floats:
        """Damped further while it takes a template's divisor too far towards 0 or infinity.

        Past either, the fit runs off for good. A free search has other starts to fall back on.
        """
        change = _parameter_step(whitened, system, values, damping)
        if not system.has_template:
            return change
        points = self.data.points(path.states)
        before, most = system.divisors(values, points), tuning.DIVISOR_STEP
        has_one_sign = (before > 0).all(axis=1) | (before < 0).all(axis=1)
        while has_one_sign.any():
            ratios = (system.divisors(values + change, points) / before)[has_one_sign]
            if not ((ratios < 1 / most) | (ratios > most)).any():
                break
            change = _parameter_step(whitened, system, values, damping := 4 * damping)
        return change

    def _shapes(self, path: Path) -> Floats:
        is_solution = not path.variances[1].any()
        return self.data.noise_shapes_along(path.states) if is_solution else self.data.noise_shapes

    def _noise(self, path: Path) -> Floats:
        shapes, variances = self._shapes(path), path.variances[:, :, None]
        even, proportional = variances[:, 0] + _FLOORS, variances[:, 1]
        return even * shapes[:, 0] + proportional * shapes[:, 1]

    def _path_step(self, path: Path, now: Linearisation, change: Floats) -> tuple[Floats, Floats]:
        """For the states, and for the variances' logarithms by Wood and Fasiolo's (2017) update."""
        job = now.shots, now.filtered, self.data.durations, np.append(1.0, change)
        changes, errors, expected = kalman.smoothed(*job)
        seen, due = np.einsum("kstd,pktd->pksd", self._shapes(path), [errors**2, expected])
        most = tuning.VARIANCE_STEP
        return changes, np.log(np.where(due > 0, seen / due, 1.0).clip(1 / most, most))


class _VarianceUpdate:
    """A variance that heads for 0 creeps there, so its steps are lengthened by the secant rule."""

    def __init__(self) -> None:
        self._last: Floats | float = math.inf
        self._pace: Floats | float = 1.0

    def extrapolated(self, logs: Floats) -> Floats:
        remaining = np.maximum(1 - np.nan_to_num(logs / self._last), 1 / tuning.PACE_GROWTH)
        self._last, self._pace = logs, np.clip(self._pace / remaining, 1.0, tuning.MAX_PACE)
        steps = np.where(logs < 0, self._pace, 1.0) * logs
        return np.maximum(steps, -math.log(tuning.VARIANCE_STEP))


def _parameter_step(whitened: Floats, system: System, values: Floats, damping: float) -> Floats:
    """With a `damping` of 1, changing a parameter by its own size costs half a nat."""
    if not len(values):
        return values
    jacobian, residuals = whitened[:, 1:], np.append(-whitened[:, 0], np.zeros(len(values)))
    lengths = np.sqrt(np.einsum("ij,ij->j", jacobian, jacobian)) + 1e-300
    brakes = math.sqrt(damping) / np.maximum(np.abs(values) * lengths, 1.0)
    design = np.vstack((jacobian / lengths, np.diag(brakes)))
    if system.is_bounded:
        bounds = (system.bounds - values) * lengths
        return lsq_linear(design, residuals, tuple(bounds), method="bvls").x / lengths
    return np.linalg.lstsq(design, residuals)[0] / lengths
