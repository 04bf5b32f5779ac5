"""From the formulas' log-odds to classes and their probabilities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Floats

_BLOCK_CELLS = 2**15  # which stay in the cache through all the steps


def class_scores(log_odds: Floats, base_rates: Sequence[float]) -> Floats:
    """From a row for each formula to a column for each, or to one flat array for two classes.

    Where a formula is not defined, its class's log-odds in training are put in its place.
    """
    np.copyto(log_odds, np.array(base_rates)[:, None], where=np.isnan(log_odds))
    return log_odds[0] if len(log_odds) == 1 else log_odds.T


def likeliest(scores: Floats) -> NDArray[np.intp]:
    """Each row's class, by its position."""
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


def probabilities(scores: Floats) -> Floats:
    """A column for each class."""
    chances = np.empty((2 if scores.ndim == 1 else scores.shape[1], len(scores)))
    step = max(1, _BLOCK_CELLS // len(chances))
    for start in range(0, len(scores), step):
        _fill(chances[:, start : start + step], scores[start : start + step])
    return chances.T


def _fill(out: Floats, scores: Floats) -> None:
    against = np.array((scores, -scores)) if scores.ndim == 1 else np.negative(scores.T, order="C")
    # A chance is 1/(1 + exp(against)). Each row's are scaled by exp(least), lest all come to 0.
    least = against.clip(-1e300, 1e300, out=against).min(axis=0).clip(0)
    against -= least
    with np.errstate(over="ignore"):
        chances = np.exp(against, out=against)
    chances += np.exp(-least)
    np.reciprocal(chances, out=chances)
    np.divide(chances, chances.sum(axis=0), out=out)
