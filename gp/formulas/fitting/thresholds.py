"""Fitting the threshold of a step, which has no gradient, by trying every gap between the rows."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes, Indices
from gp.formulas.expression.editing import is_sum
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.objective import Objective


class Threshold(NamedTuple):
    nodes: Indices
    """A constant that has been copied stands in several."""
    value: float
    """The best one, given the other constants."""
    error: float


def thresholds_in(row: Genes, objective: Objective) -> Iterator[Threshold]:
    """Those as in `step(x - 6)` and `x > 6`."""
    formulas, seen = objective.formulas, set[float]()
    places = list(_places(row, formulas))
    for node, other, sign in places:
        if (value := float(row["value"][node])) not in seen:
            seen.add(value)
            nodes = np.array([each[0] for each in places if row["value"][each[0]] == value])
            if row["op"][node] != formulas.ops.constant:
                if len(formulas.sharing(row, node)) > len(nodes):
                    continue  # it has a gradient elsewhere
                nodes = formulas.sharing(row, node)
            flips = sign * formulas.values(row[other:], objective.data)
            if threshold := _best(row, nodes, flips, objective):
                yield threshold


def _places(row: Genes, formulas: Formulas) -> Iterator[tuple[int, int, int]]:
    """Each threshold's node, the subtree that it is compared with, and -1 if they are added."""
    kinds, ops = row["op"][: row[0]["span"]].tolist(), formulas.ops
    tests = ops.step, ops.greater, ops.less
    for at in (at for at, op in enumerate(kinds) if op in tests):
        top = at + 1 if kinds[at] == ops.step else at
        if top == at or is_sum(kinds[top], ops):
            pair = top + 1, top + 1 + int(row[top + 1]["span"])
            for node, other in (pair, pair[::-1]):
                if np.less(*formulas.bounds(row, node)):
                    yield node, other, -1 if kinds[top] == ops.add else 1


def _best(row: Genes, nodes: Indices, flips: Floats, objective: Objective) -> Threshold | None:
    """`flips` has the value at which each row changes sides."""
    formulas, data, criterion = objective.formulas, objective.data, objective.criterion
    order, trial, sides = np.argsort(flips), row.copy(), []
    for extreme in (-math.inf, math.inf):
        trial["value"][nodes] = extreme
        losses = formulas.loss.per_row(formulas.values(trial, data), data.target)
        sides.append((losses * data.normalised_weights)[order])
    lows, highs = flips[order][:-1], flips[order][1:]
    losses = np.cumsum(sides[1])[:-1] + np.cumsum(sides[0][::-1])[::-1][1:]
    least, most = formulas.bounds(row, nodes[0])
    lows, highs = lows.clip(least), highs.clip(max=most)
    usable = (lows < highs) & np.isfinite(losses + lows + highs)
    if not usable.any():
        return None
    lows, highs, losses = lows[usable], highs[usable], losses[usable].clip(criterion.floor)
    best = losses.argmin()
    value = _roundest(lows[best], highs[best])
    # The error is the spread of the likelihood about that value.
    nats = (
        losses - losses[best]
        if criterion.is_likelihood
        else np.log(losses / losses[best]) / criterion.degree
    )
    chances = np.exp(-criterion.rows * nats) * (highs - lows)
    squares = ((lows + highs) / 2 - value) ** 2 + (highs - lows) ** 2 / 12
    return Threshold(nodes, value, math.sqrt(chances @ squares / chances.sum()))


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits between the two."""
    middle = low / 2 + high / 2
    rounded = (float(f"{middle:.{digits}e}") for digits in range(16))
    return next((each for each in (0.0, *rounded) if low < each < high), middle)
