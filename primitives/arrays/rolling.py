"""The rolling operators, defined in NumPy. An export has this source; `sliding.py` is what runs.

Days lie along the first axis. A window ends with the day itself, so none looks ahead.
"""

from collections.abc import Callable

import numpy as np


def trailing(x: np.ndarray, days: int) -> np.ndarray:
    """Each day's window, along a new last axis. Infinity and the days before the first are NaN."""
    before = np.full((days - 1, *x.shape[1:]), np.nan)
    padded = np.concatenate([before, np.where(np.isfinite(x), x, np.nan)])
    return np.lib.stride_tricks.sliding_window_view(padded, days, axis=0)


def deviations(x: np.ndarray, days: int) -> np.ndarray:
    """Each window less its mean, which leaves exact zeros if it is constant."""
    shifted = trailing(x, days) - x[..., None]
    return shifted - shifted.mean(axis=-1, keepdims=True)


def delay(x: np.ndarray, days: int) -> np.ndarray:
    before = np.full((min(days, len(x)), *x.shape[1:]), np.nan)
    return np.concatenate([before, x[: len(x) - len(before)]])


def delta(x: np.ndarray, days: int) -> np.ndarray:
    return x - delay(x, days)


def rolling_sum(x: np.ndarray, days: int) -> np.ndarray:
    return trailing(x, days).sum(axis=-1)


def rolling_mean(x: np.ndarray, days: int) -> np.ndarray:
    return trailing(x, days).mean(axis=-1)


def rolling_min(x: np.ndarray, days: int) -> np.ndarray:
    return trailing(x, days).min(axis=-1)


def rolling_max(x: np.ndarray, days: int) -> np.ndarray:
    return trailing(x, days).max(axis=-1)


def rolling_std(x: np.ndarray, days: int) -> np.ndarray:
    return np.sqrt((deviations(x, days) ** 2).sum(axis=-1) / (days - 1))


def rolling_rank(x: np.ndarray, days: int) -> np.ndarray:
    signs = np.sign(x[..., None] - trailing(x, days))
    return (signs.sum(axis=-1) + days + 1) / (2 * days)


def rolling_corr(x: np.ndarray, y: np.ndarray, days: int) -> np.ndarray:
    a, b = deviations(x, days), deviations(y, days)
    return np.vecdot(a, b) / (np.sqrt(np.vecdot(a, a)) * np.sqrt(np.vecdot(b, b)))


ROLLING: dict[str, Callable[..., np.ndarray]] = {
    **{each.__name__: each for each in (delay, delta, rolling_sum, rolling_mean, rolling_std)},
    **{each.__name__: each for each in (rolling_min, rolling_max, rolling_rank, rolling_corr)},
}
"""By the name that a primitive set and a printed program use."""
