"""Koza's block stacking: one program that builds a word's stack from any start."""

import random
from typing import Any

import numpy as np

from gp.engine import Problem, lexicase
from gp.engine.settings import Settings
from gp.problems.domains import BoundView
from gp.trees.pruning import prune
from gp.worlds import World, blocks
from gp.worlds.world import Agent

MAX_LETTERS = 100

_RANDOM_STARTS = 148
_SHOWN_STARTS = 4


def block_stacking(word: str = "UNIVERSAL", *, moves: bool = False, size: bool = False) -> Problem:
    """Stack lettered blocks so that they spell `word` from the bottom up.

    The fitness is the number of starts solved; a word of nine letters has 166. The target is all of
    them, in the fewest moves possible if those count. With `size` there is none.

    Args:
        word: Up to 100 letters. Blocks with the same letter are interchangeable.
        moves: Whether all the moves made are a further objective, to be minimised.
        size: Whether the program's number of nodes is one too.
    """
    if not isinstance(word, str):
        raise TypeError(f"word must be text such as 'UNIVERSAL', not {word!r}")
    if not 1 <= len(word) <= MAX_LETTERS:
        raise ValueError(f"word must have 1 to {MAX_LETTERS} letters, not {len(word)}")
    starts = [blocks.start(stack, len(word)) for stack in _stacks(word)]
    world = World(starts, blocks.functions(len(word)), max_steps=10**9)  # the loops have limits
    shown = np.linspace(len(starts) - 1, 0, min(_SHOWN_STARTS, len(starts)), dtype=int)

    def played(program: Any) -> dict[str, Any]:
        plays = [
            {
                "solved": bool(blocks.solved(states[-1])),
                "fewest_moves": blocks.fewest_moves(states[0]),
                "stacks": [blocks.stack_of(state) for state in states],
            }
            for states in (program.world.play(program, start) for start in shown)
        ]
        return {"program": str(program), "plays": plays}

    def blocks_view(program: Agent) -> dict[str, Any]:
        """Kind "blocks": `word`, the number of `starts`, `program`, and `plays`, a few starts
        played move by move. `pruned` has the last two for the program without its idle parts.

        A play has `solved`, `fewest_moves` and `stacks`: the stack at the start and after each
        move, bottom first. A block is the position of its letter in `word`, and those that are
        not in the stack are on the table.
        """
        fitness = program.world.total(blocks.solved, *[blocks.moves] * moves)
        pruned = prune(program, Problem(program.world, fitness, ("max", *["min"] * moves)))
        view = {"kind": "blocks", "word": word, "starts": len(starts)}
        return view | played(program) | {"pruned": played(pruned)}

    name, view = f"Block stacking of {word}", BoundView(blocks_view, world, world.domain)
    defaults: Settings = {"population": 300, "generations": 300, "select": lexicase()}
    if not moves and not size:
        fitness = world.cases(blocks.solved)
        return Problem(world, fitness, "max", len(starts), name=name, view=view, defaults=defaults)
    return Problem(
        world,
        world.total(blocks.solved, *[blocks.moves] * moves, size=size),
        ("max", *["min"] * (moves + size)),
        None if size else (len(starts), sum(map(blocks.fewest_moves, starts))),
        name=name,
        view=view,
        defaults={"population": 300, "generations": 300},
    )


def _stacks(word: str) -> list[list[int]]:
    """Distinct starting stacks: a correct prefix under no, one or several wrong blocks.

    A block is its position in the word. A short word has fewer such stacks.
    """
    count, rng = len(word), random.Random(0)
    stacks = {word[:correct]: list(range(correct)) for correct in range(count + 1)}

    def add(correct: int, several: bool) -> None:
        if wrong := [block for block in range(correct, count) if word[block] != word[correct]]:
            stack = [*range(correct), rng.choice(wrong)]
            others = [block for block in range(correct, count) if block != stack[-1]]
            stack += rng.sample(others, rng.randint(1, len(others))) if several else []
            stacks.setdefault("".join(word[block] for block in stack), stack)

    for correct in range(count):
        add(correct, several=False)
    wanted = len(stacks) + _RANDOM_STARTS
    for _ in range(30 * _RANDOM_STARTS):
        if len(stacks) < wanted:
            add(rng.randrange(count), several=True)
    return list(stacks.values())
