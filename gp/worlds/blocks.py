"""Koza's block-stacking sensors and actions.

A value is false (0), true (1) or a block. Blocks are numbered from `FIRST_BLOCK` in the order
of the finished stack, bottom first. A state holds three counts, then the stack, then for each
block whether it is stacked.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.worlds.control import do_until

State = NDArray[np.int64]

HEIGHT, RIGHT, MOVES, STACK = range(4)
"""`RIGHT` counts the blocks that are in their place with all below them."""
FIRST_BLOCK = 2


def start(stack: Sequence[int], count: int) -> State:
    """`count` blocks, of which those that belong at these heights are stacked, bottom first."""
    state = np.zeros(STACK + 2 * count, np.int64)
    for place in stack:
        move_to_stack(state, FIRST_BLOCK + place)
    state[MOVES] = 0
    return state


def stack_of(state: State) -> list[int]:
    """The stack as `start` takes it."""
    return (state[STACK : STACK + state[HEIGHT]] - FIRST_BLOCK).tolist()


def block_count(state: State) -> int:
    return (len(state) - STACK) // 2


def _stacked_flag(state: State, block: int) -> int:
    return STACK + block_count(state) + block - FIRST_BLOCK


def current_stack(state: State) -> int:
    """The top block, or false."""
    return state[STACK + state[HEIGHT] - 1] if state[HEIGHT] else 0


def top_correct_block(state: State) -> int:
    """The highest block that is in its place with all below it, or false."""
    return FIRST_BLOCK + state[RIGHT] - 1 if state[RIGHT] else 0


def next_needed(state: State) -> int:
    """The block that belongs on the top correct one, or false."""
    return 0 if solved(state) else FIRST_BLOCK + state[RIGHT]


def move_to_stack(state: State, block: int) -> bool:
    """Stack the block if it is on the table."""
    if block < FIRST_BLOCK or state[_stacked_flag(state, block)]:
        return False
    height = state[HEIGHT]
    state[STACK + height], state[_stacked_flag(state, block)] = block, 1
    if state[RIGHT] == height and block == FIRST_BLOCK + height:
        state[RIGHT] += 1
    state[HEIGHT] += 1
    state[MOVES] += 1
    return True


def move_to_table(state: State, block: int) -> bool:
    """Take the top block off if this block is anywhere in the stack."""
    if block < FIRST_BLOCK or not state[_stacked_flag(state, block)]:
        return False
    height = state[HEIGHT] - 1
    state[_stacked_flag(state, state[STACK + height])], state[STACK + height] = 0, 0
    state[HEIGHT], state[RIGHT] = height, min(state[RIGHT], height)
    state[MOVES] += 1
    return True


def equal(state: State, first: float, second: float) -> bool:
    return first == second


def is_false(state: State, value: float) -> bool:
    return value == 0


def solved(state: State) -> bool:
    return state[RIGHT] == block_count(state)


def moves(state: State) -> int:
    return state[MOVES]


def fewest_moves(state: State) -> int:
    """Every wrong block has to come off, and every block that is not right has to go on."""
    return int(state[HEIGHT] + block_count(state) - 2 * state[RIGHT])


def functions(count: int) -> dict[str, Any]:
    """The set under Koza's names. Loops get 25 turns each and 100 in all for every 9 blocks."""
    return {
        "CS": current_stack,
        "TB": top_correct_block,
        "NN": next_needed,
        "MS": move_to_stack,
        "MT": move_to_table,
        "EQ": equal,
        "NOT": is_false,
        "DU": do_until(turns=-(-25 * count // 9), total=-(-100 * count // 9)),
    }
