"""Charts of how formulas fit their data."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from gp.engine.genome import Floats
from gp.reports import palette
from gp.reports.charts.style import (
    add_legend,
    choose_scale,
    figure_of,
    is_skewed,
    new_axes,
    plottable,
    spans_decades,
    use_integer_ticks,
)
from gp.reports.formatting import counted, loss_name, number
from gp.reports.runs.run import Fit

Points = dict[str, tuple[Floats, Floats]]
"""For each sample, x and y with a row for each member of the front."""

MARKERS: dict[str, dict[str, Any]] = {
    "training": {"marker": "o", "color": palette.BLUE, "markeredgewidth": 0, "alpha": 0.55},
    "held-out": {"marker": "D", "color": palette.ORANGE, "markerfacecolor": "none", "alpha": 0.9},
}
_POINTS_PER_INCH = 72
_TICKS = 5
_PREDICTED = 0.25  # of the way to an extreme value; one outlier pulls a fit less far


def fit_charts(fit: Fit) -> dict[str, Figure]:
    figures = {"front": _front(fit)}
    if fit.samples:
        figures |= {"predictions": _predictions(fit), "residuals": _residuals(fit)}
    return figures


def marker_positions(fit: Fit, name: str, figure: Figure) -> dict[str, Any]:
    """For each member of the front, where a drawn chart's markers go, in tenths of a point.

    The residuals' axis keeps its ticks, and each member has labels of its own for them.
    """
    [axes], places = figure.axes, {}
    points = _scaled_residuals(fit) if name == "residuals" else _actual_and_predicted(fit)
    for sample, (x, y) in points.items():
        pixels = axes.transData.transform(_clipped(axes, x, y).reshape(-1, 2))
        pixels[:, 1] = figure.bbox.height - pixels[:, 1]
        tenths = np.rint(10 * _POINTS_PER_INCH / figure.dpi * pixels).astype(int)
        across, down = tenths.T.reshape(2, len(x), -1).tolist()
        places[f"gp-{sample}"] = {"y": down} | ({"x": across} if name == "residuals" else {})
    return {"dots": places, "ticks": _tick_labels(fit) if name == "residuals" else None}


def residual_limit(fit: Fit, actual: Floats, residuals: Floats) -> float:
    """A round number above all but a few wild residuals, and above rounding error."""
    sizes = np.sort(abs(residuals[np.isfinite(plottable(residuals))]))
    usual = sizes[-1 - _few(sizes)] if len(sizes) else 0
    floor = 1e-12 * (1 if fit.is_relative else abs(actual).max()) or 1
    largest = 1.05 * max(sizes[sizes <= 4 * usual].max(initial=0), floor)
    steps = np.array([1, 2, 3, 4, 6, 8, 10]) * 10 ** np.floor(np.log10(largest))
    return float(steps[np.searchsorted(steps, largest)])


def set_residual_axis(axes: Axes, limit: float, ticks: int) -> None:
    axes.set_yticks(np.linspace(-limit, limit, ticks), _labels(limit, ticks))
    axes.set_ylim(-limit, limit)
    axes.axhline(0, color=palette.MUTED, linewidth=0.8)


def set_limits(
    axes: Axes, names: str, actual: Floats, predicted: Floats, is_relative: bool, sigma: Any = 0
) -> tuple[float, float]:
    """Set these axes by the actual values and their error bars, so that they serve every formula.

    They also reach all but a few of the predictions, which a kept outlier can pull far away.
    """
    if (rows := np.isfinite(plottable(actual))).any():
        rows[rows] = _is_inlier(actual[rows], predicted[rows])
        actual = np.concatenate([(actual - sigma)[rows], (actual + sigma)[rows]])
    else:
        actual = np.zeros(1)
    predicted = predicted[np.isfinite(plottable(predicted))]
    is_positive = actual.min() > 0 and np.count_nonzero(predicted <= 0) <= _few(predicted)
    is_log = is_positive and spans_decades(actual) and (is_relative or is_skewed(actual))
    predicted = np.sort(predicted[predicted > 0] if is_log else predicted)
    shown = np.concatenate([actual, predicted[_few(predicted) : len(predicted) - _few(predicted)]])
    low, high = shown.min(), shown.max()
    if is_log:
        margin = (high / low) ** 0.08
        limits = low / margin, high * margin
        for name in names:
            choose_scale(axes, name, actual)
    else:
        margin = 0.1 * (high - low) or 0.1 * abs(high) or 1.0
        limits = low - margin, high + margin
    axes.set(**{f"{name}lim": limits for name in names})
    return limits


def _front(fit: Fit) -> Figure:
    sizes = [len(each.program) for each in fit.search.front]
    losses = np.array([each.loss for each in fit.search.front])
    axes = new_axes("size in nodes", f"{loss_name(fit.search.loss)}, training", (3.6, 2.9))
    use_integer_ticks(axes.xaxis)
    choose_scale(axes, "y", losses)
    axes.step(sizes, losses, where="post", color=palette.BLUE, linewidth=1, alpha=0.5)
    [ring] = axes.plot(sizes[fit.selected], losses[fit.selected], "o", color=palette.ORANGE)
    ring.set(markersize=11, markerfacecolor="none", markeredgewidth=1.5)
    for index, (size, loss) in enumerate(zip(sizes, losses, strict=True)):
        [dot] = axes.plot(size, loss, "o", color=palette.BLUE, gid=f"gp-point-{index}")
        dot.set(markersize=5.5, markeredgewidth=0)
    axes.margins(0.07)
    add_legend(axes, [("the model's choice", ring)])
    return figure_of(axes)


def _predictions(fit: Fit) -> Figure:
    axes = new_axes("actual", "predicted")
    actual, predicted = _pooled(fit, fit.selected)
    limits = set_limits(axes, "xy", actual, predicted, fit.is_relative)
    if outside := int(np.count_nonzero(actual != actual.clip(*limits))):
        axes.xaxis.label.set_text(f"actual ({counted(outside, 'point')} off the chart)")
    axes.plot(limits, limits, color=palette.MUTED, linewidth=0.8)
    return _scatter(axes, fit, _actual_and_predicted(fit))


def _residuals(fit: Fit) -> Figure:
    axes = new_axes("predicted", "relative residual" if fit.is_relative else "residual")
    set_limits(axes, "x", *_pooled(fit, fit.selected), fit.is_relative)
    set_residual_axis(axes, _limits(fit)[fit.selected], _TICKS)
    for label in axes.set_yticklabels(_tick_labels(fit)[fit.selected]):
        label.set_gid("gp-tick")
    return _scatter(axes, fit, _scaled_residuals(fit))


def _pooled(fit: Fit, member: int) -> tuple[Floats, Floats]:
    """The actual values of all samples, and one formula's predictions."""
    samples = fit.samples.values()
    predicted = np.concatenate([sample.predicted[member] for sample in samples])
    return np.concatenate([sample.actual for sample in samples]), predicted


def _few(values: Floats) -> int:
    """How many at one end may be left off a chart."""
    return (len(values) + 40) // 50


def _is_inlier(actual: Floats, predicted: Floats) -> NDArray[np.bool_]:
    """All rows but the few whose actual value is extreme, and whose prediction is not."""
    low, high = np.sort(actual)[[_few(actual), -1 - _few(actual)]]
    beyond, predicted_beyond = (abs(each - each.clip(low, high)) for each in (actual, predicted))
    is_predicted = predicted_beyond > _PREDICTED * beyond
    return (beyond <= high - low) | is_predicted | (low >= high)


def _limits(fit: Fit) -> Floats:
    """Of each member's residuals."""
    pairs = (_pooled(fit, member) for member in range(len(fit.search.front)))
    return np.array([residual_limit(fit, a, fit.residuals(a, predicted)) for a, predicted in pairs])


def _labels(limit: float, ticks: int) -> list[str]:
    labels = [number(limit * each, 2) for each in np.linspace(-1, 1, ticks)]
    return [label.replace("-", "\N{MINUS SIGN}") for label in labels]


def _tick_labels(fit: Fit) -> list[list[str]]:
    """Each member's, padded so that the chart has room for the longest."""
    labels = np.array([_labels(limit, _TICKS) for limit in _limits(fit)])
    return np.char.rjust(labels, np.char.str_len(labels).max(), "\N{FIGURE SPACE}").tolist()


def _actual_and_predicted(fit: Fit) -> Points:
    return {
        name: (np.broadcast_to(sample.actual, sample.predicted.shape), sample.predicted)
        for name, sample in fit.samples.items()
    }


def _scaled_residuals(fit: Fit) -> Points:
    """Predictions and residuals, with each member's axis stretched to that of the selected one."""
    limits = _limits(fit)[:, None]
    with np.errstate(all="ignore"):
        return {
            name: (predicted, fit.residuals(actual, predicted) / limits * limits[fit.selected])
            for name, (actual, predicted) in _actual_and_predicted(fit).items()
        }


def _clipped(axes: Axes, x: Floats, y: Floats) -> Floats:
    """Pairs of x and y. One that is off the chart or not a number stands at its edge."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    return np.stack([np.fmax(np.fmin(x, right), left), np.fmax(np.fmin(y, top), bottom)], axis=-1)


def _scatter(axes: Axes, fit: Fit, dots: Points) -> Figure:
    named = []
    for name, (x, y) in dots.items():
        points = _clipped(axes, x[fit.selected], y[fit.selected])
        size = (3.4 if len(points) > 40 else 5.5) * (1 if name == "training" else 0.85)
        [line] = axes.plot(*points.T, linestyle="none", markersize=size, **MARKERS[name])
        line.set(gid=f"gp-{name}", clip_on=False, in_layout=False)
        named.append((name, line))
    add_legend(axes, named)
    return figure_of(axes)
