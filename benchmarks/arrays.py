"""Programs a second on a panel of 200 series by 500 days, beside DEAP with pandas or Bottleneck.

    python -m benchmarks.arrays --seeds 3

gp's rate is that of whole runs on one core. DEAP is timed only on compiling and scoring an even
sample of the same programs, so its selection and variation cost it nothing.
"""

import argparse
import operator
import time
import warnings

import bottleneck as bn
import numpy as np
import pandas as pd
from deap import gp as deap_gp

import gp
from examples.planted_signal import FUNCTIONS, PLANTED, market

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": np.divide, "abs": abs}


def delay(x, days):
    out = np.empty_like(x)
    out[:days], out[days:] = np.nan, x[:-days]
    return out


def moving_corr(x, y, days):
    def mean(values):
        return bn.move_mean(values, days, axis=0)

    spreads = bn.move_std(x, days, axis=0) * bn.move_std(y, days, axis=0)
    return (mean(x * y) - mean(x) * mean(y)) / spreads


WITH_BOTTLENECK = ARITHMETIC | {
    "delay": delay,
    "delta": lambda x, days: x - delay(x, days),
    "rolling_mean": lambda x, days: bn.move_mean(x, days, axis=0),
    "rolling_std": lambda x, days: bn.move_std(x, days, axis=0, ddof=1),
    "rolling_min": lambda x, days: bn.move_min(x, days, axis=0),
    "rolling_max": lambda x, days: bn.move_max(x, days, axis=0),
    "rolling_corr": moving_corr,
}
WITH_PANDAS = ARITHMETIC | {
    "delay": pd.DataFrame.shift,
    "delta": pd.DataFrame.diff,
    "rolling_mean": lambda x, days: x.rolling(days).mean(),
    "rolling_std": lambda x, days: x.rolling(days).std(),
    "rolling_min": lambda x, days: x.rolling(days).min(),
    "rolling_max": lambda x, days: x.rolling(days).max(),
    "rolling_corr": lambda x, y, days: x.rolling(days).corr(y),
}


def coefficient_with(target: pd.DataFrame):
    """The information coefficient in NumPy. It skips the days on which a signal has gaps."""
    centred = target.sub(target.mean(axis=1), axis=0).to_numpy()
    unit = np.ascontiguousarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))
    days = np.isfinite(unit).any(axis=1).sum()

    def coefficient(signal) -> float:
        signal = np.asarray(signal)
        signal = signal - signal.mean(axis=1, keepdims=True)
        daily = np.vecdot(signal, unit) / np.sqrt(np.vecdot(signal, signal))
        return daily[np.isfinite(daily)].sum() / days

    return coefficient


def in_deap(programs: list, functions: dict, inputs: list, coefficient) -> float:
    ours, pset = programs[0].vocabulary.pset, deap_gp.PrimitiveSet("main", len(inputs))
    labelled = ours.labels.items()
    pset.context |= {name: functions[label] for name, label in labelled if label in functions}
    trees, started = list(map(deap_gp.PrimitiveTree, programs)), time.process_time()
    with warnings.catch_warnings(action="ignore"):
        for tree in trees:
            coefficient(deap_gp.compile(tree, pset)(*inputs))
    return len(trees) / (time.process_time() - started)


def timed(problem, seed: int, generations: int):
    started = time.process_time()
    result = gp.evolve(problem, generations=generations, seed=seed, n_jobs=1, progress=False)
    return result, result.evaluations / (time.process_time() - started)


def compare(seed: int, generations: int) -> None:
    inputs, target = market(seed)
    kinds, coefficient = dict.fromkeys(inputs, np.ndarray), coefficient_with(target)
    trees = gp.Trees(gp.PrimitiveSet(kinds, FUNCTIONS, constants=(-1, 1), output=np.ndarray), 20)
    problem = gp.problems.signal(trees, inputs, target)
    timed(gp.problems.signal(trees, inputs, target), seed, 0)  # loads the kernels
    result, rate = timed(problem, seed, generations)
    found, planted = problem.evaluate([best := result.population[0], PLANTED])
    print(f"seed {seed}: {best} scores {found:.4f}, and the planted signal {planted:.4f}")

    run, scored = trees.compiled_on(inputs), []

    def own_fitness(program) -> float:
        scored.append(program)
        with np.errstate(all="ignore"):
            return coefficient(run(program))

    rates = {"gp.problems.signal": rate}
    rates["gp, with the fitness in NumPy"] = timed(
        gp.Problem(trees, own_fitness, "max"), seed, generations
    )[1]
    arrays = [np.ascontiguousarray(frame) for frame in inputs.values()]
    rates["DEAP with Bottleneck"] = in_deap(scored[::20], WITH_BOTTLENECK, arrays, coefficient)
    rates["DEAP with pandas"] = in_deap(scored[::200], WITH_PANDAS, [*inputs.values()], coefficient)
    for name, each in rates.items():
        print(f"  {name:30} {each:6.0f} programs a second ({rate / each:.1f}x)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--generations", type=int, default=200)
    options = parser.parse_args()
    for seed in range(options.seeds):
        compare(seed, options.generations)


if __name__ == "__main__":
    main()
