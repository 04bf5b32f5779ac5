"""Solving an equation for an input, by undoing functions and by the quadratic formula."""

from functools import reduce
from itertools import product

from gp.formulas.expression.building import Builder
from gp.trees.nodes import Nodes
from gp.trees.structure import children

_Polynomial = dict[float, Nodes]
"""A coefficient for each power of the unknown, which need not be whole."""
_MOST_TERMS = 3


class _Unsolvable(Exception):
    pass


def solved_for(unknown: int, left: Nodes, right: Nodes, build: Builder) -> list[Nodes]:
    """The solutions of left = right, where the input stands only on the left. There may be none."""
    op, ops, operands = left[0]["op"], build.ops, children(left)
    holding = [unknown in each["op"] for each in operands]
    if not any(holding):
        return [right] if op == unknown else []
    if sum(holding) > 1:
        try:
            top, bottom = _as_fraction(unknown, left, build)
            moved = _product({0: _minus(right, build)}, bottom, build)
            return _roots(_sum(top, moved, build), build)
        except _Unsolvable:
            return []
    is_first, root = holding[0], build.call("sqrt", right)
    inner, other = (operands[0], operands[-1]) if is_first else (operands[-1], operands[0])
    inverses = {
        ops.add: [build.call("sub", right, other)],
        ops.sub: [build.call("add", right, other) if is_first else build.call("sub", other, right)],
        ops.mul: [build.call("div", right, other)],
        ops.div: [build.call("mul", right, other) if is_first else build.call("div", other, right)],
        ops.square: [root, _minus(root, build)],
        ops.sqrt: [build.square(right)],
        ops.exp: [build.call("log", right)],
        ops.log: [build.call("exp", right)],
    }
    return [x for each in inverses.get(op, ()) for x in solved_for(unknown, inner, each, build)]


def _as_fraction(unknown: int, tree: Nodes, build: Builder) -> tuple[_Polynomial, _Polynomial]:
    op, ops, one = tree[0]["op"], build.ops, build.constant(1.0)
    if op == unknown or unknown not in tree["op"]:
        return {1: one} if op == unknown else {0: tree}, {0: one}
    parts = [_as_fraction(unknown, each, build) for each in children(tree)]
    (a, b), (c, d) = parts[0], parts[-1]
    if op in (ops.mul, ops.square, ops.div):
        c, d = (d, c) if op == ops.div else (c, d)
        return _product(a, c, build), _product(b, d, build)
    if op in (ops.add, ops.sub):
        c = c if op == ops.add else {power: _minus(each, build) for power, each in c.items()}
        return _sum(_product(a, d, build), _product(c, b, build), build), _product(b, d, build)
    if op == ops.sqrt and len(a) == len(b) == 1:
        [(power, top)], [(less, bottom)] = a.items(), b.items()
        return {(power - less) / 2: build.call("sqrt", build.call("div", top, bottom))}, {0: one}
    raise _Unsolvable


def _sum(first: _Polynomial, second: _Polynomial, build: Builder) -> _Polynomial:
    both = {k: build.call("add", first[k], second[k]) for k in first.keys() & second.keys()}
    if len(total := first | second | both) > _MOST_TERMS:
        raise _Unsolvable
    return total


def _product(first: _Polynomial, second: _Polynomial, build: Builder) -> _Polynomial:
    pairs = product(first.items(), second.items())
    terms = ({j + k: build.call("mul", a, b)} for (j, a), (k, b) in pairs)
    return reduce(lambda total, term: _sum(total, term, build), terms)


def _roots(polynomial: _Polynomial, build: Builder) -> list[Nodes]:
    """Of one that is linear or quadratic in some power of the unknown."""
    powers = sorted(polynomial)
    if len(powers) < 2 or powers[-1] - powers[-2] != (step := powers[1] - powers[0]):
        return []
    *lower, lead = map(polynomial.__getitem__, powers)
    others = [_minus(build.call("div", each, lead), build) for each in lower]
    if len(others) == 2:
        middle = build.call("mul", 0.5, others[1])
        spread = build.call("sqrt", build.call("add", build.square(middle), others[0]))
        others = [build.call(name, middle, spread) for name in ("add", "sub")]
    roots = [build.call("raised", each, 1 / step) for each in others]
    return roots + [_minus(each, build) for each in roots if step % 2 == 0]


def _minus(tree: Nodes, build: Builder) -> Nodes:
    return build.call("mul", -1.0, tree)
