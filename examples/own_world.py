"""A world from scratch: a robot that sorts a shelf of books by swapping neighbours."""

import numpy as np

import gp

BOOKS = 6
HAND = BOOKS  # a state is the books' numbers, and then where the robot's hand is


def out_of_order(state):
    return state[state[HAND]] > state[state[HAND] + 1]


def swap(state):
    at = state[HAND]
    state[at], state[at + 1] = state[at + 1], state[at]


def step(state):
    """Move along, and from the last pair back to the first."""
    state[HAND] = (state[HAND] + 1) % (BOOKS - 1)


def neighbours_in_order(state):
    count = 0
    for at in range(BOOKS - 1):
        count += state[at] < state[at + 1]
    return count


def tidy(state):
    return neighbours_in_order(state) == BOOKS - 1


rng = np.random.default_rng(0)
starts = [[*rng.permutation(BOOKS), 0] for _ in range(40)]
world = gp.World(
    starts,
    [out_of_order, swap, step, gp.if_then_else(), gp.sequence(2)],
    until=tidy,
    max_steps=150,
    max_size=15,
)
problem = gp.Problem(world, world.cases(neighbours_in_order), "max", len(starts) * (BOOKS - 1))
result = gp.evolve(problem, select=gp.lexicase(), seed=1)

print(f"{result.best}\nscores {result.fitness:.0f} of {problem.target}. On a new shelf:")
print(world.play(result.best, [5, 0, 3, 1, 4, 2, 0], keep=slice(BOOKS)))
