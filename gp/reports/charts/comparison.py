"""Charts of several runs."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from gp.engine.genome import Floats
from gp.reports import palette
from gp.reports.charts.style import (
    INCHES,
    add_legend,
    choose_scale,
    figure_of,
    label_at,
    new_axes,
    plottable,
    use_integer_ticks,
)
from gp.reports.formatting import clipped
from gp.reports.runs.comparison import QUARTILES, feasible_first, final_fitness, quartile_curves
from gp.reports.runs.run import Groups, Run

_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))


def comparison_charts(groups: Groups) -> dict[str, Figure]:
    groups = feasible_first(groups)
    measure = next(iter(groups.values()))[0].objectives[0]
    return {"progress": _progress(groups, measure), "outcomes": _outcomes(groups, measure)}


def _label(name: str, runs: Sequence[Run]) -> str:
    """A setting's name, with a count of its infeasible runs, which the chart cannot show."""
    count = sum(run.violation > 0 for run in runs)
    return (
        f"{clipped(name, 28)} ({count} of {len(runs)} infeasible)" if count else clipped(name, 48)
    )


def _progress(groups: Groups, measure: str) -> Figure:
    axes = new_axes("evaluations", f"best {measure}", (INCHES[0], INCHES[1] + 0.15 * len(groups)))
    use_integer_ticks(axes.xaxis)
    table, named = quartile_curves(groups), []
    choose_scale(axes, "y", plottable(table[list(QUARTILES)].to_numpy()))
    for (name, runs), colour, dash in zip(groups.items(), cycle(palette.SERIES), cycle(_DASHES)):
        rows = table[table["setting"] == name]
        low, median, high = plottable(rows[list(QUARTILES)].to_numpy()).T
        axes.fill_between(rows["evaluations"], low, high, color=colour, alpha=0.16, linewidth=0)
        [line] = axes.plot(rows["evaluations"], median, color=colour, linestyle=dash)
        line.set(linewidth=1.6, marker="o", markersize=3.5, markevery=[-1])
        named.append((_label(name, runs), line))
        if cut := [run for run in runs if run.interrupted]:
            spent = [run.history[-1]["evaluations"] for run in cut]
            axes.plot(spent, plottable(final_fitness(cut)), "x", color=colour)
    add_legend(axes, named, 1)
    return figure_of(axes)


def _outcomes(groups: Groups, measure: str) -> Figure:
    """Each run's final fitness, or its evaluations if most runs reached the target."""
    every = [run for runs in groups.values() for run in runs]
    by_cost = 2 * sum(run.stopped_by == "target" for run in every) > len(every)

    def outcome(runs: Sequence[Run]) -> Floats:
        return (
            np.array([run.evaluations for run in runs])
            if by_cost
            else plottable(final_fitness(runs))
        )

    inches = INCHES[0], INCHES[1] + 0.15 * len(groups)
    axes = new_axes("evaluations used" if by_cost else f"final {measure}", "", inches)
    if by_cost:
        use_integer_ticks(axes.xaxis)
    choose_scale(axes, "x", outcome(every))
    for place, (name, runs) in enumerate(groups.items()):
        colour = palette.SERIES[place % len(palette.SERIES)]
        heights = place + np.linspace(-0.14, 0.14, len(runs) + 2)[1:-1]
        cut = np.array([run.interrupted for run in runs])
        for shown, marker in ((~cut, "o"), (cut, "x")):
            axes.plot(outcome(runs)[shown], heights[shown], marker, color=colour, alpha=0.7, ms=4.5)
        label_at(axes, place - 0.28, _label(name, runs))
    axes.set(ylim=(len(groups) - 0.6, -0.6), yticks=[])
    return figure_of(axes)
