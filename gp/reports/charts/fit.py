"""Charts of how formulas fit their data."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gp.engine.genome import Floats
from gp.reports import palette
from gp.reports.charts.style import (
    add_legend,
    choose_scale,
    figure_of,
    is_skewed,
    new_axes,
    spans_decades,
    use_integer_ticks,
)
from gp.reports.formatting import counted, loss_name
from gp.reports.runs.run import Fit

Points = dict[str, tuple[Floats, Floats]]
"""For each sample, x and y with a row for each member of the front."""

_MARKERS: dict[str, dict[str, Any]] = {
    "training": {"marker": "o", "color": palette.BLUE, "markeredgewidth": 0, "alpha": 0.55},
    "held-out": {"marker": "D", "color": palette.ORANGE, "markerfacecolor": "none", "alpha": 0.9},
}
_POINTS_PER_INCH = 72


def fit_charts(fit: Fit) -> dict[str, Figure]:
    figures = {"front": _front(fit)}
    if fit.samples:
        figures |= {"predictions": _predictions(fit), "residuals": _residuals(fit)}
    return figures


def marker_positions(fit: Fit, name: str, figure: Figure) -> dict[str, list[list[int]]]:
    """Where a drawn chart's markers go for each member of the front, in tenths of a point."""
    [axes], places = figure.axes, {}
    points = _scaled_residuals(fit) if name == "residuals" else _actual_and_predicted(fit)
    for sample, (x, y) in points.items():
        pixels = axes.transData.transform(_clipped(axes, x, y).reshape(-1, 2))
        pixels[:, 1] = figure.bbox.height - pixels[:, 1]
        tenths = np.rint(10 * _POINTS_PER_INCH / figure.dpi * pixels).astype(int)
        places[f"gp-{sample}"] = tenths.reshape(len(x), -1).tolist()
    return places


def _front(fit: Fit) -> Figure:
    sizes = [len(each.program) for each in fit.search.front]
    losses = np.array([each.loss for each in fit.search.front])
    axes = new_axes("size in nodes", loss_name(fit.search.loss), (3.6, 2.9))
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
    limits = _set_limits(fit, axes, "xy")
    actual = np.concatenate([sample.actual for sample in fit.samples.values()])
    if outside := int(np.count_nonzero(actual != actual.clip(*limits))):
        axes.xaxis.label.set_text(f"actual ({counted(outside, 'point')} off the chart)")
    axes.plot(limits, limits, color=palette.MUTED, linewidth=0.8)
    return _scatter(axes, fit, _actual_and_predicted(fit))


def _residuals(fit: Fit) -> Figure:
    kind = "relative residual" if _is_relative(fit) else "residual"
    axes, dots = new_axes("predicted", f"{kind} / its RMS"), _scaled_residuals(fit)
    _set_limits(fit, axes, "x")
    residuals = np.concatenate([y[fit.selected] for _, y in dots.values()])
    limit = np.clip(1.1 * abs(residuals[np.isfinite(residuals)]).max(initial=0), 3.5, 25)
    axes.set_ylim(-limit, limit)
    axes.axhline(0, color=palette.MUTED, linewidth=0.8)
    return _scatter(axes, fit, dots)


def _set_limits(fit: Fit, axes: Axes, names: str) -> tuple[float, float]:
    """Set these axes by the actual values alone, so that they serve every formula."""
    actual = _inliers(fit)
    low, high = actual.min(), actual.max()
    if low > 0 and spans_decades(actual) and (_is_relative(fit) or is_skewed(actual)):
        margin = (high / low) ** 0.08
        limits = low / margin, high * margin
        for name in names:
            choose_scale(axes, name, actual)
    else:
        margin = 0.1 * (high - low) or 0.1 * abs(high) or 1.0
        limits = low - margin, high + margin
    axes.set(**{f"{name}lim": limits for name in names})
    return limits


def _inliers(fit: Fit) -> Floats:
    """The actual values, without the few extreme ones whose predictions are not extreme too."""
    samples = fit.samples.values()
    actual = np.concatenate([sample.actual for sample in samples])
    predicted = np.concatenate([sample.predicted[fit.selected] for sample in samples])
    few = (len(actual) + 40) // 50  # at each end
    low, high = np.sort(actual)[[few, -1 - few]]
    far, predicted_far = (
        abs(each - each.clip(low, high)) > high - low for each in (actual, predicted)
    )
    return actual[~far | predicted_far] if low < high else actual


def _is_relative(fit: Fit) -> bool:
    return fit.search.loss == "relative_error"


def _actual_and_predicted(fit: Fit) -> Points:
    return {
        name: (np.broadcast_to(sample.actual, sample.predicted.shape), sample.predicted)
        for name, sample in fit.samples.items()
    }


def _scaled_residuals(fit: Fit) -> Points:
    """Predictions, and residuals divided by each formula's RMS residual on the first sample."""
    dots, rms = {}, None
    with np.errstate(all="ignore"):
        for name, (actual, predicted) in _actual_and_predicted(fit).items():
            residuals = (actual - predicted) / (abs(actual) if _is_relative(fit) else 1)
            if rms is None:
                finite = np.where(np.isfinite(residuals), residuals, 0)
                rms = np.hypot.reduce(finite, axis=1, keepdims=True) / np.sqrt(actual.shape[1])
                rms = np.maximum(abs(rms), 1e-9 * (1 if _is_relative(fit) else np.ptp(actual)))
            dots[name] = predicted, np.where(residuals == 0, 0, residuals / rms)
    return dots


def _clipped(axes: Axes, x: Floats, y: Floats) -> Floats:
    """Pairs of x and y. One that is off the chart or not a number stands at its edge."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    return np.stack([np.fmax(np.fmin(x, right), left), np.fmax(np.fmin(y, top), bottom)], axis=-1)


def _scatter(axes: Axes, fit: Fit, dots: Points) -> Figure:
    named = []
    for name, (x, y) in dots.items():
        points = _clipped(axes, x[fit.selected], y[fit.selected])
        size = (3.4 if len(points) > 40 else 5.5) * (1 if name == "training" else 0.85)
        [line] = axes.plot(*points.T, linestyle="none", markersize=size, **_MARKERS[name])
        line.set(gid=f"gp-{name}", clip_on=False, in_layout=False)
        named.append((name, line))
    add_legend(axes, named)
    return figure_of(axes)
