"""The shapes of one input that stepwise regression tries: powers, kinks, waves, peaks and steps."""

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.baselines import tuning
from gp.formulas.expression.building import Builder, possible
from gp.formulas.expression.ops import ABSENT
from gp.trees.nodes import Nodes


def shapes_of(index: int, column: Floats, build: Builder) -> list[Nodes]:
    """Those that the set can express, beginning with the input. Fitting tunes their constants."""
    x, levels = build.input(index), np.unique(column)
    spread, low = float(column.std()), float(levels[0])
    if len(levels) < 3 or not 0 < spread < np.inf:
        return [x]
    knots = np.unique(np.quantile(column, tuning.KNOTS).clip(levels[1], levels[-2])).tolist()
    shapes = [x, build.square(x)]
    if low > 0:
        shapes += [build.call("log", x), build.call("div", 1.0, x)]
    if low >= 0:
        shapes += [build.call("sqrt", x), build.call("div", x, build.shifted(x, -spread))]
    shapes += [build.call("exp", build.scaled(sign / spread, x)) for sign in (-1, 1)]
    shapes += [build.call(name, x, knot) for name in ("min", "max") for knot in knots]
    for knot in knots[1:-1]:  # logistic curves
        rise = build.call("exp", build.scaled(-4 / spread, build.shifted(x, knot)))
        shapes.append(build.call("div", 1.0, build.call("add", rise, 1.0)))
    for frequency in tuning.FREQUENCIES if len(levels) > 2 * tuning.BINS else ():
        shapes += [build.call(name, build.scaled(frequency / spread, x)) for name in ("sin", "cos")]
    return list(filter(possible, shapes))


def peaks_at(centre: float, index: int, column: Floats, build: Builder) -> list[Nodes]:
    """Gaussian ones."""
    distance = build.square(build.shifted(build.input(index), centre))
    widths = np.multiply(tuning.PEAK_WIDTHS, column.std())
    peaks = [build.call("exp", build.scaled(-0.5 / width**2, distance)) for width in widths]
    return list(filter(possible, peaks))


def stepped(formula: Nodes, jump: Nodes, index: int, at: float, build: Builder) -> list[Nodes]:
    """The ways in which the set can add `jump` to a formula where an input is above `at`."""
    x, ops = build.input(index), build.ops
    test = build.call("greater", x, at) if ops.greater != ABSENT else build.call("less", at, x)
    drafts = [
        build.call(
            "add", formula, build.call("mul", jump, build.call("step", build.shifted(x, at)))
        ),
        build.call("branch", test, build.call("add", formula, jump), formula),
        build.call("add", formula, build.call("branch", test, jump, 0.0)),
    ]
    return list(filter(possible, drafts))
