"""For each input, a classifier's probabilities drawn through the classes' observed shares."""

from matplotlib.figure import Figure

from gp.reports import palette
from gp.reports.charts.slices import add_series_legend, axis_name, set_x_axis, short, steps
from gp.reports.charts.style import figure_of, new_axes
from gp.reports.runs.probabilities import Probabilities, Sweep


def probability_charts(found: Probabilities | None) -> dict[str, Figure]:
    if found is None:
        return {}
    return {f"against {each.column.name}": _chart(found, each) for each in found.inputs}


def _chart(found: Probabilities, each: Sweep) -> Figure:
    axes = new_axes(axis_name(each.column), "probability" + ", adjusted" * bool(found.typical))
    place, named = set_x_axis(axes, each.column, each.x, each.is_log), []
    axes.set_ylim(-0.04, 1.04)
    for index, (name, colour) in enumerate(zip(found.classes, palette.SERIES, strict=False)):
        curve = place(each.x), each.fitted[:, index]
        [line] = axes.plot(*(steps(*curve) if each.column.labels else curve), color=colour)
        line.set_linewidth(1.3)
        shares = each.observed[:, index].clip(0, 1)
        axes.plot(place(each.bins), shares, "o", color=colour, markersize=4.5, alpha=0.7)
        named.append((short(name) if found.classes[1:] else f"class {short(name)}", line))
    add_series_legend(axes, named)
    return figure_of(axes)
