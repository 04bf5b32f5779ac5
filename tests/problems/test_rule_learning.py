from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gp
from gp.problems import learn_rules, monk1


@pytest.mark.parametrize("seed", range(2))
def test_monk1_is_wholly_right_on_held_out_rows(seed):
    rows, classes, names = monk1()
    table, labels = np.array(rows), np.array(classes)
    seen, unseen = np.split(np.random.default_rng(seed).permutation(432), [124])
    result = gp.evolve(learn_rules(table[seen], labels[seen], names=names), generations=60, seed=1)
    assert result.best.predict(table[unseen]) == labels[unseen].tolist()
    assert len(result.best) <= 4


@pytest.mark.parametrize("local_search", [True, False])
@pytest.mark.parametrize("parsimony", [0, 0.5])
def test_the_compiled_fitness_agrees_with_predict(local_search, parsimony):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "size": np.where(rng.random(70) < 0.1, np.nan, rng.normal(size=70)),
            "colour": rng.choice(["red", "blue", None], 70),
            3: pd.array(rng.choice([1, 2, None], 70), "Int64"),
        }
    )
    classes = rng.choice(["a", "b", "c"], 70)
    problem = learn_rules(table, classes, parsimony=parsimony, local_search=local_search)
    for rules in gp.evolve(problem, population=20, generations=3, seed=1).population:
        right = (rules.predict(table[[3, "colour", "size"]]) == classes).sum()
        size = sum(1 + len(rule.conditions) for rule in rules.rules)
        assert rules.fitness.values[0] == pytest.approx(((right - parsimony * size) / 70) ** 2)


def test_numbers_become_intervals():
    ages = np.arange(60).reshape(-1, 1)
    result = gp.evolve(learn_rules(ages, ages[:, 0] < 20, names=["age"]), generations=5, seed=1)
    assert str(result.best) == "if age is at most 19.0 then True\notherwise False"
    assert result.best.predict([[-5], [19.5]]) == [True, False]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, 2], [0, 1], "X must be a table"),
        ([[1], [2]], [0], "one class for each"),
        ([[1], [2]], [0, np.nan], "none missing"),
        ([[f"id{i}"] for i in range(200)], [0, 1] * 100, "'x0' must have at most 100 values"),
    ],
)
def test_bad_tables_are_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        learn_rules(X, y)


def learned(X, y, **options):
    return gp.evolve(learn_rules(X, y, **options), generations=5, seed=1).best


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_of_any_library_are_read_by_name(frame):
    columns = {"age": [*range(59), None], "sky": ["sun", "rain", None] * 20}
    classes = [row < 20 and row % 3 != 2 for row in range(60)]
    rows = list(zip(*columns.values(), strict=True))
    rules = learned(frame(columns), classes)
    assert str(rules) == str(learned(rows, classes, names=["age", "sky"]))
    assert rules.predict(frame(dict(reversed(columns.items())))) == classes
    assert learned(rows, classes).predict(frame(columns)) == classes
    with pytest.raises(ValueError, match=r"lacks the columns \['sky'\]"):
        rules.predict(frame({"age": [1], "weather": ["sun"]}))


def test_masked_cells_are_missing():
    table = np.ma.array([[1], [1], [2], [2], [1]], mask=[[0], [1], [0], [1], [0]])
    classes = [False, True, False, True, False]
    rules = learned(table, classes, parsimony=0.1)
    assert rules.predict(table) == list(map(rules, table)) == classes
    assert rules([None]) is True
    with pytest.raises(ValueError, match="none missing"):
        learn_rules(table.data, table[:, 0])


@pytest.mark.parametrize("number", [Decimal, lambda age: 2**60 + 1000 * age + 1])
def test_any_number_falls_in_the_interval_that_it_was_counted_in(number):
    rows, classes = [[number(age)] for age in range(60)], [age < 20 for age in range(60)]
    assert learned(rows, classes).predict(rows) == classes


def test_rows_that_would_be_misread_are_refused():
    rules = learned([[age, "a"] for age in range(60)], [age < 20 for age in range(60)])
    assert rules([-np.inf, "a"]) is True
    with pytest.raises(ValueError, match="'x0' takes numbers, not '5'"):
        rules.predict([["5", "a"]])
    with pytest.raises(TypeError, match="not the text 'x0'"):
        rules.predict({"x0": [5], "x1": ["a"]})
    with pytest.raises(ValueError, match="holds rules of"):
        learn_rules([[age, "a"] for age in range(99)], [False, True, True] * 33).evaluate([rules])
