"""Charts of one run."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from gp.engine.loop.history import COLUMNS
from gp.reports import palette
from gp.reports.charts.style import (
    add_legend,
    choose_scale,
    figure_of,
    is_skewed,
    new_axes,
    plottable,
    use_integer_ticks,
)
from gp.reports.runs.run import MAX_POINTS, FrontMember, Row, Run, column, thinned

_MAX_OBJECTIVES = 4
_MAX_MEAN_RATIO = 1000  # to the largest best; a higher mean would flatten the chart


def progress_charts(run: Run) -> dict[str, Figure]:
    """Fitness, size, diversity, bits and the user's statistics, as far as the history has them."""
    rows = run.steady_history
    names = run.objectives[:_MAX_OBJECTIVES]
    figures = {
        name: _fitness(rows, index, name, run.feasible_from) for index, name in enumerate(names)
    }
    if "size" in rows[0]:
        figures["size"] = _curve(rows, "size", "mean size" if "mean" in rows[0] else "size")
    if "diversity" in rows[0]:
        figures["diversity"] = _curve(rows, "diversity", "diversity")
    if "ones" in rows[0]:
        figures["bits"] = _bits(rows)
    for name in rows[0]:
        if name not in COLUMNS and "mean" in rows[0]:  # a fit's history has columns of its own
            figures[f"statistic {name}" if name in figures else name] = _statistic(rows, name)
    return figures


def drawn_members(run: Run) -> Sequence[tuple[int, FrontMember]]:
    """The members of the front that get a dot, each with its position on it."""
    members = enumerate(run.front)
    drawable = [(i, m) for i, m in members if np.isfinite(plottable(np.array(m.fitness))).all()]
    return thinned(drawable, MAX_POINTS)


def front_charts(run: Run) -> dict[str, Figure]:
    """The Pareto front, seen along each pair of objectives."""
    if len(run.directions) == 1 or run.violation or not (members := drawn_members(run)):
        return {}
    values = np.array([member.fitness for _, member in members])
    names = run.objectives[:_MAX_OBJECTIVES]
    labels = [f"{name} ({way})" for name, way in zip(names, run.directions, strict=False)]
    figures = {}
    for first, second in combinations(range(len(names)), 2):
        axes = new_axes(labels[first], labels[second])
        for axis, along in (("x", values[:, first]), ("y", values[:, second])):
            if is_skewed(along):
                choose_scale(axes, axis, along)
        [dots] = axes.plot(*values.T[[first, second]], "o", color=palette.BLUE, gid="gp-members")
        dots.set(markersize=5.5, markeredgewidth=0, alpha=0.8)
        name = "front" if len(names) == 2 else f"front {first + 1}, {second + 1}"
        figures[name] = figure_of(axes)
    return figures


def _fitness(rows: Sequence[Row], objective: int, name: str, start: int | None) -> Figure:
    """`start` is the first feasible generation. Before it, the best is not chosen by fitness."""
    axes, generations = new_axes("generation", name), column(rows, "gen")
    use_integer_ticks(axes.xaxis)
    best = plottable(column(rows, "best")[:, objective])
    mean = plottable(column(rows, "mean")[:, objective]) if "mean" in rows[0] else best * np.nan
    best[generations[:, 0] < (start or 0)] = np.nan
    limit = _MAX_MEAN_RATIO * np.nanmax(abs(best), initial=0) or np.inf
    visible = np.where(abs(mean) <= limit, mean, np.nan)
    choose_scale(axes, "y", np.concatenate([best, visible]))
    [best_line] = axes.step(generations, best, where="post", color=palette.BLUE, zorder=3)
    best_line.set(linewidth=1.8, marker="o", markersize=4, markevery=[-1])
    if np.isfinite(visible).any():
        [mean_line] = axes.plot(generations, visible, color=palette.ORANGE, linewidth=0.9)
        mean_line.set_ydata(mean)  # which leaves the limits as they are
        label = "nearest to feasible" if start is None else "best so far"
        add_legend(axes, [(label, best_line), ("population mean", mean_line)])
    return figure_of(axes)


def _curve(rows: Sequence[Row], name: str, label: str) -> Figure:
    axes = new_axes("generation", label)
    use_integer_ticks(axes.xaxis)
    [line] = axes.plot(column(rows, "gen"), column(rows, name), color=palette.BLUE, linewidth=1.4)
    line.set(marker="o", markersize=4, markevery=[-1])
    line.set_drawstyle("default" if "mean" in rows[0] else "steps-post")
    axes.set_ylim(0, 1.08 * column(rows, name).max() or 1)
    return figure_of(axes)


def _statistic(rows: Sequence[Row], name: str) -> Figure:
    axes, values = new_axes("generation", name), plottable(column(rows, name)[:, 0])
    use_integer_ticks(axes.xaxis)
    choose_scale(axes, "y", values)
    [line] = axes.plot(column(rows, "gen"), values, color=palette.BLUE, linewidth=1.4)
    line.set(marker="o", markersize=4, markevery=[-1])
    return figure_of(axes)


def _bits(rows: Sequence[Row]) -> Figure:
    digits = np.array([np.frombuffer(row["ones"].encode(), np.uint8) for row in rows]) - ord("0")
    axes = new_axes("generation", "genes, first at the top")
    use_integer_ticks(axes.xaxis)
    axes.grid(False)
    axes.set_yticks([])
    image = axes.imshow(
        digits.T / 9,
        LinearSegmentedColormap.from_list("ones", [palette.ORANGE_TINT, palette.BLUE]),
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="none",
        extent=(rows[0]["gen"] - 0.5, rows[-1]["gen"] + 0.5, digits.shape[1], 0),
    )
    bar = axes.figure.colorbar(image, ticks=[0, 1], aspect=30, pad=0.03)
    bar.outline.set_visible(False)
    bar.ax.set_yticklabels(["all 0", "all 1"])
    bar.ax.tick_params(length=0, labelsize=8.5, labelcolor=palette.MUTED)
    return figure_of(axes)
