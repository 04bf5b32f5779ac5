"""What a reader needs from the page of a run, in headless Chromium where it takes a browser."""

import dataclasses

import numpy as np
import pytest

import gp
from gp.reports.drawing.nodes import roots_of
from gp.reports.formatting import brief, number
from gp.reports.runs.loading import run_of

TIDY = "(EQ (DU (MT CS) (NOT CS)) (DU (MS NN) (NOT NN)))"
CUT_OFF = "frames => frames.filter(frame => frame.scrollWidth > frame.clientWidth).length"


@pytest.fixture(scope="module")
def wasteful():
    """A run whose program builds the stack, takes the top block off and puts it back."""
    program = f"(EQ {TIDY} (EQ (MT CS) (MS NN)))"
    return gp.evolve(gp.problems.block_stacking(), initial=[program], population=1, generations=0)


def test_a_student_can_follow_the_blocks(opened, wasteful):
    page = opened(wasteful)
    assert "starting stacks, of 166 different ones" in page.locator(".answer").inner_text()
    key = {entry.strip("(").split()[0] for entry in page.locator(".key dt").all_inner_texts()}
    assert key == set(gp.worlds.blocks.functions(9))
    pruned = page.locator(".pruned").inner_text()
    assert wasteful.problem.evaluate([pruned]).sum() == 166
    steps = {}
    for program in "pruned", "as evolved":
        page.get_by_label(program).check()
        page.get_by_label("Move", exact=True).press("End")
        steps[program] = page.locator("output").inner_text()
    assert steps["pruned"].endswith("MS stacks L. From the bottom: UNIVERSAL")
    assert "MS stacks L, which undoes the last move" in steps["as evolved"]
    page.get_by_role("button", name="Back").click()
    assert "MT takes L to the table" in page.locator("output").inner_text()


def test_the_start_that_is_marked_is_the_one_shown_after_going_back(opened, wasteful):
    page = opened(wasteful)
    page.locator("[name=start][value='2']").check()
    page.goto("about:blank")
    page.go_back()
    marked = page.locator("[name=start]:checked").input_value()
    assert page.locator("[data-start]:visible").get_attribute("data-start") == f"0 {marked}"


def test_any_point_of_a_front_can_be_chosen_and_read(opened):
    problem = gp.Problem(gp.Reals(2, 0, 1), lambda x: (x[0], 1 - x[0] + x[1]), ("min", "min"))
    result = gp.evolve(problem, generations=20, population=40, seed=1)
    page, last = opened(result), len(result.front) - 1
    assert page.locator(".pareto tbody tr").count() == len(result.front) > 12
    for index in last, last // 2, 0:
        page.locator(".gp-members use").nth(index).click(force=True)
        member = result.front[index]
        assert page.locator(".pareto pre").inner_text() == brief(member)
        shown = page.locator(".pareto dd").all_inner_texts()
        assert shown == [number(value, 5) for value in member.fitness.values]
    page.locator(".pareto [type=range]").press("ArrowRight")
    assert page.locator(".pareto code").inner_text() == "result.front[1]"


def test_a_front_that_stays_true_is_no_stall():
    problem = gp.Problem(gp.Bits(4), lambda bits: (sum(bits), sum(bits)), ("max", "min"))
    run = run_of(gp.evolve(problem, generations=60, population=10, seed=1))
    rows = [{**row, "diversity": 0.01 if row["gen"] else 1} for row in run.history]
    assert dataclasses.replace(run, history=rows).stall is None


def test_a_full_sack_looks_full(opened):
    result = gp.evolve(gp.problems.knapsack([1, 50, 49], [900, 5, 5], 100), generations=1, seed=1)
    page = opened(result)
    boxes = [item.bounding_box() for item in page.locator(".load rect").all()]
    sack = page.locator(".load").bounding_box()
    assert sum(box["width"] * box["height"] for box in boxes) > 0.8 * sack["width"] * sack["height"]


def test_local_search_gets_its_credit(page):
    assert "That alone found this fitness" in page(gp.evolve(gp.problems.queens(8), seed=0))
    plain = gp.evolve(gp.problems.queens(8, local_search=False), generations=2, seed=0)
    assert "local search" not in page(plain)
    x, y = np.random.default_rng(0).uniform(0, 1, (2, 100))
    tour = gp.evolve(gp.problems.tsp(np.hypot(x - x[:, None], y - y[:, None])), seed=0)
    assert tour.fitness < 0.999 * tour.history[0]["best"]
    assert "the charts show what evolution added" in page(tour)


def test_cities_have_their_numbers(opened):
    points = np.array([[0, 0], [9, 1], [3, 0], [5, 7]])
    problem = gp.problems.tsp(np.linalg.norm(points - points[:, None], axis=2), coordinates=points)
    labels = opened(gp.evolve(problem, generations=1, seed=1)).locator(".cities text").all()
    labels.sort(key=lambda label: label.bounding_box()["x"])
    assert [label.text_content() for label in labels] == ["0", "2", "3", "1"]


def test_rounding_is_not_progress(page):
    problem = gp.Problem(gp.Bits(30), lambda bits: 1 + 2e-16 * sum(bits), "max")
    result = gp.evolve(problem, generations=8, population=10, seed=1)
    assert result.fitness > result.history[0]["best"]
    assert np.ptp(gp.figures(result)["fitness"].axes[0].lines[0].get_ydata()) == 0
    assert "found in generation 0" in page(result)


def test_a_comparison_names_the_difference_and_fits_a_phone(opened):
    runs = {
        f"tournament of {size}": [
            gp.evolve(gp.problems.onemax(60), select=gp.tournament(size), seed=s) for s in range(5)
        ]
        for size in (2, 8)
    }
    slow, quick = (round(np.mean([run.evaluations for run in each])) for each in runs.values())
    page = opened(runs)
    sentence = f"takes {quick:,} evaluations on average to reach the target, against {slow:,}"
    assert sentence in page.locator(".answer p").first.inner_text()
    assert page.locator(".answer .scroll").evaluate_all(CUT_OFF) == 0


def test_every_subroutine_starts_on_a_phones_screen(opened):
    page = opened(gp.evolve(gp.problems.parity(4, genome=gp.Subroutines), generations=3, seed=1))
    roots = [tree.locator(".node").first.bounding_box() for tree in page.locator(".tree").all()]
    assert len(roots) == 3
    assert all(0 < root["x"] < 380 - root["width"] for root in roots)


def test_a_turned_phone_refits_the_formula(opened):
    problem = gp.Problem(gp.Trees(gp.PrimitiveSet(["length"], ["*"])), len, "max")
    page = opened(
        gp.evolve(problem, initial=["*".join(["length"] * 6)], population=1, generations=0)
    )
    size = "parseFloat(getComputedStyle(document.querySelector('.maths')).fontSize)"
    upright = page.evaluate(size)
    for width, comparison in (800, ">"), (380, "=="):
        page.set_viewport_size({"width": width, "height": 380})
        page.wait_for_function(f"() => {size} {comparison} {upright}", timeout=5000)
        assert page.locator(".maths").evaluate_all(CUT_OFF) == 0


def test_a_tree_names_its_variables_as_the_source_beside_it_does(opened):
    problem = gp.problems.synthesis([(([1, 2],), [3])], names=["xs"])
    text = "(append (map (* int1 2) (filter (< int1 2) (enumerate (+ int2 int1) xs))) int1)"
    page = opened(result := gp.evolve(problem, initial=[text], population=1, generations=0))
    source = "[x * 2 for x in [i + z for i, z in enumerate(xs)] if x < 2] + [0]"
    assert source in page.locator(".view pre").inner_text()
    labels = [node.label for node in roots_of(result.best, as_in_source=True)["main"].walk()]
    assert " ".join(labels) == "append map * x 2 filter < x 2 enumerate + i z xs 0"
    assert sorted(page.locator(".node text").all_text_contents()) == sorted(labels)
