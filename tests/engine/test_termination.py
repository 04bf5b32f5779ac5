import itertools
import os
import signal
import time

import numpy as np
import pytest

import gp
from gp.engine import context, evolution
from gp.engine.loop import deme
from gp.engine.utils import signals


def onemax(fitness=sum, n=40, **options):
    return gp.Problem(gp.Bits(n), fitness, "max", **options)


@pytest.fixture
def seconds(monkeypatch):
    """A clock that moves only when a test moves it."""
    now = [0.0]
    for module in (context, deme, evolution):
        monkeypatch.setattr(module, "clock", lambda: now[0])
    return now


def test_target_stops_at_the_first_generation_that_reaches_it():
    result = gp.evolve(onemax(target=35), seed=1)
    best = result.history.select("best")
    assert result.stopped_by == "target"
    assert best[-1] >= 35 > best[-2]


def test_target_when_minimising():
    result = gp.evolve(gp.Problem(gp.Bits(40), sum, "min", target=0), seed=1)
    assert (result.stopped_by, result.best) == ("target", [0] * 40)


@pytest.mark.filterwarnings("ignore::gp.InfeasibleWarning")
def test_an_infeasible_individual_does_not_reach_the_target():
    result = gp.evolve(onemax(target=1, constraints=lambda bits: 1), generations=2, seed=1)
    assert result.stopped_by == "generations"


@pytest.mark.parametrize("generations", [0, 1, 7])
def test_generations(generations):
    result = gp.evolve(onemax(), generations=generations, seed=1)
    assert result.stopped_by == "generations"
    assert result.history.select("gen") == list(range(generations + 1))


@pytest.mark.parametrize("limit", [1, 99, 100, 101, 777])
@pytest.mark.parametrize("cache", [False, True])
def test_max_evaluations_is_exact(limit, cache):
    seen = []
    problem = onemax(lambda bits: seen.append(sum(bits)) or seen[-1], cache=cache)
    result = gp.evolve(problem, max_evaluations=limit, seed=1)
    assert (result.stopped_by, result.evaluations, len(seen)) == ("evaluations", limit, limit)
    assert result.fitness == max(seen)


def test_max_time_stops_inside_a_generation(seconds):
    seen = []

    def slow(bits):
        seconds[0] += 1 / 16
        seen.append(sum(bits))
        return seen[-1]

    result = gp.evolve(onemax(slow), population=200, max_time=1, seed=1)
    assert (result.stopped_by, result.evaluations, result.fitness) == ("time", 17, max(seen))
    assert seen[16] == max(seen)  # the best, once more


def test_max_time_stops_inside_a_local_search(seconds):
    def slow(bits):
        seconds[0] += 0.25
        return bits

    result = gp.evolve(onemax(local_search=slow), max_time=1, seed=1)
    assert (result.stopped_by, seconds[0]) == ("time", 1)


def test_max_time_leaves_nobody_unrepaired(seconds):
    def slow(bits):
        seconds[0] += 1
        return [0] * 40

    problem = onemax(gp.batch(lambda table: table.sum(axis=1)), repair=slow)
    assert gp.evolve(problem, max_time=1, seed=1).fitness == 0


def test_patience_counts_from_the_last_improvement():
    result = gp.evolve(onemax(n=10), patience=5, seed=1)
    best = result.history.select("best")
    assert result.stopped_by == "patience"
    assert best.index(best[-1]) == len(best) - 6


def test_convergence():
    result = gp.evolve(onemax(), convergence=0, seed=1)
    assert result.stopped_by == "converged"
    assert np.median([sum(bits) for bits in result.population]) == max(map(sum, result.population))


def test_a_budget_that_can_never_be_spent_ends_as_converged():
    result = gp.evolve(onemax(n=2, cache=True), max_evaluations=100, population=4, seed=1)
    assert (result.stopped_by, result.evaluations) == ("converged", 4)


def test_a_budget_lifts_the_default_ones():
    problem = onemax(defaults={"generations": 3})
    assert gp.evolve(problem).generations == 3
    assert gp.evolve(problem, max_evaluations=2000).evaluations == 2000
    endless = gp.Evolution(problem, generations=None)
    assert len(list(itertools.islice(endless, 10))) == 10


def test_callback_sees_every_generation_and_can_stop_the_run():
    numbers = []
    result = gp.evolve(onemax(), callback=lambda now: numbers.append(now.number) or now.number == 3)
    assert (result.stopped_by, numbers) == ("callback", [0, 1, 2, 3])


@pytest.mark.parametrize(
    ("answer", "generations"),
    [(True, 0), (np.True_, 0), (False, 2), (1, 2), (17, 2), ("text", 2), (np.ones(3), 2)],
)
def test_only_true_from_a_callback_stops_the_run(answer, generations):
    assert gp.evolve(onemax(), generations=2, callback=lambda _: answer).generations == generations


@pytest.mark.parametrize("at", [25, 130])
def test_ctrl_c_keeps_the_best_so_far(at, monkeypatch, capsys):
    monkeypatch.setattr(signals, "_SECOND_INTERRUPT_SECONDS", 0)
    seen = []

    def fitness(bits):
        if len(seen) == at - 1:
            signal.raise_signal(signal.SIGINT)
        seen.append(sum(bits))
        return seen[-1]

    result = gp.evolve(onemax(fitness), seed=1)
    assert (result.stopped_by, result.evaluations) == ("interrupt", at - 1)
    assert result.fitness == max(seen) == sum(result.best)
    assert "Interrupted" in capsys.readouterr().err
    assert gp.evolve(onemax(target=40), seed=1).stopped_by == "target"


@pytest.mark.skipif(os.name != "posix", reason="os.kill ends the process on Windows")
def test_a_second_ctrl_c_stops_the_program(monkeypatch):
    def ctrl_c(*_):
        os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(time, "sleep", ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        gp.evolve(onemax(), callback=ctrl_c)


def test_ctrl_c_before_any_score_is_raised():
    with pytest.raises(KeyboardInterrupt):
        gp.evolve(onemax(lambda bits: signal.raise_signal(signal.SIGINT)))
