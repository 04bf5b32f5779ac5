"""A noisy simulation on islands, saved as it goes. Stop it at any moment and run it again."""

import numpy as np

import gp


def daily_cost(policy: list[int], rng: np.random.Generator) -> float:
    """A shop orders `amount` whenever its stock is below `level`. Rivals meet the same demand."""
    level, amount = policy
    stock, cost = amount, 0.0
    for demand in rng.poisson(8, size=60).tolist():
        cost += 5 * max(0, demand - stock) + 0.1 * stock  # lost sales, and storage
        stock = max(0, stock - demand)
        if stock < level:
            stock, cost = stock + amount, cost + 20
    return cost / 60


problem = gp.Problem(gp.Integers(2, 0, 150), daily_cost, "min", noisy=True, validation=20)
result = gp.evolve(
    problem,
    islands=4,
    population=20,
    generations=30,
    n_jobs=2,
    seed=1,
    checkpoint="overnight.ckpt",
    resume=True,
)
print("Below {}, order {}.".format(*result.best), f"That costs {result.fitness:.2f} a day.")
