"""Measured trajectories, laid end to end, and the sample of them that a search works on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from gp.dynamics import tuning
from gp.engine.genome import Floats, Indices

Interpolation = Literal["auto", "cubic", "linear", "previous"]


class Trajectory(NamedTuple):
    """A row for each time."""

    times: Floats
    states: Floats
    """NaN where one was not measured."""
    inputs: Floats

    def at(self, rows: slice) -> "Trajectory":
        return Trajectory(self.times[rows], self.states[rows], self.inputs[rows])


def resolved(wanted: Interpolation, inputs: Floats, reads_time: bool) -> tuple[Interpolation, ...]:
    """One for each input. "auto" holds one that mostly stays as it is, as a switch does."""
    kinds: list[Interpolation] = [
        wanted if wanted != "auto" else "previous" if unchanged > 0.5 else "cubic"
        for unchanged in (np.diff(inputs, axis=0) == 0).mean(axis=0)
    ]
    return (*kinds, "linear") if reads_time else tuple(kinds)


def drive_of(times: Floats, inputs: Floats, interpolations: Sequence[Interpolation]) -> Floats:
    """By time and input, a cubic in the time since then, from its lowest power."""
    drive = np.zeros((*inputs.shape, 4))
    drive[:, :, 0] = inputs
    for column, kind in enumerate(interpolations if len(times) > 1 else ()):
        if kind == "linear":
            drive[:-1, column, 1] = np.diff(inputs[:, column]) / np.diff(times)
        elif kind == "cubic":
            drive[:-1, column] = CubicSpline(times, inputs[:, column]).c[::-1].T
    return drive


def subdivided(times: Floats, splits: Floats | int) -> tuple[Floats, Indices]:
    """With each interval in so many equal parts, and where the times themselves are among those."""
    places = np.append(0, np.cumsum(np.broadcast_to(splits, len(times) - 1))).astype(np.int64)
    return np.interp(np.arange(places[-1] + 1), places, times), places


def values_of(drive: Floats, since: Floats) -> Floats:
    """The inputs so long after each time."""
    return np.einsum("tip,tp->ti", drive, since[:, None] ** np.arange(4))


@dataclass(frozen=True, eq=False)
class Trajectories:
    """Its arrays have a row for each time of each trajectory."""

    parts: Sequence[Trajectory]
    interpolations: tuple[Interpolation, ...]
    first_row_weight: float = tuning.FIRST_ROW_WEIGHT

    def __len__(self) -> int:
        return len(self.durations)

    @cached_property
    def observed(self) -> Floats:
        return np.concatenate([each.states for each in self.parts])

    @cached_property
    def count(self) -> int:
        """How many values were measured."""
        return int(np.isfinite(self.observed).sum())

    @cached_property
    def durations(self) -> Floats:
        """Until the next time; 0 at the end of a trajectory."""
        return np.concatenate([np.append(np.diff(each.times), 0.0) for each in self.parts])

    @cached_property
    def drive(self) -> Floats:
        return np.concatenate(
            [drive_of(e.times, e.inputs, self.interpolations) for e in self.parts]
        )

    @cached_property
    def scales(self) -> Floats:
        """Each state's deviation, or its size if it hardly varies."""
        least = 1e-4 * np.abs(np.nanmean(self.observed, axis=0))
        scales = np.maximum(np.nanstd(self.observed, axis=0), least)
        return np.where(scales > 0, scales, 1.0)

    @cached_property
    def filled(self) -> Floats:
        """The states with straight lines across their gaps."""
        means, parts = np.nanmean(self.observed, axis=0), []
        for times, states, _ in self.parts:
            parts.append(filled := np.tile(means, (len(times), 1)))
            for column, seen in enumerate(np.isfinite(states).T):
                if seen.any():
                    filled[:, column] = np.interp(times, times[seen], states[seen, column])
        return np.concatenate(parts)

    @cached_property
    def noise_shapes(self) -> Floats:
        """What variances multiply: for measurements and the process, even and relative noise."""
        return self._shapes(self._local_squares)

    def noise_shapes_along(self, states: Floats) -> Floats:
        """The same, where a solution tells the size of each value better than the data does."""
        share = tuning.NEIGHBOURS_SHARE
        return self._shapes(share * self._local_squares + (1 - share) * states**2)

    @cached_property
    def _local_squares(self) -> Floats:
        """Averaged over three times, so that no value near 0 passes for an exact one."""
        ends = np.cumsum([len(each.times) for each in self.parts])[:-1]
        padded = [np.pad(each**2, ((1, 1), (0, 0)), "edge") for each in np.split(self.filled, ends)]
        return np.concatenate([(each[:-2] + each[1:-1] + each[2:]) / 3 for each in padded])

    @cached_property
    def _factors(self) -> Floats:
        """Simulations mostly start from a first row, so in a short series it counts for more."""
        weights = 1 + np.roll(self.durations == 0, 1) * self.first_row_weight / len(self)
        spans = self.durations / self.durations[self.durations > 0].mean()
        sizes = np.maximum(self._local_squares.mean(axis=0), 1e-200)
        by_shape = np.stack([self.scales**2, self.scales**2 / sizes])
        return np.einsum("kt,sd->kstd", [1 / weights, spans], by_shape)

    def _shapes(self, squares: Floats) -> Floats:
        shapes = self._factors.copy()
        shapes[:, 1] *= squares
        return shapes

    @cached_property
    def stride(self) -> int:
        """How far a long series may be thinned, and still show its motion."""
        stride = 1
        while len(self) > stride * tuning.SAMPLED_TIMES and self._can_thin(2 * stride):
            stride *= 2
        return stride

    def points(self, states: Floats) -> Floats:
        """What formulas read at each time, given these states: a row for each of their inputs."""
        return np.hstack((states, self.drive[:, :, 0])).T.copy()

    def since(self, origin: float) -> "Trajectories":
        """With the time that the formulas read, their last input, counted from this origin."""
        shift = np.append(np.zeros(len(self.interpolations) - 1), origin)
        return replace(self, parts=[e._replace(inputs=e.inputs - shift) for e in self.parts])

    def sample(self) -> "Trajectories":
        """A long series is thinned, and then cut to a few windows."""
        for stride in (self.stride, 1) if len(self) > tuning.SAMPLED_TIMES else ():
            parts = _windows([each.at(slice(None, None, stride)) for each in self.parts])
            seen = sum(np.isfinite(each.states).sum(axis=0) for each in parts)
            if np.min(seen) >= tuning.LEAST_SAMPLED:
                return replace(self, parts=parts)
        return self

    def _can_thin(self, stride: int) -> bool:
        """By the variogram, less its value at one step, which is mostly noise."""
        if "previous" in self.interpolations:  # a switch between two kept times would be lost
            return False
        columns = np.hstack((self.filled, self.drive[:, :, 0]))
        near, far = (np.mean((columns[k:] - columns[:-k]) ** 2, axis=0) / 2 for k in (1, stride))
        return bool((far - near <= tuning.THINNED_CHANGE * columns.var(axis=0)).all())


def _windows(parts: list[Trajectory]) -> list[Trajectory]:
    most, total = tuning.SAMPLED_TIMES, sum(len(each.times) for each in parts)
    if total > most:
        size = most // int(np.clip(len(parts), *tuning.WINDOWS))
        windows = [e.at(slice(i, i + size)) for e in parts for i in range(0, len(e.times), size)]
        count = max(1, len(windows) * most // total)
        parts = [windows[i] for i in np.linspace(0, len(windows) - 1, count).astype(int)]
    return [each for each in parts if len(each.times) > 1]
