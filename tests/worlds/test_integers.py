"""Whole numbers in a compiled world are what they are in Python."""

import numpy as np
import pytest

import gp
from gp.worlds.actions import action_for


def exact(state):
    state[0] = (int(state[0]) * 1103515245 * 1103515245 + 1) % 2147483647


def wrapping(state):
    state[0] = (state[0] * 1103515245 * 1103515245 + 1) % 2147483647


def first(state):
    return state[0]


@pytest.mark.parametrize("step", [exact, wrapping])
def test_only_the_integers_of_the_state_wrap(step):
    state = np.array([0])
    with np.errstate(over="ignore"):
        for _ in range(4):
            step(state)
    world = gp.World(starts=[[0]], functions={"step": step, "do4": gp.sequence(4)})
    problem = gp.Problem(world, world.total(first), "min")
    assert problem.evaluate(["(do4 step step step step)"]).tolist() == state.tolist()
    assert action_for(step, takes_state=True).address(np.array([[0]]))
