"""Recovers a signal that was planted in a panel of 200 series by 500 days, under as much noise."""

import numpy as np
import pandas as pd

import gp

FUNCTIONS = ["+", "-", "*", "/", "abs", "delay", "delta"]
FUNCTIONS += ["rolling_mean", "rolling_std", "rolling_min", "rolling_max", "rolling_corr"]
PLANTED = "delta(price, 5)*rolling_mean(volume, 20)"


def market(seed, days=500, series=200):
    """The inputs, and a target that is a 5-day momentum times a 20-day mean volume, plus noise."""
    rng = np.random.default_rng(seed)
    price = pd.DataFrame(100 + rng.normal(size=(days, series)).cumsum(axis=0))
    volume = pd.DataFrame(rng.lognormal(0, 1, (days, series)))
    spread = pd.DataFrame(rng.uniform(0.01, 0.1, (days, series)))
    planted = price.diff(5) * volume.rolling(20).mean()
    target = planted + planted.std(axis=None) * rng.normal(size=(days, series))
    return {"price": price, "volume": volume, "spread": spread}, target


if __name__ == "__main__":
    inputs, target = market(seed=0)
    pset = gp.PrimitiveSet(
        dict.fromkeys(inputs, np.ndarray), FUNCTIONS, constants=(-1, 1), output=np.ndarray
    )
    problem = gp.problems.signal(pset, inputs, target)
    result = gp.evolve(problem, seed=1)
    best = result.population[0]  # the smallest of those that are about as good as any
    print(f"After {result.evaluations:,} programs: {best}")

    found, planted = gp.problems.signal(pset, *market(seed=1)).evaluate([best, PLANTED])
    print(f"On another panel it scores {found:.4f}, and the planted signal {planted:.4f}")
