"""A rule for which job in a queue a machine should take next, so that few are late.

The simulation is compiled, and calls the program with no Python in between.
"""

import numba
import numpy as np

import gp


def random_jobs(count, seed):
    """A row each of arrival times, durations, due dates and weights."""
    rng = np.random.default_rng(seed)
    arrival, duration = rng.exponential(5.0, count).cumsum(), rng.uniform(1, 10, count)
    due = arrival + duration * rng.uniform(1, 8, count)
    return np.array([arrival, duration, due, rng.uniform(1, 5, count)])


@numba.njit
def tardiness(rule, jobs):
    """The mean weighted lateness when the job with the least `rule` always goes first."""
    arrival, duration, due, weight = jobs
    queue = [0] * len(arrival)
    waiting = arrived = 0
    now = total = 0.0
    for _ in range(len(arrival)):
        if waiting == 0:
            now = max(now, arrival[arrived])
        while arrived < len(arrival) and arrival[arrived] <= now:
            queue[waiting] = arrived
            waiting, arrived = waiting + 1, arrived + 1
        best, least = 0, np.inf
        for place in range(waiting):
            job = queue[place]
            priority = rule(duration[job], due[job] - now, weight[job])
            if priority < least:
                best, least = place, priority
        job, waiting = queue[best], waiting - 1
        queue[best] = queue[waiting]
        now += duration[job]
        total += weight[job] * max(0.0, now - due[job])
    return total / len(arrival)


TRAINING = random_jobs(200, seed=0)


@numba.njit
def on_training_jobs(rule):
    return tardiness(rule, TRAINING)


if __name__ == "__main__":
    functions = ["+", "-", "*", "protected_div", "max"]
    trees = gp.Trees(gp.PrimitiveSet(["duration", "slack", "weight"], functions), max_size=31)
    problem = gp.Problem(trees, on_training_jobs, "min")
    evolved = gp.prune(gp.evolve(problem, generations=30, seed=1).best, problem)

    new_jobs = random_jobs(200, seed=1)
    for rule in [*map(trees.parse, ["slack", "protected_div(duration, weight)"]), evolved]:
        print(f"{tardiness(rule, new_jobs):7.2f} on new jobs: {rule}")
