"""How good the default answers to constrained and combinatorial problems are.

    python -m benchmarks.constrained

Every problem is minimised, with the same number of evaluations. A run that ends infeasible counts
as infinite. Each row is set beside a search that ranks every feasible individual first.
"""

import argparse
from typing import Any

import numba
import numpy as np

import gp


def compiled(genome: gp.Genome, cost: Any, rules: Any = None) -> gp.Problem:
    return gp.Problem(genome, numba.njit(cost), "min", constraints=rules and numba.njit(rules))


def roster(seed: int, nurses: int = 8, days: int = 14) -> gp.Problem:
    """Shift 0 is a day off. Shifts need cover, none may follow a later one, and ten is the most."""
    dislike = np.random.default_rng(seed).integers(0, 10, (nurses, days, 4))
    dislike[:, :, 0] = 0
    prices = dislike.reshape(-1, 4)

    def cost(shifts: Any) -> int:
        total = 0
        for gene, shift in enumerate(shifts):
            total += prices[gene, shift]
        return total

    def rules(shifts: Any) -> tuple[int, int, int]:
        short = hurried = over = 0
        for day in range(days):
            for shift, needed in ((1, 2), (2, 2), (3, 1)):
                for nurse in range(nurses):
                    needed -= shifts[nurse * days + day] == shift
                short += max(0, needed)
        for first in range(0, nurses * days, days):
            worked = 0
            for gene in range(first, first + days):
                worked += shifts[gene] > 0
                hurried += gene > first and 0 < shifts[gene] < shifts[gene - 1]
            over += max(0, worked - 10)
        return short, hurried, over

    return compiled(gp.Choices(nurses * days, range(4)), cost, rules)


def assignment(seed: int, jobs: int = 60, agents: int = 6) -> gp.Problem:
    """Generalised assignment, in which a job is cheap where it takes much of the capacity."""
    rng = np.random.default_rng(seed)
    load = rng.integers(1, 101, (jobs, agents))
    price = 111 - load + rng.integers(-10, 11, load.shape)
    capacity = 0.8 * load.sum(axis=0) / agents

    def cost(owners: Any) -> int:
        total = 0
        for job, agent in enumerate(owners):
            total += price[job, agent]
        return total

    def rules(owners: Any) -> float:
        excess = -capacity
        for job, agent in enumerate(owners):
            excess[agent] += load[job, agent]
        total = 0.0
        for each in excess:
            total += max(each, 0.0)
        return total

    return compiled(gp.Choices(jobs, range(agents)), cost, rules)


def colouring(seed: int, nodes: int = 80, colours: int = 8) -> gp.Problem:
    """The least sum of colours on a random graph, where neighbours must differ."""
    edges = np.argwhere(np.triu(np.random.default_rng(seed).random((nodes, nodes)) < 0.15, 1))

    def clashes(colour: Any) -> int:
        total = 0
        for edge in range(len(edges)):
            total += colour[edges[edge, 0]] == colour[edges[edge, 1]]
        return total

    return compiled(gp.Choices(nodes, range(colours)), lambda colour: colour.sum(), clashes)


def set_cover(seed: int, sets: int = 200, items: int = 60) -> gp.Problem:
    rng = np.random.default_rng(seed)
    holders = np.array([rng.choice(sets, 10, replace=False) for _ in range(items)])
    price = rng.integers(5, 15, sets) + 3 * np.bincount(holders.ravel(), minlength=sets)

    def uncovered(taken: Any) -> int:
        total = 0
        for item in range(items):
            covered = 0
            for holder in holders[item]:
                covered |= taken[holder]
            total += 1 - covered
        return total

    return compiled(gp.Bits(sets), lambda taken: (taken * price).sum(), uncovered)


def deadlines(seed: int, jobs: int = 40) -> gp.Problem:
    """The order of jobs on one machine with the least time for changeovers, and none late."""
    rng = np.random.default_rng(seed)
    change = rng.integers(1, 50, (jobs, jobs))
    due = np.cumsum(20 + np.append(0, change.diagonal(1))) + rng.integers(0, 200, jobs)

    def cost(order: Any) -> int:
        total = 0
        for place in range(1, jobs):
            total += change[order[place - 1], order[place]]
        return total

    def lateness(order: Any) -> int:
        now = late = 0
        for place, job in enumerate(order):
            now += 20 + (change[order[place - 1], job] if place else 0)
            late += max(0, now - due[job])
        return late

    return compiled(gp.Permutation(jobs), cost, lateness)


def beam(seed: int, parts: int = 10) -> gp.Problem:
    """The lightest cantilever that bends no more than allowed; the least weight is 100."""
    load = np.random.default_rng(seed).uniform(1, 60, parts)
    load *= (100 / (load**0.25).sum()) ** 4

    def bend(height: Any) -> float:
        total = 0.0
        for part in range(parts):
            total += load[part] / height[part] ** 3
        return total / 100 - 1

    return compiled(gp.Reals(parts, 0.1, 100), lambda height: height.sum(), bend)


PROBLEMS = (roster, assignment, colouring, set_cover, deadlines, beam)


def outcomes(problem: gp.Problem, seeds: int, **settings: Any) -> list[float]:
    results = [gp.evolve(problem, seed=seed, progress=False, **settings) for seed in range(seeds)]
    return sorted(result.fitness if result.feasible else np.inf for result in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=130_000)
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--instance", type=int, default=0, help="the seed of the problems' data")
    arguments = parser.parse_args()
    print("| problem | defaults: median (best to worst) | feasible first |\n|---|---|---|")
    for make in PROBLEMS:
        problem, cells = make(arguments.instance), []
        for settings in ({}, {"survive": gp.mu_plus_lambda()}):
            found = outcomes(
                problem, arguments.seeds, max_evaluations=arguments.evaluations, **settings
            )
            cells.append(f"{np.median(found):.5g} ({found[0]:.5g} to {found[-1]:.5g})")
        print(f"| {make.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
