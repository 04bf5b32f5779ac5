"""Products of powers of the inputs that have a wanted unit."""

from collections.abc import Iterable

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.expression.building import Builder
from gp.formulas.expression.ops import ABSENT, Ops
from gp.formulas.units.parsing import TOLERANCE
from gp.trees.nodes import Nodes


def independent(rows: Floats, order: Iterable[int]) -> list[int]:
    """In this order, those that are no combination of the ones before."""
    chosen, rest = [], rows.copy()
    for index in order:
        if (length := np.linalg.norm(rest[index])) > TOLERANCE:
            chosen.append(index)
            rest -= np.outer(rest @ rest[index], rest[index]) / length**2
    return chosen


def exponents_for(wanted: Floats, rows: Floats, basis: list[int]) -> Floats | None:
    """The multiples of the rows in `basis` that add up to each wanted row, if there are any."""
    exponents = np.zeros((len(wanted), len(rows)))
    exponents[:, basis] = np.linalg.lstsq(rows[basis].T, wanted.T)[0].T
    exponents = np.where(
        np.isclose(halves := np.rint(2 * exponents) / 2, exponents), halves, exponents
    )
    return exponents if np.allclose(exponents @ rows, wanted, 0, TOLERANCE) else None


def times_monomial(tree: Nodes, exponents: Floats, build: Builder) -> Nodes:
    """A power that the set cannot write plainly is left for `simplify` to write."""
    ops = build.ops
    for index in np.flatnonzero(abs(exponents) > TOLERANCE).tolist():
        base, exponent = build.input(index), float(exponents[index])
        whole, rest = divmod(abs(exponent), 1)
        if (rest and (rest != 0.5 or ops.sqrt == ABSENT)) or (exponent < 0 and ops.div == ABSENT):
            tree = build.call("mul", tree, build.call("raised", base, exponent))
            continue
        for factor in [base] * int(whole) + [build.call("sqrt", base)] * bool(rest):
            tree = build.call("mul" if exponent > 0 else "div", tree, factor)
    return tree


def with_fixed_exponents(genes: Genes, dimensions: Floats, ops: Ops) -> Genes:
    """The same array. A fit must not move the power of an input that has dimensions."""
    op = genes["op"]
    before, after, beyond = (np.roll(op, shift, axis=1) for shift in (2, -1, -2))
    dimensional = np.flatnonzero(dimensions.any(axis=1))
    in_pow = (before == ops.pow) & np.isin(np.roll(op, 1, axis=1), dimensional)
    spelled = (before == ops.exp) & (after == ops.log) & np.isin(beyond, dimensional)
    op[(op == ops.constant) & (in_pow | spelled)] = ops.fixed
    return genes
