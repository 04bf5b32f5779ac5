"""What kernels need to know to make only trees that are well typed and within the limits."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.trees.nodes import MOST_NODES, Integers, Nodes, height, locate
from gp.trees.symbols import Kind, Symbol, fits
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner
from primitives.constants import Interval

IMPOSSIBLE = 10 * MOST_NODES

_SHORTEST_RUN = 16  # fewer inputs are as quickly gone through one by one


class Rules(NamedTuple):
    """Types are numbered, and type 0 is the output's."""

    arities: Integers
    takes: Integers
    """By op and argument, the type wanted."""
    fits: NDArray[np.bool_]
    """By type and op, whether the op's result will do."""
    least_for_op: Integers
    """By depth and op, the fewest nodes of a tree with that root. The last row serves deeper."""
    least_for_type: Integers
    weights: NDArray[np.float64]
    """By op, its relative chance of being drawn."""
    lows: NDArray[np.float64]
    """By op, the range that a new node's `value` is drawn from; NaN if only Python can draw it."""
    highs: NDArray[np.float64]
    runs: Integers
    """The ops that may be drawn, as rows of a first op and how many like it stand together."""
    max_size: int
    max_depth: int


def rules_for(
    vocabulary: Vocabulary, max_size: int, max_depth: int, usable: NDArray[np.bool_] | None = None
) -> Rules:
    """`usable` says by op which may be drawn, in a branch that cannot see them all."""
    symbols = vocabulary.symbols
    types = list(dict.fromkeys([vocabulary.output, *(t for s in symbols for t in s.takes)]))
    takes = np.zeros((len(symbols), max(1, vocabulary.arities.max())), np.int64)
    for op, symbol in enumerate(symbols):
        takes[op, : len(symbol.takes)] = [types.index(kind) for kind in symbol.takes]
    fitting = np.array([[fits(symbol.gives, kind) for symbol in symbols] for kind in types])
    leaves = sum(not s.takes and s.kind <= Kind.FUNCTION for s in symbols)
    weights = np.array([_weight(symbol, leaves) for symbol in symbols])
    weights *= vocabulary.kinds <= Kind.FUNCTION if usable is None else usable
    for_op, for_type = _least_sizes(vocabulary.arities, takes, fitting, weights > 0)
    for kind, least in zip(types, for_type[-1], strict=True):
        if least == IMPOSSIBLE and usable is None:
            raise ValueError(
                f"pset cannot build a value of type {kind.__name__}: "
                "add an input, a terminal or a function that gives one from what there is"
            )
    if for_type[min(max_depth, len(for_type) - 1), 0] > max_size:
        raise ValueError(
            f"max_size={max_size} and max_depth={max_depth} leave no room for a program that "
            f"gives {types[0].__name__}, which takes {for_type[-1, 0]} nodes or more"
        )
    lows, highs = np.array([_value_range(symbol) for symbol in symbols]).T.copy()
    arities, runs = vocabulary.arities, _runs(symbols, weights)
    return Rules(
        arities, takes, fitting, for_op, for_type, weights, lows, highs, runs, max_size, max_depth
    )


def _runs(symbols: list[Symbol], weights: NDArray[np.float64]) -> Integers:
    """Inputs of one type are drawn as one, so that a thousand cost no more than a few."""

    def likeness(op: int) -> object:
        return symbols[op].gives if symbols[op].kind is Kind.INPUT else op

    runs: list[tuple[int, int]] = []
    for _, group in groupby(np.flatnonzero(weights).tolist(), likeness):
        ops = list(group)
        runs += [(ops[0], len(ops))] if len(ops) >= _SHORTEST_RUN else [(op, 1) for op in ops]
    return np.array(runs, np.int64).reshape(-1, 2)


def _weight(symbol: Symbol, leaves: int) -> float:
    if symbol.kind is not Kind.CONSTANT:
        return 1.0
    # Constants keep a fair share of the leaves however many inputs there are.
    return 0.0 if symbol.meaning is None else max(1.0, leaves / 4)


def _value_range(symbol: Symbol) -> tuple[float, float]:
    if isinstance(symbol.meaning, Interval):
        return symbol.meaning.low, symbol.meaning.high
    if symbol.kind is Kind.CONSTANT and symbol.meaning is not None:
        return math.nan, math.nan
    return symbol.number, symbol.number


def _least_sizes(
    arities: Integers, takes: Integers, fitting: NDArray[np.bool_], drawn: NDArray[np.bool_]
) -> tuple[Integers, Integers]:
    used = np.arange(takes.shape[1]) < arities[:, None]
    for_op: list[Integers] = []
    for_type = [np.full(len(fitting), IMPOSSIBLE)]
    while len(for_op) < 2 or (for_op[-1] != for_op[-2]).any():
        sizes = np.minimum(1 + (for_type[-1][takes] * used).sum(axis=1), IMPOSSIBLE)
        for_op.append(np.where(drawn, sizes, IMPOSSIBLE))
        for_type.append(np.where(fitting, for_op[-1], IMPOSSIBLE).min(axis=1))
    return np.array(for_op, np.int64), np.array(for_type[1:], np.int64)


@inner
def slot_at(tree: Nodes, at: int, rules: Rules) -> tuple[int, int]:
    """The type that the node at `at` must give, and its depth."""
    depth, parent, argument = locate(tree, at)
    return (0 if parent < 0 else rules.takes[tree[parent]["op"], argument]), depth


@inner
def can_graft(
    tree: Nodes, at: int, donor: Nodes, start: int, rules: Rules, scratch: Integers
) -> bool:
    """Whether the donor's subtree at `start` may take the place of the one at `at`."""
    span = donor[start]["span"]
    if tree[0]["span"] - tree[at]["span"] + span > rules.max_size:
        return False
    kind, depth = slot_at(tree, at, rules)
    room = rules.max_depth - depth
    return rules.fits[kind, donor[start]["op"]] and (
        span <= room + 1 or height(donor, start, scratch) <= room
    )
