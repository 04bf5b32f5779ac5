"""A fresh library of small terms for each generation, from which mutations take their material."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes, Indices
from gp.engine.utils.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.expression.editing import append, append_leaf, combine, enclose
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import ABSENT, Ops
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import TILE_ROWS, KernelData, forward, magnitude
from gp.formulas.mutation import tuning
from gp.trees.nodes import Integers, Nodes, copy_subtree, put
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, int64, kernel

TERM_NODES = 48
"""The most that a term can have."""


class TermLibrary(NamedTuple):
    trees: Nodes
    """With a spare row at the end."""
    values: Floats
    functions: Integers
    """The ops that a subtree may be put through."""
    inputs: Integers
    """To draw from. Those that recur are likelier."""


class Material(NamedTuple):
    """What a mutation works with in one generation."""

    formulas: Formulas
    library: TermLibrary
    data: KernelData
    key: int
    """For a kernel's random streams."""

    def rng(self, row: int) -> np.random.Generator:
        """For a mutation in Python. Each child has its own, so that threads change no result."""
        return np.random.default_rng([self.key, row])


FormulaMutation = Callable[[Genes, Indices, Material], None]
"""Changes the trees `genes[rows]` in place. They are simplified and fitted afterwards."""


@inner
def log_uniform(stream: Stream, sizes: tuple[float, float]) -> float:
    """A number of either sign, whose size is spread evenly over the decades between the two."""
    low, high = sizes
    size = low * math.exp(uniform(stream) * math.log(high / low))
    return size if uniform(stream) < 0.5 else -size


@inner
def apply_function(
    tree: Nodes, at: int, op: int, arity: int, scale: float, ops: Ops, stream: Stream
) -> None:
    """Put the subtree at `at`, whose values are about `scale` in size, through a function.

    Its argument is left as it is or brought to where functions bend, so units do not matter.
    """
    if (
        uniform(stream) < tuning.RESCALE_ARGUMENT
        or not tuning.USUAL_SCALE[0] < scale < tuning.USUAL_SCALE[1]
    ):
        least, most = tuning.ARGUMENT_SCALE
        most = most if uniform(stream) < tuning.GENTLE_ARGUMENT else tuning.LARGEST_ARGUMENT
        factor = log_uniform(stream, (least, most))
        has_domain = (op == ops.log) | (op == ops.sqrt) | (op == ops.pow)
        combine(tree, at, ops.mul, ops.constant, (abs(factor) if has_domain else factor) / scale)
        scale = abs(factor)
    if uniform(stream) < tuning.SHIFT_ARGUMENT or op == ops.square:
        shift = log_uniform(stream, tuning.EXTRA_CONSTANT) * min(scale, tuning.EXTRA_CONSTANT[1])
        combine(tree, at, ops.add, ops.constant, shift)
    enclose(tree, at, op)
    for _ in range(arity - 1):
        if uniform(stream) < 0.5:
            append_leaf(tree, at, ops.constant, log_uniform(stream, tuning.EXTRA_CONSTANT))
        else:
            append_leaf(tree, at, below(stream, ops.constant), 0.0)


@inner
def _draw_part(part: Nodes, inputs: Integers, donors: Nodes, ops: Ops, stream: Stream) -> None:
    """An input, or a small part of some formula in the population."""
    put(part, 0, inputs[below(stream, len(inputs))], 1, 0.0)
    if uniform(stream) < tuning.BORROW:
        donor = donors[below(stream, len(donors))]
        at = below(stream, donor[0]["span"])
        if donor[at]["span"] <= tuning.BORROWED_NODES and donor[at]["op"] != ops.constant:
            copy_subtree(donor, at, part, 0)


@inner
def _draw_operator(in_function: bool, ops: Ops, stream: Stream) -> int:
    choice = uniform(stream)
    op = ops.mul if choice < tuning.MULTIPLY else ops.div
    if in_function and choice >= 1 - tuning.SUM_IN_FUNCTION:
        op = ops.sub if choice < 1 - tuning.ADD_IN_FUNCTION else ops.add
    return ops.mul if op == ABSENT else op


@inner
def scale_of(tree: Nodes, data: KernelData, workspace: Workspace) -> float:
    """The typical size of a tree's values, with the sign of the first."""
    count, tiles = min(len(data.target), tuning.SCALE_ROWS), workspace.tiles
    forward(tree, data.op_table, tiles, int64(0), count)
    return math.copysign(magnitude(tiles.values[0], count), pointer(tiles.values[0], 0.0)[0])


@inner
def _compute(term: Nodes, data: KernelData, workspace: Workspace, out: Floats) -> None:
    for start in range(0, len(data.target), TILE_ROWS):
        length = min(TILE_ROWS, len(data.target) - start)
        forward(term, data.op_table, workspace.tiles, start, length)
        values, part = pointer(workspace.tiles.values[0], 0.0), out[start:]
        for row in range(length):
            part[row] = values[row]


@kernel
def fill_library(
    library: TermLibrary, donors: Nodes, data: KernelData, workspace: Workspace, key: int
) -> None:
    stream, ops, functions = new_stream(), workspace.ops, library.functions
    part = library.trees[len(library.values)]
    for slot in range(len(library.values)):
        restart(stream, key, slot)
        term, root = library.trees[slot], int64(0)
        _draw_part(term, library.inputs, donors, ops, stream)
        in_function = len(functions) > 0 and uniform(stream) < tuning.TERM_IN_FUNCTION
        for _ in range(int(uniform(stream) ** tuning.OPERATOR_SKEW * tuning.MAX_OPERATORS)):
            _draw_part(part, library.inputs, donors, ops, stream)
            enclose(term, root, _draw_operator(in_function, ops, stream))
            append(term, root, part)
        if in_function:
            op, scale = (
                functions[below(stream, len(functions))],
                abs(scale_of(term, data, workspace)),
            )
            apply_function(term, root, op, data.op_table[op].arity, scale, ops, stream)
            if uniform(stream) < tuning.SQUARE_FUNCTION and ops.square != ABSENT:
                enclose(term, root, ops.square)
        elif uniform(stream) < tuning.INVERT_TERM and ops.div != ABSENT:
            combine(term, root, ops.raised, ops.fixed, -1.0)
        elif uniform(stream) < tuning.CONSTANT_TERM:
            put(term, 0, ops.constant, 1, 1.0)
        _compute(term, data, workspace, library.values[slot])
