"""Rearrange: changes that leave a formula's values nearly alone, but may shorten it."""

import numpy as np

from gp.engine.genome import Genes, Indices
from gp.engine.utils.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.expression.editing import append, combine, enclose, is_product, is_sum
from gp.formulas.expression.ops import Ops
from gp.formulas.mutation import tuning
from gp.formulas.mutation.terms import Material
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree
from primitives.compiler.jit import inner, kernel


def rearrange(genes: Genes, rows: Indices, material: Material) -> None:
    rearrange_rows(genes, rows, material.formulas.ops, material.key)


@inner
def _round_constants(tree: Nodes, ops: Ops, stream: Stream) -> None:
    """Round some that are near a half or a whole. `simplify` then drops ones and writes powers."""
    reach = tuning.FURTHEST_ROUNDING * uniform(stream) ** 2
    for index in range(tree[0]["span"]):
        value = tree[index]["value"]
        nearest = np.rint(2 * value) / 2
        if (
            tree[index]["op"] == ops.constant
            and abs(value - nearest) < reach
            and uniform(stream) < tuning.ROUND_CONSTANT
        ):
            tree[index]["value"] = nearest


@inner
def _pick_sum(tree: Nodes, ops: Ops, stream: Stream) -> int:
    picked, seen = -1, 0
    for index in range(tree[0]["span"]):
        if is_sum(tree[index]["op"], ops):
            seen += 1
            picked = index if below(stream, seen) == 0 else picked
    return picked


@inner
def _move_factor(tree: Nodes, at: int, ops: Ops, factor: Nodes, stream: Stream) -> None:
    """Divide each term of the sum at `at` by a factor, and multiply the sum by it.

    The factor comes from one of the terms or from elsewhere, so this factors or multiplies out.
    """
    source = at if uniform(stream) < tuning.FACTOR_FROM_SUM else below(stream, tree[0]["span"])
    while is_sum(tree[source]["op"], ops) or (
        is_product(tree[source]["op"], ops) and uniform(stream) < tuning.PART_OF_PRODUCT
    ):
        first, second = source + 1, source + 1 + tree[source + 1]["span"]
        source = (
            second if second < source + tree[source]["span"] and uniform(stream) < 0.5 else first
        )
    power = 1.0 if uniform(stream) < tuning.FACTOR_OUT else -1.0
    extra = copy_subtree(tree, source, factor, 0) + 3
    if tree[0]["span"] + extra * (tree[at]["span"] // 2 + 2) > len(tree):
        return
    combine(factor, 0, ops.raised, ops.fixed, -power)
    term = at
    while term < at + tree[at]["span"]:
        if is_sum(tree[term]["op"], ops):
            term += 1
        else:
            enclose(tree, term, ops.mul)
            append(tree, term, factor)
            term += tree[term]["span"]
    factor[factor[0]["span"] - 1]["value"] = power
    enclose(tree, at, ops.mul)
    append(tree, at, factor)


@kernel
def rearrange_rows(genes: Nodes, rows: Integers, ops: Ops, key: int) -> None:
    stream, factor = new_stream(), np.empty(genes.shape[1], NODE)
    for row in rows:
        restart(stream, key, row)
        at = _pick_sum(genes[row], ops, stream)
        if at >= 0 and uniform(stream) < tuning.MOVE_FACTOR:
            _move_factor(genes[row], at, ops, factor, stream)
        else:
            _round_constants(genes[row], ops, stream)
