"""Two worlds written from the manual alone, for `benchmarks.worlds`.

Each keeps its tables in tuples or, so that its functions cannot be compiled, in dicts.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import gp

State = Any

TIME = 0
X, SPEED, ANGLE, SPIN = range(1, 5)
PLACE, HEADING, VISITED = range(1, 4)

ROOM = """
##############
#....##......#
#....##......#
#............#
###........###
###........###
#............#
#.....###....#
#.....###....#
##############
"""
WIDTH = len(ROOM.split()[0])
WALLS = tuple(square == "#" for square in "".join(ROOM.split()))
STRIDES = (1, WIDTH, -1, -WIDTH)
FLOOR = [place for place, is_wall in enumerate(WALLS) if not is_wall]
EDGE = tuple(place for place in FLOOR if any(WALLS[place + stride] for stride in STRIDES))


class Sketch(NamedTuple):
    """All that both sides of the benchmark share. Every action moves the state's `TIME` on."""

    name: str
    starts: list[list[Any]]
    functions: dict[str, Any]
    until: Callable[[State], bool]
    outcome: Callable[[State], float]

    def problem(self) -> gp.Problem:
        world = gp.World(self.starts, self.functions, until=self.until, max_steps=10**6)
        return gp.Problem(world, world.total(self.outcome), "max", name=self.name)


def cart_pole(compiled: bool = True) -> Sketch:
    forces: Any = (-10.0, 10.0) if compiled else {0: -10.0, 1: 10.0}

    def is_over(state: State) -> bool:
        return state[TIME] >= 200 or abs(state[X]) > 2.4 or abs(state[ANGLE]) > 0.21

    def advance(state: State, force: float) -> None:
        if not is_over(state):
            sin, cos = math.sin(state[ANGLE]), math.cos(state[ANGLE])
            shove = (force + 0.05 * state[SPIN] * state[SPIN] * sin) / 1.1
            swing = (9.8 * sin - cos * shove) / (0.5 * (4 / 3 - 0.1 * cos * cos / 1.1))
            state[X] += 0.02 * state[SPEED]
            state[SPEED] += 0.02 * (shove - 0.05 * swing * cos / 1.1)
            state[ANGLE] += 0.02 * state[SPIN]
            state[SPIN] += 0.02 * swing
            state[TIME] += 1

    def push_left(state: State) -> int:
        advance(state, forces[0])
        return 0

    def push_right(state: State) -> int:
        advance(state, forces[1])
        return 0

    functions = {
        "x": lambda state: state[X],
        "speed": lambda state: state[SPEED],
        "angle": lambda state: state[ANGLE],
        "spin": lambda state: state[SPIN],
        "push_left": push_left,
        "push_right": push_right,
        "plus": "+",
        "minus": "-",
        "less": "<",
        "choose": gp.if_then_else(),
    }
    starts = [[0.0, *row] for row in np.random.default_rng(0).uniform(-0.1, 0.1, (10, 4)).tolist()]
    name = "Cart-pole" if compiled else "Cart-pole, pushes in Python"
    return Sketch(name, starts, functions, is_over, lambda state: state[TIME])


def wall_follower(compiled: bool = True) -> Sketch:
    strides: Any = STRIDES if compiled else dict(enumerate(STRIDES))
    turns: Any = (3, 1) if compiled else {0: 3, 1: 1}
    limits: Any = (120,) if compiled else {0: 120}

    def wall_ahead(state: State) -> bool:
        return WALLS[state[PLACE] + strides[state[HEADING]]]

    def wall_left(state: State) -> bool:
        return WALLS[state[PLACE] + strides[(state[HEADING] + 3) % 4]]

    def forward(state: State) -> None:
        state[TIME] += 1
        if not wall_ahead(state):
            state[PLACE] += strides[state[HEADING]]
            state[VISITED + state[PLACE]] = 1

    def left(state: State) -> None:
        state[TIME] += 1
        state[HEADING] = (state[HEADING] + turns[0]) % 4

    def right(state: State) -> None:
        state[TIME] += 1
        state[HEADING] = (state[HEADING] + turns[1]) % 4

    def is_over(state: State) -> bool:
        return state[TIME] >= limits[0]

    def edge_visited(state: State) -> int:
        count = 0
        for place in EDGE:
            count += state[VISITED + place]
        return count

    functions = {
        "if_wall_ahead": gp.if_then_else(wall_ahead),
        "if_wall_left": gp.if_then_else(wall_left),
        "do2": gp.sequence(2),
        "forward": forward,
        "left": left,
        "right": right,
    }
    starts = [[0, place, place % 4, *[0] * len(WALLS)] for place in FLOOR[::16]]
    name = "Wall follower" if compiled else "Wall follower, actions and sensors in Python"
    return Sketch(name, starts, functions, is_over, edge_visited)
