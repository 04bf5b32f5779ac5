import dataclasses
import functools
import json
import math
import operator
import pickle
import random
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gp
from gp.storage import files

SAMPLES = Path(__file__).parent / "samples"
RNG = np.random.default_rng(0)
X = pd.DataFrame({"flow rate": RNG.uniform(1, 3, 40), 'pipe 3"': RNG.normal(size=40)})
X["µ"] = RNG.choice(["a", "<b>"], 40)
Y = 2.37 * X["flow rate"] ** 2 + X['pipe 3"'] + (X["µ"] == "a") + RNG.normal(0, 0.05, 40)


def bump(x):
    return math.exp(-x * x)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.json"


def again(thing, path, **options):
    gp.save(thing, path)
    return gp.load(path, **options)


def write_signed(document, path):
    body = {key: document.get(key) for key in ("kind", "content", "sets")}
    path.write_text(json.dumps(document | {"checksum": files.checksum(body)}))


def test_a_regressor_comes_back_whole(path):
    model = gp.SymbolicRegressor(generations=5, random_state=0).fit(X, Y, sigma=0.05).select(2)
    loaded = again(model, path)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    pd.testing.assert_frame_equal(loaded.front_, model.front_)
    pd.testing.assert_frame_equal(loaded.constants_, model.constants_)
    assert loaded.get_params() == model.get_params()
    assert (loaded.selected_, loaded.python()) == (2, model.python())
    assert loaded.reduced_chi_squared_ == model.reduced_chi_squared_
    assert "µ" in path.read_text("utf-8")
    assert loaded.set_params(warm_start=True).fit(X, Y).score(X, Y) > 0.9


@pytest.mark.parametrize("labels", [["lo", "mid", "hi"], [False, True], [3, 7, 11]])
def test_a_classifier_keeps_its_labels(path, labels):
    y = np.array(labels)[pd.qcut(Y, len(labels), labels=False)]
    model = gp.SymbolicClassifier(generations=1, random_state=0).fit(X, y)
    loaded = again(model, path)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)


def test_a_transformer_keeps_its_features(path):
    model = gp.SymbolicTransformer(generations=2, random_state=0).fit(X, Y)
    np.testing.assert_array_equal(again(model, path).transform(X), model.transform(X))


def test_an_own_function_is_handed_back_or_pickled_by_value(path, tmp_path):
    x = np.linspace(-2, 2, 30)[:, None]
    functions = {"*": "*", "hill": lambda x: math.exp(-x * x)}
    model = gp.SymbolicRegressor(functions, initial="2*hill(x0)", generations=0)
    gp.save(model.fit(x, 3 * np.exp(-(x[:, 0] ** 2))), path)
    with pytest.raises(ValueError, match=r"'hill'.*functions="):
        gp.load(path)
    with pytest.raises(ValueError, match="takes 1 argument"):
        gp.load(path, functions={"hill": lambda a, b: a})
    (tmp_path / "model.pickle").write_bytes(pickle.dumps(model))
    script = """
import gp, math, pickle
saved = gp.load("saved.json", functions={"hill": lambda x: math.exp(-x * x)})
print(saved.program_(0.5), pickle.load(open("model.pickle", "rb")).predict([[0.5]])[0])
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert list(map(float, run.stdout.split())) == pytest.approx([3 * bump(0.5)] * 2), run.stderr


PSET = gp.PrimitiveSet(["x"], ["+", "*", bump], {"pi": math.pi}, constants=(-1, 1))
PROBLEMS = {
    "queens": lambda: gp.problems.queens(8),
    "text": lambda: gp.problems.match_text("µ<b>"),
    "mixed": lambda: gp.Problem(gp.Mixed({"$": (0.0, 1.0)}), lambda d: d["$"], "min"),
    "tuples": lambda: gp.Problem(gp.Permutation([(0, 1), (2, 3)]), lambda p: -math.inf, "min"),
    "front": lambda: gp.Problem(gp.Reals(2, 0, 1), lambda v: (v[0], v[0] * v[1]), ("min", "max")),
    "trees": lambda: gp.Problem(gp.Trees(PSET), lambda p: abs(p(1.0) - 7), "min"),
    "subroutines": lambda: gp.Problem(gp.Subroutines(PSET), len, "max"),
    "boolean": lambda: gp.problems.parity(3),
    "world": lambda: gp.problems.block_stacking(),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_result_opens_without_its_problem(path, name):
    result = gp.evolve(PROBLEMS[name](), population=12, generations=3, seed=5)
    loaded = again(again(result, path), path)
    assert repr(loaded) == repr(result)
    assert repr(loaded.problem) == repr(result.problem)
    assert list(map(str, loaded.front)) == list(map(str, result.front))
    assert isinstance(loaded.best, gp.Program) == isinstance(result.best, gp.Program)
    assert loaded.best.fitness.values == result.best.fitness.values
    np.testing.assert_equal(list(loaded.history), list(result.history))
    assert (loaded.seed, loaded.generations) == (5, result.generations)
    assert repr(loaded.settings["select"]) == repr(result.settings["select"])
    assert len(loaded.state.milestones) == len(result.state.milestones)
    if name in ("queens", "trees"):
        gp.report(loaded, page := path.with_suffix(".html"))
        assert repr(result.settings["select"]) in page.read_text("utf-8")
    if view := result.problem.view:
        np.testing.assert_equal(loaded.problem.view(loaded.best), view(result.best))


def test_a_loaded_program_runs_once_it_has_its_functions(path):
    problem = gp.Problem(gp.Trees(PSET), len, "min")
    result = gp.evolve(problem, initial=["pi*bump(x)"], population=1, generations=0)
    assert again(result, path, functions=[bump]).best(2.0) == math.pi * bump(2.0)
    with pytest.raises(ValueError, match="'bump'"):
        gp.load(path).best(2.0)


def test_files_of_version_1_open():
    model = gp.load(SAMPLES / "regressor-1.json")
    table = pd.DataFrame({"mass": [2.0, 4.0], "kind": ["a", "b"]})
    np.testing.assert_allclose(model.predict(table), [3 * 2**2 + 5, 3 * 4**2])
    assert gp.load(SAMPLES / "classifier-1.json").predict(table).tolist() == ["light", "heavy"]
    result = gp.load(SAMPLES / "result-1.json")
    assert (result.best(3.0), result.fitness, result.seed) == (12.0, 0.0, 1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: "", "cut off"),
        (lambda text: "[1]", "not a file that gp.save wrote"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "newer"),
        (lambda text: text.replace("mass**2", "mass**3"), "has changed"),
        (lambda text: "[" * 200_000, "nested"),
    ],
)
def test_a_damaged_or_newer_file_is_named(path, damage, message):
    path.write_text(damage((SAMPLES / "regressor-1.json").read_text()))
    with pytest.raises(ValueError, match=f"saved.json.*{message}"):
        gp.load(path)


@pytest.mark.parametrize("sample", ["regressor-1.json", "result-1.json"])
def test_a_report_has_the_versions_of_the_run_however_often_it_was_saved(path, sample):
    document = json.loads((SAMPLES / sample).read_text())
    document["content"]["versions"] = {"numpy": "0.<1>"}
    write_signed(document, path)
    gp.save(gp.load(path), path)
    gp.report(path, page := path.with_suffix(".html"))
    assert "Run with numpy 0.&lt;1&gt;<" in (text := page.read_text())
    assert f"numpy {np.__version__}" in text.partition("This page was written with")[2]


def test_files_past_the_limits_are_refused(path):
    with path.open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="too large"):
        gp.load(path)
    document = json.loads((SAMPLES / "result-1.json").read_text())
    document["content"]["view"] = json.loads("[" * 100 + "]" * 100)
    write_signed(document, path)
    with pytest.raises(ValueError, match="nested 64 deep"):
        gp.load(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_change_line_ends_and_encoding(path, encoding):
    path.write_text((SAMPLES / "result-1.json").read_text(), encoding, newline="\r\n")
    assert gp.load(path).best(3.0) == 12.0


def test_what_cannot_be_saved_leaves_the_earlier_file(path):
    path.write_text("earlier")
    with pytest.raises(TypeError, match="a program, result or fitted estimator"):
        gp.save([1], path)
    with pytest.raises(ValueError, match="not fitted"):
        gp.save(gp.SymbolicRegressor(), path)
    assert path.read_text() == "earlier"


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value))[:3]:
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("sample", ["classifier-1.json", "regressor-1.json", "result-1.json"])
def test_a_fuzzed_file_is_refused_or_works(path, sample):
    rng, table = random.Random(0), pd.DataFrame({"mass": [2.0], "kind": ["a"]})
    wrong = [None, -1, 7, 10**30, 1.5, True, "", "exit()", "object", [], [[]], {}, {"$": "set"}]
    refused = 0
    for _ in range(200):
        document = json.loads((SAMPLES / sample).read_text())
        holder, key = rng.choice(list(places(document)))
        if rng.random() < 0.2:
            del holder[key]
        else:
            holder[key] = rng.choice(wrong)
        write_signed(document, path)
        with suppress(ValueError):
            assert files.load_predictor(path).programs
        try:
            thing = gp.load(path)
        except ValueError as error:
            assert "saved.json" in str(error) or "your own function" in str(error)
            refused += 1
            continue
        assert repr(thing)
        if not isinstance(thing, gp.Result):
            assert len(thing.predict(table)) == 1
            assert thing.latex_table()
    assert 50 < refused < 200


@pytest.mark.parametrize(
    ("keys", "wrong", "named"),
    [
        (["searches", 0, "front", 0, "loss"], "0.5", "$.searches[0].front[0].loss"),
        (["searches", 0, "front", 0, "formula"], "mass", "$.searches[0].front[0].formula"),
        (["searches", 0, "front", 0, "formula", "value"], "exit()", "searches[0].front[0].formula"),
        (["searches", 0, "history"], [3], "$.searches[0].history"),
        (["searches", 0], {}, "`front`"),
        (["columns", 1, "labels", 0], None, "$.columns[1].labels[0]"),
        (["columns", 0, "name"], "weight", "`columns`"),
        (["classes", "dtype"], "V8", "$.classes"),
        (["selected", 0], -1, "$.selected[0]"),
        (["selected", 0], 99, "`selected`"),
    ],
)
def test_a_wrong_field_is_named_by_load_and_by_predict(path, keys, wrong, named):
    document = json.loads((SAMPLES / "classifier-1.json").read_text())
    functools.reduce(operator.getitem, keys[:-1], document["content"])[keys[-1]] = wrong
    write_signed(document, path)
    for read in (gp.load, files.load_predictor):
        with pytest.raises(ValueError, match=f"saved.json is damaged.*{re.escape(named)}"):
            read(path)


@pytest.mark.parametrize("odd", [{}, {"mean": math.inf}, {"best": (1.0, 2.0)}, {"extra": None}])
def test_a_long_history_comes_back_row_for_row(path, odd):
    result = gp.evolve(gp.problems.onemax(9), generations=0, seed=1)
    history = [{**result.history[0], "gen": gen, "mean": gen / 7} for gen in range(500)]
    history[250] |= odd
    loaded = again(dataclasses.replace(result, history=history), path)
    assert list(map(repr, loaded.history)) == list(map(repr, history))


def test_a_program_is_saved_alone(path):
    program = gp.Trees(PSET).parse("pi*bump(x) + 0.1")
    assert again(program, path, functions=[bump])(2.0) == math.pi * bump(2.0) + 0.1
    assert str(again(gp.load(path), path)) == str(program)
    assert gp.draw(path).source == gp.draw(program).source
    whole = gp.evolve(PROBLEMS["subroutines"](), population=12, generations=3, seed=5).best
    assert str(again(whole, path)) == str(whole)
    with pytest.raises(ValueError, match="save the whole program"):
        gp.save(whole.branches["main"], path)


@pytest.mark.parametrize("text", ["look", "(+ look 1)"])
def test_a_worlds_program_says_how_to_run_it_again(path, text):
    world = gp.World([[1.0]], {"look": lambda state: state[0], "+": "+"}, constants=(0, 2))
    loaded = again(again(world.parse(text), path), path)
    assert str(loaded) == text
    with pytest.raises(TypeError, match=r"world.parse\(str\(program\)\)"):
        loaded([1.0])


def test_a_checkpoint_is_not_called_damaged(tmp_path):
    gp.evolve(PROBLEMS["queens"](), generations=1, checkpoint=tmp_path / "a.ckpt")
    with pytest.raises(ValueError, match="read_checkpoint"):
        gp.load(tmp_path / "a.ckpt")
