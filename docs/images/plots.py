"""Draws the manual's plots with the manual's own code, run up to where each is shown.

python docs/images/plots.py [NAME.png ...]
"""

import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

import gp
from gp.reports.charts.style import figure_of, new_axes
from gp.reports.palette import BLUE

HERE = Path(__file__).resolve().parent

Plot = Callable[[dict[str, Any]], list[Figure]]
"""From the names that a page has defined so far."""


def figures(variable: str, *names: str) -> Plot:
    """Those of `gp.figures` with these names, or else all."""

    def plot(defined: dict[str, Any]) -> list[Figure]:
        found = gp.figures(defined[variable])
        return [found[name] for name in names or found]

    return plot


def residuals_of_two(defined: dict[str, Any]) -> list[Figure]:
    model, X, panels = defined["model"], defined["X"], []
    for row in 1, model.selected_:
        axes = new_axes("mass", "residual")
        axes.plot(X.mass, defined["y"] - model.select(row).predict(X), ".", color=BLUE, alpha=0.55)
        axes.set_title(f'verdict_ is "{model.verdict_}"', fontsize=9.5)
        panels.append(figure_of(axes))
    return panels


def probabilities(defined: dict[str, Any]) -> list[Figure]:
    found = gp.figures(defined["classifier"], held_out=(defined["X"], defined["impact"]))
    return [found["against mass"], found["against speed"]]


def two_methods(defined: dict[str, Any]) -> list[Figure]:
    runs = {"default": defined["default"], "genetic algorithm": defined["genetic"]}
    return [gp.figures(runs)["progress"]]


def own_figure(defined: dict[str, Any]) -> list[Figure]:
    return [defined["figure"]]


PLOTS = {
    "first-formula.png": figures("model", "against length", "against mass"),
    "sizes.png": figures("model", "front"),
    "residuals.png": residuals_of_two,
    "outlier.png": figures("cleaned", "against mass", "against speed"),
    "probabilities.png": probabilities,
    "methods.png": two_methods,
    "kepler.png": figures("kepler", "against distance"),
    "overfitting.png": own_figure,
    "beam.png": figures("result", "front"),
    "rates.png": own_figure,
    "groups.png": figures("model", "against t"),
    "intervals.png": figures("model", "against t"),
    "monotone.png": figures("model", "against dose"),
    "dynamics.png": figures("ode"),
    "front.png": figures("result", "front"),
    "comparison.png": figures("runs"),
}


def save_side_by_side(panels: list[Figure], path: Path) -> None:
    images = []
    for panel in panels:
        panel.savefig(buffer := BytesIO(), dpi=130)
        images.append(Image.open(buffer))
    width, height = sum(each.width for each in images), max(each.height for each in images)
    joined, left = Image.new("RGB", (width, height), "white"), 0
    for image in images:
        joined.paste(image, (left, height - image.height))
        left += image.width
    joined.quantize(255, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def draw(wanted: set[str]) -> None:
    for page in sorted(HERE.parent.glob("*.md")):
        parts = re.findall(r"```python\n(.*?)```|\]\(images/(.*?)\)", page.read_text("utf-8"), re.S)
        defined, waiting = {"__name__": "__main__"}, []
        for code, picture in parts:
            waiting.append(code)
            if picture in wanted:
                with tempfile.TemporaryDirectory() as folder, chdir(folder):
                    exec("\n".join(waiting), defined)
                save_side_by_side(PLOTS[picture](defined), HERE / picture)
                waiting = []


if __name__ == "__main__":
    draw(set(sys.argv[1:] or PLOTS))
