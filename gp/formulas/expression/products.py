"""A product as a coefficient and powers of distinct factors, and its shortest form as a tree."""

from gp.formulas.expression.editing import coefficient_of
from gp.formulas.expression.node_pool import NONE, SAME_NUMBER, chain, gather, join, new_leaf, push
from gp.formulas.expression.ops import ABSENT, Ops
from gp.formulas.expression.workspace import Items, Workspace
from gp.trees.nodes import Nodes
from primitives.compiler.jit import inner

_MAX_HALVES = 31  # larger exponents are written as numbers


@inner
def _as_power(pool: Nodes, at: int, ops: Ops) -> tuple[int, float]:
    """The base and exponent of a power, however it is written. Anything else has base `NONE`."""
    op = pool[at]["op"]
    if (op == ops.square) | (op == ops.cube) | (op == ops.sqrt):
        return at + 1, 2.0 if op == ops.square else 3.0 if op == ops.cube else 0.5
    if (op == ops.raised) | (op == ops.pow):
        exponent = pool[at + 1 + pool[at + 1]["span"]]
        if (exponent["op"] == ops.constant) | (exponent["op"] == ops.fixed):
            return at + 1, exponent["value"]
    if op == ops.exp and pool[at + 1]["op"] == ops.log:
        return at + 2, 1.0
    of_product = op == ops.exp and pool[at + 1]["op"] == ops.mul
    if of_product and (pool[at + 2]["op"] == ops.constant) & (pool[at + 3]["op"] == ops.log):
        return at + 4, pool[at + 2]["value"]
    return NONE, 1.0


@inner
def collect_factors(pool: Nodes, subtree: int, workspace: Workspace) -> tuple[int, float]:
    """List a product's factors with their exponents. Returns their count and the coefficient."""
    ops, factors, stack = workspace.ops, workspace.lists.factors, workspace.lists.factor_stack
    count, coefficient = 0, 1.0
    depth = push(stack, count, subtree, 1.0)
    while depth:
        depth -= 1
        at, exponent = stack[depth]["subtree"], stack[depth]["amount"]
        op = pool[at]["op"]
        base, power = _as_power(pool, at, ops)
        if (op == ops.mul) | (op == ops.div):
            second = at + 1 + pool[at + 1]["span"]
            depth = push(stack, depth, second, exponent if op == ops.mul else -exponent)
            depth = push(stack, depth, at + 1, exponent)
        elif (op == ops.constant) | (op == ops.fixed) | (op == ops.neg):
            number = -1.0 if op == ops.neg else pool[at]["value"]
            coefficient *= number if exponent == 1 else number**exponent
            if op == ops.neg:
                depth = push(stack, depth, at + 1, exponent)
        elif base != NONE and (power != 2 or exponent % 1 == 0):  # the root of x**2 is not x
            depth = push(stack, depth, base, exponent * power)
        elif op == ops.exp and exponent != 1 and coefficient_of(pool, at + 1, ops) >= 0:
            merged = join(pool, ops.exp, at + 1, NONE)  # exp(c*u)**k is exp(k*c*u)
            if not pool[0]["op"]:
                pool[coefficient_of(pool, merged + 1, ops)]["value"] *= exponent
            count = gather(pool, factors, count, merged, 1.0)
        else:
            count = gather(pool, factors, count, at, exponent)
    return count, coefficient


@inner
def _halves(exponent: float) -> int:
    """Twice the exponent's size, if squares and a root can express it; else -1."""
    doubled = abs(2 * exponent)
    return int(doubled) if doubled <= _MAX_HALVES and doubled == int(doubled) else -1


@inner
def _multiply_by_factors(
    pool: Nodes, factors: Items, bit: int, top: int, bottom: int, ops: Ops
) -> tuple[int, int]:
    """Multiply a fraction by each factor whose doubled exponent has this bit."""
    for index in range(len(factors)):
        subtree, exponent = factors[index]["subtree"], factors[index]["amount"]
        if max(_halves(exponent), 0) & bit:
            longer = chain(pool, ops.mul, top if exponent > 0 else bottom, subtree)
            top, bottom = (longer, bottom) if exponent > 0 else (top, longer)
    return top, bottom


@inner
def _of_fraction(pool: Nodes, op: int, top: int, bottom: int, ops: Ops) -> tuple[int, int]:
    """The square or the root of a fraction."""
    inside = chain(pool, ops.div, top, bottom)
    lacking = (op == ABSENT) & (op == ops.square)
    whole = join(pool, ops.mul if lacking else op, inside, inside if lacking else NONE)
    return (NONE, whole) if top == NONE else (whole, NONE)


@inner
def build_product(pool: Nodes, coefficient: float, factors: Items, ops: Ops) -> int:
    """The product in the set's functions. A coefficient of exactly 1 is left out."""
    top = NONE if coefficient == 1 else new_leaf(pool, ops.constant, coefficient)
    if coefficient == 0:
        return top
    for index in range(len(factors)):
        subtree, exponent = factors[index]["subtree"], factors[index]["amount"]
        halves = _halves(exponent)
        if (
            halves < 0
            or (halves & 1 and ops.sqrt == ABSENT)
            or (exponent < 0 and ops.div == ABSENT)
        ):
            for other in range(index + 1, len(factors)):  # a**k/b**k is (a/b)**k
                ratio = factors[other]["amount"] / exponent
                if abs(abs(ratio) - 1) < SAME_NUMBER and (ratio > 0 or ops.div != ABSENT):
                    op = ops.mul if ratio > 0 else ops.div
                    subtree = join(pool, op, subtree, factors[other]["subtree"])
                    factors[other]["amount"] = 0.0
            number = new_leaf(pool, ops.constant, exponent)
            if ops.pow != ABSENT:
                subtree = join(pool, ops.pow, subtree, number)
            else:
                subtree = join(pool, ops.mul, number, join(pool, ops.log, subtree, NONE))
                subtree = join(pool, ops.exp, subtree, NONE)
            factors[index]["subtree"], factors[index]["amount"] = subtree, 1.0
    top, bottom = _multiply_by_factors(pool, factors, 2, top, NONE, ops)
    over, under = NONE, NONE
    for bit in (16, 8, 4, 1):  # three nested squares, then the root
        over, under = _multiply_by_factors(pool, factors, bit, over, under, ops)
        over, under = _of_fraction(pool, ops.square if bit > 1 else ops.sqrt, over, under, ops)
        if bit <= 4:
            top, bottom = chain(pool, ops.mul, top, over), chain(pool, ops.mul, bottom, under)
            over, under = NONE, NONE
    return chain(pool, ops.div, new_leaf(pool, ops.constant, 1.0) if top == NONE else top, bottom)
