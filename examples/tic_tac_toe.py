"""Evolve a tic-tac-toe player that never loses, moving first or second, and then prove it.

There is one gene for each position, up to symmetry, which picks the move. The fitness is the
chance of losing to a random opponent: it is 0 only if no line of play beats the strategy.
"""

from functools import cache

import numba
import numpy as np

import gp

EMPTY = "." * 9
GRID = np.arange(9).reshape(3, 3)
LINES = np.array([*GRID, *GRID.T, GRID.diagonal(), GRID[::-1].diagonal()]).tolist()
SYMMETRIES = [
    np.rot90(grid, turns).ravel().tolist() for grid in (GRID, GRID.T) for turns in range(4)
]


@cache
def canonical(board):
    return min("".join(board[square] for square in symmetry) for symmetry in SYMMETRIES)


def won(board):
    return any(board[a] == board[b] == board[c] != "." for a, b, c in LINES)


def moves(board):
    mark = "X" if board.count(".") % 2 else "O"
    free = [] if won(board) else [square for square in range(9) if board[square] == "."]
    return [board[:square] + mark + board[square + 1 :] for square in free]


# Number the positions so that every move leads to a later one.
positions, layer = [], [EMPTY]
while layer:
    positions += layer
    layer = sorted({canonical(after) for board in layer for after in moves(board)})
number = {board: index for index, board in enumerate(positions)}
options = [sorted({number[canonical(after)] for after in moves(board)}) for board in positions]
COUNTS = np.array([len(each) for each in options])
OPTIONS = np.array([each + [0] * (9 - len(each)) for each in options])
WON = np.array([won(board) for board in positions])


@numba.njit
def chance_of_losing(strategy):
    my_turn, their_turn = np.zeros(len(strategy)), np.zeros(len(strategy))
    for here in range(len(strategy) - 1, -1, -1):
        my_turn[here] = their_turn[OPTIONS[here, strategy[here]]] if COUNTS[here] else WON[here]
        for reply in OPTIONS[here, : COUNTS[here]]:
            their_turn[here] += my_turn[reply] / COUNTS[here]
    return (my_turn[0] + their_turn[0]) / 2


def games(strategy, board, my_turn):
    """Whether the strategy lost, for every way in which the opponent can play on."""
    if not moves(board):
        yield my_turn and won(board)
    elif my_turn:
        here = number[canonical(board)]
        wanted = positions[options[here][strategy[here]]]
        yield from games(strategy, next(b for b in moves(board) if canonical(b) == wanted), False)
    else:
        for after in moves(board):
            yield from games(strategy, after, True)


genome = gp.Integers(len(positions), 0, np.maximum(COUNTS - 1, 0))
problem = gp.Problem(genome, chance_of_losing, "min", target=0)
result = gp.evolve(problem, mutate=gp.uniform_reset(per_gene=0.02), seed=1)
print(f"Evolved in {result.generations} generations.")

for side, my_turn in [("first", True), ("second", False)]:
    losses = list(games(result.best, EMPTY, my_turn))
    print(f"Moving {side}: {sum(losses)} lost of all {len(losses)} possible games.")
    assert not any(losses)
