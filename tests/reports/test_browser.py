"""Each kind of page in headless Chromium. `opened` fails on a console message or a request."""

import dataclasses

import numpy as np
import pytest

import gp
from gp.trees.text.latex import latex


def viewed(view):
    problem = gp.Problem(gp.Bits(3), sum, "max", view=lambda bits: view)
    return gp.evolve(problem, generations=0)


def test_clicking_through_the_front(opened, model, table):
    page, front = opened(model, held_out=(table[0][90:], table[1][90:])), model.findings_.front
    assert len(front) > 3
    shown, layouts = page.locator(".chooser [data-member]:visible"), set()
    for index, formula in enumerate(front):
        page.locator(f".gp-point-{index}").click(force=True)
        assert shown.locator(".node").count() == len(formula.program)
        layouts.add(page.locator("[data-chart=predictions] .gp-held-out").inner_html())
    assert len(layouts) > 3
    page.locator(".choices :checked").focus()
    page.keyboard.press("ArrowLeft")
    assert shown.get_attribute("data-member") == str(len(front) - 2)
    shown.get_by_text("Copy LaTeX").press("Enter")
    shown.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == latex(front[-2].program, 5)


def test_moved_dots_land_where_matplotlib_puts_them(opened, model, browser, tmp_path):
    places = "dots => dots.flatMap(dot => [+dot.getAttribute('x'), +dot.getAttribute('y')])"
    moved = opened(model).locator(".gp-training use").evaluate_all(places)
    still = browser.new_page(java_script_enabled=False)
    still.goto((tmp_path / "report.html").as_uri())
    assert len(moved) == 2 * 2 * 90
    assert moved == pytest.approx(still.locator(".gp-training use").evaluate_all(places), abs=0.1)


def test_column_names_appear_as_typed(opened, model, names):
    page = opened(model, title=names[0])
    assert page.title() == page.locator("h1").inner_text() == names[0]
    assert set(names) <= set(page.locator(".answer mi").all_text_contents())
    assert set(names) <= set(page.locator(".node text").all_text_contents())


def test_a_classifier_and_a_transformer(opened, table, names):
    X, y = (
        table[0],
        np.array(names)[np.digitize(table[0].iloc[:, 0] + np.sin(range(120)) / 3, [1.7, 2.3])],
    )
    classifier = gp.SymbolicClassifier(["+", "*"], generations=2, random_state=0)
    page = opened(classifier.fit(X[:90], y[:90]), held_out=(X[90:], y[90:]))
    accuracies = [classifier.score(X[rows], y[rows]) for rows in np.s_[90:, :90]]
    shown = page.locator(".answer > .facts dd").all_inner_texts()
    assert list(map(float, shown)) == pytest.approx(accuracies, abs=1e-4)
    assert page.locator(".front").count() == 3
    transformer = gp.SymbolicTransformer(["+", "*"], generations=2, random_state=0).fit(*table)
    assert opened(transformer).locator(".features li").count() == len(transformer.programs_)


def test_playing_the_blocks(opened):
    problem = gp.problems.block_stacking("<A&B")
    solution = "(EQ (DU (MT CS) (NOT CS)) (DU (MS NN) (NOT NN)))"
    result = gp.evolve(problem, initial=[solution], population=1, generations=0)
    page = opened(result)
    view = problem.view(result.best)
    for start, play in enumerate(view["pruned"]["plays"]):
        page.locator(f"[name=start][value='{start}']").check()
        for stack in play["stacks"]:
            word = "".join("<A&B"[block] for block in stack) or "empty"
            assert page.locator("output").inner_text().endswith(f"bottom: {word}")
            page.get_by_role("button", name="Next").press("Enter")
        assert page.locator(".block.right").count() == 4
    page.get_by_role("button", name="Play").click()
    page.get_by_text("Move 1 of").wait_for()


@pytest.mark.parametrize(
    ("problem", "selector", "count"),
    [
        (lambda: gp.problems.onemax(9), ".letters > *", 9),
        (lambda: gp.problems.match_text("<b> &"), ".letters > *", 5),
        (lambda: gp.problems.queens(6), ".view use", 6),
        (lambda: gp.problems.tsp(1 - np.eye(5), local_search=False), ".view polygon", 1),
        (lambda: gp.problems.knapsack([1, 2, 9], [5, 5, 1], 4), ".load rect", 2),
        (lambda: gp.problems.learn_rules([["a"], ["b"]], [0, 1]), ".rules", 1),
        (gp.problems.ant, ".view svg", 1),
    ],
)
def test_built_in_views(opened, problem, selector, count):
    result = gp.evolve(problem(), generations=1, population=30, seed=1)
    assert opened(result).locator(selector).count() == count


def test_attacked_queens_are_marked(opened):
    discs = opened(viewed({"kind": "board", "queens": [0, 2, 3, 1]})).locator(".attacked")
    assert [disc.get_attribute("cy") for disc in discs.all()] == ["1.5", "2.5"]


@pytest.mark.filterwarnings("error")
def test_own_views_keep_their_text(opened, names):
    views = {
        "dt": dict.fromkeys(names, 1),
        "th": {"kind": "table", "columns": names, "rows": [range(6)]},
        "td": {"kind": "grid", "cells": [names]},
        "text": {"kind": "plot", "lines": {name: [(0, 1), (1, 2)] for name in names}},
    }
    for tag, view in views.items():
        assert set(names) <= set(opened(viewed(view)).locator(f".view {tag}").all_text_contents())


def test_a_pareto_front_and_a_comparison(opened, names):
    problem = gp.Problem(gp.Bits(5), lambda bits: (sum(bits), sum(bits)), ("max", "min"))
    result = gp.evolve(problem, generations=3, seed=1)
    assert opened(result).locator("[aria-label='The front'] tbody tr").count() == 6
    cut = dataclasses.replace(result, stopped_by="interrupt")
    page = opened(dict.fromkeys(names, (result, result)) | {"cut": [cut]})
    assert set(names) <= set(page.locator("svg text").all_text_contents())
    assert "Interrupted: 1 run" in page.locator(".answer").last.inner_text()


def test_a_tree_of_500_nodes_can_be_read_or_fitted(opened):
    text = "x"
    for _ in range(8):
        text = f"(+ {text} {text})"
    problem = gp.Problem(gp.Trees(gp.PrimitiveSet(["x"], ["+"]), max_size=511), len, "max")
    page = opened(gp.evolve(problem, initial=[text], population=1, generations=0))
    root = page.locator(".node").first.bounding_box()
    assert 0 < root["x"] < 380
    assert root["height"] > 18
    page.get_by_label("Fit to the page").check()
    assert page.locator(".tree svg").bounding_box()["width"] <= 380


def test_dark_mode_reaches_the_charts_but_not_print(opened):
    page = opened(gp.evolve(gp.problems.onemax(30), generations=2, seed=1))
    label, colours = page.locator("svg text", has_text="fitness"), []
    for media, scheme in [("screen", "dark"), ("print", "dark"), ("screen", "light")]:
        page.emulate_media(media=media, color_scheme=scheme)
        colours.append(label.evaluate("text => getComputedStyle(text).fill"))
    assert colours[0] != colours[1] == colours[2]


def test_source_is_beside_its_tree_on_a_wide_screen_and_above_it_on_a_narrow_one(opened):
    trees, view = gp.Trees(gp.PrimitiveSet(["x"], ["+"]), 9), {"kind": "code", "source": "x + x"}
    page = opened(gp.evolve(gp.Problem(trees, len, "max", view=lambda _: view), generations=0))
    for width, start, extent in ((1280, "x", "width"), (500, "y", "height")):
        page.set_viewport_size({"width": width, "height": 800})
        source, tree = (page.locator(each).bounding_box() for each in (".view pre", ".tree"))
        assert source[start] + source[extent] <= tree[start]
