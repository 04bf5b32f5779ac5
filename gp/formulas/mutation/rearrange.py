"""Changes that leave a formula's values nearly alone, but may let it be written shorter."""

import numpy as np

from gp.engine.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.expression.editing import append, combine, enclose, is_product, is_sum
from gp.formulas.expression.ops import Ops
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree
from primitives.compiler.jit import inner, kernel


@inner
def _round_constants(tree: Nodes, ops: Ops, stream: Stream) -> None:
    """Round some that are near a half or a whole. `simplify` then drops 1s and spells powers."""
    slack = 0.25 * uniform(stream) ** 2
    for index in range(tree[0]["span"]):
        value = tree[index]["value"]
        nearest = np.rint(2 * value) / 2
        if (
            tree[index]["op"] == ops.constant
            and abs(value - nearest) < slack
            and uniform(stream) < 0.6
        ):
            tree[index]["value"] = nearest


@inner
def _pick_sum(tree: Nodes, ops: Ops, stream: Stream) -> int:
    chosen, seen = -1, 0
    for index in range(tree[0]["span"]):
        if is_sum(tree[index]["op"], ops):
            seen += 1
            chosen = index if below(stream, seen) == 0 else chosen
    return chosen


@inner
def _move_factor(tree: Nodes, at: int, ops: Ops, factor: Nodes, stream: Stream) -> None:
    """Divide each term of the sum at `at` by a factor, and multiply the sum by it.

    The factor comes from one of the terms or from elsewhere, so this factors or multiplies out.
    """
    source = at if uniform(stream) < 0.7 else below(stream, tree[0]["span"])
    while is_sum(tree[source]["op"], ops) or (
        is_product(tree[source]["op"], ops) and uniform(stream) < 0.7
    ):
        first, second = source + 1, source + 1 + tree[source + 1]["span"]
        source = (
            second if second < source + tree[source]["span"] and uniform(stream) < 0.5 else first
        )
    power = 1.0 if uniform(stream) < 0.6 else -1.0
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
def rearrange(genes: Nodes, chosen: Integers, ops: Ops, key: int) -> None:
    stream, factor = new_stream(), np.empty(genes.shape[1], NODE)
    for row in chosen:
        restart(stream, key, row)
        at = _pick_sum(genes[row], ops, stream)
        if at >= 0 and uniform(stream) < 0.5:
            _move_factor(genes[row], at, ops, factor, stream)
        else:
            _round_constants(genes[row], ops, stream)
