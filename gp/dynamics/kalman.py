"""The linear problem inside a step of multiple shooting, solved by Kalman's filter and smoother.

A change of the states at one time, and of the parameters, moves the states at the next time as the
integrator's derivatives say. Process noise may add to that. The measurements are taken one at a
time, which allows for gaps (Durbin and Koopman, 2012). The parameters' columns go through the same
filter as the residuals, which leaves a small problem of plain least squares (de Jong, 1991).
"""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from primitives.compiler.jit import inner, kernel


class Filtered(NamedTuple):
    """By time and state."""

    whitened: Floats
    """The residual and its change with each parameter, as independent errors of variance 1."""
    variances: Floats
    """What those had before; infinite where nothing was measured."""
    gains: Floats
    means: Floats
    """The predicted change of the state, with the same columns as `whitened`."""
    covariances: Floats


@inner
def _transform(left: Floats, right: Floats, out: Floats) -> None:
    """The product of `left` and the transpose of `right`."""
    for row in range(len(left)):
        for column in range(len(right)):
            total = 0.0
            for index in range(left.shape[1]):
                total += left[row, index] * right[column, index]
            out[row, column] = total


@inner
def _symmetrise(matrix: Floats) -> None:
    """No measurement damps the rounding errors that break symmetry, and chaos makes them grow."""
    for row in range(len(matrix)):
        for column in range(row):
            matrix[row, column] = matrix[column, row]


@kernel
def filtered(
    shots: Floats, states: Floats, observed: Floats, noise: Floats, durations: Floats, prior: Floats
) -> Filtered:
    """`noise` has the variances of the measurements and of the process, and `prior` of a start."""
    count, size, width = len(states), states.shape[1], shots.shape[2] - states.shape[1]
    whitened, means = np.zeros((count, size, width)), np.zeros((count, size, width))
    gains, covariances = np.zeros((count, size, size)), np.zeros((count, size, size))
    variances, mean = np.zeros((count, size)), np.zeros((size, width))
    spread, spare = np.zeros((size, size)), np.zeros((size, size))
    for at in range(count):
        if at and durations[at - 1]:
            flow = shots[at - 1, :, 1 : 1 + size]
            _transform(flow, spread, spare)
            _transform(spare, flow, covariances[at])
            _symmetrise(covariances[at])
            for i in range(size):
                covariances[at, i, i] += noise[1, at - 1, i]
                means[at, i, 0] = shots[at - 1, i, 0] - states[at, i]
                for column in range(1, width):
                    means[at, i, column] = shots[at - 1, i, size + column]
                for j in range(size):
                    for column in range(width):
                        means[at, i, column] += flow[i, j] * mean[j, column]
        else:
            for i in range(size):
                covariances[at, i, i] = prior[i]
        for i in range(size):
            for j in range(size):
                spread[i, j] = covariances[at, i, j]
            for column in range(width):
                mean[i, column] = means[at, i, column]
        for i in range(size):
            variances[at, i] = math.inf
            if math.isnan(observed[at, i]):
                continue
            variances[at, i] = variance = max(spread[i, i], 0.0) + noise[0, at, i]
            for j in range(size):
                gains[at, i, j] = spread[j, i] / variance
            for column in range(width):
                innovation = (0.0 if column else observed[at, i] - states[at, i]) - mean[i, column]
                whitened[at, i, column] = innovation / math.sqrt(variance)
                for j in range(size):
                    mean[j, column] += gains[at, i, j] * innovation
            for j in range(size):
                for k in range(size):
                    spread[j, k] -= gains[at, i, j] * gains[at, i, k] * variance
            for j in range(size):  # again, without the cancellation
                spread[i, j] = spread[j, i] = gains[at, i, j] * noise[0, at, i]
    return Filtered(whitened, variances, gains, means, covariances)


@kernel
def smoothed(
    shots: Floats, passed: Filtered, durations: Floats, combination: Floats
) -> tuple[Floats, Floats, Floats]:
    """The change of the states, for a `combination` of 1 and then the change of each parameter.

    With it come the smoothed errors of the measurements and of the process, each divided by its
    noise's variance, and the expected squares of those.
    """
    whitened, variances, gains, means, covariances = passed
    count, size = variances.shape
    changes = np.zeros((count, size))
    errors, expected = np.zeros((2, count, size)), np.zeros((2, count, size))
    score, carried = np.zeros(size), np.zeros(size)
    information, spare = np.zeros((size, size)), np.zeros((size, size))
    for at in range(count - 1, -1, -1):
        back = shots[at, :, 1 : 1 + size].T
        _transform(back, information, spare)
        _transform(spare, back, information)
        _symmetrise(information)
        for i in range(size):
            carried[i] = 0.0
            for j in range(size):
                carried[i] += back[i, j] * score[j]
        for i in range(size):
            score[i] = carried[i] if durations[at] else 0.0
            for j in range(0 if durations[at] else size):
                information[i, j] = 0.0
        for i in range(size - 1, -1, -1):
            error, square = 0.0, 1 / variances[at, i]
            for column in range(len(combination)):
                error += whitened[at, i, column] * combination[column] * math.sqrt(square)
            for j in range(size):
                error, carried[j] = error - gains[at, i, j] * score[j], 0.0
                for k in range(size):
                    carried[j] += information[j, k] * gains[at, i, k]
                square += gains[at, i, j] * carried[j]
            for j in range(size):
                information[i, j] -= carried[j]
                information[j, i] -= carried[j]
            score[i], information[i, i] = score[i] + error, information[i, i] + square
            errors[0, at, i], expected[0, at, i] = error, square
        for i in range(size):
            for column in range(len(combination)):
                changes[at, i] += means[at, i, column] * combination[column]
            for j in range(size):
                changes[at, i] += covariances[at, i, j] * score[j]
            if at and durations[at - 1]:
                errors[1, at - 1, i], expected[1, at - 1, i] = score[i], information[i, i]
    return changes, errors, expected
