"""Rearrange: changes that leave a formula's values nearly alone, but may shorten it."""

import numpy as np

from gp.engine.genome import Genes, Indices
from gp.engine.utils.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.expression.editing import append, combine, enclose, is_product, is_sum
from gp.formulas.expression.ops import Ops
from gp.formulas.mutation import tuning
from gp.formulas.mutation.terms import Material
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree
from primitives.compiler.jit import inner, int64, kernel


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
def _pick_bracket(tree: Nodes, ops: Ops, stream: Stream) -> int:
    """A sum or a root; -1 if there is none."""
    picked, seen = -1, 0
    for index in range(tree[0]["span"]):
        if is_sum(tree[index]["op"], ops) or tree[index]["op"] == ops.sqrt:
            seen += 1
            picked = index if below(stream, seen) == 0 else picked
    return picked


@inner
def _pick_factor(tree: Nodes, at: int, ops: Ops, stream: Stream) -> int:
    """Of one of the bracket's terms or from elsewhere. It may be a bracket itself."""
    is_own = uniform(stream) < tuning.FACTOR_FROM_BRACKET
    at = at + (tree[at]["op"] == ops.sqrt) if is_own else below(stream, tree[0]["span"])
    enters_sums = is_own
    while (is_sum(tree[at]["op"], ops) and enters_sums) or (
        is_product(tree[at]["op"], ops) and uniform(stream) < tuning.PART_OF_PRODUCT
    ):
        enters_sums &= is_sum(tree[at]["op"], ops)
        first, second = at + 1, at + 1 + tree[at + 1]["span"]
        at = second if second < at + tree[at]["span"] and uniform(stream) < 0.5 else first
    return at


@inner
def _holds(tree: Nodes, at: int, part: Nodes) -> bool:
    """Whether the subtree at `at` has a part of this form."""
    for start in range(at, at + tree[at]["span"] - part[0]["span"] + 1):
        same = 0
        while same < part[0]["span"] and tree[start + same]["op"] == part[same]["op"]:
            same += 1
        if same == part[0]["span"]:
            return True
    return False


@inner
def _drop_terms(tree: Nodes, at: int, part: Nodes, holding: bool, ops: Ops) -> None:
    """Multiply by 0 each term of the sum at `at` that holds the part, or each that does not."""
    term = at
    while term < at + tree[at]["span"]:
        if is_sum(tree[term]["op"], ops):
            term += 1
            continue
        if _holds(tree, term, part) == holding:
            combine(tree, term, ops.mul, ops.constant, 0.0)
        term += tree[term]["span"]


@inner
def _move_factor(tree: Nodes, at: int, ops: Ops, spare: Nodes, stream: Stream) -> None:
    """Divide each term of the bracket at `at` by a factor, and multiply the bracket by it.

    This factors or multiplies out. The terms that lack the factor may be left outside.
    """
    factor, rest, is_root = spare[0], spare[1], tree[at]["op"] == ops.sqrt
    power = 1.0 if uniform(stream) < tuning.FACTOR_OUT else -1.0
    extra = copy_subtree(tree, _pick_factor(tree, at, ops, stream), factor, 0) + 3
    if tree[0]["span"] + extra * (tree[at]["span"] // 2 + 2) + 3 * tree[at]["span"] > len(tree):
        return
    if not is_root and uniform(stream) < tuning.COLLECT:
        copy_subtree(tree, at, rest, 0)
        _drop_terms(rest, int64(0), factor, True, ops)
        _drop_terms(tree, at, factor, False, ops)
        enclose(tree, at, ops.add)
        append(tree, at, rest)
        at += 1
    combine(factor, 0, ops.raised, ops.fixed, -power * (1 + is_root))
    term = at + is_root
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
    stream, spare = new_stream(), np.empty((2, genes.shape[1]), NODE)
    for row in rows:
        restart(stream, key, row)
        at = _pick_bracket(genes[row], ops, stream)
        if at >= 0 and uniform(stream) < tuning.MOVE_FACTOR:
            _move_factor(genes[row], at, ops, spare, stream)
        else:
            _round_constants(genes[row], ops, stream)
