"""Whole arrays. pandas, and a program's scalar twin, are the oracles."""

import math
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

import gp
from primitives.arrays.rolling import ROLLING
from primitives.catalogue import BUILT_INS

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(2, 60, 19))
GAPPY = np.where(rng.random(X.shape) < 0.04, rng.choice([np.nan, np.inf, -np.inf], X.shape), X)
GAPPY[20:30, 0], GAPPY[:, 1] = 0.1, X[:, 1].round()

IN_PANDAS = {
    "delay": lambda x, days: x.shift(days),
    "delta": lambda x, days: x.diff(days),
    "rolling_rank": lambda x, days: x.rolling(days).rank(pct=True),
    "rolling_corr": lambda x, y, days: x.rolling(days).corr(y),
}


def clipped(x: float, limit: float) -> float:
    return min(x, limit)


def centred(x: np.ndarray) -> np.ndarray:
    return x - x[:, -1:]


def smoothed(x: np.ndarray, days: int) -> np.ndarray:
    return pd.DataFrame(x).ewm(span=days).mean()


def first(x: np.ndarray) -> float:
    return x[0, 0]


def unfinished(x: np.ndarray):
    return x


def set_of(functions, inputs=("x", "y"), **options):
    kinds = dict.fromkeys(inputs, np.ndarray)
    return gp.PrimitiveSet(kinds, functions, **{"output": np.ndarray} | options)


@cache
def everything():
    functions = ["+", "-", "*", "/", "abs", "<", "and", "if", clipped, centred, smoothed, first]
    return gp.Trees(set_of([*functions, *ROLLING], constants=(-1, 1), windows=(3, 9)), 12)


def exported(program):
    exec(program.python(), scope := {})
    return scope["formula"]


@pytest.mark.parametrize("name", ROLLING)
def test_a_rolling_operator_agrees_with_pandas_and_its_export(name):
    names = ["x", "y"][: 1 + (name == "rolling_corr")]
    own = IN_PANDAS.get(name, lambda x, days: getattr(x.rolling(days), name[8:])())
    for days in (1, 2, 3, 7, 59, 60, 61):
        program = everything().parse(f"{name}({', '.join(names)}, {days})")
        for x, y in ((GAPPY, Y), (Y, GAPPY), (GAPPY[:, 2], Y[:, 2])):
            found = program(x, y)
            wanted = own(*map(pd.DataFrame, [x, y][: len(names)]), days).to_numpy().reshape(x.shape)
            if name == "rolling_corr":  # pandas divides its rounding errors by zero
                is_flat = [
                    pd.DataFrame(v).rolling(days).apply(np.ptp, raw=True) == 0 for v in (x, y)
                ]
                wanted = np.where((is_flat[0] | is_flat[1]).values.reshape(x.shape), np.nan, wanted)
            np.testing.assert_allclose(found, wanted, atol=1e-6)
            np.testing.assert_array_equal(exported(program)(x, y), found)


@pytest.mark.parametrize("days", [2, 3, 7, 20])
def test_windows_of_the_same_numbers_tie(days):
    prices = (100 + 0.01 * X.cumsum(axis=0)).round(2)
    prices[30:] = 100 * Y[0]
    total, mean = (everything().parse(f"rolling_{each}(x, {days})") for each in ("sum", "mean"))
    wanted = pd.DataFrame(prices).rolling(days).apply(math.fsum, raw=True)
    np.testing.assert_array_equal(total(prices, Y), wanted)
    means = mean(prices, Y)[days - 1 :]
    np.testing.assert_array_equal(means[30:], prices[days + 29 :])
    np.testing.assert_array_equal(means, mean(prices[::-1], Y)[days - 1 :][::-1])


@pytest.mark.parametrize("name", ROLLING)
def test_the_export_has_the_same_bits_for_numbers_of_any_size(name):
    program = everything().parse(f"{name}(x, {'y, ' * (name == 'rolling_corr')}5)")
    for x in (X * 10.0 ** (9 * Y), 0 * X, 4e307 * X, 1e-320 * X):
        found = np.nan_to_num([program(x, Y), exported(program)(x, Y)], nan=7)
        assert found[0].tobytes() == found[1].tobytes()


DATES = pd.date_range("2019-12-20", periods=len(X))


@pytest.mark.parametrize(
    "dates",
    [
        *(DATES, DATES.date, DATES.to_period(), pd.CategoricalIndex(DATES.astype(str))),
        *map(
            DATES.strftime, ["%Y-%m-%d", "%Y-%m-%dT%H:%M+01:00", "%Y%m%d", "%m/%d/%Y", "%d.%m.%Y"]
        ),
    ],
    ids=range(9),
)
def test_dates_of_any_kind_must_run_down_the_rows(dates):
    program = everything().parse("delay(x, 1)")
    frame = pd.DataFrame(X, dates, [str(7203 - each) for each in range(19)])  # tickers, not years
    for call in (program, exported(program)):
        np.testing.assert_array_equal(call(frame, Y), frame.shift())
        for wrong in (frame[::-1], frame.T):
            with pytest.raises(ValueError, match="'x' must have its days as rows, oldest first"):
                call(wrong, wrong.to_numpy())


def test_a_program_is_pruned_on_named_inputs():
    program = everything().parse("if(x < 99, delta(y, 3), x)")
    frame = pd.DataFrame({"y": 100 + Y[:, 0], "other": 0, "x": X[:, 0]})
    for on in ({"x": X, "y": Y}, frame, [[frame.x, frame.y]]):
        assert str(gp.prune(program, on)) == "delta(y, 3)"
    scalar = gp.Trees(gp.PrimitiveSet(["x", "y"], ["min"])).parse("min(x, y)")
    assert str(gp.prune(scalar, frame)) == str(gp.prune(scalar, frame.to_dict("list"))) == "x"


@pytest.mark.filterwarnings("ignore::gp.SlowPrimitiveWarning")
@pytest.mark.parametrize(
    "function",
    [lambda x: x - x.mean(axis=1, keepdims=True), lambda x: x - np.max(x, 1)[:, None], unfinished],
)
def test_a_function_of_panels_is_asked_for_its_annotations(function):
    with pytest.raises(TypeError, match=r"^own .* annotate its .*result as np.ndarray"):
        gp.Trees(set_of({"own": function, "+": "+"})).parse("own(x)")(X, Y)


def test_an_outlier_or_an_offset_costs_no_digits():
    x = X[:, 0] + 1e9
    x[10] = 1e200
    wanted = [np.std(x[day - 4 : day + 1] - 1e9, ddof=1) for day in range(15, 60)]
    np.testing.assert_allclose(everything().parse("rolling_std(x, 5)")(x, x)[15:], wanted, 1e-12)


def test_no_program_looks_ahead():
    for program in everything().random(60, seed=1):
        np.testing.assert_array_equal(program(GAPPY[:37], Y[:37]), program(GAPPY, Y)[:37], program)


@pytest.mark.parametrize("text", ["x/y - 2*x", "0.5/(1 - 0.25) - x", "-x", "if(x < 0, 1, y/3)"])
def test_arithmetic_is_that_of_single_numbers(text):
    functions = ["-", "*", "/", "<", "if"]
    program = gp.Trees(set_of(functions)).parse(text)
    scalar = gp.Trees(gp.PrimitiveSet(["x", "y"], functions)).parse(text)
    x, y = np.tile(GAPPY, 3), np.tile(Y.round(), 3)  # more than one tile
    np.testing.assert_array_equal(
        program(x, y), [[*map(scalar, *row)] for row in zip(x, y, strict=True)]
    )
    assert (str(program), program.latex()) == (str(scalar), scalar.latex())
    assert program.sympy() == scalar.sympy()


def test_every_built_in_has_an_instance_for_arrays():
    symbols = gp.Trees(set_of([name for name in BUILT_INS if name != "if"])).vocabulary.symbols
    assert {symbol.built_in for symbol in symbols if symbol.lifted} == BUILT_INS.keys() - {"if"}


def test_random_programs_print_parse_save_and_export(tmp_path):
    trees, own = everything(), {"centred": centred, "smoothed": smoothed, "first": first}
    for program in trees.random(50, seed=2):
        assert trees.parse(str(program)) == trees.parse(program.prefix()) == program
        wanted = program(GAPPY, Y)
        gp.save(program, tmp_path / "program.json")
        loaded = gp.load(tmp_path / "program.json", [clipped, *own.values()])
        np.testing.assert_array_equal(loaded(GAPPY, Y), wanted, program)
        assert loaded.python() == program.python()
        used = {name: each for name, each in own.items() if name in str(program)}
        np.testing.assert_array_equal(exported(program)(GAPPY, Y, **used), wanted, program)
        assert program.sympy() is not None


@pytest.mark.parametrize("memory", [0, 0.05, 256])
def test_shared_subtrees_change_no_result_and_keep_within_the_memory(memory):
    trees, x = everything(), GAPPY.copy()
    run = trees.compiled_on({"y": Y, "x": x}, memory)
    x[:] = 0
    for program in trees.random(40, seed=3) * 2:
        np.testing.assert_array_equal(run(program), program(GAPPY, Y))
        assert run.cache.used <= memory * 1e6
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(run))(program), run(program))


def test_a_subtree_is_shared_and_cannot_be_spoilt():
    calls = []

    def noted(x: np.ndarray) -> np.ndarray:
        calls.append(x)
        return x + 1

    def careless(x: np.ndarray) -> np.ndarray:
        x += 1
        return x

    run = gp.Trees(set_of(["*", noted, careless])).compiled_on([X, Y])
    for text in ("noted(x*y)*noted(x*y)", "y*noted(x*y)", "noted(x*y)*x"):
        run(text)
    assert len(calls) == 2  # it is kept once it has recurred
    with pytest.raises(ValueError, match="read-only"):
        run("careless(noted(x*y))")
    assert not run("x*y").flags.writeable


def test_frames_keep_their_labels_and_a_series_stands_for_every_column():
    panel = pd.DataFrame(X[:19], pd.date_range("2020", periods=19), list("abcdefghijklmnopqrs"))
    market = panel.mean(axis=1)
    program = everything().parse("delta(x, 2) - y")
    wanted = panel.diff(2).sub(market, axis=0)
    pd.testing.assert_frame_equal(program(panel, y=market), wanted)
    np.testing.assert_array_equal(exported(program)(panel, market), wanted)
    pd.testing.assert_series_equal(program(market, market), market.diff(2) - market)
    counts = pd.Series([1, None, 3, 7, 9], dtype="Int64")
    np.testing.assert_array_equal(program(counts, [0] * 5), [np.nan, np.nan, 2, np.nan, 6])


def test_the_fitness_is_the_mean_correlation_and_gaps_do_not_flatter():
    pset, x, y = everything().pset, pd.DataFrame(X), pd.DataFrame(X + Y).mask(Y > 1.5)
    problem = gp.problems.signal(pset, [X, GAPPY], y)
    filled = pd.DataFrame(GAPPY).where(np.isfinite(GAPPY + y)).T.apply(lambda s: s.fillna(s.mean()))
    wanted = [x.diff(3).corrwith(y, axis=1).sum() / 60, filled.T.corrwith(y, axis=1).mean(), 0]
    found = problem.evaluate(["delta(x, 3)", "y", "x - x + 0.1"])
    np.testing.assert_allclose(found, wanted, atol=1e-11)
    single = gp.problems.signal(pset, pd.DataFrame({"x": x[0], "y": Y[:, 0]}), y[0])
    assert str(gp.prune(problem.genome.parse("0.3*delta(x, 3) + 0.1"), problem)) == "delta(x, 3)"
    assert single.evaluate(["x"]) == pytest.approx(x[0].corr(y[0]))


def test_a_run_finds_the_window_and_resumes_and_is_reported(tmp_path):
    pset = set_of(["-", "rolling_mean", "delay"])
    problem = gp.problems.signal(pset, [X, Y], pd.DataFrame(X).rolling(13).mean() - Y, max_size=7)
    settings = {"seed": 1, "checkpoint": tmp_path / "run.ckpt"}
    gp.evolve(problem, generations=5, n_jobs=2, **settings)
    result = gp.evolve(problem, generations=25, n_jobs=2, resume=True, **settings)
    straight = gp.evolve(pickle.loads(pickle.dumps(problem)), seed=1, generations=25)
    assert str(result.best) == str(straight.best) == "rolling_mean(x, 13) - y"
    gp.save(result, tmp_path / "result.json")
    gp.report(gp.load(tmp_path / "result.json"), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "rolling_mean(x, 13) - y" in page and "cumulative correlation" in page


def test_a_window_moves_a_little_and_stays_in_its_range():
    trees = everything()
    parent = trees.parse("delay(x, 3) + delta(y, 8)*0.5")
    children = {str(gp.window_mutation()(parent, seed=seed)) for seed in range(60)}
    pairs = [(a, 8) for a in range(3, 10)] + [(3, b) for b in range(3, 10)]
    assert children <= {f"delay(x, {a}) + delta(y, {b})*0.5" for a, b in pairs}
    assert {"delay(x, 4) + delta(y, 8)*0.5", "delay(x, 3) + delta(y, 7)*0.5"} < children


def test_an_insertion_keeps_every_node_and_the_limits():
    trees = everything()
    parents = gp.Trees(trees.vocabulary, 6).random(40, seed=4)
    for seed, parent in enumerate(parents):
        child = gp.insert_mutation()(parent, genome=trees, seed=seed)
        assert len(parent) < len(child) <= 12 and trees.parse(str(child)) == child
        nodes = iter(child.row[["op", "value"]].tolist())
        assert all(node in nodes for node in parent.row[["op", "value"]].tolist())


def test_only_the_smallest_of_those_about_as_fit_comes_first():
    scores = {"x + y": 1.0, "abs(x)": 1.0005, "x*y - x": 1.002, "x": 2.0, "y": np.nan}
    problem = gp.Problem(everything(), lambda program: scores[str(program)], "min")
    settings = {"population": 5, "initial": list(scores), "crossover_rate": 0, "mutation_rate": 0}
    survivors = gp.evolve(problem, generations=1, seed=0, **settings).population
    assert list(map(str, survivors[:4])) == ["abs(x)", "x*y - x", "x", "x + y"]


def test_a_set_that_reduces_arrays_to_numbers_keeps_its_arithmetic_for_numbers():
    def total(x: np.ndarray) -> float:
        return x.sum()

    trees = gp.Trees(set_of(["+", total], output=float))
    assert all(program(np.ones(2), np.ones(3)) > 0 for program in trees.random(20, seed=0))


def shorter(x: np.ndarray) -> np.ndarray:
    return np.diff(x, axis=0)


def dated(values):
    return pd.DataFrame(values, pd.date_range("2020", periods=len(values)))


def called(text, *inputs):
    return gp.Trees(set_of(["+", "delay", shorter])).parse(text)(*inputs)


MISTAKES = {
    "needs their type": lambda: gp.PrimitiveSet(["x"], ["delay"]),
    "output=np.ndarray": lambda: set_of(["+", "delay"], output=float),
    "Did you mean 'rolling_mean'": lambda: set_of(["rolling_meen"]),
    "1 <= low <= high, not .0, 5.": lambda: set_of(["delay"], windows=(0, 5)),
    "two whole numbers": lambda: set_of(["delay"], windows=[5, 10, 20]),
    r"pset has windows=\(1, 5\)": lambda: gp.Trees(set_of(["+"], windows=(1, 5))).random(1),
    "pset has '<'": lambda: gp.Trees(set_of(["+", "<"])).random(1),
    "cannot build a value of type": lambda: gp.Trees(set_of(["+", "if"])),
    r"type int: give it windows=": lambda: gp.Trees(set_of(["+", smoothed])),
    "a dict or data frame with the arrays": lambda: gp.prune(everything().parse("x"), [X, Y]),
    "at least 1 day, not -1": lambda: called("delay(x, -1)", X, Y),
    "delay needs Window, but y": lambda: called("delay(x, y)", X, Y),
    "shorter must give numbers in the shape": lambda: called("shorter(x)", X, Y),
    r"'x' has \(60, 19\), 'y' has \(19, 60\)": lambda: called("x", X, Y.T),
    "'y' must hold real numbers": lambda: called("x", X, Y.astype(str)),
    "'x' must have a row for each day": lambda: called("x", 1.0, Y),
    "same index": lambda: called("x", dated(X), pd.DataFrame(Y)),
    "same columns": lambda: called("x", dated(X), dated(Y).iloc[:, ::-1]),
    "sort_index": lambda: called("x", dated(X)[::-1], Y),
    "days as rows, oldest first: use .T": lambda: called("x", dated(X).T, Y.T),
    r"lacks \['y'\]": lambda: everything().compiled_on({"x": X}),
    "memory": lambda: everything().compiled_on([X, Y], memory=-1),
    "y must have the inputs' shape": lambda: gp.problems.signal(everything(), [X, Y], Y[1:]),
    "y must have finite values": lambda: gp.problems.signal(everything(), [X, Y], 0 * Y + 0.1),
    "of type np.ndarray": lambda: gp.problems.signal(gp.PrimitiveSet(["x"], ["+"]), [X], Y),
    "use problems.signal": lambda: gp.problems.regression(everything().pset, X[:, :2], Y[:, 0]),
    "other results on a whole array": lambda: gp.Trees(
        set_of({"demean": lambda x: x - np.mean(x)})
    ).compiled_on([X, Y]),
    "needs a set with windows": lambda: gp.window_mutation()(gp.Trees(set_of(["+"])).parse("x")),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_are_refused(message):
    with pytest.raises((TypeError, ValueError), match=message):
        MISTAKES[message]()
