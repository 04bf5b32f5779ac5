"""Draws the README's two tables of headline figures as speed.svg.

python docs/images/chart.py
"""

from itertools import groupby
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gp.reports.palette import BLUE, INK, MUTED, ORANGE, PAPER, RULE

HERE = Path(__file__).parent
STYLE = {
    "font.size": 10,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.labelcolor": INK,
    "ytick.left": False,
    "svg.hashsalt": "gp",  # so that the same figures give the same file
}

Table = list[list[str]]


def tables() -> list[Table]:
    """The body rows of each table in the README's section on speed."""
    readme = (HERE.parents[1] / "README.md").read_text("utf-8")
    lines = readme.split("## Speed")[1].split("\n## ")[0].splitlines()
    blocks = [list(rows) for found, rows in groupby(lines, lambda line: "|" in line) if found]
    return [
        [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows[2:]] for rows in blocks
    ]


def draw_quality(axes: Axes, table: Table) -> None:
    places = np.arange(len(table))
    for column, name, colour in (1, "gp", BLUE), (2, "Operon", MUTED):
        cells = [row[column] for row in table]
        shares = [float(cell.rstrip("%")) / (100 if "%" in cell else 1) for cell in cells]
        bars = axes.barh(places + 0.38 * (column - 1.5), shares, 0.36, color=colour, label=name)
        axes.bar_label(bars, cells, padding=3)
    axes.set(title="Formulas from data", xlim=(0, 1.3), xticks=[], ylim=(len(table) - 0.5, -0.5))
    axes.set_yticks(places, [row[0] for row in table])
    axes.spines["bottom"].set_visible(False)
    axes.legend(frameon=False, loc="lower right")


def draw_speed(axes: Axes, table: Table) -> None:
    ratios = np.array([float(row[2]) for row in table])
    labels = [f"{job}, against {peer}" for job, peer, _ in table]
    bars = axes.barh(labels, ratios - 1, 0.6, left=1, color=np.where(ratios > 1, BLUE, ORANGE))
    axes.bar_label(bars, [f"{ratio:g}" for ratio in ratios], padding=3)
    axes.axvline(1, color=MUTED, linewidth=0.8)
    axes.set(title="Times as fast", xscale="log", xlim=(0.25, 1500), ylim=(len(table) - 0.5, -0.5))
    axes.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
    axes.minorticks_off()


def main() -> None:
    quality, speed = tables()
    with mpl.rc_context(STYLE):
        figure = Figure((9, 5.2), facecolor=PAPER, layout="constrained")
        top, bottom = figure.subplots(2, height_ratios=(1.6 * len(quality), len(speed)))
        draw_quality(top, quality)
        draw_speed(bottom, speed)
        figure.savefig(HERE / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
