"""The user's statistics, the hall of fame and comma survival."""

import numpy as np
import pytest

import gp

WEIGHTS = np.random.default_rng(0).random(10)


def weighed(bits):
    return float(WEIGHTS @ bits)


PROBLEM = gp.Problem(gp.Bits(10), weighed, "max")


def least(population):
    return min(each.fitness.values[0] for each in population)


def test_statistics_are_columns_of_the_history_in_files_and_charts(tmp_path):
    seen, statistics = [], {"least <b>": least, "fitness": len}
    settings = {"statistics": statistics, "checkpoint": tmp_path / "run.ckpt", "resume": True}
    for generations in (2, 4):
        result = gp.evolve(
            PROBLEM, generations=generations, callback=lambda g: seen.append(g), **settings
        )
    gp.save(result, tmp_path / "run.json")
    for each in result, gp.load(tmp_path / "run.json"), gp.read_checkpoint(tmp_path / "run.ckpt"):
        assert each.history.select("least <b>") == [least(g.population) for g in seen]
    figures = gp.figures(result)
    assert figures["statistic fitness"].axes[0].lines[0].get_ydata().tolist() == [100] * 5
    assert {"fitness", "least <b>"} < set(figures)
    with pytest.raises(ValueError, match=r"statistics was .*least"):
        gp.evolve(PROBLEM, **settings | {"statistics": None})


@pytest.mark.parametrize("islands", [None, 3])
def test_the_hall_of_fame_has_the_best_distinct_feasible_ever_scored(islands, tmp_path):
    seen = set()
    problem = PROBLEM.replace(
        fitness=lambda bits: seen.add(tuple(bits)) or weighed(bits),
        constraints=lambda bits: sum(bits) <= 6,
    )
    settings = {"population": 10, "generations": 15, "survive": gp.elitist(0), "seed": 1}
    result = gp.evolve(problem, hall_of_fame=7, islands=islands, **settings)
    wanted = sorted((list(each) for each in seen if sum(each) <= 6), key=weighed, reverse=True)
    gp.save(result, tmp_path / "run.json")
    for each in result, gp.load(tmp_path / "run.json"):
        assert each.hall_of_fame == wanted[:7]
        assert each.hall_of_fame[6].fitness.values == (weighed(wanted[6]),)
    assert gp.evolve(problem, islands=islands, **settings).history == result.history


def test_a_hall_of_fame_of_programs_has_no_repeats():
    genome = gp.Trees(gp.PrimitiveSet(["x"], ["+", "*"]))
    problem = gp.Problem(genome, lambda program: abs(program(2.0) - 10), "min")
    hall = gp.evolve(problem, hall_of_fame=5, generations=5, population=50, seed=1).hall_of_fame
    assert len(set(map(str, hall))) == 5
    assert [each.fitness.values[0] for each in hall] == sorted(map(problem.fitness, hall))


def test_comma_survival_keeps_the_best_children_and_no_parent():
    assert gp.mu_comma_lambda()([9, 8], [1, 3, 2], "max") == [3, 4]
    settings = {"population": 4, "generations": 5, "mutate": gp.bit_flip(0.3), "seed": 1}
    for generation in list(gp.Evolution(PROBLEM, survive=gp.mu_comma_lambda(11), **settings))[1:]:
        assert len(generation.children) == 11
        assert generation.population == sorted(generation.children, key=weighed, reverse=True)[:4]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"statistics": len}, "statistics must be a dict"),
        ({"statistics": {"best": len}}, "other than .*, not 'best'"),
        ({"statistics": {"a": 3}}, r"statistics\['a'\] must be a function"),
        ({"statistics": {"a": list}}, r"statistics\['a'\] must return one number"),
        ({"hall_of_fame": 0}, "hall_of_fame must be at least 1"),
        ({"hall_of_fame": True}, "hall_of_fame must be a whole number"),
        ({"survive": gp.mu_comma_lambda(50)}, "as many children as population=100"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gp.evolve(PROBLEM, **settings)
