"""A canonical form: sorted sums of products, with like terms merged and constants folded.

Mutations so need not tidy up, and no constant is left that another makes redundant.
"""

import math

import numpy as np

from gp.formulas.expression.editing import (
    NO_PARENT,
    coefficient_of,
    find_parent_ops,
    is_product,
    is_sum,
)
from gp.formulas.expression.node_pool import NONE, chain, gather, join, new_leaf, push
from gp.formulas.expression.ops import ABSENT, Ops, OpTable
from gp.formulas.expression.products import build_product, collect_factors
from gp.formulas.expression.workspace import Workspace
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, put
from primitives.compiler.addresses import call_loop
from primitives.compiler.jit import inner, int64, kernel

_ALMOST_ONE = 1 + 2.0**-50  # a coefficient that is kept, where exactly 1 would be dropped


@inner
def _bare_terms(tree: Nodes, at: int, ops: Ops) -> int:
    """How many terms of the sum at `at` have no coefficient."""
    end, count = at + tree[at]["span"], 0
    while at < end:
        if is_sum(tree[at]["op"], ops):
            at += 1
        else:
            count += coefficient_of(tree, at, ops) < 0
            at += tree[at]["span"]
    return count


@inner
def _collect_terms(pool: Nodes, subtree: int, workspace: Workspace) -> tuple[int, float]:
    """List a sum's terms with their coefficients. Returns their count and the constant term."""
    ops, factors, stack = workspace.ops, workspace.lists.factors, workspace.lists.term_stack
    count, constant = 0, 0.0
    depth = push(stack, count, subtree, 1.0)
    while depth and not pool[0]["op"]:
        depth -= 1
        at, multiple = stack[depth]["subtree"], stack[depth]["amount"]
        if is_sum(pool[at]["op"], ops):
            second = at + 1 + pool[at + 1]["span"]
            depth = push(stack, depth, second, multiple if pool[at]["op"] == ops.add else -multiple)
            depth = push(stack, depth, at + 1, multiple)
            continue
        length, coefficient = collect_factors(pool, at, workspace)
        multiple *= coefficient
        term = build_product(pool, 1.0, factors[:length], ops)
        if pool[0]["op"] or pool[term]["op"] == ops.constant:
            constant += multiple
        elif is_sum(pool[term]["op"], ops) and (
            abs(multiple) == 1 or _bare_terms(pool, term, ops) < 2
        ):
            depth = push(stack, depth, term, multiple)  # multiplying out takes no more constants
        else:
            count = gather(pool, workspace.lists.terms, count, term, multiple)
    return count, constant


@inner
def _canonical_sum(
    pool: Nodes, subtree: int, workspace: Workspace, is_factor: bool, scaled: bool
) -> int:
    """Rebuild a sum or a product. With `scaled`, every term gets a coefficient."""
    count, constant = _collect_terms(pool, subtree, workspace)
    ops, terms, common = workspace.ops, workspace.lists.terms, 0.0
    for index in range(count if is_factor and count + (constant != 0) > 1 else 0):
        size = abs(terms[index]["amount"])  # the product around the sum can hold one coefficient
        common = size if common == 0 or size == 1 else common
    common = common if common else 1.0
    total, constant = NONE, constant / common
    for turn in range(2 * count + 2):  # what is added goes before what is taken away
        index, taken = turn % (count + 1), turn > count
        amount = constant if index == count else terms[index]["amount"] / common
        if amount == 0 or (amount < 0) != taken or pool[0]["op"]:
            continue
        subtracted = taken and total != NONE and ops.sub != ABSENT
        amount = -amount if subtracted else amount
        length = (
            collect_factors(pool, terms[index]["subtree"], workspace)[0] if index < count else 0
        )
        amount = _ALMOST_ONE if scaled and amount == 1 else amount
        term = build_product(pool, amount, workspace.lists.factors[:length], ops)
        total = chain(pool, ops.sub if subtracted else ops.add, total, term)
    if total == NONE:
        return new_leaf(pool, ops.constant, 0.0)
    return (
        total if common == 1 else join(pool, ops.mul, new_leaf(pool, ops.constant, common), total)
    )


@inner
def _call(pool: Nodes, op: int, arguments: Integers, loop: int, workspace: Workspace) -> int:
    """The subtree for a function of subtrees, given last first. Folded if all are numbers."""
    ops, operands = workspace.ops, workspace.tiles.operands
    at, numbers = join(pool, op, arguments[len(arguments) - 1], NONE), True
    for index in range(len(arguments)):
        argument = arguments[len(arguments) - 1 - index]
        numbers &= (pool[argument]["op"] == ops.constant) | (pool[argument]["op"] == ops.fixed)
        operands[1 + index] = int64(pool.ctypes.data) + argument * pool.itemsize + 8
        if index and pool[0]["span"] + pool[argument]["span"] > len(pool):
            pool[0]["op"] = 1
        elif index and not pool[0]["op"]:
            pool[0]["span"] = copy_subtree(pool, argument, pool, int64(pool[0]["span"]))
            pool[at]["span"] += pool[argument]["span"]
    if numbers and not pool[0]["op"]:
        put(pool, at, ops.constant, 1, 0.0)
        operands[0] = int64(pool.ctypes.data) + at * pool.itemsize + 8
        call_loop(loop, int64(operands.ctypes.data), 1)
    return at


@inner
def _simplified(
    tree: Nodes, pool: Nodes, op_table: OpTable, workspace: Workspace, scaled: bool
) -> int:
    """The tree's canonical form, built from the leaves up; `NONE` if the set cannot express it."""
    ops, parents, done = workspace.ops, workspace.marks, workspace.lists.done
    find_parent_ops(tree, parents)
    pool[0]["op"], pool[0]["span"] = 0, 1
    depth, subtree = 0, NONE
    for index in range(tree[0]["span"] - 1, -1, -1):
        op, parent = int64(tree[index]["op"]), parents[index]
        arity = op_table[op].arity
        if arity:
            arguments = done[depth - arity : depth]
            depth = depth - arity
            subtree = _call(pool, op, arguments, op_table[op].loop, workspace)
        else:
            subtree = new_leaf(pool, op, tree[index]["value"])
        in_product, is_root = is_product(parent, ops), parent == NO_PARENT
        # Under a root, x*x must become a square before the root is shared out among the factors.
        goes_on = in_product and parent != ops.sqrt and parent != ops.raised
        ends_chain = is_sum(op, ops) or (is_product(op, ops) and not goes_on)
        ends_chain &= not is_sum(parent, ops)
        if (ends_chain or is_root) and not pool[0]["op"]:
            subtree = _canonical_sum(pool, subtree, workspace, in_product, scaled and is_root)
        if pool[0]["op"] or pool[subtree]["span"] > len(tree):
            return NONE
        done[depth] = subtree
        depth += 1
    for index in range(subtree, subtree + pool[subtree]["span"]):
        if not math.isfinite(pool[index]["value"]) or pool[index]["op"] >= ops.fixed:
            return NONE
    return subtree


def new_pool(width: int) -> Nodes:
    return np.empty(width * (width + 16), NODE)


@kernel
def simplify(
    genes: Nodes,
    rows: Integers,
    op_table: OpTable,
    workspace: Workspace,
    pool: Nodes,
    scaled_size: int,
) -> None:
    """Simplify these rows in place. One whose form the set cannot express stays as it is.

    Each top-level term gets a coefficient, if the formula then has at most `scaled_size` nodes.
    """
    for row in rows:
        tree, subtree = genes[row], NONE
        for attempt in range(0 if scaled_size else 1, 2):
            subtree = _simplified(tree, pool, op_table, workspace, attempt == 0)
            if subtree == NONE or pool[subtree]["span"] <= scaled_size:
                break
        if subtree != NONE:
            size = tree[0]["span"]
            for index in range(copy_subtree(pool, subtree, tree, 0), size):
                put(tree, index, 0, 0, 0.0)
