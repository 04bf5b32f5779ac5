"""The artificial ant's sensor and actions, on a grid whose edges wrap around.

A state holds the ant's place and counts, then a cell for each square, row by row: 1 for food.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from primitives.control import if_then_else, sequence

State = NDArray[np.int64]

ROW, COLUMN, HEADING, TIME_LEFT, EATEN, PELLETS, ROWS, COLUMNS, GRID = range(9)
EAST, SOUTH, WEST, NORTH = range(4)


def start(food: NDArray[np.bool_], row: int, column: int, steps: int) -> State:
    """An ant that faces east and has time for `steps` moves and turns."""
    return np.append([row, column, EAST, steps, 0, food.sum(), *food.shape], food).astype(np.int64)


def _ahead(state: State) -> tuple[int, int]:
    row, column, heading = state[ROW], state[COLUMN], state[HEADING]
    if heading == EAST:
        return row, (column + 1 if column + 1 < state[COLUMNS] else 0)
    if heading == SOUTH:
        return (row + 1 if row + 1 < state[ROWS] else 0), column
    if heading == WEST:
        return row, (column if column else state[COLUMNS]) - 1
    return (row if row else state[ROWS]) - 1, column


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


def _turn(state: State, quarters: int) -> None:
    if not finished(state):
        state[HEADING] = (state[HEADING] + quarters) % 4
        state[TIME_LEFT] -= 1


def left(state: State) -> None:
    _turn(state, 3)


def right(state: State) -> None:
    _turn(state, 1)


def finished(state: State) -> bool:
    return state[TIME_LEFT] == 0 or state[EATEN] == state[PELLETS]


def eaten(state: State) -> int:
    return state[EATEN]


FUNCTIONS: list[Any] = [if_then_else(food_ahead), sequence(2), sequence(3), move, left, right]
