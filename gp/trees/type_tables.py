"""The tables from which kernels make only trees that are well typed and within the limits.

They extend the types possibilities tables of Montana's strongly typed GP with minimum sizes.
"""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.trees.nodes import MAX_NODES, Integers, Nodes, height, locate
from gp.trees.symbols import Kind, Symbol, fits
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner
from primitives.constants import Interval

IMPOSSIBLE = 10 * MAX_NODES
"""The minimum size of a tree that cannot be built."""

_MIN_GROUP = 16  # fewer inputs are scanned as quickly one by one
_ARRAY_HINTS: dict[type, str] = {
    int: "give it windows=(low, high) if that is a number of days, or else ",
    float: "annotate an argument as np.ndarray if it takes whole arrays, or else ",
}


class TypeTables(NamedTuple):
    """Types are numbered, and type 0 is the output's."""

    arities: Integers
    takes: Integers
    """`[op, argument]`: the argument's type."""
    fits: NDArray[np.bool_]
    """`[type, op]`: whether the op returns that type or a subclass."""
    min_size_of_op: Integers
    """`[depth limit, op]`: the smallest tree with that root. Larger limits use the last row."""
    min_size_of_type: Integers
    """`[depth limit, type]`: the smallest tree that returns that type."""
    weights: NDArray[np.float64]
    """Each op's relative chance of being drawn."""
    lows: NDArray[np.float64]
    """With `highs`, the range of each op's `value` in a new node; NaN if Python must draw it."""
    highs: NDArray[np.float64]
    groups: Integers
    """The ops that may be drawn, as rows of (first op, count) for consecutive equivalent ops."""
    max_size: int
    max_depth: int


def build_tables(
    vocabulary: Vocabulary, max_size: int, max_depth: int, usable: NDArray[np.bool_] | None = None
) -> TypeTables:
    """`usable` masks the ops that are in scope, for a branch of a program with subroutines."""
    symbols = vocabulary.symbols
    types = list(dict.fromkeys([vocabulary.output, *(t for s in symbols for t in s.takes)]))
    takes = np.zeros((len(symbols), max(1, vocabulary.arities.max())), np.int64)
    for op, symbol in enumerate(symbols):
        takes[op, : len(symbol.takes)] = [types.index(kind) for kind in symbol.takes]
    compatible = np.array([[fits(symbol.gives, kind) for symbol in symbols] for kind in types])
    leaves = sum(not s.takes and s.kind <= Kind.FUNCTION for s in symbols)
    weights = np.array([_weight(symbol, leaves) for symbol in symbols])
    weights *= vocabulary.kinds <= Kind.FUNCTION if usable is None else usable
    of_op, of_type = _min_sizes(vocabulary.arities, takes, compatible, weights > 0)
    # Of a function with several instances, one will do.
    built = {s.label for s, size in zip(symbols, of_op[-1], strict=True) if 1 < size < IMPOSSIBLE}
    needed = {types[0], *(t for s in symbols if s.label not in built for t in s.takes)}
    for kind, size in zip(types, of_type[-1], strict=True):
        if size == IMPOSSIBLE and kind in needed and usable is None:
            hint = _ARRAY_HINTS.get(kind, "") if np.ndarray in types else ""
            raise ValueError(
                f"pset cannot build a value of type {kind.__name__}: {hint}"
                "add an input, a terminal or a function that gives one from what there is"
            )
    if of_type[min(max_depth, len(of_type) - 1), 0] > max_size:
        raise ValueError(
            f"max_size={max_size} and max_depth={max_depth} leave no room for a program that "
            f"gives {types[0].__name__}, which takes {of_type[-1, 0]} nodes or more"
        )
    lows, highs = np.array([_value_range(symbol) for symbol in symbols]).T.copy()
    arities, groups, limits = vocabulary.arities, _groups(symbols, weights), (max_size, max_depth)
    return TypeTables(
        arities, takes, compatible, of_op, of_type, weights, lows, highs, groups, *limits
    )


def _groups(symbols: list[Symbol], weights: NDArray[np.float64]) -> Integers:
    """Inputs of one type form a group, so that drawing from a thousand is as quick as from few."""

    def key(op: int) -> object:
        return symbols[op].gives if symbols[op].kind is Kind.INPUT else op

    groups: list[tuple[int, int]] = []
    for _, group in groupby(np.flatnonzero(weights).tolist(), key):
        ops = list(group)
        groups += [(ops[0], len(ops))] if len(ops) >= _MIN_GROUP else [(op, 1) for op in ops]
    return np.array(groups, np.int64).reshape(-1, 2)


def _weight(symbol: Symbol, leaves: int) -> float:
    if symbol.kind is not Kind.CONSTANT:
        return symbol.weight
    # Constants keep a fair share of the leaves however many inputs there are.
    return 0.0 if symbol.meaning is None else max(1.0, leaves / 4)


def _value_range(symbol: Symbol) -> tuple[float, float]:
    if isinstance(symbol.meaning, Interval):
        return symbol.meaning.low, symbol.meaning.high
    if symbol.kind is Kind.CONSTANT and symbol.meaning is not None:
        return math.nan, math.nan
    return symbol.number, symbol.number


def _min_sizes(
    arities: Integers, takes: Integers, compatible: NDArray[np.bool_], drawn: NDArray[np.bool_]
) -> tuple[Integers, Integers]:
    """The minimum sizes by op and by type, for each depth limit until they stop changing."""
    used = np.arange(takes.shape[1]) < arities[:, None]
    of_op: list[Integers] = []
    of_type = [np.full(len(compatible), IMPOSSIBLE)]
    while len(of_op) < 2 or (of_op[-1] != of_op[-2]).any():
        sizes = np.minimum(1 + (of_type[-1][takes] * used).sum(axis=1), IMPOSSIBLE)
        of_op.append(np.where(drawn, sizes, IMPOSSIBLE))
        of_type.append(np.where(compatible, of_op[-1], IMPOSSIBLE).min(axis=1))
    return np.array(of_op, np.int64), np.array(of_type[1:], np.int64)


@inner
def slot_at(tree: Nodes, at: int, tables: TypeTables) -> tuple[int, int]:
    """The type that the node at `at` must give, and its depth."""
    depth, parent, argument = locate(tree, at)
    return (0 if parent < 0 else tables.takes[tree[parent]["op"], argument]), depth


@inner
def can_replace(
    tree: Nodes, at: int, donor: Nodes, start: int, tables: TypeTables, scratch: Integers
) -> bool:
    """Whether the donor's subtree at `start` may take the place of the one at `at`."""
    span = donor[start]["span"]
    if tree[0]["span"] - tree[at]["span"] + span > tables.max_size:
        return False
    kind, depth = slot_at(tree, at, tables)
    room = tables.max_depth - depth
    return tables.fits[kind, donor[start]["op"]] and (
        span <= room + 1 or height(donor, start, scratch) <= room
    )
