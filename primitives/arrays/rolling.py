"""The rolling operators, defined in NumPy. An export has this source; `sliding.py` is what runs.

Days lie along the first axis. A window ends with the day itself, so none looks ahead. Sums are
taken in the kernels' order, so that both give the same bits.
"""

from collections.abc import Callable

import numpy as np


def trailing(x: np.ndarray, days: int) -> np.ndarray:
    """Each day's window, along a new last axis. Infinity and the days before the first are NaN."""
    before = np.full((days - 1, *x.shape[1:]), np.nan)
    padded = np.concatenate([before, np.where(np.isfinite(x), x + 0.0, np.nan)])  # no -0.0
    return np.lib.stride_tricks.sliding_window_view(padded, days, axis=0)


def about_pivots(x: np.ndarray, days: int) -> np.ndarray:
    """One day in every `days` is a pivot. For each, the days of all the windows that hold it."""
    rows = np.arange(0, len(x), days)[:, None] + np.arange(2 * days - 1)
    return x.take(rows, axis=0, mode="clip")


def window_sums(terms: np.ndarray, days: int, length: int) -> np.ndarray:
    """Of terms laid out by `about_pivots`: a total back from the pivot, plus one ahead of it."""
    sums = terms[:, days - 1 :: -1].cumsum(axis=1)[:, ::-1]
    sums[:, 1:] += terms[:, days:].cumsum(axis=1)
    return delay(np.concatenate(sums)[:length], days - 1)


def split_sums(x: np.ndarray, days: int) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the numbers' high and low bits, which are too short to need rounding."""
    terms = about_pivots(x, days)
    high = (terms.view(np.int64) >> 26 << 26).view(float)
    return window_sums(high, days, len(x)), window_sums(terms - high, days, len(x))


def comoment(x: np.ndarray, y: np.ndarray, days: int) -> np.ndarray:
    """Each window's sum of products of deviations from the mean. It is 0 if either is constant."""
    a, b = about_pivots(x, days), about_pivots(y, days)
    a, b = a - a[:, [days - 1]], b - b[:, [days - 1]]
    totals = window_sums(a, days, len(x)) * window_sums(b, days, len(x))
    return window_sums(a * b, days, len(x)) - totals * (1 / days)


def delay(x: np.ndarray, days: int) -> np.ndarray:
    before = np.full((min(days, len(x)), *x.shape[1:]), np.nan)
    return np.concatenate([before, x[: len(x) - len(before)]])


def delta(x: np.ndarray, days: int) -> np.ndarray:
    return x - delay(x, days)


def rolling_sum(x: np.ndarray, days: int) -> np.ndarray:
    high, low = split_sums(x, days)
    return high + low


def rolling_mean(x: np.ndarray, days: int) -> np.ndarray:
    high, low = split_sums(x, days)
    return high / days + low / days


def rolling_min(x: np.ndarray, days: int) -> np.ndarray:
    return trailing(x, days).min(axis=-1)


def rolling_max(x: np.ndarray, days: int) -> np.ndarray:
    return trailing(x, days).max(axis=-1)


def rolling_std(x: np.ndarray, days: int) -> np.ndarray:
    return np.sqrt(comoment(x, x, days) / (days - 1))


def rolling_rank(x: np.ndarray, days: int) -> np.ndarray:
    signs = np.sign(x[..., None] - trailing(x, days))
    return (signs.sum(axis=-1) + days + 1) / (2 * days)


def rolling_corr(x: np.ndarray, y: np.ndarray, days: int) -> np.ndarray:
    return comoment(x, y, days) / (np.sqrt(comoment(x, x, days)) * np.sqrt(comoment(y, y, days)))


ROLLING: dict[str, Callable[..., np.ndarray]] = {
    **{each.__name__: each for each in (delay, delta, rolling_sum, rolling_mean, rolling_std)},
    **{each.__name__: each for each in (rolling_min, rolling_max, rolling_rank, rolling_corr)},
}
"""By the name that a primitive set and a printed program use."""
