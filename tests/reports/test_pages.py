import copy
import dataclasses
import html
import re

import matplotlib
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import gp
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.search.budget import Budget
from gp.formulas.search.checkpoint import open_checkpoint
from gp.formulas.search.loop import Search
from gp.reports.runs.diagnostics import on_held_out
from gp.reports.runs.loading import run_of


def onemax(n=12, **options):
    return gp.Problem(gp.Bits(n), sum, "max", **options)


def test_the_answer_comes_first_and_the_settings_last(page):
    result = gp.evolve(onemax(target=12), seed=77, select=gp.tournament(5))
    text = page(result, title="Twelve ones")
    order = ["Twelve ones", "1" * 12, "reached its target", "diversity", "How the best changed"]
    order += ["seed 77", "tournament(size=5)", f"numpy {np.__version__}"]
    places = [text.index(each) for each in order]
    assert places == sorted(places)


def test_a_run_cut_short_or_infeasible_says_so(page):
    with pytest.warns(gp.InfeasibleWarning):
        result = gp.evolve(onemax(constraints=lambda bits: 1 + bits[0]), generations=0, seed=1)
    text = page(dataclasses.replace(result, stopped_by="interrupt"))
    assert "interrupted" in text
    assert "Nothing met the constraints" in text
    assert "larger budget" in text
    bits = "".join(map(str, result.best))
    for shown in text, result._repr_html_():
        assert shown.index("no solution") < shown.index(bits)


def test_from_a_checkpoint(page, tmp_path):
    result = gp.evolve(onemax(40), generations=5, seed=3, checkpoint=tmp_path / "run.ckpt")
    assert f"fitness (max) {result.fitness:g}" in page(tmp_path / "run.ckpt")
    assert gp.history_frame(tmp_path / "run.ckpt").equals(gp.history_frame(result))


def test_a_checkpoint_of_programs_shows_the_tree_and_one_of_text_does_not(page, tmp_path):
    trees = gp.Trees(gp.PrimitiveSet(["x"], ["+", "-"]))
    for genome, best, shown in [
        (trees, "x - (x + x)", "− x + x x"),
        (gp.Text(3, "x-"), "x-x", None),
    ]:
        path = tmp_path / f"{len(best)}.ckpt"
        options = {"initial": [best], "population": 1, "generations": 0, "checkpoint": path}
        gp.evolve(gp.Problem(genome, len, "max"), **options)
        assert (shown in page(path)) if shown else ("The tree" not in page(path))


def test_a_wide_table_makes_no_larger_page(tmp_path):
    X = np.random.default_rng(0).random((20, 300))
    model = gp.SymbolicRegressor(initial="x7*x299", generations=0).fit(X, X[:, 7] * X[:, 299])
    gp.report(model, tmp_path / "page.html")
    source = html.unescape(
        re.search('data-copy="(import[^"]*)', (tmp_path / "page.html").read_text("utf-8"))[1]
    )
    exec(source, scope := {})
    assert scope["formula"](x7=2, x299=3) == 6
    assert "x298" not in source


def test_from_a_checkpoint_of_a_formula_search(page, model, table, tmp_path):
    trees = gp.Trees(model.program_.vocabulary, 20)
    formulas = Formulas(trees)
    data = Dataset(model.outcome_.inputs.encoded(table[0]), table[1], np.ones(120))
    search = Search(formulas, data, None, Budget(generations=20), 5, 1, formulas.options)
    with open_checkpoint(tmp_path / "fit.ckpt", False, formulas, data, None, 5) as file:
        findings = np.errstate(all="ignore")(search.run)(False, file)
    text = page(tmp_path / "fit.ckpt")
    assert findings.history[0]["formula"] in text  # the file leaves out an episode cut short
    assert "random_state 5" in text
    assert all(each in text for each in ("The tree", "Run with gp-evolve"))
    assert "diversity" in gp.figures(model)


def test_a_saved_file_gives_the_same_page(page, model, table, tmp_path):
    trees = gp.Trees(gp.PrimitiveSet(["x"], ["+", "-"]), max_size=9)
    results = [gp.problems.queens(6), gp.Problem(trees, len, "max")]
    saved = [(gp.evolve(problem, generations=2, seed=1), None) for problem in results]
    for thing, held_out in [*saved, (copy.deepcopy(model), table)]:  # a copy has no row of X either
        gp.save(thing, tmp_path / "saved.json")
        assert page(tmp_path / "saved.json", held_out=held_out) == page(thing, held_out=held_out)


def test_bad_arguments_are_named(page, model, table, tmp_path):
    (X, y), result = table, gp.evolve(onemax(), generations=0)
    with pytest.raises(ValueError, match=r"must end in \.html"):
        gp.report(result, tmp_path / "data.csv")
    with pytest.raises(TypeError, match="must be a result"):
        page(3)
    with pytest.raises(NotFittedError):
        page(gp.SymbolicRegressor())
    with pytest.raises(ValueError, match="held_out goes with a fitted estimator"):
        page(result, held_out=table)
    with pytest.raises(ValueError, match="120 rows in X"):
        page(model, held_out=(X, y[:5]))
    with pytest.raises(ValueError, match="needs the key 'cells'"):
        page(gp.evolve(onemax(view=lambda bits: {"kind": "grid"}), generations=0))
    assert list(tmp_path.iterdir()) == []


def test_held_out_rows_are_scored_by_name_and_drawn_apart(page, model, table):
    X, y = table[0][90:], table[1][90:] + np.linspace(-2, 2, 30)
    held_out = X[X.columns[::-1]], y
    assert f"R², held-out {model.score(X, y):.4f}" in page(model, held_out=held_out)
    lines = gp.figures(model, held_out=held_out)["predictions"].axes[0].lines
    training, tested = (line.get_xydata() for line in lines[1:])
    assert len(training) == 90
    order = np.argsort(y)
    assert tested[tested[:, 0].argsort()] == pytest.approx(np.c_[y, model.predict(X)][order])


def test_held_out_classes_may_be_spelt_otherwise_or_be_new(page, table):
    X, y = table[0], table[0].iloc[:, 0] > 2
    model = gp.SymbolicClassifier(["+", "*"], generations=1, random_state=0).fit(X, y)
    labels = np.r_[7, y[1:]]
    accuracy = np.mean(model.predict(X) == labels)
    assert f"accuracy, held-out {accuracy:.4f}" in page(model, held_out=(X, labels))


def test_a_formula_that_was_only_refitted(page):
    model = gp.SymbolicRegressor(["*"], generations=0, initial="2*x0").fit([[1], [2]], [3, 6])
    assert "3*x0" in page(model)
    assert gp.compare([model])["median"].tolist() == [model.front_["loss"][model.selected_]]


def test_figures_hold_the_history():
    result = gp.evolve(onemax(30), generations=9, seed=1)
    figures = gp.figures(result)
    best, mean = figures["fitness"].axes[0].lines
    assert (list(best.get_ydata()), list(mean.get_ydata())) == result.history.select("best", "mean")
    assert figures["bits"].axes[0].images[0].get_array().shape == (30, 10)


@pytest.mark.parametrize("length", [1, 70, 128, 129, 1000])
def test_the_history_holds_the_share_of_ones(length):
    result = gp.evolve(onemax(length), population=9, generations=2, seed=1)
    counts = np.sum(result.population, axis=0)
    if length > 128:
        counts = counts[: length // 8 * 8].reshape(-1, 8)[:: -(-length // 128)].ravel()
    assert result.history[-1]["ones"] == "".join(map(str, counts))


def test_islands_of_bits_have_a_report(page):
    assert "islands 2" in page(gp.evolve(onemax(), islands=2, generations=2, seed=1))


def test_a_long_run_makes_a_small_page(tmp_path):
    result = gp.evolve(onemax(100), generations=50, seed=1)
    history = [{**result.history[gen % 50], "gen": gen} for gen in range(100_000)]
    gp.report(dataclasses.replace(result, history=history), tmp_path / "long.html")
    assert (tmp_path / "long.html").stat().st_size < 300_000


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[0], [np.inf], [1e308, 1e-300, 0], [-1e308, np.nan, 5]])
def test_any_fitness_can_be_charted(values, page):
    problem = gp.Problem(gp.Bits(8), lambda bits: values[sum(bits) % len(values)], "min")
    result = gp.evolve(problem, generations=3, population=6, seed=1)
    assert "The search" in page(result)
    assert "2 runs" in page([result, result])


def test_a_page_does_not_depend_on_matplotlibs_settings(tmp_path):
    result = gp.evolve(gp.Problem(gp.Reals(2, 0, 1), sum, "max"), generations=2, seed=1)
    gp.report(result, tmp_path / "a.html")
    with matplotlib.rc_context({"text.usetex": True, "lines.linestyle": ":"}):
        gp.report(result, tmp_path / "b.html")
        assert matplotlib.rcParams["text.usetex"]
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_results_and_estimators_show_themselves(model):
    card = gp.evolve(onemax(name="<i>ones"), generations=2, seed=1)._repr_html_()
    assert "&lt;i&gt;ones" in card
    assert "<svg" in card
    assert "<math" in model._repr_mimebundle_()["text/html"]
    assert "SymbolicRegressor" in gp.SymbolicRegressor()._repr_html_()


def test_a_fit_with_error_bars_shows_chi_squared(tmp_path):
    x = np.arange(1.0, 9)
    y = x + 0.25 * (-1) ** x
    model = gp.SymbolicRegressor(initial="x0", generations=0).fit(x[:, None], y, sigma=0.125)
    gp.report(model, tmp_path / "page.html")
    assert "<dt>χ² per degree of freedom</dt><dd>4</dd>" in (tmp_path / "page.html").read_text()


def test_a_grid_shades_true_cells_but_no_text(tmp_path):
    view = {"kind": "grid", "cells": [np.array(["-", "E"]), np.array([True, False]), [0, 2]]}
    gp.report(gp.evolve(onemax(view=lambda _: view), generations=0), tmp_path / "page.html")
    grid = (tmp_path / "page.html").read_text("utf-8").split('<table class="grid"')[1]
    cells = re.findall(r'<td( class="filled")?>(.*?)</td>', grid.split("</table>")[0])
    assert [text for _, text in cells] == ["-", "E", "", "", "0", "2"]
    assert [bool(shaded) for shaded, _ in cells] == [False, False, True, False, False, True]


def test_a_run_that_lost_its_diversity_and_stalled_says_so(page):
    stalled = gp.evolve(onemax(60), population=10, generations=100, mutation_rate=0, seed=1)
    assert stalled.fitness < 60
    lost, still = map(
        int, re.search(r"by generation (\d+), .* for (\d+) of", page(stalled)).groups()
    )
    assert stalled.history[lost]["diversity"] < 0.06
    assert still == 100 - max(lost, stalled.state.milestones[-1][0])
    assert run_of(gp.evolve(onemax(2000), population=10, generations=100, seed=1)).stall is None


@pytest.mark.parametrize(
    ("misses", "remark"),
    [
        ({}, None),
        ({7: 50}, "far below the fitted one because of row 107 alone; without it, R² is 1."),
        ({7: np.nan}, "undefined because of row 107 alone; without it, R² is 1."),
        ({7: 50, 9: 40}, "far below the fitted one, so do not trust the formula on new rows."),
    ],
)
def test_a_poor_held_out_score_gets_a_sentence(misses, remark):
    actual = np.arange(20.0)
    predicted = actual + [misses.get(row, 0) for row in range(20)]
    expected = [f"The held-out R² is {remark}"] if remark else []
    assert on_held_out(0.99, actual, predicted, range(100, 120)) == expected


def test_named_objectives_keep_their_names_as_text(page, tmp_path):
    problem = gp.Problem(gp.Bits(8), lambda b: (sum(b), b[0]), {"<cost>": "min", "cover": "max"})
    result = gp.evolve(problem, generations=2, seed=1, checkpoint=tmp_path / "run.ckpt")
    for text in page(result), page(tmp_path / "run.ckpt"):
        assert "<cost> (min), cover (max)" in text
        assert "objective 1" not in text


def test_the_best_is_drawn_from_the_first_feasible_generation(page):
    run = run_of(gp.evolve(onemax(60), generations=5, seed=1))
    rows = [{**row, "violation": max(0, 3 - row["gen"])} for row in run.history]
    run = dataclasses.replace(run, history=rows)
    drawn = gp.figures(run)["fitness"].axes[0].lines[0].get_ydata()
    assert np.isnan(drawn).tolist() == [True] * 3 + [False] * 3
    assert "drawn from generation 3" in page(run)
    assert "Nothing was feasible" in page(dataclasses.replace(run, history=rows[:3]))


def test_one_wild_value_does_not_stretch_the_axes(model, table):
    X, y = table[0][90:], table[1][90:].copy()
    y[3] = 340
    figures = gp.figures(model, held_out=(X, y))
    assert all(figures[name].axes[0].get_xlim()[1] < 50 for name in ("predictions", "residuals"))
    assert figures["predictions"].axes[0].get_xlabel() == "actual (1 point off the chart)"


def test_each_formula_comes_with_the_call_that_selects_it(page, table, model):
    X, y = table
    assert "may end on another formula" in page(model)
    model = gp.SymbolicClassifier(["+", "*"], generations=3, max_size=5, random_state=0)
    text = page(model.fit(X, np.digitize(y, np.quantile(y, [0.3, 0.7]))))
    assert re.findall(r"model\.select\((\d+)\)", text) == list(map(str, model.front_.index))


def test_a_design_is_a_table_of_genes_with_its_constraints(page, tmp_path):
    def limits(design):
        return [design["h"] - 7, 2 - design["h"]]

    genome = gp.Mixed({"h": (0.0, 9.0), "grade": ["S235", "S355"]})
    rules = [limits, lambda design: design["grade"] == "S355"]
    problem = gp.Problem(genome, lambda design: design["h"], "min", constraints=rules)
    only = {"population": 1, "generations": 0}
    result = gp.evolve(problem, initial=[{"h": 10 / 3, "grade": "S355"}], **only)
    text = page(result)
    assert "It is feasible" in text and "h 3.3333 grade S355" in text
    assert "limits[0] -3.667 yes limits[1] -1.333 yes constraints[1] True yes" in text
    assert re.search(f'data-copy="[^"]*{10 / 3}', (tmp_path / "page.html").read_text("utf-8"))
    gp.save(result, tmp_path / "run.json")
    assert "It is feasible" in page(tmp_path / "run.json")
    with pytest.warns(gp.InfeasibleWarning):
        text = page(gp.evolve(problem, initial=[{"h": 8.0, "grade": "S235"}], **only))
    assert "limits[0] 1 no constraints[1] False no limits[1] -6 yes" in text
    assert "It is feasible" not in text
    limits.__code__ = (lambda design: 1 / 0).__code__
    assert "It is feasible" in page(result) and "limits[0]" not in page(result)
    with pytest.raises(TypeError, match="constraints must be a function or a list of them"):
        problem.replace(constraints={"limits": limits})


def test_a_failed_synthesis_says_so_first(page):
    view = {"kind": "code", "source": "", "right": 18, "total": 20}
    text = page(gp.evolve(onemax(view=lambda _: view), generations=0, seed=1))
    assert text.index("no solution: it is right on 18 of 20 examples") < text.index("fitness")
