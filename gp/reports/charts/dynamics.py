"""Charts of differential equations: the data with the simulated paths, and phase portraits."""

from collections.abc import Sequence
from itertools import combinations, islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gp.dynamics.result import Dynamics, Excerpt
from gp.engine.genome import Floats
from gp.reports import palette
from gp.reports.charts.slices import add_series_legend, short
from gp.reports.charts.style import add_legend, figure_of, new_axes, plottable

Pairs = Sequence[tuple[Floats, ...]]
"""x and y, for each trajectory."""

_FAR_APART = 2  # trajectories whose axis would be this many times as long as they are together
_MOST_PORTRAITS = 3
_ARROWS = 15  # along each axis
_PORTRAIT_INCHES = 3.6, 3.3


def path_charts(dynamics: Dynamics, labels: Sequence[str] = ()) -> dict[str, Figure]:
    """One for each state and each input, with a colour for each trajectory."""
    variables, charts = dynamics.variables, {}
    time, excerpts = _on_one_axis(dynamics)
    for index, state in enumerate(variables.states):
        points = [(each.times, each.observed[:, index]) for each in excerpts]
        lines = [(each.simulated_times, each.simulated[:, index]) for each in excerpts]
        charts[f"path of {state}"] = _drawn(new_axes(time, state), points, lines, labels)
    for index, name in enumerate(variables.inputs):
        axes = new_axes(time, name)
        style = "steps-post" if dynamics.interpolations[index] == "previous" else "default"
        for each, colour in zip(excerpts, palette.SERIES, strict=False):
            axes.plot(each.times, each.inputs[:, index], color=colour, lw=1.1, drawstyle=style)
        if excerpts[1:]:
            _name_trajectories(axes, axes.lines, labels)
        charts[f"input {name}"] = figure_of(axes)
    return charts


def phase_portraits(dynamics: Dynamics, labels: Sequence[str] = ()) -> dict[str, Figure]:
    """The first states against each other. A single state has its rate against itself."""
    states, charts = dynamics.variables.states, {}
    is_autonomous = len(dynamics.variables.names) == len(states)
    if len(states) == 1:
        return {"phase line": _phase_line(dynamics)} if is_autonomous else {}
    for pair in islice(combinations(range(min(len(states), 3)), 2), _MOST_PORTRAITS):
        across, up = (states[index] for index in pair)
        axes = new_axes(across, up, _PORTRAIT_INCHES)
        points = [tuple(each.observed[:, pair].T) for each in dynamics.excerpts]
        lines = [tuple(each.simulated[:, pair].T) for each in dynamics.excerpts]
        charts[f"phase portrait of {across} and {up}"] = _drawn(axes, points, lines, labels)
        if len(states) == 2 and is_autonomous:
            _add_directions(axes, dynamics)
    return charts


def _on_one_axis(dynamics: Dynamics) -> tuple[str, Sequence[Excerpt]]:
    """Its label, and the excerpts. Those that lie far apart each count from their own start."""
    (*_, name, _, scale), excerpts = dynamics.variables, dynamics.excerpts
    ends = np.array([each.times[[0, -1]] for each in excerpts])
    if np.ptp(ends) <= _FAR_APART * np.ptp(ends, axis=1).sum():
        return name + f" ({scale})" * bool(scale), excerpts
    shifted = [
        each._replace(times=each.times - start, simulated_times=each.simulated_times - start)
        for each, start in zip(excerpts, ends[:, 0], strict=True)
    ]
    return f"{name} since each start" + (f" ({scale.unit})" if scale else ""), shifted


def _drawn(axes: Axes, points: Pairs, lines: Pairs, labels: Sequence[str]) -> Figure:
    """The data sets the limits, so that a path which explodes leaves the chart."""
    size = 4.5 if sum(len(x) for x, _ in points) <= 60 else 2.6
    for (x, y), colour in zip(points, palette.SERIES, strict=False):
        axes.plot(x, y, "o", color=colour, markersize=size, markeredgewidth=0, alpha=0.6)
    axes.margins(0.05, 0.1)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    colours = palette.SERIES if lines[1:] else [palette.ORANGE]
    for (x, y), colour in zip(lines, colours, strict=False):
        axes.plot(plottable(x), plottable(y), color=colour, linewidth=1.1)
    half = len(axes.lines) // 2
    dots, paths = axes.lines[:half], axes.lines[half:]
    if lines[1:]:
        _name_trajectories(axes, list(zip(dots, paths, strict=True)), labels)
    else:
        add_legend(axes, [("measured", dots[0]), ("simulated", paths[0])])
    return figure_of(axes)


def _name_trajectories(axes: Axes, marks: Sequence[Any], labels: Sequence[str]) -> None:
    labels = labels or [f"trajectory {index}" for index in range(len(marks))]
    add_series_legend(axes, list(zip(map(short, labels), marks, strict=False)))


def _add_directions(axes: Axes, dynamics: Dynamics) -> None:
    limits = axes.get_xlim(), axes.get_ylim()
    grid = np.meshgrid(*(np.linspace(*each, _ARROWS + 2)[1:-1] for each in limits))
    spans = np.ptp(limits, axis=1)[:, None, None]
    with np.errstate(all="ignore"):
        rates = np.stack([each(*grid) for each in dynamics.programs]) / spans
        arrows = np.ma.masked_invalid(0.6 / _ARROWS * spans * rates / np.hypot(*rates))
    style = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "mid", "width": 0.003}
    axes.quiver(*grid, *arrows, color=palette.MUTED, alpha=0.55, headwidth=5, zorder=1, **style)


def _phase_line(dynamics: Dynamics) -> Figure:
    [state], [program] = dynamics.variables.states, dynamics.programs
    seen = np.concatenate([each.observed[:, 0] for each in dynamics.excerpts])
    seen = np.append(seen, dynamics.starts[0])
    values = np.linspace(np.nanmin(seen), np.nanmax(seen), 200)
    axes = new_axes(state, f"rate of {state}")
    axes.axhline(0, color=palette.MUTED, linewidth=0.8)
    axes.plot(values, plottable(program(values)), color=palette.ORANGE, linewidth=1.4)
    return figure_of(axes)
