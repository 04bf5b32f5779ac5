"""The data of one fit, and the samples of it that the search works on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gp.engine.genome import Floats
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.nodes import Integers

_TAIL = 0.002  # of the rows; a larger share shows in any sample
_DECADES = 1.5  # a target that spans more may have errors in proportion to its size
_WIDE_GAP = 0.05  # of an input's range
_WEIGHT_BITS = 28
_ROWS_PER_GROUP = 24  # that a sample takes before it takes another group
_SAMPLED_GROUPS = 48  # more would seldom change which formula is best
_MIN_SIZE = 1e-135  # the squared residuals of smaller targets would round to 0


def spans_decades(target: Floats) -> bool:
    small, large = np.quantile(np.abs(target), [0.02, 0.98])
    return bool(small > 0 and large > small * 10**_DECADES)


def relative_weights(target: Floats) -> Floats:
    """One over the target's square. If it reaches zero, sizes below the median count as that."""
    sizes = np.abs(target)
    least = sizes.min() if target.min() > 0 or target.max() < 0 else np.median(sizes[sizes > 0])
    least = max(least, _MIN_SIZE)
    return np.maximum((least / np.maximum(sizes, least)) ** 2, 1e-290)


def relative(weights: Floats) -> Floats:
    """As shares of the largest, rounded so that their scale leaves no trace in the last digits."""
    fractions, exponents = np.frexp(np.maximum(weights / weights.max(), 1e-290))
    return np.ldexp(np.rint(np.ldexp(fractions, _WEIGHT_BITS)), exponents - _WEIGHT_BITS)


def _whole_groups(groups: Integers, count: int, rng: np.random.Generator) -> Integers:
    """About `count` rows of a few groups, since each group needs rows for its own constants."""
    sizes = np.bincount(groups)
    present = np.flatnonzero(sizes)
    wanted = count / min(sizes[present].mean(), _ROWS_PER_GROUP)
    chosen = rng.permutation(present)[: int(np.clip(np.ceil(wanted), 2, _SAMPLED_GROUPS))]
    most = max(count // len(chosen), _ROWS_PER_GROUP)
    rows = [rng.permutation(np.flatnonzero(groups == each))[:most] for each in chosen]
    return rng.permutation(np.concatenate(rows))


def _aligned(table: Floats) -> Floats:
    copy = aligned_rows(len(table), table.shape[1], np.empty(0))[:, : table.shape[1]]
    copy[:] = table
    return copy


@dataclass(frozen=True, eq=False)
class Dataset:
    columns: Floats
    """A contiguous row for each input."""
    target: Floats
    weights: Floats
    """All above 0."""
    groups: Integers | None = None
    """Each row's, counted from 0, if a formula's constants may differ among groups."""
    sigma: Floats | None = None
    """Each residual's error bar, if the weights come from such."""
    sigma_parts: Floats | None = None
    """If inputs have error bars too: a row of them for each input, and last the target's."""
    is_relative: bool = False
    """Whether the weights hold one over the target's square."""

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, rows: Any) -> "Dataset":
        others = self.target, self.weights, self.groups, self.sigma, self.sigma_parts
        taken: Any = (each if each is None else each[..., rows].copy() for each in others)
        return Dataset(_aligned(self.columns[:, rows]), *taken, is_relative=self.is_relative)  # type: ignore[misc]

    def without(self, rows: Integers) -> "Dataset":
        return self[np.delete(np.arange(len(self)), rows)] if len(rows) else self

    def sample(self, count: int, rng: np.random.Generator, tails: bool = False) -> "Dataset":
        """Up to `count` rows in random order, weighted so that they stand for all.

        Rows at the inputs' extremes are taken on purpose, since formulas fail there first.
        With `tails`, so are those with a target far from all others, which chance would pass by.
        """
        if self.groups is not None:
            return self[_whole_groups(self.groups, count, rng)]
        if count >= len(self):
            return self[rng.permutation(len(self))]
        wanted = np.union1d(self.edge_rows, self._tail_rows()) if tails else self.edge_rows
        edges = rng.permutation(wanted)[: count // 8]
        drawn = rng.choice(len(self), count, replace=False)
        rest = drawn[~np.isin(drawn, edges)][: count - len(edges)]
        sample = self[np.concatenate((rest, edges))]
        sample.weights[len(rest) :] *= len(rest) / (len(self) - len(edges))
        return sample

    @cached_property
    def edge_rows(self) -> Integers:
        """Where some input is least or greatest."""
        return np.unique([(column.argmin(), column.argmax()) for column in self.columns])

    def _tail_rows(self) -> Integers:
        low, high = np.quantile(self.target, [_TAIL, 1 - _TAIL])
        return np.flatnonzero(abs(self.target - self.target.clip(low, high)) > (high - low) / 4)

    def with_relative_errors(self) -> "Dataset":
        return replace(self, weights=self.weights * relative_weights(self.target), is_relative=True)

    def with_sigma(self, sigma: Floats) -> "Dataset":
        return replace(self, weights=relative((sigma.min() / sigma) ** 2), sigma=sigma)

    @cached_property
    def stated_variance(self) -> float:
        """The weighted mean squared residual that the error bars imply; 0 without any."""
        if self.sigma is None:
            return 0.0
        return float(self.sigma.min() ** 2 / np.mean((self.sigma.min() / self.sigma) ** 2))

    @cached_property
    def normalised_weights(self) -> Floats:
        """The weights, summing to 1."""
        relative = self.weights / self.weights.max()
        return relative / relative.sum()

    @cached_property
    def extremes(self) -> tuple[Floats, Floats]:
        """Each input's least and greatest value, as columns."""
        return self.columns.min(axis=1, keepdims=True), self.columns.max(axis=1, keepdims=True)

    @cached_property
    def gaps(self) -> dict[int, Floats]:
        """The sorted values of each input that has three or more, with a wide gap among them."""
        levels = dict(enumerate(map(np.unique, self.columns)))
        return {
            index: each
            for index, each in levels.items()
            if len(each) > 2 and np.diff(each).max() > _WIDE_GAP * np.ptp(each)
        }

    @cached_property
    def logarithms(self) -> tuple[Floats, Floats]:
        """The log of each input's size less its mean, and the geometric means.

        A mean is 0 for an input that cannot be raised to any power: one that has a zero or never
        varies.
        """
        with np.errstate(all="ignore"):
            logs = np.log(np.abs(self.columns))
            centres = logs.mean(axis=1, keepdims=True)
            usable = np.isfinite(centres[:, 0]) & (np.ptp(logs, axis=1) > 0)
            return _aligned(logs - centres), np.where(usable, np.exp(centres[:, 0]), 0.0)
