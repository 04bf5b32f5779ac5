"""The artificial ant's sensor and actions, on a grid whose edges wrap around.

A state holds the ant's position and counters, then a cell for each square, row by row: 1 for food.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.worlds.control import if_then_else, sequence

State = NDArray[np.int64]

ROW, COLUMN, DOWN, ACROSS, TIME_LEFT, EATEN, PELLETS, ROWS, COLUMNS, GRID = range(10)
"""`DOWN` and `ACROSS` are a step in the direction that it faces."""


def start(food: NDArray[np.bool_], row: int, column: int, steps: int) -> State:
    """An ant that faces east and has time for `steps` moves and turns."""
    return np.append([row, column, 0, 1, steps, 0, food.sum(), *food.shape], food).astype(np.int64)


def _wrapped(index: int, count: int) -> int:
    return 0 if index == count else count - 1 if index < 0 else index


def _ahead(state: State) -> tuple[int, int]:
    row, column = state[ROW] + state[DOWN], state[COLUMN] + state[ACROSS]
    return _wrapped(row, state[ROWS]), _wrapped(column, state[COLUMNS])


def food_ahead(state: State) -> bool:
    row, column = _ahead(state)
    return state[GRID + row * state[COLUMNS] + column] == 1


def move(state: State) -> None:
    """Step forward, and eat what is there."""
    if not finished(state):
        row, column = _ahead(state)
        cell = GRID + row * state[COLUMNS] + column
        state[ROW], state[COLUMN] = row, column
        state[EATEN] += state[cell]
        state[cell] = 0
        state[TIME_LEFT] -= 1


def _turn(state: State, side: int) -> None:
    if not finished(state):
        state[DOWN], state[ACROSS] = side * state[ACROSS], -side * state[DOWN]
        state[TIME_LEFT] -= 1


def left(state: State) -> None:
    _turn(state, -1)


def right(state: State) -> None:
    _turn(state, 1)


def finished(state: State) -> bool:
    return state[TIME_LEFT] == 0 or state[EATEN] == state[PELLETS]


def heading(state: State) -> int:
    """0 to 3 for east, south, west and north."""
    return [(0, 1), (1, 0), (0, -1), (-1, 0)].index((state[DOWN], state[ACROSS]))


def eaten(state: State) -> int:
    return state[EATEN]


FUNCTIONS: list[Any] = [if_then_else(food_ahead), sequence(2), sequence(3), move, left, right]
