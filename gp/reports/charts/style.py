"""The look that all charts share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any, cast

import numpy as np
from markupsafe import Markup
from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gp.engine.genome import Floats
from gp.reports import palette, svg
from gp.reports.formatting import number, printable

INCHES = 3.6, 2.6
"""About a column of a journal, and a phone's width."""

_LOG_FROM_RATIO = 200
_DIGIT_WIDTH = 5.5  # points, in a tick's label
_LARGEST = 1e150  # beyond it, Matplotlib's own arithmetic overflows
_LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def new_axes(x_label: str, y_label: str, inches: tuple[float, float] = INCHES) -> Axes:
    return _styled(_figure(inches).subplots(), x_label, y_label)


def new_panels(x_label: str, top_label: str, bottom_label: str) -> tuple[Axes, Axes]:
    """A chart above a lower one, with which it shares its x axis."""
    top, bottom = _figure((INCHES[0], 3.5)).subplots(2, sharex=True, height_ratios=(5, 2))
    return _styled(top, "", top_label), _styled(bottom, x_label, bottom_label)


def _figure(inches: tuple[float, float]) -> Figure:
    return Figure(inches, layout="constrained", facecolor=palette.PAPER)


def _styled(axes: Axes, x_label: str, y_label: str) -> Axes:
    axes.set_facecolor("none")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(palette.RULE)
    axes.tick_params(which="both", length=0, pad=5, labelsize=8.5, labelcolor=palette.MUTED)
    axes.grid(color=palette.RULE, linewidth=0.6)
    axes.set_axisbelow(True)
    axes.locator_params(nbins=5)
    for axis, label in ((axes.xaxis, x_label), (axes.yaxis, y_label)):
        axis.get_offset_text().set(fontsize=8.5, color=palette.MUTED)
        axis.set_label_text(printable(label), fontsize=9.5, color=palette.INK, **_LITERAL_TEXT)
    return axes


def figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def use_integer_ticks(axis: Any) -> None:
    axis.set_major_locator(ticker.MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(ticker.EngFormatter(sep=""))


def use_labels(axes: Axes, names: Sequence[str]) -> None:
    """Name the places 0, 1, 2 and so on along x, upright if they would not fit side by side."""
    is_crowded = len(names) * max(map(len, names), default=0) > 32
    labels = list(map(printable, names))
    axes.set_xticks(range(len(names)), labels, rotation=90 * is_crowded, **_LITERAL_TEXT)


def spans_decades(values: Floats) -> bool:
    positive = values[values > 0]
    return bool(
        positive.size
        and not (values < 0).any()
        and positive.max() > _LOG_FROM_RATIO * positive.min()
    )


def is_skewed(values: Floats) -> bool:
    """Whether a linear axis would crowd half of the values into its first twentieth."""
    finite = values[np.isfinite(values)]
    return bool(finite.size and finite.max() > 20 * np.median(finite))


def choose_scale(axes: Axes, name: str, values: Floats) -> None:
    """Make the "x" or "y" axis logarithmic if the values span decades; symlog if one is 0."""
    if spans_decades(values):
        use_log_scale(axes, name, values)


def use_log_scale(axes: Axes, name: str, values: Floats) -> None:
    set_scale, axis = getattr(axes, f"set_{name}scale"), getattr(axes, f"{name}axis")
    if (values == 0).any():
        lowest = np.floor(np.log10(values[values > 0].min()))
        decades = np.log10(np.nanmax(values)) - lowest
        set_scale("symlog", linthresh=10**lowest, linscale=max(1, decades / 8))
    else:
        set_scale("log")
    axis.get_major_locator().set_params(numticks=6)
    axis.set_major_formatter(lambda value, _: number(value, 3) if value < 1e6 else f"{value:.0e}")
    axis.set_minor_locator(ticker.NullLocator())


def plottable(values: Floats) -> Floats:
    return np.where(abs(values) < _LARGEST, values, np.nan)


def add_legend(axes: Axes, named: list[tuple[str, Any]], columns: int = 2) -> None:
    """Add a legend above the chart, on the right, clear of the y axis's power of ten."""
    legend = axes.legend(
        [artist for _, artist in named],
        ["-"] * len(named),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
        fontsize=8.5,
        labelcolor=palette.INK,
        borderaxespad=0.2,
        handletextpad=0.5,
    )
    for text, (name, _) in zip(legend.get_texts(), named, strict=True):
        text.set(text=printable(name), **_LITERAL_TEXT)  # as a label, "_name" would be left out


def label_at(axes: Axes, height: float, text: str) -> None:
    """Write a label inside the chart's left edge."""
    label = axes.text(0.02, height, printable(text), transform=axes.get_yaxis_transform())
    label.set(fontsize=8.5, color=palette.INK, in_layout=False, **_LITERAL_TEXT)


@contextmanager
def page_style() -> Iterator[None]:
    """Ignore the user's Matplotlib settings, and keep text as text for the browser to render."""
    with style.context(["default", {"svg.fonttype": "none"}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _set_margins(figure: Figure) -> None:
    """From the lengths of the labels. Matplotlib's own layout takes as long as the drawing."""
    top, bottom, (width, height) = figure.axes[0], figure.axes[-1], 72 * figure.get_size_inches()
    beside = [label.get_text() for axes in figure.axes for label in axes.get_yticklabels()]
    upright = [label.get_text() for label in bottom.get_xticklabels() if label.get_rotation()]
    above = 0.0
    if legend := top.get_legend():
        above = legend.get_window_extent().height * 72 / figure.dpi
    figure.set_layout_engine(None)
    figure.subplots_adjust(
        left=(26 + _DIGIT_WIDTH * max(map(len, beside), default=0)) / width,
        right=1 - 12 / width,
        bottom=(25 + _DIGIT_WIDTH * max(map(len, upright), default=2)) / height,
        top=1 - min(max(above + 2, 13) / height, 0.6),
        hspace=0.1,
    )


def as_svg(figure: Figure, description: str) -> Markup:
    buffer = BytesIO()
    if not figure.axes[0].images:  # which has a colour bar to place
        _set_margins(figure)
    with style.context({"svg.hashsalt": description}):
        figure.savefig(buffer, format="svg", facecolor="none")
    return svg.inline(buffer.getvalue(), description)
