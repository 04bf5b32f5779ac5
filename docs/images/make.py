"""Makes the pictures that need more than the code of their pages. It needs Chromium on the PATH.

python docs/images/make.py
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright

import gp

HERE = Path(__file__).parent


def draw_a_found_law() -> None:
    """The period of a pendulum, from 200 simulated measurements with 0.5% of noise."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"length": rng.uniform(0.2, 3, 200), "gravity": rng.uniform(1.6, 25, 200)})
    period = 2 * np.pi * np.sqrt(X["length"] / X["gravity"]) * rng.normal(1, 0.005, 200)
    gp.draw(gp.SymbolicRegressor(generations=100, random_state=0).fit(X, period), HERE / "tree.svg")


def draw_a_program() -> None:
    gp.draw("x + hypot(x, y)", HERE / "program.svg")


def draw_a_crossover() -> None:
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], ["+", "-", "*", "/", "sin", "exp"]))
    parents = trees.parse("3*x - y/exp(x)"), trees.parse("(x + 1)*sin(2*y)")
    gp.draw_variation(parents, gp.subtree_crossover()(*parents, seed=4), HERE / "crossover.svg")


def draw_a_curve_through_data() -> None:
    """A simulated decay with error bars, and one faulty row."""
    t = np.linspace(0, 10, 25)
    sigma = 0.1 + 0.01 * t
    counts = np.random.default_rng(0).normal(5 * np.exp(-0.4 * t), sigma) + 2 * (t == 5)
    model = gp.SymbolicRegressor(
        template="a*exp(-k*t)", parameters={"a": 1, "k": 1}, outliers="drop"
    )
    model.fit(pd.DataFrame({"t": t}), pd.Series(counts, name="counts"), sigma=sigma)
    gp.figures(model)["against t"].savefig(HERE / "against.png", dpi=130)


def photograph_a_report() -> None:
    planets = gp.read_table("planets")
    model = gp.SymbolicRegressor(generations=100, random_state=0)
    model.fit(planets[["distance"]], planets["period"])
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        source, photo = Path(folder, "report.html"), Path(folder, "report.png")
        gp.report(model, source, title="The period of a planet")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 960, "height": 1600}, device_scale_factor=1.5)
        page.goto(source.as_uri())
        height = page.evaluate("document.querySelector('.slices').getBoundingClientRect().bottom")
        page.screenshot(path=photo, clip={"x": 0, "y": 0, "width": 960, "height": height + 24})
        few_colours = Image.open(photo).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
        few_colours.save(HERE / "report.png", optimize=True)


if __name__ == "__main__":
    draw_a_found_law()
    draw_a_program()
    draw_a_crossover()
    draw_a_curve_through_data()
    photograph_a_report()
