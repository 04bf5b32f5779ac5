"""Which of several settings is best, and how surely: rank tests on how their runs ended."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu, rankdata

from gp.engine import pareto
from gp.engine.genome import Floats
from gp.reports.runs.run import Groups, Run

_LEVEL = 0.05
_MARGIN = 0.1  # of the fronts' extent, by which the reference point lies beyond their worst


def verdicts(groups: Groups) -> dict[str, dict[str, Any]]:
    """By setting, how its finished runs compare with those of the setting that ranks best.

    The p-values are of Mann and Whitney's two-sided test, with Holm's correction. The effect size
    is Vargha and Delaney's A: the chance that one of its runs beats one of the best setting's.
    """
    finished = {name: [r for r in runs if not r.interrupted] for name, runs in groups.items()}
    every = [run for runs in finished.values() for run in runs]
    names = np.repeat(list(finished), list(map(len, finished.values())))
    volumes = _hypervolumes(every)
    one_target = len({str(run.target) for run in every}) == 1
    outcomes = np.reshape(list(map(partial(_outcome, one_target), every, volumes)), (-1, 3))
    ranks = rankdata(np.unique(outcomes, axis=0, return_inverse=True)[1])
    samples = {name: ranks[names == name] for name in groups if finished[name]}
    best = min(samples, key=lambda name: samples[name].mean(), default="")
    tests = {name: mannwhitneyu(samples[best], each) for name, each in samples.items()}
    p_values = _holm(
        {name: np.fmin(test.pvalue, 1) for name, test in tests.items() if name != best}
    )
    rows = {}
    for name, runs in finished.items():
        p_value = p_values.get(name, np.nan)
        verdict = "best" if name == best else "worse" if p_value < _LEVEL else "undecided"
        pairs = len(runs) * len(finished.get(best, ()))
        effect = tests[name].statistic / pairs if runs else np.nan
        rows[name] = {"verdict": verdict, "p_value": p_value, "effect_size": effect}
        if any(run.target is not None for run in every):
            rows[name] |= _at_target(runs)
        if any(len(run.directions) > 1 for run in every):
            rows[name]["hypervolume"] = np.median(volumes[names == name]) if runs else np.nan
    return rows


def reference_point(runs: Sequence[Run]) -> Floats:
    """The fitness from which hypervolumes are measured: a little worse than all the fronts."""
    costs = np.concatenate([_front(run) for run in runs])
    costs = costs[np.isfinite(costs).all(axis=1)]
    if not len(costs):
        return np.zeros(costs.shape[1])
    extent = np.ptp(costs, axis=0)
    return (costs.max(axis=0) + _MARGIN * np.where(extent > 0, extent, 1)) * _signs(runs[0])


def _outcome(one_target: bool, run: Run, volume: float) -> tuple[float, float, float]:
    """A sort key: feasible first, then by evaluations to a shared target, then by how it ended."""
    if run.violation:
        return run.violation, np.inf, 0
    if one_target and run.stopped_by == "target":
        return 0, run.evaluations, 0
    return 0, np.inf, -volume if len(run.directions) > 1 else run.fitness * _signs(run)[0]


def _at_target(runs: Sequence[Run]) -> dict[str, float]:
    """The expected evaluations count those of failed runs, as if each had been restarted."""
    reached = sum(run.stopped_by == "target" for run in runs)
    expected = sum(run.evaluations for run in runs) / reached if reached else np.inf
    share = reached / len(runs) if runs else np.nan
    return {"reached_target": share, "evaluations_to_target": expected}


def _hypervolumes(runs: Sequence[Run]) -> Floats:
    if not runs or len(runs[0].directions) == 1:
        return np.zeros(len(runs))
    reference = reference_point(runs) * _signs(runs[0])
    return np.array([pareto.hypervolume(_front(run), reference) for run in runs])


def _front(run: Run) -> Floats:
    """As costs. An infeasible run has none."""
    values = [member.fitness for member in run.front if not run.violation]
    return np.reshape(values, (-1, len(run.directions))) * _signs(run)


def _signs(run: Run) -> Floats:
    return np.where(np.array(run.directions) == "min", 1.0, -1.0)


def _holm(p_values: dict[str, float]) -> dict[str, float]:
    names = sorted(p_values, key=p_values.__getitem__)
    scaled = [p_values[name] * (len(names) - rank) for rank, name in enumerate(names)]
    return dict(zip(names, np.minimum(np.maximum.accumulate(scaled), 1).tolist(), strict=True))
