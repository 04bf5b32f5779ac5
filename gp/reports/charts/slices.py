"""For each input, the formula drawn through the data, above the residuals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gp.engine.genome import Floats
from gp.estimators.inputs import Column
from gp.formulas.column_units import unit_in
from gp.reports import palette
from gp.reports.charts.fit import MARKERS, residual_limit, set_limits, set_residual_axis
from gp.reports.charts.style import (
    INCHES,
    add_legend,
    figure_of,
    new_axes,
    new_panels,
    plottable,
    use_labels,
    use_log_scale,
)
from gp.reports.formatting import clipped
from gp.reports.runs.run import Fit
from gp.reports.runs.slices import Curve, Slice, Slices

_MAX_NUMBERED = 6  # outliers
_MAX_TICKS = 20  # labels on an axis
_LEGEND_WIDTH = 52  # characters, of which a marker and its gaps take 8
_TARGET_WIDTH = 24  # characters
_HALF_WIDTH = 0.3  # of the place of a label's rows


def slice_charts(fit: Fit, slices: Slices | None) -> dict[str, Figure]:
    if slices is None:
        return {}
    with np.errstate(all="ignore"):
        return {f"against {each.column.name}": _chart(fit, slices, each) for each in slices.inputs}


def front_curves(fit: Fit, slices: Slices | None) -> dict[str, Figure]:
    """One chart with every formula of the front, of which the page shows the one that is chosen."""
    if slices is None or not slices.front[1:]:
        return {}
    [each] = [each for each in slices.inputs if each.curves]
    axes = new_axes(axis_name(each.column), axis_name(slices.target, _TARGET_WIDTH))
    with np.errstate(all="ignore"):
        place = set_x_axis(axes, each.column, each.x, each.is_log)
        x = place(each.x)
        set_limits(axes, "y", each.y, each.on_curve, fit.is_relative, slices.rows.sigma)
        for index, curve in enumerate(slices.front):
            [line] = axes.plot(place(curve.x), plottable(curve.y), gid=f"gp-curve-{index}")
            line.set(color=palette.INK, linewidth=1.3)
        named = _draw_rows(axes, slices, each.curves, x, each.y, place(each.x + each.sigma_x) - x)
    add_series_legend(axes, named)
    return {"the chosen formula": figure_of(axes)}


def _chart(fit: Fit, slices: Slices, each: Slice) -> Figure:
    column, rows = each.column, slices.rows
    name = axis_name(column)
    if each.curves:
        target = axis_name(slices.target, _TARGET_WIDTH) + ", adjusted" * each.is_partial
        top, bottom = new_panels(name, target, "rel. residual" if fit.is_relative else "residual")
    else:
        bottom = new_axes(
            name, "rel. residual" if fit.is_relative else "residual", (INCHES[0], 1.5)
        )
    place = set_x_axis(bottom, column, each.x, each.is_log)
    x = place(each.x) + (_jitter(len(each.x)) if column.labels else 0)
    sigma_x = place(each.x + each.sigma_x) - place(each.x)
    limit = residual_limit(fit, rows.actual, slices.residuals)
    set_residual_axis(bottom, limit, ticks=3)
    named = _draw_rows(bottom, slices, each.curves, x, slices.residuals, sigma_x * 0)
    if 0 < np.count_nonzero(rows.outlier) <= _MAX_NUMBERED:
        for row in np.flatnonzero(rows.outlier):
            at, side = (
                (x[row], slices.residuals[row].clip(-limit, limit)),
                1 - 2 * (x[row] > x.mean()),
            )
            label = bottom.annotate(
                f"row {rows.outlier[row]}", at, (7 * side, -3), textcoords="offset points"
            )
            label.set(
                ha="left" if side > 0 else "right", fontsize=8, color=palette.INK, in_layout=False
            )
    if not each.curves:
        return figure_of(bottom)
    set_limits(top, "y", each.y, each.on_curve, fit.is_relative, rows.sigma)
    for index, curve in enumerate(each.curves):
        _draw_curve(top, curve, place(curve.x), bool(column.labels), index, len(each.curves))
    _draw_rows(top, slices, each.curves, x, each.y, sigma_x)
    if len(named) > 1:
        add_series_legend(top, named)
    return figure_of(top)


def add_series_legend(axes: Axes, named: list[tuple[str, Any]]) -> None:
    """In as many rows as it needs, for which the figure grows."""
    columns = _LEGEND_WIDTH // (8 + max(len(label) for label, _ in named))
    add_legend(axes, named, columns)
    further_rows, figure = (len(named) - 1) // columns, figure_of(axes)
    figure.set_figheight(figure.get_figheight() + 0.18 * further_rows)


def axis_name(column: Column, most: int = 40) -> str:
    unit = column.time.unit if column.time and not column.time.origin else column.unit
    return clipped(column.name, most) + f" ({unit})" * (unit not in ("", "1", unit_in(column.name)))


def set_x_axis(axes: Axes, column: Column, values: Floats, is_log: bool) -> Any:
    """Returns the function from the column's values to places on the axis."""
    present = np.unique(values)
    if column.labels:
        names = [short(column.labels[int(code)]) for code in present]
        use_labels(axes, names if len(names) <= _MAX_TICKS else [])
        axes.set_xlim(-0.6, len(names) - 0.4)
        return lambda x: np.searchsorted(present, x).astype(float)
    if column.time and column.time.origin:
        origin = dates.date2num(pd.Timestamp(column.time.origin))
        days = pd.Timedelta(1, column.time.unit) / pd.Timedelta(days=1)
        if abs(origin + days * present).max() < 600_000:  # Matplotlib's calendar has its ends
            axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=6))
            axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
            return lambda x: origin + days * x
    if is_log:
        use_log_scale(axes, "x", values)
    return plottable


def short(label: str) -> str:
    """With both its ends, since labels often differ only in a number at one of them."""
    return label if len(label) <= 13 else f"{label[:6]}…{label[-6:]}"


def _jitter(count: int) -> Floats:
    return np.random.default_rng(0).uniform(-0.7, 0.7, count) * _HALF_WIDTH


def _colour(index: int) -> str:
    return palette.SERIES[index % len(palette.SERIES)]


def steps(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A curve along a column of labels, as a short line for each."""
    return _bars(x, np.full(len(x), _HALF_WIDTH)), _bars(y, np.zeros(len(y)))


def _draw_curve(
    axes: Axes, curve: Curve, x: Floats, is_steps: bool, index: int, count: int
) -> None:
    def line_of(y: Floats) -> tuple[Floats, Floats]:
        return steps(x, y) if is_steps else (x, y)

    colour = _colour(index) if count > 1 else palette.INK
    for ends, alpha in zip(curve.bands, (0.2, 0.08), strict=False):
        (at, low), (_, high) = (line_of(end.clip(*axes.get_ylim())) for end in ends)
        axes.fill_between(at, low, high, color=colour, alpha=alpha, linewidth=0)
    [line] = axes.plot(*line_of(plottable(curve.y)), color=colour, linewidth=1.3, zorder=2.5)
    line.set_linestyle("-" if index < len(palette.SERIES) else "--")


def _draw_rows(
    axes: Axes, slices: Slices, curves: Sequence[Curve], x: Floats, y: Floats, sigma_x: Floats
) -> list[tuple[str, Any]]:
    """Returns the entries of a legend. A row that is off the chart stands at its edge."""
    rows, named, marked = slices.rows, [], dict[str, Any]()
    beyond, y = y - y.clip(*axes.get_ylim()), y.clip(*axes.get_ylim())
    size = 3 if len(x) > 60 else 4.5

    def dots(shown: Any, look: dict[str, Any]) -> Any:
        [line] = axes.plot(x[shown], y[shown], linestyle="none", markersize=size, gid="gp-dots")
        line.set(clip_on=False, in_layout=False, **look)
        return line

    series = [(curve.label, curve.rows) for curve in curves] or [("", np.ones(len(x), bool))]
    for index, (label, own) in enumerate(series):
        colour = {"color": _colour(index)} if label else {}
        for dx, dy in (0 * x, rows.sigma), (sigma_x, 0 * x):
            if (barred := own & (dx + dy > 0) & (beyond == 0)).any():
                ends = (_bars(x[barred], dx[barred]), _bars(y[barred], dy[barred]))
                axes.plot(*ends, color=_colour(index), linewidth=0.7, alpha=0.5)
        square = {"marker": "s"} if index >= len(palette.SERIES) else {}
        fitted = dots(own & ~rows.is_held_out, MARKERS["training"] | colour | square)
        if label or not rows.is_held_out.all():
            named.append((short(label) or "training", fitted))
        if (held := own & rows.is_held_out).any():
            look = MARKERS["held-out"] | colour | {"markeredgewidth": 0.6, "markersize": 0.8 * size}
            marked.setdefault("held-out", dots(held, look))
    for marker, shown in ("^", beyond > 0), ("v", beyond < 0):
        if shown.any():
            dots(shown, {"marker": marker, "markersize": 5, "color": palette.INK})
    if (is_outlier := rows.outlier != "").any():
        ring = {"marker": "o", "markersize": 9, "markerfacecolor": "none", "color": palette.ROSE}
        marked["outlier"] = dots(is_outlier, ring)
    return [*named, *marked.items()]


def _bars(centres: Floats, halves: Floats) -> Floats:
    """As one line with gaps, which is far smaller in SVG than a line for each."""
    return (centres[:, None] + halves[:, None] * [-1, 1, np.nan]).ravel()
