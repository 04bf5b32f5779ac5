"""A fitness that is noisy, in a problem that does not say so."""

import random

import numpy as np
import pytest

import gp
from gp.engine.utils import signals

pytestmark = pytest.mark.filterwarnings("error::gp.NoiseWarning")


class Trials:
    """OneMax with noise, which remembers every score."""

    def __init__(self, noise=3):
        self.noise, self.scores, self.random = noise, [], random.Random(0)

    def __call__(self, bits):
        self.scores.append(sum(bits) + self.random.gauss(0, self.noise))
        return self.scores[-1]


def noisy_run(fitness, direction="max", target=None, **settings):
    problem = gp.Problem(gp.Bits(12), fitness, direction, target)
    with pytest.warns(gp.NoiseWarning, match="noisy=True"):
        return gp.evolve(problem, **{"population": 30, "seed": 1, **settings})


@pytest.mark.parametrize("islands", [None, 2])
@pytest.mark.parametrize(
    ("settings", "fresh"),
    [
        ({"generations": 20}, 10),
        ({"patience": 5}, 10),
        ({"callback": lambda now: now.number >= 10}, 10),
        ({"max_evaluations": 1500}, 10),
        ({"max_evaluations": 300}, 3),
        ({"max_evaluations": 30}, 1),
    ],
)
def test_the_fitness_is_the_mean_of_fresh_scores(settings, fresh, islands):
    result = noisy_run(trials := Trials(), islands=islands, **settings)
    assert result.fitness == pytest.approx(np.mean(trials.scores[-fresh:]))
    assert result.fitness == result.history[-1]["best"] < max(trials.scores)
    assert result.evaluations == len(trials.scores)
    assert result.evaluations == settings.get("max_evaluations", result.evaluations)
    assert "noise_found=True" in repr(result)


@pytest.mark.parametrize("islands", [None, 2])
@pytest.mark.parametrize("budget", ["generations", "max_evaluations"])
def test_a_target_that_only_luck_reaches_does_not_end_the_run(budget, islands):
    limit = 30 if budget == "generations" else 1000
    result = noisy_run(trials := Trials(), target=16, islands=islands, **{budget: limit})
    assert max(trials.scores[:500]) > 16 > result.fitness
    assert getattr(result, result.stopped_by) == limit
    assert result.evaluations == len(trials.scores)


def test_a_target_that_the_mean_reaches_does():
    result = noisy_run(Trials(0.2), target=11.5)
    assert (result.stopped_by, result.best) == ("target", [1] * 12)


@pytest.mark.parametrize("settings", [{"generations": 20}, {"max_evaluations": 700}])
def test_no_member_of_a_front_keeps_a_lucky_score(settings):
    trials = Trials()
    result = noisy_run(lambda bits: (trials(bits), sum(bits)), ("max", "min"), **settings)
    luck = [each.fitness.values[0] - sum(each) for each in result.front]
    assert len(luck) > 1 and np.mean(luck) < 3  # the front of raw scores has over 5
    assert result.evaluations == len(trials.scores)


def test_files_hold_the_fresh_mean_and_the_run_can_be_extended(tmp_path):
    trials, settings = Trials(), {"checkpoint": tmp_path / "run.ckpt", "resume": True}
    result = noisy_run(trials, generations=5, **settings)
    gp.save(result, tmp_path / "run.json")
    with pytest.warns(gp.NoiseWarning):
        copies = [gp.load(tmp_path / "run.json"), gp.read_checkpoint(tmp_path / "run.ckpt")]
    for each in *copies, noisy_run(trials, generations=5, **settings):
        assert (each.fitness, each.noise_found) == (result.fitness, True)
    longer = noisy_run(trials, generations=8, **settings)
    assert longer.history.select("best")[:8] == sorted(longer.history.select("best")[:8])
    assert longer.fitness == pytest.approx(np.mean(trials.scores[-10:]))


def test_after_ctrl_c_a_quick_fitness_is_reevaluated(monkeypatch):
    def ctrl_c(now):
        if now.number == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(signals, "_SECOND_INTERRUPT_SECONDS", 0)
    monkeypatch.setattr("gp.engine.evaluation.reevaluation._SECONDS_AFTER_INTERRUPT", 1e6)
    result = noisy_run(trials := Trials(), callback=ctrl_c)
    assert result.stopped_by == "interrupt"
    assert result.fitness == pytest.approx(np.mean(trials.scores[-10:]))


@pytest.mark.parametrize("noise", [0, 1e-12])
def test_an_exact_fitness_pays_one_call_and_keeps_its_score(noise):
    result = gp.evolve(gp.Problem(gp.Bits(12), trials := Trials(noise), "max"), generations=3)
    assert len(trials.scores) == result.evaluations == result.history[-1]["evaluations"] + 1
    assert (result.fitness, result.noise_found) == (max(trials.scores[:-1]), False)


def test_a_fresh_call_that_fails_is_no_sign_of_noise():
    scores = iter([1, 2, 3])
    problem = gp.Problem(gp.Bits(4), lambda _: next(scores), "max", on_error="last")
    assert gp.evolve(problem, population=3, generations=0).fitness == 3


def test_noise_at_the_far_end_of_a_front_is_found():
    noise = random.Random(0)
    assert noisy_run(lambda b: (sum(b), sum(b) * noise.uniform(0.5, 1)), ("min", "max")).noise_found
