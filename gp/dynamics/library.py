"""Terms that are tried in every equation, beside those that the formula search finds."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from itertools import combinations_with_replacement, groupby

import numpy as np
from scipy.signal import find_peaks, lombscargle

from gp.dynamics import tuning
from gp.dynamics.trajectories import Trajectories
from gp.engine.genome import Floats, Genes
from gp.formulas.expression.building import Builder, possible
from gp.formulas.expression.genome import Formulas
from gp.trees.nodes import NODE


def peak_frequencies(data: Trajectories) -> list[float]:
    """The angular ones at the peaks of the states' periodograms. The time is the last input."""
    times, step = data.drive[:, -1, 0], np.median(data.durations[data.durations > 0])
    count = min(tuning.OVERSAMPLING * np.ptp(times) / (2 * step), tuning.MOST_FREQUENCIES)
    frequencies = np.linspace(0, np.pi / step, int(count) + 1)[1:]
    power = sum(
        lombscargle(times, e - e.mean(), frequencies) for e in (data.filled / data.scales).T
    )
    power *= frequencies  # or the sidelobes of a trend would hide a small wave
    peaks = find_peaks(power)[0]
    return [float(frequencies[at]) for at in peaks[np.argsort(-power[peaks])[: tuning.WAVES]]]


class Library:
    """`points` has a row of values for each input, which sets the numbers inside the curves.

    There are waves in the last input, which is the time, at these angular `frequencies`.
    """

    def __init__(self, space: Formulas, points: Floats, frequencies: Sequence[float]) -> None:
        self._space, self._build = space, Builder(space.ops)
        self._inputs = list(map(self._build.input, range(len(points))))
        degree = tuning.MAX_DEGREE
        while degree > 2 and math.comb(len(points) + degree, degree) > tuning.MAX_MONOMIALS:
            degree -= 1
        self._curves = list(
            filter(possible, [*self._all_curves(points), *self._waves(frequencies)])
        )
        self.terms = [*self._monomials(degree), *self._curves]

    def starts(self, degree: int) -> Genes:
        """For a formula search: each curve beside a polynomial, with all their numbers to fit."""
        space, plain = self._space, self._monomials(degree)
        if sum(len(each) + 3 for each in plain) > space.max_size:
            plain = plain[:1]
        sums = [self._build.linear([1.0] * (len(plain) + 1), [*plain, e]) for e in self._curves]
        genes = space.simplified(space.padded([plain[0], *sums]), scaled=True)
        return genes[space.admits(genes) & (genes["span"][:, 0] <= space.max_size)]

    def _monomials(self, degree: int) -> list[Genes]:
        build, terms = self._build, [self._build.constant(1.0)]
        for power in range(1, degree + 1):
            for chosen in combinations_with_replacement(range(len(self._inputs)), power):
                factors = []
                for index, repeats in groupby(chosen):
                    pairs, odd = divmod(len(list(repeats)), 2)
                    factors += [build.square(x := self._inputs[index])] * pairs + [x] * odd
                terms.append(reduce(partial(build.call, "mul"), factors))
        return terms

    def _waves(self, frequencies: Sequence[float]) -> list[Genes]:
        call, waves = self._build.call, []
        for angle in (call("mul", each, self._inputs[-1]) for each in frequencies):
            waves += [call("sin", angle), call("cos", angle), call("sin", call("add", angle, 1.0))]
        return waves

    def _all_curves(self, points: Floats) -> list[Genes]:
        """Each function of each input, growth and decay, saturations, and switches."""
        space, build, call, inputs = self._space, self._build, self._build.call, self._inputs
        unary = [op for op in space.smooth.tolist() if space.vocabulary.arities[op] == 1]
        sizes, slopes = np.abs(points).mean(axis=1) + 1e-300, 1 / (points.std(axis=1) + 1e-300)
        centres, curves = points.mean(axis=1), []

        def logistic(rise: Genes, shift: float) -> Genes:
            return call("div", 1.0, call("add", call("exp", call("add", rise, -shift)), 1.0))

        for index, (x, size, slope) in enumerate(zip(inputs, sizes, slopes, strict=True)):
            plain = [np.array([(op, 2, 0.0), (index, 1, 0.0)], NODE) for op in unary]
            curves += [*plain, *(call("mul", x, each) for each in plain)]
            curves += [call("exp", call("mul", sign / size, x)) for sign in (1, -1)]
            curves.append(saturation := call("div", x, call("add", x, size)))
            curves.append(call("div", build.square(x), call("add", build.square(x), size**2)))
            curves.append(logistic(call("mul", slope, x), slope * centres[index]))
            if points[index].min() > 0:  # a free power, and Hill's curve
                curves.append(call("exp", power := call("mul", 1.5, call("log", x))))
                curves.append(logistic(call("mul", 2.0, power), 3 * math.log(size)))
            for other in (
                inputs[:index] + inputs[index + 1 :] if len(inputs) <= tuning.MAX_PAIRED else ()
            ):
                curves += [call("mul", other, saturation), call("sin", call("sub", x, other))]
        if 1 < len(inputs) <= tuning.MAX_PAIRED:
            weights = slopes / len(inputs) ** 2
            curves.append(logistic(build.linear(weights.tolist(), inputs), weights @ centres))
        return curves
