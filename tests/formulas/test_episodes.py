"""Episodes side by side, and formulas that are fitted only once."""

import threading

import numpy as np
import pytest

import gp
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.objective import Objective
from gp.formulas.search.episodes import Episode

X = np.random.default_rng(0).uniform(1, 3, (80, 2))
Y = X[:, 0] / X[:, 1] + np.random.default_rng(1).normal(0, 0.2, 80)


def fit(generations=260, **settings):
    return gp.SymbolicRegressor(generations=generations, random_state=0, **settings).fit(X, Y)


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setattr(Formulas, "threads", lambda self, n_jobs: n_jobs or 2)


def episode_threads():
    return [each for each in threading.enumerate() if each.name.startswith("gp-episode")]


def on_episodes_aside(monkeypatch, act):
    run = Episode.run

    def watched(self, *arguments):
        for state in run(self, *arguments):
            if threading.current_thread() in episode_threads():
                act()
            yield state

    monkeypatch.setattr(Episode, "run", watched)


def test_side_by_side_gives_the_result_of_one_thread_also_after_a_resume(
    two_threads, monkeypatch, tmp_path
):
    aside, file = [], {"checkpoint": tmp_path / "fit.ckpt", "resume": True}
    on_episodes_aside(monkeypatch, lambda: aside.append(1))
    alone = fit(n_jobs=1)
    assert not aside
    for generations in (150, 260):
        together = fit(generations, n_jobs=2, **file)
        assert together.findings_.history[-1]["gen"] == generations
    assert aside
    assert list(together.findings_.history) == list(alone.findings_.history)
    assert together.front_.equals(alone.front_)
    assert not episode_threads()


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_what_ends_an_episode_aside_ends_the_fit_and_its_threads(two_threads, monkeypatch, error):
    def fail():
        raise error

    on_episodes_aside(monkeypatch, fail)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    if error is KeyboardInterrupt:
        assert fit(10_000, n_jobs=2).findings_.stopped_by == "interrupt"
    else:
        with pytest.raises(error):
            fit(10_000, n_jobs=2)
    assert not episode_threads()


def test_a_formula_is_fitted_again_only_from_another_start():
    formulas = Formulas(gp.Trees(gp.PrimitiveSet(["a", "b"], ["+", "*", "sin"], constants=(0, 1))))
    objective = Objective(formulas, Dataset(X.T.copy(), Y, np.ones(len(Y)))[slice(None)])

    def fitted(*texts):
        losses = objective.score(formulas.pack([formulas.parse(each) for each in texts]))
        return np.isfinite(losses).tolist()

    assert fitted("2*a + 3*sin(2*b)") == [True]
    objective.end_generation(None, is_full=False)
    same, others = ["7*sin(b*2.01) + a"], ["a + sin(3*b)", "b + sin(2*a)"]
    assert fitted(*same, *others) == [False, True, True]
